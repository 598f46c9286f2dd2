"""Giving a sparse tensor's entries another shape to lie in, or several."""

from itertools import accumulate
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.rules import checked_axis
from tensorlab._kernels import Sizes
from tensorlab._ops import (
    constants,
    gathering,
    logic,
    order,
    reductions,
    scattering,
    slicing,
)
from tensorlab._ops.sparse import entries
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import SparseTensor, as_sparse, checked_indices, sizes_of
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.sparse.entries import SPARSE_NEW_AXIS
from tensorlab._primitives.splitting import MOST_PIECES
from tensorlab._tensor.settings import fixed_integer, integer, integers
from tensorlab._tensor.tensor import apply, convert


def _with_new_axis(sizes: Sizes, axis: int) -> Any:
    at = checked_axis("sparse.expand_dims", axis, sizes, extra=1)
    return [*sizes[:at], 1, *sizes[at:]]


@applies(SPARSE_NEW_AXIS)
def expand_dims(sp_input: Any, axis: Any = None, name: str | None = None) -> SparseTensor:
    """The same entries, with a new axis of size 1 at ``axis``, by default the last.

    >>> tl.sparse.expand_dims(tl.sparse.eye(2), 1).indices.numpy().tolist()
    [[0, 0, 0], [1, 0, 1]]
    """
    op = "sparse.expand_dims"
    sparse = as_sparse(op, sp_input)
    given = sizes_of(sparse), -1 if axis is None else integer(axis, f"{op}'s axis")
    rank = None if sparse._shape is None else len(sparse._shape) + 1
    settings = {"sizes": given[0], "axis": given[1]}
    indices = apply(SPARSE_NEW_AXIS, (checked_indices(op, sparse),), name, settings)
    sizes = planned(_with_new_axis, *given, length=rank)
    result = entries.from_entries(indices, sparse._values, sizes)
    if type(sizes) is not tuple and sparse._shape is not None and isinstance(given[1], int):
        result._shape = tuple(_with_new_axis(sparse._shape, given[1]))
    return result


def _too_small(sizes: Any, wanted: Any) -> str:
    if len(sizes) == len(wanted) and all(
        new >= old for old, new in zip(sizes, wanted, strict=True)
    ):
        return ""
    return (
        f"sparse.reset_shape got new_shape {list(wanted)} for shape {sizes}. Give a size at least "
        "as large for each axis, or none to fit the entries. To cut, use tl.sparse.slice."
    )


def _enlarged(sizes: Sizes, wanted: Sizes) -> Sizes:
    if misfit := _too_small(sizes, wanted):
        raise invalid(misfit)
    return wanted


@composed_of()
def reset_shape(sp_input: Any, new_shape: Any = None) -> SparseTensor:
    """The same indices in a larger shape, or by default in the smallest that holds them.

    >>> tl.sparse.reset_shape(tl.SparseTensor([[0, 2]], [7], [10, 10])).shape
    TensorShape([1, 3])
    """
    op = "sparse.reset_shape"
    sparse = as_sparse(op, sp_input)
    indices = checked_indices(op, sparse)
    if new_shape is None:
        sizes = logic.maximum(reductions.reduce_max(indices, 0), -1) + 1
        return entries.from_entries(indices, sparse._values, sizes)
    if (asked := convert(new_shape)).ndim not in (None, 1):
        raise ValueError(f"{op} takes a list of sizes, and got one of shape {asked.shape}.")
    given = sizes_of(sparse), integers(constants.cast(asked, dtypes.int64), f"{op}'s new_shape")
    if all(type(each) is tuple for each in given) and (misfit := _too_small(*given)):
        raise ValueError(misfit)
    rank = len(given[1]) if type(given[1]) is tuple else sparse.shape.rank
    result = entries.from_entries(indices, sparse._values, planned(_enlarged, *given, length=rank))
    result._shape = given[1] if type(given[1]) is tuple else result._shape
    return result


def _piece_sizes(sizes: Sizes, axis: int, count: int) -> list[int]:
    size = sizes[checked_axis("sparse.split", axis, sizes)]
    if count > size:
        raise invalid(
            f"sparse.split cannot cut an axis of size {size} into {count}. Ask for fewer."
        )
    return [size // count + (piece < size % count) for piece in range(count)]


def _piece_starts(sizes: Sizes, axis: int, count: int) -> Any:
    return list(accumulate(_piece_sizes(sizes, axis, count)[:-1], initial=0))


def _piece_shapes(sizes: Sizes, axis: int, count: int) -> Any:
    """One after another."""
    pieces, at = _piece_sizes(sizes, axis, count), axis % len(sizes)
    return [n for size in pieces for n in (*sizes[:at], size, *sizes[at + 1 :])]


def _direction(sizes: Sizes, axis: int, count: int) -> Any:
    at = checked_axis("sparse.split", axis, sizes)
    return [int(each == at) for each in range(len(sizes))]


@composed_of(GATHER)
def split(
    sp_input: Any = None, num_split: Any = None, axis: Any = None, name: str | None = None
) -> list[SparseTensor]:
    """``num_split`` pieces along ``axis``. If they cannot be equal, the first ones are 1 longer.

    >>> [piece.shape.as_list() for piece in tl.sparse.split(tl.sparse.eye(3), 2, axis=0)]
    [[2, 3], [1, 3]]
    """
    op = "sparse.split"
    if sp_input is None or num_split is None or axis is None:
        raise ValueError(f"{op} needs sp_input, num_split and axis. Give all three.")
    sparse, count = as_sparse(op, sp_input), fixed_integer(num_split, f"{op}'s num_split")
    if not 0 < count <= MOST_PIECES:
        raise invalid(f"{op} got num_split={count}. Use 1 to {MOST_PIECES:,}.")
    given, rank = (sizes_of(sparse), integer(axis, f"{op}'s axis"), count), sparse.shape.rank
    starts = as_tensor(planned(_piece_starts, *given, length=count))
    along = as_tensor(planned(_direction, *given, length=rank))
    indices = checked_indices(op, sparse)
    pieces = order.searchsorted(starts, reductions.reduce_sum(indices * along, 1), "right") - 1
    indices -= gathering.gather(starts, pieces)[:, None] * along
    counts = scattering.unsorted_segment_sum(constants.ones_like(pieces), pieces, count)
    by_piece = order.sorting_order(pieces)
    parts = (
        slicing.split(gathering.gather(x, by_piece), counts) for x in (indices, sparse._values)
    )
    sizes = as_tensor(planned(_piece_shapes, *given, length=rank and rank * count))
    return list(map(entries.from_entries, *parts, slicing.split(sizes, count)))
