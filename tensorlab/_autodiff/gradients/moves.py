"""The gradients of ops that move elements: each goes back to where its element came from."""

from collections.abc import Sequence
from typing import Any

from tensorlab._autodiff.gradients.common import kept_where, passed_on, restore_shape, unbroadcast
from tensorlab._core import dtypes
from tensorlab._core.op import SymbolicSetting
from tensorlab._core.shape import Shape
from tensorlab._ops import (
    constants,
    joining,
    rearranging,
    reductions,
    scattering,
    sequences,
    shapes,
    slicing,
)
from tensorlab._primitives.constants import FILL
from tensorlab._primitives.joining import CONCAT, STACK
from tensorlab._primitives.masking import MERGE_MASKED
from tensorlab._primitives.padding import CHECK_FITS, MIRROR_PAD, PAD, PADDED_CONCAT
from tensorlab._primitives.rearranging import BROADCAST_TO, REVERSE, ROLL, TILE, TRANSPOSE
from tensorlab._primitives.reductions import KEEP_AXES
from tensorlab._primitives.sequences import LINSPACE, ONE_HOT
from tensorlab._primitives.slicing import SLICE, UNSLICE
from tensorlab._primitives.splitting import SPLIT, UNSTACK
from tensorlab._primitives.views import EXPAND_DIMS, IDENTITY, RESHAPE, SQUEEZE
from tensorlab._tensor.settings import computable, integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def _fill_gradient(grad: Tensor, out: Tensor, value: Tensor, sizes: Shape) -> Tensor:
    return shapes.reshape_like(reductions.reduce_sum(grad), value)


def _transpose_gradient(grad: Tensor, out: Tensor, x: Tensor, perm: Any) -> Tensor:
    if perm is ...:
        return rearranging.transpose(grad)
    if type(perm) is SymbolicSetting:
        count = shapes.size(perm.tensor, perm.tensor._dtype)
        went_to = sequences.one_hot(perm.tensor % count, count, dtype=count._dtype)
        return rearranging.transpose(
            grad, reductions.reduce_sum(went_to * sequences.range(count)[:, None], 0)
        )
    return rearranging.transpose(
        grad, sorted(range(len(perm)), key=lambda axis: perm[axis] % len(perm))
    )


def _reverse_gradient(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    return rearranging.reverse(grad, axes)


def _tile_gradient(grad: Tensor, out: Tensor, x: Tensor, multiples: Any) -> Tensor:
    times = constants.cast(convert(computable(multiples), hint=dtypes.int64), dtypes.int64)
    interleaved = shapes.reshape(joining.stack([times, shapes.shape(x, dtypes.int64)], 1), [-1])
    repeats = sequences.range(0, shapes.size(interleaved), 2)
    return shapes.reshape_like(reductions.reduce_sum(shapes.reshape(grad, interleaved), repeats), x)


def _slice_gradient(grad: Tensor, out: Tensor, x: Tensor, key: Any) -> Tensor:
    return apply(UNSLICE, (grad,), None, {"key": key, "sizes": shapes.size_setting(x)})


def _pieces(joined: Tensor, lengths: Sequence[Any], axis: int) -> list[Tensor]:
    splits = tuple(integer(length, "A size") for length in lengths)
    return list(apply(SPLIT, (joined,), None, {"splits": splits, "axis": axis}))


def _concat_gradients(grad: Tensor, out: Tensor, *parts: Tensor, axis: int) -> list[Tensor]:
    return _pieces(grad, [shapes.size_along(part, axis) for part in parts], axis)


def _pad_gradient(grad: Tensor, out: Tensor, x: Tensor, fill: Tensor, paddings: Any) -> Tensor:
    before = (
        paddings.tensor[:, 0]
        if type(paddings) is SymbolicSetting
        else [pair[0] for pair in paddings]
    )
    return slicing.slice(grad, before, shapes.sizes_of(x))


def _mirror_pad_gradient(grad: Tensor, out: Tensor, x: Tensor, paddings: Any, mode: str) -> Tensor:
    """Pad the elements' own numbers to see where each copy came from, and send its share there."""
    count = shapes.size(x, dtypes.int64)
    numbers = shapes.reshape_like(sequences.range(count), x)
    origins = apply(MIRROR_PAD, (numbers,), None, {"paddings": paddings, "mode": mode})
    return shapes.reshape_like(scattering.unsorted_segment_sum(grad, origins, count), x)


def _padded_concat_gradients(
    grad: Tensor, out: Tensor, *parts: Tensor, sizes: Any, axis: int
) -> list[Tensor]:
    lengths = [
        shapes.size_along(part, axis) if sizes is ... else computable(sizes)[axis] for part in parts
    ]
    return [
        slicing.slice(piece, constants.zeros_like(shapes.shape(part)), shapes.sizes_of(part))
        for piece, part in zip(_pieces(grad, lengths, axis), parts, strict=True)
    ]


def _linspace_gradients(
    grad: Tensor, out: Tensor, start: Tensor, stop: Tensor, num: Any, axis: int
) -> list[Tensor]:
    ends = constants.zeros_like(start), constants.ones_like(stop)
    along = apply(LINSPACE, ends, None, {"num": num, "axis": axis})
    return [reductions.reduce_sum(grad * weight, axis) for weight in (1 - along, along)]


def _one_hot_gradients(
    grad: Tensor, out: Tensor, indices: Tensor, *values: Tensor, **settings: Any
) -> list[Any]:
    flags = constants.one(dtypes.bool), constants.zero(dtypes.bool)
    is_on = apply(ONE_HOT, (indices, *flags), None, settings)
    return [None, *(reductions.reduce_sum(kept_where(mask, grad)) for mask in (is_on, ~is_on))]


RULES: dict[Any, Any] = {
    IDENTITY: (passed_on,),
    CHECK_FITS: (passed_on,),
    RESHAPE: (restore_shape,),
    EXPAND_DIMS: (restore_shape,),
    SQUEEZE: (restore_shape,),
    KEEP_AXES: (restore_shape,),
    MERGE_MASKED: (restore_shape, None),
    FILL: (_fill_gradient,),
    LINSPACE: _linspace_gradients,
    ONE_HOT: _one_hot_gradients,
    TRANSPOSE: (_transpose_gradient,),
    REVERSE: (_reverse_gradient,),
    ROLL: (
        lambda grad, out, x, shift, axis: apply(
            ROLL, (grad,), None, {"shift": -shift, "axis": axis}
        ),
    ),
    TILE: (_tile_gradient,),
    BROADCAST_TO: (lambda grad, out, x, sizes: unbroadcast(grad, x),),
    SLICE: (_slice_gradient,),
    UNSLICE: (lambda grad, out, part, key, sizes: slicing.take(grad, key),),
    SPLIT: (lambda grads, pieces, x, splits, axis: joining.concat(grads, axis),),
    UNSTACK: (lambda grads, pieces, x, num, axis: joining.stack(grads, axis),),
    CONCAT: _concat_gradients,
    STACK: lambda grad, out, *parts, axis: slicing.unstack(grad, len(parts), axis),
    PAD: (_pad_gradient, None),
    MIRROR_PAD: (_mirror_pad_gradient,),
    PADDED_CONCAT: _padded_concat_gradients,
}
