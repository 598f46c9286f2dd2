"""The gradients of convolution, patches and pooling."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._ops import scattering, sequences, shapes
from tensorlab._primitives.convolution import CONV2D, CONV2D_FILTER_GRADIENT, CONV2D_TRANSPOSE
from tensorlab._primitives.pooling import AVG_POOL, AVG_POOL_GRADIENT, MAX_POOL, MAX_POOL_WINNERS
from tensorlab._primitives.windows import PATCHES
from tensorlab._tensor.tensor import Tensor, apply


def _like(model: Tensor, op: Any, inputs: tuple[Tensor, ...], settings: dict[str, Any]) -> Tensor:
    return apply(op, inputs, None, {**settings, "sizes": shapes.size_setting(model)})


def _added_at(offsets: Tensor, grad: Tensor, x: Tensor) -> Tensor:
    """Each cell's gradient goes back to the offset in ``x`` that it was copied from, unless that is -1."""
    totals = scattering.unsorted_segment_sum(grad, offsets, shapes.size(x, dtypes.int64))
    return shapes.reshape_like(totals, x)


def _patches_gradient(grad: Tensor, out: Tensor, x: Tensor, **settings: Any) -> Tensor:
    numbers = shapes.reshape_like(sequences.range(shapes.size(x, dtypes.int64)) + 1, x)
    return _added_at(apply(PATCHES, (numbers,), None, settings) - 1, grad, x)  # Padding gives 0.


def _max_pool_gradient(grad: Tensor, out: Tensor, x: Tensor, **settings: Any) -> Tensor:
    return _added_at(apply(MAX_POOL_WINNERS, (x,), None, settings), grad, x)


RULES: dict[Any, Any] = {
    CONV2D: (
        lambda grad, out, x, w, **s: _like(x, CONV2D_TRANSPOSE, (grad, w), s),
        lambda grad, out, x, w, **s: _like(w, CONV2D_FILTER_GRADIENT, (x, grad), s),
    ),
    CONV2D_TRANSPOSE: (
        lambda grad, out, y, w, sizes, **s: apply(CONV2D, (grad, w), None, s),
        lambda grad, out, y, w, **s: _like(w, CONV2D_FILTER_GRADIENT, (grad, y), s),
    ),
    CONV2D_FILTER_GRADIENT: (
        lambda grad, out, x, y, **s: _like(x, CONV2D_TRANSPOSE, (y, grad), s),
        lambda grad, out, x, y, sizes, **s: apply(CONV2D, (x, grad), None, s),
    ),
    PATCHES: (_patches_gradient,),
    MAX_POOL: (_max_pool_gradient,),
    AVG_POOL: (lambda grad, out, x, **s: _like(x, AVG_POOL_GRADIENT, (grad,), s),),
    AVG_POOL_GRADIENT: (lambda grad, out, y, sizes, **s: apply(AVG_POOL, (grad,), None, s),),
}
