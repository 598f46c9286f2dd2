"""Reordering or repeating elements along axes. Each op is a choice of strides to read by."""

import math
from typing import Any

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axes, checked_axis, checked_sizes
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import around
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import broadcast_strides, fold, strides_of, window
from tensorlab._primitives.adapters import moves_any_dtype


def _transpose_rule(x: TensorBase, perm: Any) -> Spec:
    if perm is ...:
        return (None if x._shape is None else x._shape[::-1]), x._dtype
    if x._shape is None or not is_known(perm):
        count = x.ndim if perm is None else len(perm)
        return (None if count is None else (None,) * count), x._dtype
    if len(perm) != len(x._shape):
        raise invalid(
            f"transpose got perm {list(perm)} for shape {x._shape}. "
            f"List each of its {len(x._shape)} axes once, in their new order."
        )
    return tuple(x._shape[axis] for axis in checked_axes("transpose", perm, x._shape)), x._dtype


@CPU.plain("transpose")
@cached
@njit(nogil=True)
def transpose(x: Array, shape: Array, strides: Array, out: Array) -> None:
    """Fill ``out`` in order. ``shape`` is the result's, and ``strides`` are x's, in the new order."""
    for offset in range(out.size):
        rest, source = offset, 0
        for axis in range(len(shape) - 1, -1, -1):
            source += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@moves_any_dtype
def _plan_transpose(on: Target, out: Layout, x: Layout, perm: Any) -> Run:
    own = strides_of(x.shape)
    strides = own[::-1] if perm is ... else [own[axis] for axis in perm]
    return on.launcher(out, on.integers(out.shape), on.integers(strides))


TRANSPOSE = Op("transpose", "transpose", Kind.MOVE, _transpose_rule, _plan_transpose, moves=(0,))


def plan_swap(on: Target, x: Layout) -> Run:
    """Transposing each matrix of ``x``, as a step of another op."""
    perm = (*range(x.ndim - 2), x.ndim - 1, x.ndim - 2)
    return on.plan(TRANSPOSE, Layout(tuple(x.shape[axis] for axis in perm), x.dtype), x, perm=perm)


@CPU.plain("reverse", "tile", "broadcast_to", "slice", "split", "unstack")
@cached
@njit(nogil=True)
def copy_strided(x: Array, start: int, shape: Array, strides: Array, out: Array) -> None:
    """Fill ``out`` in order, reading from offset ``start`` on.

    A negative stride reads backwards, a longer one skips, and 0 reads the same element again.
    """
    for offset in range(out.size):
        rest, source = offset, start
        for axis in range(len(shape) - 1, -1, -1):
            source += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[offset] = x[source]


def plan_strided(on: Target, out: Layout, shape: Sizes, strides: Sizes, start: int = 0) -> Run:
    if not out.size:  # Its other sizes may be beyond a kernel's integers.
        return on.launcher(out)
    if on.replacement is None and (axes := fold(shape, strides)):  # Fewer take fewer divisions.
        shape, strides = tuple(axis.size for axis in axes), tuple(axis.strides[0] for axis in axes)
    return on.launcher(out, start, on.integers(shape), on.integers(strides))


def _reverse_rule(x: TensorBase, axes: Shape) -> Spec:
    if x._shape is not None and is_known(axes):
        checked_axes("reverse", axes, x._shape)
    return x._shape, x._dtype


@moves_any_dtype
def _plan_reverse(on: Target, out: Layout, x: Layout, axes: Sizes) -> Run:
    spans = [range(size) for size in x.shape]
    for axis in axes:
        spans[axis] = spans[axis][::-1]
    return plan_strided(on, out, *window(x.shape, spans))


REVERSE = Op("reverse", "ReverseV2", Kind.MOVE, _reverse_rule, _plan_reverse, moves=(0,))


def _roll_rule(x: TensorBase, shift: int, axis: int) -> Spec:
    if x._shape is not None:
        checked_axis("roll", axis, x._shape)
    return x._shape, x._dtype


@CPU.plain("roll")
@cached
@njit(nogil=True)
def roll(x: Array, width: int, shift: int, out: Array) -> None:
    """In each run of ``width`` elements, read from ``shift`` places back, going round its end."""
    for offset in range(out.size):
        column = offset % width
        out[offset] = x[offset - column + (column - shift) % width]


@moves_any_dtype
def _plan_roll(on: Target, out: Layout, x: Layout, shift: int, axis: int) -> Run:
    _, count, inner = around(x.shape, axis)
    return on.launcher(out, count * inner, shift % max(count, 1) * inner)


ROLL = Op("roll", "Roll", Kind.MOVE, _roll_rule, _plan_roll, moves=(0,))


def _tile_rule(x: TensorBase, multiples: Shape) -> Spec:
    if x._shape is None and multiples is None:
        return None, x._dtype
    shape = (None,) * len(multiples) if x._shape is None else x._shape
    multiples = (None,) * len(shape) if multiples is None else multiples
    if len(multiples) != len(shape) or any(times is not None and times < 0 for times in multiples):
        raise invalid(
            f"tile got multiples {list(multiples)} for shape {x._shape}. "
            f"Give a count of 0 or more for each of its {len(shape)} axes."
        )
    pairs: Any = zip(shape, multiples, strict=True)
    sizes = tuple(0 if 0 in pair else None if None in pair else math.prod(pair) for pair in pairs)
    return checked_sizes("tile", sizes), x._dtype


@moves_any_dtype
def _plan_tile(on: Target, out: Layout, x: Layout, multiples: Sizes) -> Run:
    # Each axis gains an outer one that counts the repeats, along which the source stands still.
    shape = tuple(size for pair in zip(multiples, x.shape, strict=True) for size in pair)
    strides = tuple(stride for own in strides_of(x.shape) for stride in (0, own))
    return plan_strided(on, out, shape, strides)


TILE = Op("tile", "Tile", Kind.MOVE, _tile_rule, _plan_tile, moves=(0,))


def _broadcast_to_rule(x: TensorBase, sizes: Shape) -> Spec:
    checked_sizes("broadcast_to", sizes)
    if x._shape is None or sizes is None:
        return sizes, x._dtype
    own = (1,) * (len(sizes) - len(x._shape)) + x._shape
    if len(own) > len(sizes) or any(
        have not in (1, None) and want not in (have, None)
        for have, want in zip(own, sizes, strict=True)
    ):
        raise invalid(
            f"broadcast_to cannot stretch shape {x._shape} to {sizes}. Shapes line up from the "
            "right, and only a size of 1 stretches; tl.tile repeats the others."
        )
    return tuple(
        have if want is None and have != 1 else want for have, want in zip(own, sizes, strict=True)
    ), x._dtype


@moves_any_dtype
def _plan_broadcast_to(on: Target, out: Layout, x: Layout, sizes: Sizes) -> Run:
    return plan_strided(on, out, out.shape, broadcast_strides(x.shape, out.ndim))


BROADCAST_TO = Op(
    "broadcast_to", "BroadcastTo", Kind.MOVE, _broadcast_to_rule, _plan_broadcast_to, moves=(0,)
)
