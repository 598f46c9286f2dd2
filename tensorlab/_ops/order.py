"""Sorting, and what is made of it: the largest few, the distinct values, and searching."""

from typing import Any, NamedTuple

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid_dtype
from tensorlab._core.op import applies, composed_of
from tensorlab._core.rules import BOOLEANS, REALS, check_kind
from tensorlab._ops import constants, scattering, segments, sequences, shapes
from tensorlab._ops.gathering import gather
from tensorlab._primitives.distinct import UNIQUE
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.order import ARGSORT, SEARCHSORTED, SORT, TOP_POSITIONS
from tensorlab._tensor.settings import fixed_integer, integer
from tensorlab._tensor.tensor import Tensor, apply, convert


class TopKV2(NamedTuple):
    values: Tensor
    indices: Tensor


class Unique(NamedTuple):
    y: Tensor
    idx: Tensor


class UniqueWithCounts(NamedTuple):
    y: Tensor
    idx: Tensor
    count: Tensor  # type: ignore[assignment]


def _index_dtype(what: str, dtype: Any, *others: DType) -> DType:
    found = dtypes.int32 if dtype is None else as_dtype(dtype)
    if found is not dtypes.int32 and found not in (dtypes.int64, *others):
        raise invalid_dtype(f"{what} cannot be {found.name}. Use tl.int32 or tl.int64.")
    return found


def _along(op: str, axis: Any, direction: str) -> dict[str, Any]:
    if direction not in ("ASCENDING", "DESCENDING"):
        raise ValueError(f'{op} got direction={direction!r}. Use "ASCENDING" or "DESCENDING".')
    if type(axis) is not int and convert(axis).ndim:
        raise ValueError(f"{op} works along one axis, and got {axis}. Pass one integer.")
    return {"axis": fixed_integer(axis, f"{op}'s axis"), "descending": direction == "DESCENDING"}


@applies(SORT)
def sort(
    values: Any, axis: Any = -1, direction: str = "ASCENDING", name: str | None = None
) -> Tensor:
    """The elements in order along ``axis``. NaN counts as the largest.

    >>> print(tl.sort([3, 1, 2], direction="DESCENDING"))
    tl.Tensor([3 2 1], shape=(3,), dtype=int32)
    """
    return apply(SORT, (convert(values),), name, _along("sort", axis, direction))


def sorting_order(
    x: Tensor, to: DType = dtypes.int64, axis: int = -1, descending: bool = False
) -> Tensor:
    """``argsort`` for any length."""
    return apply(ARGSORT, (x,), None, {"axis": axis, "descending": descending, "to": to})


@applies(ARGSORT)
def argsort(
    values: Any,
    axis: Any = -1,
    direction: str = "ASCENDING",
    stable: bool = False,
    name: str | None = None,
) -> Tensor:
    """Where each element of ``sort(values)`` came from. Equal ones always keep their order.

    >>> print(tl.argsort([30, 10, 20, 10]))
    tl.Tensor([1 3 2 0], shape=(4,), dtype=int32)
    """
    x, settings = convert(values), _along("argsort", axis, direction)
    return apply(ARGSORT, (x,), name, settings | {"to": dtypes.int32})


@composed_of(ARGSORT, GATHER)
def top_k(
    input: Any,
    k: Any = 1,
    sorted: bool = True,
    index_type: Any = dtypes.int32,
    name: str | None = None,
) -> TopKV2:
    """The ``k`` largest ``values`` along the last axis, largest first, and their ``indices``.

    Of equal elements, the earlier comes first.

    >>> values, indices = tl.math.top_k([1, 9, 4, 7], k=2)
    >>> values.numpy().tolist(), indices.numpy().tolist()
    ([9, 7], [1, 3])
    """
    x, to = convert(input), _index_dtype("top_k's index_type", index_type, dtypes.int16)
    indices = apply(TOP_POSITIONS, (x,), None, {"k": integer(k, "top_k's k"), "to": to})
    return TopKV2(apply(GATHER, (x, indices), name, {"axis": -1, "batch_dims": -1}), indices)


@applies(SEARCHSORTED)
def searchsorted(
    sorted_sequence: Any,
    values: Any,
    side: str = "left",
    out_type: Any = dtypes.int32,
    name: str | None = None,
) -> Tensor:
    """Where each value would go in its row of ``sorted_sequence``, to keep that row in order.

    ``side`` says whether it goes to the "left" or the "right" of elements that equal it.

    >>> print(tl.searchsorted([10, 20, 30], [5, 20, 25, 99]))
    tl.Tensor([0 1 2 3], shape=(4,), dtype=int32)
    """
    if side not in ("left", "right"):
        raise ValueError(f'searchsorted got side={side!r}. Use "left" or "right".')
    settings = {"right": side == "right", "to": _index_dtype("searchsorted's out_type", out_type)}
    return apply(SEARCHSORTED, (convert(sorted_sequence), convert(values)), name, settings)


def _distinct(op: str, values: Any, out_idx: Any, name: str | None) -> Unique:
    x, to = convert(values), _index_dtype(f"{op}'s out_idx", out_idx)
    check_kind(op, x._dtype, REALS + BOOLEANS + "O")
    x = shapes.ensured(x, (None,), op + " takes a vector, and got shape {got}. Flatten it first.")
    idx = apply(UNIQUE, (x,), None, {"to": to})
    places = sequences.range(shapes.size_along(x, 0), dtype=to)
    firsts = segments.unsorted_segment_min(places, idx, segments.count_for(idx))
    return Unique(gather(x, firsts, name=name), idx)


@applies(UNIQUE, GATHER)
def unique(x: Any, out_idx: Any = dtypes.int32, name: str | None = None) -> Unique:
    """A vector's distinct values ``y``, as they first appear, and each element's place ``idx`` there.

    >>> y, idx = tl.unique([7, 2, 7, 5, 2])
    >>> y.numpy().tolist(), idx.numpy().tolist()
    ([7, 2, 5], [0, 1, 0, 2, 1])
    """
    return _distinct("unique", x, out_idx, name)


@applies(UNIQUE, GATHER)
def unique_with_counts(
    x: Any, out_idx: Any = dtypes.int32, name: str | None = None
) -> UniqueWithCounts:
    """As ``unique``, and the ``count`` of each distinct value.

    >>> print(tl.unique_with_counts([7, 2, 7, 5, 2]).count)
    tl.Tensor([2 2 1], shape=(3,), dtype=int32)
    """
    y, idx = _distinct("unique_with_counts", x, out_idx, name)
    ones = constants.ones_like(idx)
    return UniqueWithCounts(y, idx, scattering.unsorted_segment_sum(ones, idx, shapes.size(y)))
