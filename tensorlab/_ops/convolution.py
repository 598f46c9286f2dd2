"""Sliding filters over sequences and images, and copying out the windows that they see."""

import reprlib
from typing import Any

from tensorlab._core.errors import OutOfRangeError, invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._ops import joining, shapes, slicing, windows
from tensorlab._primitives.convolution import CONV2D, CONV2D_TRANSPOSE
from tensorlab._primitives.windows import PATCHES, image_shape
from tensorlab._tensor.convert import convert_pair
from tensorlab._tensor.settings import computable, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def _pair(op: str, what: str, value: Any, first: bool, rank: int = 4) -> Any:
    return windows.in_space(op, what, windows.for_each_axis(op, what, value, first, rank))


def _sliding(op: str, strides: Any, dilations: Any, padding: Any, first: bool) -> dict[str, Any]:
    return {
        "strides": _pair(op, "strides", strides, first),
        "dilations": _pair(op, "dilations", dilations, first),
        "padding": windows.any_padding(op, padding, first),
    }


def _in_groups(x: Tensor, filters: Tensor, sliding: dict[str, Any], name: str | None) -> Tensor:
    """Filters for a fraction of the channels: each group of filters sees its own group of those."""
    if x.ndim == filters.ndim == 4:
        channels, (taken, made) = x._shape[3], filters._shape[2:]
        groups = channels // taken if channels and taken and made and not channels % taken else 1
        if groups > 1 and not made % groups:
            pairs = zip(*(slicing.split(each, groups, 3) for each in (x, filters)), strict=True)
            return joining.concat([apply(CONV2D, pair, None, sliding) for pair in pairs], 3, name)
    return apply(CONV2D, (x, filters), name, sliding)


def _convolve(
    x: Tensor, filters: Tensor, sliding: dict[str, Any], first: bool, name: str | None
) -> Tensor:
    if (rank := x.ndim or 0) > 4:  # Several batch axes become one for the while.
        sizes = [shapes.size_along(x, axis) for axis in range(rank)]
        images = shapes.reshape(x, [sizes[0] * sizes[1], *sizes[2:]])
        out = _convolve(images, filters, sliding, first, None)
        rest = [shapes.size_along(out, axis) for axis in range(1, rank - 1)]
        return shapes.reshape(out, sizes[:2] + rest, name)
    image_shape("conv2d", x._shape)
    out = _in_groups(windows.to_channels_last(x, first), filters, sliding, name)
    return windows.from_channels_last(out, first)


