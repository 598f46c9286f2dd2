"""What stands between a network's products: biases, dropout and normalisation."""

import numbers
import reprlib
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.rules import FLOATS, NUMBERS, REALS, check_kind, common_dtype
from tensorlab._ops import (
    arithmetic,
    constants,
    functions,
    logic,
    matmul,
    random,
    rearranging,
    reductions,
    sequences,
    shapes,
)
from tensorlab._primitives.arithmetic import ADD, MULTIPLY_ADD, POW
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.matmul import MATMUL
from tensorlab._primitives.random import UNIFORM
from tensorlab._primitives.reductions import MEAN
from tensorlab._primitives.windows import image_shape
from tensorlab._tensor.convert import convert_pair
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def _channel_axis(data_format: Any) -> int:
    if data_format is None:
        return -1
    if isinstance(data_format, str) and data_format.startswith("N"):
        if data_format.startswith("NC"):
            return 1
        if data_format.endswith("C"):
            return -1
    raise ValueError(
        f'bias_add got data_format={reprlib.repr(data_format)}. Write "NHWC" or the like if the '
        'channels come last, or "NCHW" if they follow the batch.'
    )


def _checked_bias(x: Tensor, bias: Tensor, axis: int) -> Tensor:
    check_kind("bias_add", common_dtype("bias_add", x, bias), NUMBERS)
    channels = x._shape[axis] if (x.ndim or 0) > 1 else None
    if x.ndim in (0, 1) or not bias.shape.is_compatible_with([channels]):
        raise invalid(
            f"bias_add got a bias of shape {bias.shape} for shape {x.shape}. Give a batch, and a "
            f"vector with one number for each place along its axis {axis}. To broadcast, use +."
        )
    if channels is not None and bias._shape == (channels,):
        return bias
    return shapes.reshape(bias, [shapes.size_along(x, axis)])  # The session checks the length.


@composed_of(ADD)
def bias_add(
    value: Any, bias: Any, data_format: str | None = None, name: str | None = None
) -> Tensor:
    """Add one number to each channel. Those are the last axis, or axis 1 for a format like "NCHW".

    >>> print(tl.nn.bias_add([[1, 2, 3]], [10, 20, 30]))
    tl.Tensor([[11 22 33]], shape=(1, 3), dtype=int32)
    """
    axis, (x, shifts) = _channel_axis(data_format), convert_pair(value, bias)
    shifts, name = _checked_bias(x, shifts, axis), name or "BiasAdd"
    if axis == -1:
        return arithmetic.add(x, shifts, name)
    if x.ndim is None:  # With the axes reversed, the channels are next to last at any rank.
        return rearranging.transpose(rearranging.transpose(x) + shifts[:, None], name=name)
    return arithmetic.add(x, shifts[(..., *[None] * (x.ndim - 2))], name)


def _checked_rate(x: Tensor, rate: Any) -> Any:
    if isinstance(rate, Operand):
        rate = convert(rate)
        is_valid = rate.ndim in (None, 0) and rate._dtype is x._dtype
    else:
        is_valid = isinstance(rate, numbers.Real) and 0 <= rate < 1  # type: ignore[operator]
    if not is_valid:
        raise ValueError(
            f"dropout got rate={reprlib.repr(rate)}. Give the share to drop, from 0 up to but not "
            "including 1, as a number or a scalar of x's dtype. It is 1 - keep_prob."
        )
    if not x._dtype.is_floating:
        raise ValueError(f"dropout scales floats, and got {x._dtype.name}. Use tl.cast first.")
    return shapes.reshape(rate, []) if isinstance(rate, Tensor) else float(rate)


def _noise_shape(x: Tensor, given: Any) -> Any:
    if given is None:
        return x._shape if x.shape.is_fully_defined() else shapes.shape(x)
    if not isinstance(given, list | tuple) or x.ndim not in (None, len(given)):
        return given
    return [shapes.shape(x)[axis] if size is None else size for axis, size in enumerate(given)]


