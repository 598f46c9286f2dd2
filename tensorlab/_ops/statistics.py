"""Reductions that are made of others: spreads, counts, and sums of exponentials."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.op import composed_of
from tensorlab._core.rules import FLOATS, INEXACT, check_kind
from tensorlab._ops import arithmetic, complex_parts, constants, functions, logic, rounding, shapes
from tensorlab._ops.reductions import reduce_max, reduce_mean, reduce_sum
from tensorlab._primitives.arithmetic import NOT_EQUAL
from tensorlab._primitives.reductions import MAX, MEAN, SUM
from tensorlab._tensor.tensor import Tensor, convert


@composed_of(MEAN)
def reduce_variance(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The mean squared distance from the mean, over ``axis``. It divides by the count, not one less.

    >>> print(tl.math.reduce_variance([1.0, 5.0]))
    tl.Tensor(4.0, shape=(), dtype=float32)
    """
    x = convert(input_tensor)
    if x._dtype.is_integer:
        raise TypeError("reduce_variance takes no integers. Convert with tl.cast(x, tl.float32).")
    check_kind("reduce_variance", x._dtype, INEXACT)
    squares = arithmetic.squared_difference(x, reduce_mean(x, axis, keepdims=True))
    return reduce_mean(complex_parts.real(squares), axis, keepdims, name)


@composed_of(MEAN)
def reduce_std(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """The standard deviation over ``axis``: the root of ``reduce_variance``.

    >>> print(tl.math.reduce_std([1.0, 5.0]))
    tl.Tensor(2.0, shape=(), dtype=float32)
    """
    return functions.sqrt(reduce_variance(input_tensor, axis, keepdims), name)


@composed_of(MAX, SUM)
def reduce_logsumexp(
    input_tensor: Any, axis: Any = None, keepdims: bool = False, name: str | None = None
) -> Tensor:
    """``log(reduce_sum(exp(x)))``. The largest element is taken out first, so nothing overflows.

    >>> print(tl.reduce_logsumexp([1000.0, 0.0]))
    tl.Tensor(1000.0, shape=(), dtype=float32)
    """
    x = convert(input_tensor)
    check_kind("reduce_logsumexp", x._dtype, FLOATS)
    largest = reduce_max(x, axis, keepdims=True)
    shift = constants.stop_gradient(logic.select(rounding.is_finite(largest), largest, 0))
    rest = functions.log(reduce_sum(functions.exp(x - shift), axis, keepdims))
    return arithmetic.add(rest, shapes.reshape_like(shift, rest), name)


@composed_of(NOT_EQUAL, SUM)
def count_nonzero(
    input: Any,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
) -> Tensor:
    """How many elements over ``axis`` are not 0, ``False`` or the empty string.

    >>> print(tl.math.count_nonzero([0, 3, -1]))
    tl.Tensor(2, shape=(), dtype=int64)
    """
    x = convert(input)
    flags = x if x._dtype.is_bool else logic.not_equal(x, constants.zero(x._dtype))
    is_short = (x.shape.num_elements() or 2**31) < 2**31  # Then half the bytes do.
    ones = constants.cast(flags, dtypes.int32 if is_short else dtypes.int64)
    return constants.cast(reduce_sum(ones, axis, bool(keepdims)), dtype, name)
