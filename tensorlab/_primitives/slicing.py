"""Taking a regular part of a tensor, and putting one back.

A *key* is a tuple of entries, which says what ``tensor[...]`` means for each axis:

    ("index", i)                  one position; the axis goes
    ("range", start, stop, step)  Python's slice; a bound that was left out is ``...``
    ("box", begin, size)          ``size`` positions, or -1 for the rest; they must all exist
    ("new",), ("ellipsis",)       ``None`` and ``...``
"""

from typing import Any, TypeAlias

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import check_gradient_fits
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import window
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.rearranging import plan_strided

Entry: TypeAlias = tuple[Any, ...]
Key: TypeAlias = tuple[Entry, ...]

WHOLE_AXIS = ("range", ..., ..., 1)


def axes_used(key: Key) -> int:
    return sum(entry[0] not in ("new", "ellipsis") for entry in key)


def spelled_out(key: Key, rank: int) -> Key:
    """The key with its ellipsis, written or implied at the end, replaced by whole axes."""
    at = key.index(("ellipsis",)) if ("ellipsis",) in key else len(key)
    return key[:at] + (WHOLE_AXIS,) * (rank - axes_used(key)) + key[at + 1 :]


def _span(entry: Entry, size: int) -> range:
    match entry:
        case ("index", i):
            return range(i % size, i % size + 1)
        case ("box", begin, count):
            return range(begin, size if count == -1 else begin + count)
    return range(size)[slice(*(None if bound is ... else bound for bound in entry[1:]))]


def spans_of(key: Key, shape: Sizes) -> list[range]:
    """The positions that a checked key picks on each axis."""
    entries = [entry for entry in spelled_out(key, len(shape)) if entry[0] != "new"]
    return [_span(entry, size) for entry, size in zip(entries, shape, strict=True)]


def _check_entry(entry: Entry, axis: int, shape: Shape) -> None:
    size = shape[axis]
    where = f"axis {axis} of shape {shape}"
    match entry:
        case ("index", i) if not -size <= i < size:
            remedy = f"Use an index from {-size} to {size - 1}." if size else "That axis is empty."
            raise invalid(f"Index {i} is out of bounds for {where}. {remedy}")
        case ("box", begin, count) if not (0 <= begin <= size and -1 <= count <= size - begin):
            raise invalid(
                f"slice got begin {begin} and size {count} for {where}. Keep begin and begin + size "
                f"within 0 to {size}; a size of -1 takes the rest."
            )


def _length(entry: Entry, size: int | None) -> int | None:
    """How many positions an entry picks, if that is known yet."""
    if entry[0] == "box" and entry[2] != -1:
        return entry[2]
    return None if size is None or None in entry else len(_span(entry, size))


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
        if shape[axis] is not None and None not in entry:
            _check_entry(entry, axis, shape)
        if entry[0] != "index":
            sizes.append(_length(entry, shape[axis]))
        axis += 1
    return tuple(sizes)


def _slice_rule(x: TensorBase, key: Key | None) -> Spec:
    return _sliced_shape(x._shape, key), x._dtype


@moves_any_dtype
def _plan_slice(on: Target, out: Layout, x: Layout, key: Key) -> Run:
    spans = spans_of(key, x.shape)
    if spans == list(map(range, x.shape)) and on.replacement is None:
        return lambda x: x  # As in x[:, None], which only adds an axis.
    return plan_strided(on, out, *window(x.shape, spans))


SLICE = Op("slice", "strided_slice", Kind.MOVE, _slice_rule, _plan_slice, moves=(0,))


def _unslice_rule(part: TensorBase, key: Key, sizes: Shape) -> Spec:
    check_gradient_fits(part._shape, _sliced_shape(sizes, key))
    return sizes, part._dtype


@CPU.plain("unslice")
@cached
@njit(nogil=True)
def unslice(x: Array, start: int, shape: Array, strides: Array, out: Array) -> None:
    """A slice's gradient: zeros, with each element of ``x`` back where the slice took it from."""
    for offset in range(out.size):
        out[offset] = 0
    for offset in range(x.size):
        rest, target = offset, start
        for axis in range(len(shape) - 1, -1, -1):
            target += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[target] = x[offset]


@moves_any_dtype
def _plan_unslice(on: Target, out: Layout, x: Layout, key: Key, sizes: Sizes) -> Run:
    shape, strides, start = window(out.shape, spans_of(key, out.shape))
    return on.launcher(out, start, on.integers(shape), on.integers(strides))


UNSLICE = Op("unslice", "StridedSliceGrad", Kind.MOVE, _unslice_rule, _plan_unslice, moves=(0,))