@applies(CONV2D)
def conv2d(
    input: Any,
    filters: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """Slide each filter over each image; at every stop, multiply the two and sum.

    ``input`` is (batch, height, width, channels), and ``filters`` is (height, width, channels in,
    channels out). ``strides`` is the jump from stop to stop, and ``dilations`` that from one of a
    filter's cells to the next. ``padding`` is "VALID" for none, "SAME" for the zeros that let a
    stride of 1 keep the size, or a [before, after] for each axis. Filters are not flipped.

    >>> image = tl.reshape(tl.range(9.0), [1, 3, 3, 1])
    >>> print(tl.nn.conv2d(image, tl.ones([2, 2, 1, 1]), 1, "VALID")[0, :, :, 0])
    tl.Tensor(
    [[ 8. 12.]
     [20. 24.]], shape=(2, 2), dtype=float32)
    """
    first = windows.has_channels_first("conv2d", data_format)
    sliding = _sliding("conv2d", strides, dilations, padding, first)
    return _convolve(*convert_pair(input, filters), sliding, first, name)


def _line_arguments(stride: Any, padding: Any, data_format: Any, dilations: Any) -> Any:
    if data_format not in (None, "NWC", "NCW", "NHWC", "NCHW"):
        raise ValueError(
            f'conv1d got data_format={reprlib.repr(data_format)}. Write "NWC" if the channels come '
            'last, or "NCW" if they follow the batch.'
        )
    first = data_format in ("NCW", "NCHW")
    return first, {
        "strides": (1, *_pair("conv1d", "stride", stride, first, 3)),
        "dilations": (1, *_pair("conv1d", "dilations", dilations, first, 3)),
        "padding": windows.named_padding("conv1d", padding),
    }


@composed_of(CONV2D)
def conv1d(
    input: Any,
    filters: Any,
    stride: Any,
    padding: str,
    data_format: str = "NWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """``conv2d`` for sequences (batch, width, channels), as images that are one pixel high.

    >>> steps = tl.reshape([1.0, 4.0, 9.0, 16.0], [1, 4, 1])
    >>> print(tl.nn.conv1d(steps, [[[-1.0]], [[1.0]]], 1, "VALID")[0, :, 0])
    tl.Tensor([3. 5. 7.], shape=(3,), dtype=float32)
    """
    first, sliding = _line_arguments(stride, padding, data_format, dilations)
    (x, weights), height = convert_pair(input, filters), -2 if first else -3
    if x.ndim in (0, 1, 2) or weights.ndim not in (None, 3):
        raise invalid(
            f"conv1d got shapes {x.shape} and {weights.shape}. Give an input of (batch, width, "
            "channels), and filters of (width, channels in, channels out)."
        )
    images, weights = shapes.expand_dims(x, height), shapes.expand_dims(weights, 0)
    return shapes.squeeze(_convolve(images, weights, sliding, first, None), height, name)


@applies(CONV2D_TRANSPOSE)
def conv2d_transpose(
    input: Any,
    filters: Any,
    output_shape: Any,
    strides: Any,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    dilations: Any = None,
    name: str | None = None,
) -> Tensor:
    """The transpose of ``conv2d``, and so its gradient: each cell stamps a filter on its window.

    The other arguments are those of the ``conv2d`` that goes from ``output_shape`` to the input's
    shape. So ``filters`` is (height, width, channels out, channels in).

    >>> cells = tl.reshape([1.0, 2.0], [1, 1, 2, 1])
    >>> print(tl.nn.conv2d_transpose(cells, tl.ones([2, 2, 1, 1]), [1, 2, 4, 1], 2)[0, :, :, 0])
    tl.Tensor(
    [[1. 1. 2. 2.]
     [1. 1. 2. 2.]], shape=(2, 4), dtype=float32)
    """
    op = "conv2d_transpose"
    first = windows.has_channels_first(op, data_format)
    sliding, sizes = _sliding(op, strides, dilations, padding, first), _four_sizes(output_shape)
    if first:
        ordered = [computable(sizes)[axis] for axis in (0, 2, 3, 1)]
        sizes = _four_sizes(ordered)
    y, weights = convert_pair(input, filters)
    image_shape(op, y._shape)
    inputs = windows.to_channels_last(y, first), weights
    out = apply(CONV2D_TRANSPOSE, inputs, name, {"sizes": sizes, **sliding})
    return windows.from_channels_last(out, first)


def _four_sizes(output_shape: Any) -> Any:
    sizes = integers(output_shape, "conv2d_transpose's output_shape")
    if type(sizes) is tuple and len(sizes) != 4:
        raise ValueError(
            f"conv2d_transpose got output_shape {list(sizes)}. Give all four sizes, the batch's and "
            "the channels' too."
        )
    return sizes


def _four_numbers(what: str, value: Any) -> Any:
    if not isinstance(value, list | tuple) or len(value) != 4:
        error = invalid if isinstance(value, list | tuple) else TypeError
        raise error(
            f"extract_patches got {what}={reprlib.repr(value)}. Give a list of four: [1, down, "
            "across, 1]."
        )
    if any(type(each) is int and each < 1 for each in value[1:3]):
        raise OutOfRangeError(
            None, None, f"extract_patches got {what}={value}. Make each at least 1."
        )
    return _pair("extract_patches", what, value, False)


@applies(PATCHES)
def extract_patches(
    images: Any, sizes: Any, strides: Any, rates: Any, padding: str, name: str | None = None
) -> Tensor:
    """Each window that ``conv2d`` would see, flattened along the last axis. Others call it im2col.

    ``sizes``, ``strides`` and ``rates`` (the dilations) are each ``[1, down, across, 1]``.

    >>> image = tl.reshape(tl.range(6), [1, 2, 3, 1])
    >>> print(tl.image.extract_patches(image, [1, 2, 2, 1], [1] * 4, [1] * 4, "VALID")[0, 0])
    tl.Tensor(
    [[0 1 3 4]
     [1 2 4 5]], shape=(2, 4), dtype=int32)
    """
    settings = {
        "padding": windows.named_padding("extract_patches", padding),
        "window": _four_numbers("sizes", sizes),
        "strides": _four_numbers("strides", strides),
        "dilations": _four_numbers("rates", rates),
    }
    return apply(PATCHES, (convert(images),), name, settings)
