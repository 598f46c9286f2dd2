"""The gradients of a sparse tensor's values, and of what it multiplies."""

from typing import Any

from tensorlab._autodiff.gradients.common import passed_on
from tensorlab._core import dtypes
from tensorlab._ops import constants, gathering, reductions, scattering, sequences, shapes
from tensorlab._ops.arithmetic import conjugate
from tensorlab._ops.sparse.entries import to_each_entry
from tensorlab._primitives.checks import CHECK_DIVISOR
from tensorlab._primitives.sparse.entries import TO_DENSE
from tensorlab._primitives.sparse.products import PRODUCT, SAMPLED
from tensorlab._primitives.sparse.sorting import MAX_RUNS, SORTED_VALUES, SUM_RUNS
from tensorlab._tensor.tensor import Tensor, apply


def _unsorted(grad: Tensor, out: Tensor, values: Tensor, keys: Tensor) -> Tensor:
    positions = sequences.range(shapes.size(values, dtypes.int64))
    origins = shapes.expand_dims(apply(SORTED_VALUES, (positions, keys)), 1)
    return scattering.spread(origins, grad, shapes.sizes_of(values))


def _to_the_largest(grad: Tensor, out: Tensor, values: Tensor, starts: Tensor) -> Tensor:
    """Entries that tie share the gradient equally."""
    beaten = constants.cast(values < to_each_entry(out, values, starts), values._dtype)
    shares = grad / apply(SUM_RUNS, (1 - beaten, starts))
    return (1 - beaten) * to_each_entry(shares, values, starts)


def _at_entries(grad: Tensor, out: Tensor, indices: Tensor, *_: Tensor, sizes: Any) -> Tensor:
    # The extra axis lets a scalar be picked from too.
    return shapes.reshape(gathering.picked(shapes.expand_dims(grad, -1), indices), [-1])


def _elsewhere(grad: Tensor, out: Tensor, indices: Tensor, *_: Tensor, sizes: Any) -> Tensor:
    stored = _at_entries(grad, out, indices, sizes=sizes)
    return reductions.reduce_sum(grad) - reductions.reduce_sum(stored)


def _times(layout: Any, values: Tensor, dense: Tensor, sizes: Any, transposed: bool) -> Tensor:
    return apply(
        PRODUCT, (*layout, values, dense), None, {"sizes": sizes, "transposed": transposed}
    )


def _values_gradient(
    grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any, transposed: bool
) -> Tensor:
    *layout, _, dense = inputs
    pair = (conjugate(dense), grad) if transposed else (grad, conjugate(dense))
    return apply(SAMPLED, (*layout, *pair), None, {"sizes": sizes})


def _dense_gradient(
    grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any, transposed: bool
) -> Tensor:
    *layout, values, _ = inputs
    return _times(layout, conjugate(values), grad, sizes, not transposed)


def _left_gradient(grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any) -> Tensor:
    *layout, _, right = inputs
    return _times(layout, grad, conjugate(right), sizes, False)


def _right_gradient(grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any) -> Tensor:
    *layout, left, _ = inputs
    return _times(layout, grad, conjugate(left), sizes, True)


RULES: dict[Any, Any] = {
    CHECK_DIVISOR: (passed_on,),
    SORTED_VALUES: (_unsorted, None),
    SUM_RUNS: (lambda grad, out, values, starts: to_each_entry(grad, values, starts), None),
    MAX_RUNS: (_to_the_largest, None),
    TO_DENSE: (None, _at_entries, _elsewhere),
    PRODUCT: (None, None, _values_gradient, _dense_gradient),
    SAMPLED: (None, None, _left_gradient, _right_gradient),
}
