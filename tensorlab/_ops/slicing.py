"""Taking a regular part of a tensor: ``x[key]``, ``slice``, ``split`` and ``unstack``."""

import builtins
import reprlib
from typing import Any

import numpy as np

from tensorlab._core.convert import MAX_RANK, convert
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.operand import OPERATORS, Operand
from tensorlab._core.rules import check_gradient_fits, checked_axis
from tensorlab._core.settings import Late, fixed_integer, integer, integer_rows, integers
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import moving
from tensorlab._kernels.keys import WHOLE_AXIS, Key, axes_used, span_of, spelled_out
from tensorlab._ops import constants, joining, shapes

Entry = tuple[Any, ...]

MOST_PIECES = 2**24


def _check_count(op: str, count: int) -> None:
    if not 0 <= count <= MOST_PIECES:
        raise invalid(
            f"{op} was asked for a list of {count:,} tensors, and makes from 0 to {MOST_PIECES:,}. "
            "Keep them in one tensor with tl.reshape, and index that."
        )


def _check_splits(splits: Any, size: int, where: str) -> None:
    if isinstance(splits, int):
        if size % splits:
            raise invalid(
                f"split cannot cut {where} into {splits} equal parts. "
                f"Give a count that divides {size}, or a list of sizes."
            )
    elif (
        min(splits, default=0) < -1
        or splits.count(-1) > 1
        or (sum(splits) + 1 > size if -1 in splits else sum(splits) != size)
    ):
        raise invalid(
            f"split cannot cut {where} into sizes {reprlib.repr(list(splits))}. "
            f"They must add up to {size}; one may be -1, for the rest."
        )


def _check_entry(entry: Entry, axis: int, shape: Shape) -> None:
    size = shape[axis]
    where = f"axis {axis} of shape {shape}"
    match entry:
        case ("index", i) if not -size <= i < size:
            remedy = f"Use an index from {-size} to {size - 1}." if size else "That axis is empty."
            raise invalid(f"Index {i} is out of bounds for {where}. {remedy}")
        case ("layer", _, count) if count != size:
            raise invalid(f"unstack got num={count} for {where}. Leave num out, or pass {size}.")
        case ("box", begin, count) if not (0 <= begin <= size and -1 <= count <= size - begin):
            raise invalid(
                f"slice got begin {begin} and size {count} for {where}. Keep begin and begin + size "
                f"within 0 to {size}; a size of -1 takes the rest."
            )
        case ("part", _, splits):
            _check_splits(splits, size, where)


def _length(entry: Entry, size: int | None) -> int | None:
    """How many positions an entry picks, if that is known yet."""
    if entry[0] == "box" and entry[2] != -1:
        return entry[2]
    if entry[0] == "part" and isinstance(entry[2], tuple) and entry[2][entry[1]] != -1:
        return entry[2][entry[1]]
    return len(span_of(entry, size)) if size is not None and _is_settled(entry) else None


def _is_settled(entry: Entry) -> bool:
    return None not in entry and not (isinstance(entry[-1], tuple) and None in entry[-1])


def _sliced_shape(shape: Shape, key: Key | None) -> Shape:
    if key is None:
        return None
    if key and key[0][0] == "box":  # From `slice`, which gives an entry for every axis.
        shape = (None,) * len(key) if shape is None else shape
        if len(shape) != len(key):
            raise invalid(
                f"slice got {len(key)} numbers in begin and size, for shape {shape}. "
                "Give one of each for every axis."
            )
    if key.count(("ellipsis",)) > 1:
        raise invalid("An index can hold only one `...`. Write the other axes out as `:`.")
    if any(entry[0] == "range" and entry[3] == 0 for entry in key):
        raise invalid("The step of a slice cannot be 0. Use 1 for every element, or -1 to reverse.")
    if shape is None:
        return None
    if axes_used(key) > len(shape):
        raise invalid(
            f"Too many indices: {axes_used(key)} for shape {shape}. Give at most one for each axis."
        )
    sizes: list[int | None] = []
    axis = 0
    for entry in spelled_out(key, len(shape)):
        if entry[0] == "new":
            sizes.append(1)
            continue
        if shape[axis] is not None and _is_settled(entry):
            _check_entry(entry, axis, shape)
        if entry[0] not in ("index", "layer"):
            sizes.append(_length(entry, shape[axis]))
        axis += 1
    return tuple(sizes)


