"""Adding margins, and making tensors of different sizes fit together."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis, checked_sizes, common_dtype
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import strides_of
from tensorlab._primitives.adapters import moves_any_dtype
from tensorlab._primitives.views import view


def _padded_shape(shape: Shape, paddings: Any) -> Shape:
    if paddings is None:
        return None if shape is None else (None,) * len(shape)
    shape = (None,) * len(paddings) if shape is None else shape
    if len(paddings) != len(shape) or any(len(pair) != 2 for pair in paddings):
        raise invalid(
            f"pad got paddings {paddings} for shape {shape}. "
            f"Give one [before, after] pair for each of its {len(shape)} axes."
        )
    if any(count is not None and count < 0 for pair in paddings for count in pair):
        raise invalid(
            f"pad got paddings {paddings}, and cannot take a negative amount. To crop, use tl.slice."
        )
    totals = ((size, *pair) for size, pair in zip(shape, paddings, strict=True))
    return checked_sizes("pad", tuple(None if None in terms else sum(terms) for terms in totals))


def _pad_rule(x: TensorBase, fill: TensorBase, paddings: Any) -> Spec:
    if fill._shape:
        raise invalid(f"pad takes one scalar for constant_values, and got shape {fill._shape}.")
    return _padded_shape(x._shape, paddings), common_dtype("pad", x, fill)


@CPU.plain("pad")
@cached
@njit(nogil=True)
def pad(x: Array, value: Any, x_shape: Array, before: Array, shape: Array, out: Array) -> None:
    """Each cell looks for its element of ``x``, ``before`` places back on each axis."""
    for offset in range(out.size):
        rest, source, stride, inside = offset, 0, 1, True
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis] - before[axis]
            inside &= 0 <= position < x_shape[axis]
            source += position * stride
            stride *= x_shape[axis]
            rest //= shape[axis]
        out[offset] = x[source] if inside else value


def _margins(on: Target, out: Layout, x: Layout, paddings: Sequence[Sizes]) -> Any:
    return map(
        on.integers, (x.shape or [1], [pair[0] for pair in paddings] or [0], out.shape or [1])
    )


@moves_any_dtype
def _plan_pad(on: Target, out: Layout, x: Layout, fill: Layout, paddings: Sequence[Sizes]) -> Run:
    launch = on.launcher(out, *_margins(on, out, x, paddings))
    return lambda x, fill: launch(x, on.scalar(fill))


PAD = Op("pad", "Pad", Kind.MOVE, _pad_rule, _plan_pad, moves=(0, 1))


def _mirror_pad_rule(x: TensorBase, paddings: Any, mode: str) -> Spec:
    shape = _padded_shape(x._shape, paddings)
    for axis, (size, pair) in enumerate(zip(x._shape or (), paddings or (), strict=False)):
        if None not in (size, *pair) and max(pair) > size - (mode == "REFLECT"):
            raise invalid(
                f"pad cannot mirror {max(pair)} elements of axis {axis} of shape {x._shape} in "
                f"{mode} mode, which has {max(size - (mode == 'REFLECT'), 0)} to offer. "
                "Pad by less, or in CONSTANT mode."
            )
    return shape, x._dtype


@CPU.plain("mirror_pad")
@cached
@njit(nogil=True)
def mirror_pad(
    x: Array, skip: int, x_shape: Array, before: Array, shape: Array, out: Array
) -> None:
    """A position past an edge is folded back. ``skip`` is 1 to leave the edge out of the image."""
    for offset in range(out.size):
        rest, source, stride = offset, 0, 1
        for axis in range(len(shape) - 1, -1, -1):
            position = rest % shape[axis] - before[axis]
            if position < 0:
                position = skip - 1 - position
            elif position >= x_shape[axis]:
                position = 2 * x_shape[axis] - skip - 1 - position
            source += position * stride
            stride *= x_shape[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@moves_any_dtype
def _plan_mirror_pad(
    on: Target, out: Layout, x: Layout, paddings: Sequence[Sizes], mode: str
) -> Run:
    return on.launcher(out, int(mode == "REFLECT"), *_margins(on, out, x, paddings))


MIRROR_PAD = Op(
    "mirror_pad", "MirrorPad", Kind.MOVE, _mirror_pad_rule, _plan_mirror_pad, name="pad", moves=(0,)
)


def _check_fits(op: str, shape: Shape, target: Shape) -> None:
    if shape is None or target is None:
        return
    if len(shape) != len(target):
        raise invalid(
            f"{op} cannot pad shape {shape} to {target}: the ranks differ. "
            "Add or remove axes with tl.reshape first."
        )
    for axis, (have, want) in enumerate(zip(shape, target, strict=True)):
        if None not in (have, want) and have > want:
            raise invalid(
                f"{op} cannot pad shape {shape} to {target}: axis {axis} would shrink from {have} "
                f"to {want}. Padding never crops; ask for a larger shape, or slice first."
            )


@lru_cache(maxsize=64)
def _joined_shape(parts: tuple[Shape, ...], sizes: Any, axis: int) -> Shape:
    ranked = [shape for shape in parts if shape is not None]
    if sizes is ... or sizes is None:
        if not ranked:
            return None
        box: Shape = (None,) * len(ranked[0])
    else:
        box = checked_sizes("padded_concat", sizes)
    for shape in ranked:
        _check_fits("padded_concat", shape, box)
    at = checked_axis("padded_concat", axis, box)
    lengths = [box[at]] * len(parts)
    if sizes is ... and len(ranked) == len(parts):
        box = tuple(None if None in each else max(each) for each in zip(*ranked, strict=True))
        lengths = [shape[at] for shape in ranked]
    return (*box[:at], None if None in lengths else sum(lengths), *box[at + 1 :])


def _padded_concat_rule(*parts: TensorBase, sizes: Any, axis: int) -> Spec:
    dtype = common_dtype("padded_concat", *parts)
    return _joined_shape(tuple([part._shape for part in parts]), sizes, axis), dtype


@CPU.plain("padded_concat")
@cached
@njit(nogil=True)
def padded_concat(
    part: Array, part_shape: Array, box: Array, start: int, strides: Array, out: Array
) -> None:
    """Fill one part's box in ``out``: with its elements where it reaches, and zeros beyond."""
    for offset in range(box.prod()):
        rest, source, stride, target, inside = offset, 0, 1, start, True
        for axis in range(len(box) - 1, -1, -1):
            position = rest % box[axis]
            inside &= position < part_shape[axis]
            source += position * stride
            target += position * strides[axis]
            stride *= part_shape[axis]
            rest //= box[axis]
        out[target] = part[source] if inside else out.dtype.type(0)