@composed_of(UNIFORM, SELECT)
def dropout(
    x: Any, rate: Any, noise_shape: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """Zero each element with probability ``rate``, and scale up the rest to keep the expected sum.

    The choices are drawn in ``noise_shape`` and broadcast, so along a size of 1 all share one fate.

    >>> tl.random.set_seed(1)
    >>> print(tl.nn.dropout(tl.ones([6]), 0.5, seed=4))
    tl.Tensor([0. 0. 0. 0. 2. 2.], shape=(6,), dtype=float32)
    """
    x, name = convert(x), name or "dropout"
    rate = _checked_rate(x, rate)
    if isinstance(rate, float) and rate == 0:
        random.uniform([0], seed=seed)  # Later draws are then the same at any rate.
        return constants.identity(x, name)
    kept = random.uniform(_noise_shape(x, noise_shape), dtype=x._dtype, seed=seed) >= rate
    scaled = x * (1 / (1 - rate)) if isinstance(rate, float) else x / (1 - rate)
    return logic.select(kept, scaled, constants.zero(x._dtype), name)


@composed_of(MEAN)
def moments(
    x: Any, axes: Any, shift: Any = None, keepdims: bool = False, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """The mean and the variance along ``axes``. As in TensorFlow, ``shift`` is not used.

    >>> [float(each) for each in tl.nn.moments([1.0, 2.0, 6.0, 7.0], [0])]
    [4.0, 6.5]
    """
    x = convert(x)
    wide = constants.cast(x, dtypes.float32) if x._dtype is dtypes.float16 else x
    check_kind("moments", x._dtype, REALS)
    mean = reductions.reduce_mean(wide, axes, keepdims=True)
    variance = reductions.reduce_mean(functions.square(wide - mean), axes, keepdims, name)
    mean = reductions.reduce_mean(mean, axes, keepdims)  # This only drops the kept axes.
    return constants.cast(mean, x._dtype), constants.cast(variance, x._dtype)


@composed_of(MULTIPLY_ADD)
def batch_normalization(
    x: Any,
    mean: Any,
    variance: Any,
    offset: Any,
    scale: Any,
    variance_epsilon: Any,
    name: str | None = None,
) -> Tensor:
    """``(x - mean) / sqrt(variance + variance_epsilon) * scale + offset``, broadcasting.

    ``offset`` and ``scale`` may be None. ``moments`` gives a batch's own mean and variance.

    >>> print(tl.nn.batch_normalization([1.0, 5.0], 3.0, 4.0, 10.0, None, 0.0))
    tl.Tensor([ 9. 11.], shape=(2,), dtype=float32)
    """
    x = convert(x)
    factor = functions.rsqrt(convert(variance, hint=x._dtype) + variance_epsilon)
    factor = factor if scale is None else factor * scale
    shift = -(factor * mean) if offset is None else offset - factor * mean
    factor, shift = (constants.cast(each, x._dtype) for each in (factor, shift))
    return apply(MULTIPLY_ADD, (x, factor, shift), name)


@composed_of(MATMUL, POW)
def lrn(
    input: Any,
    depth_radius: int = 5,
    bias: float = 1,
    alpha: float = 1,
    beta: float = 0.5,
    name: str | None = None,
) -> Tensor:
    """Local response normalisation of images: ``input / (bias + alpha * total) ** beta``.

    ``total`` sums the squares of a pixel's channels that lie within ``depth_radius`` of this one.

    >>> print(tl.nn.lrn([[[[3.0, 4.0, 0.0]]]], depth_radius=1, bias=0.0)[0, 0, 0])
    tl.Tensor([0.6 0.8 0. ], shape=(3,), dtype=float32)
    """
    x, radius = convert(input), fixed_integer(depth_radius, "lrn's depth_radius")
    check_kind("lrn", x._dtype, FLOATS)
    image_shape("lrn", x._shape)
    if radius < 0:
        raise invalid(f"lrn got depth_radius={radius}. Give a number of channels, from 0 up.")
    x = x if x.ndim else shapes.reshape(x, [shapes.size_along(x, axis) for axis in range(4)])
    channels = sequences.range(shapes.size_along(x, 3), dtype=dtypes.int64)
    neighbours = constants.cast(abs(channels[:, None] - channels) <= radius, x._dtype)
    total = matmul.matmul(x * x, neighbours)
    return arithmetic.divide(x, (total * alpha + bias) ** beta, name or "LRN")


local_response_normalization = lrn