def _unslice_rule(part: Tensor, key: Key, sizes: Shape) -> Spec:
    check_gradient_fits(part._shape, _sliced_shape(sizes, key))
    return sizes, part._dtype


def unslice(part: Tensor, key: Key, sizes: Any) -> Tensor:
    """Zeros of shape ``sizes``, with ``part`` where ``key`` points."""
    return apply(UNSLICE, (part,), None, {"key": key, "sizes": integers(sizes, "The shape")})


def take(x: Tensor, key: Key, name: str | None = None) -> Tensor:
    return apply(SLICE, (x,), name, {"key": key})


SLICE = Op(
    "slice",
    "strided_slice",
    lambda x, key: (_sliced_shape(x._shape, key), x._dtype),
    moving.strided_slice,
    (lambda grad, out, x, key: unslice(grad, key, shapes.sizes_of(x)),),
    moves=(0,),
)
UNSLICE = Op(
    "unslice",
    "StridedSliceGrad",
    _unslice_rule,
    moving.unslice,
    (lambda grad, out, part, key, sizes: take(grad, key),),
    moves=(0,),
)


def on_axis(axis: int, entry: Entry) -> Key:
    """A key that applies ``entry`` to one axis, whatever the rank."""
    if not -MAX_RANK <= axis < MAX_RANK:
        raise invalid(f"There is no axis {axis}: a tensor has at most {MAX_RANK} axes.")
    if axis >= 0:
        return (*[WHOLE_AXIS] * axis, entry)
    return (("ellipsis",), entry, *[WHOLE_AXIS] * (-axis - 1))


def between(axis: int, start: Any, stop: Any) -> Key:
    return on_axis(axis, _entry(builtins.slice(start, stop)))


def _index(value: Any) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)  # Of any size, as in Python's own slices.
    if isinstance(value, Operand | np.ndarray | np.generic):
        tensor = convert(value)
        if tensor._dtype.is_integer and not tensor._shape:
            return integer(tensor, "An index")
    raise TypeError(
        f"Only integers, slices, `...`, None, scalar integer tensors and one boolean mask can "
        f"index a tensor; got {reprlib.repr(value)}.\nTo pick several positions, use tl.gather(x, indices)."
    )


def _entry(item: Any) -> Entry:
    if item is None:
        return ("new",)
    if item is ...:
        return ("ellipsis",)
    if isinstance(item, builtins.slice):
        start, stop = (... if bound is None else _index(bound) for bound in (item.start, item.stop))
        return ("range", start, stop, 1 if item.step is None else _index(item.step))
    return ("index", _index(item))


def key_of(index: Any) -> Key:
    """The key for what stands between square brackets."""
    return tuple(map(_entry, index if isinstance(index, tuple) else (index,)))


def getitem(value: Any, index: Any) -> Tensor:
    if isinstance(index, bool) or (isinstance(index, Operand | np.ndarray) and index.dtype == bool):  # type: ignore[union-attr]
        return OPERATORS["boolean_mask"](value, index)
    return take(convert(value), key_of(index))


def _length_of(vector: Any) -> int | None:
    return (vector.tensor._shape or (None,))[0] if type(vector) is Late else len(vector)


def _late_box(begin: Late, size: Late) -> Any:
    """The key of a ``slice`` whose very rank is known only when the graph runs."""
    pairs = joining.stack([constants.cast(each.tensor, "int64") for each in (begin, size)], 1)
    return Late(
        pairs, 2, lambda rows: tuple(("box", *row) for row in integer_rows(rows, "slice's box"))
    )


def _each(vector: Any, count: int | None, what: str) -> tuple[Any, ...]:
    """The elements of a setting, one by one; ``count`` is its length if a graph cannot tell."""
    if type(vector) is not Late:
        return vector
    length = _length_of(vector)
    if length is None and count is None:
        raise ValueError(f"The length of {what} must be known when the graph is built.")
    return tuple(
        integer(each, what) for each in unstack(vector.tensor, count if length is None else length)
    )