@moves_any_dtype
def _plan_padded_concat(on: Target, out: Layout, *parts: Layout, sizes: Any, axis: int) -> Run:
    if not out.size:
        return on.launcher(out)
    axis %= out.ndim
    strides, places, start = strides_of(out.shape), [], 0
    for part in parts:
        length = (part.shape if sizes is ... else sizes)[axis]
        box = (*out.shape[:axis], length, *out.shape[axis + 1 :])
        places.append((on.integers(part.shape), on.integers(box), start, on.integers(strides)))
        start += length * strides[axis]
    allocate = on.allocator(out.size, out.dtype)
    launch = on.kernel_for_parts(out.dtype, out.size, shape=out.shape, axis=axis)

    def run(*parts: Any) -> Any:
        result = allocate()
        launch([(part, *place, result) for part, place in zip(parts, places, strict=True)])
        return result

    return run


PADDED_CONCAT = Op(
    "padded_concat", "padded_concat", Kind.MOVE, _padded_concat_rule, _plan_padded_concat, moves=...
)


def _fitting_rule(x: TensorBase, sizes: Shape) -> Spec:
    _check_fits("padded_reshape", x._shape, checked_sizes("padded_reshape", sizes))
    return x._shape, x._dtype


# An op of its own, so that a graph makes the check when it has the sizes.
CHECK_FITS = view("check_fits", "check_fits", _fitting_rule, "padded_reshape")