@public
def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The box that starts at ``begin`` and has shape ``size``. A size of -1 runs to the end.

    >>> print(tl.slice([[1, 2, 3], [4, 5, 6]], begin=[1, 0], size=[1, 2]))
    tl.Tensor([[4 5]], shape=(1, 2), dtype=int32)
    """
    x = convert(input_)
    vectors = integers(begin, "slice's begin"), integers(size, "slice's size")
    rank = next((n for n in (x.ndim, *map(_length_of, vectors)) if n is not None), None)
    if rank is None:
        return take(x, _late_box(*vectors), name or "Slice")
    begins, counts = (
        _each(vectors[0], rank, "slice's begin"),
        _each(vectors[1], rank, "slice's size"),
    )
    if len(begins) != len(counts) or x.ndim not in (None, len(begins)):
        raise invalid(
            f"slice got {len(begins)} numbers in begin and {len(counts)} in size, for shape "
            f"{x.shape}. Give one of each for every axis."
        )
    return take(
        x, tuple(("box", *pair) for pair in zip(begins, counts, strict=True)), name or "Slice"
    )


@public
def split(
    value: Any,
    num_or_size_splits: Any,
    axis: Any = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """A list of pieces along ``axis``: a count of equal ones, or one for each size in a list.

    >>> [part.numpy().tolist() for part in tl.split([1, 2, 3, 4, 5], [2, -1])]
    [[1, 2], [3, 4, 5]]
    """
    if isinstance(value, int) and not isinstance(axis, int) and convert(axis).ndim != 0:
        raise TypeError(
            "split takes the tensor first: split(value, count, axis). The order (axis, count, "
            "value) is TensorFlow 0.x's, which tensorlab.compat.v1 accepts."
        )
    x, axis, what = (
        convert(value),
        fixed_integer(axis, "split's axis"),
        "split's num_or_size_splits",
    )
    if convert(num_or_size_splits).ndim == 0:
        if not isinstance(num_or_size_splits, int | np.integer):
            raise ValueError(
                f"{what} must be a Python integer or a list of sizes; got "
                f"{reprlib.repr(num_or_size_splits)}. Convert it with int()."
            )
        splits: Any = fixed_integer(num_or_size_splits, what)
        count = splits
    else:
        splits = _each(integers(num_or_size_splits, what), num, what)
        count = len(splits)
        if num is not None and fixed_integer(num, "split's num") != count:
            raise invalid(f"split got num={num} and {count} sizes. Leave num out.")
    if count < 1:
        raise invalid(f"split needs at least one part, and got {num_or_size_splits}.")
    _check_count("split", count)
    if x._shape is not None:
        axis = checked_axis("split", axis, x._shape)
    return [take(x, on_axis(axis, ("part", i, splits)), name) for i in range(count)]


@public
def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """A list of the tensors along ``axis``, each without that axis. It undoes ``stack``.

    >>> [column.numpy().tolist() for column in tl.unstack([[1, 2], [3, 4]], axis=1)]
    [[1, 3], [2, 4]]
    """
    x, axis = convert(value), fixed_integer(axis, "unstack's axis")
    if num is None:
        if x.ndim is not None and not -x.ndim <= axis < x.ndim:
            raise ValueError(
                f"unstack got axis {axis}, which shape {x.shape} lacks. Pick one that it has."
            )
        num = None if x._shape is None else x._shape[axis]
        if num is None:
            raise ValueError(
                f"unstack cannot tell how many tensors shape {x.shape} holds. Pass num=."
            )
    num = fixed_integer(num, "unstack's num")
    if x._shape is not None:
        axis = checked_axis("unstack", axis, x._shape)
        if x._shape[axis] is not None:
            _check_entry(("layer", 0, num), axis, x._shape)
    _check_count("unstack", num)
    return [take(x, on_axis(axis, ("layer", i, num)), name) for i in range(num)]
