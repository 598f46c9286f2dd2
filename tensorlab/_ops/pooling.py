"""Shrinking sequences, images and volumes, a window at a time."""

from typing import Any

from tensorlab._core.errors import unimplemented
from tensorlab._core.op import Op, applies
from tensorlab._kernels import Sizes
from tensorlab._ops import windows
from tensorlab._primitives.pooling import AVG_POOL, MAX_POOL
from tensorlab._primitives.windows import image_shape
from tensorlab._tensor.tensor import Tensor, apply, convert


def _rank(op: Op, x: Tensor, data_format: Any) -> int:
    rank = len(data_format) if x.ndim is None and isinstance(data_format, str) else x.ndim
    if rank not in windows.FORMATS:
        raise ValueError(
            f"{op.name} got shape {x.shape}. Give it 3, 4 or 5 axes: the batch, those that the "
            "window slides along, and the channels. If the rank is unknown, give a data_format."
        )
    return rank


def _pools_channels(op: Op, x: Tensor, window: Sizes, strides: Sizes, padding: Any) -> bool:
    if op is not MAX_POOL or len(window) != 4 or window[3] == 1:
        return False
    channels = (x._shape[3] if x._shape else None) or 0
    is_tiling = window == strides == (1, 1, 1, window[3]) and not channels % window[3]
    if not is_tiling or not isinstance(padding, str):
        raise unimplemented(
            f"max_pool got ksize {list(window)} and strides {list(strides)}. To pool channels, give "
            "[1, 1, 1, k] for both, where k divides their number; otherwise end both in 1."
        )
    return True


def _pool(
    op: Op, x: Tensor, rank: int, ksize: Any, strides: Any, padding: Any, order: Any, name: Any
) -> Tensor:
    first = windows.has_channels_first(op.name, order, rank)
    window = windows.for_each_axis(op.name, "ksize", ksize, first, rank)
    strides = windows.for_each_axis(op.name, "strides", strides, first, rank)
    if op is MAX_POOL and rank == 4:
        padding = windows.any_padding(op.name, padding, first)
    else:
        padding = windows.named_padding(op.name, padding)
    if rank == 4:
        image_shape(op.name, x._shape)
    x = windows.to_channels_last(x, first, rank)

    def along(x: Tensor, axis: int, window: Sizes, strides: Sizes) -> Tensor:
        settings = {"rank": rank, "axis": axis, "window": window, "strides": strides}
        return apply(op, (x,), name, {**settings, "padding": padding})

    if _pools_channels(op, x, window, strides, padding):
        return windows.from_channels_last(along(x, 2, window[2:], strides[2:]), first)
    window = (1, *windows.in_space(op.name, "ksize", window))
    strides = (1, *windows.in_space(op.name, "strides", strides))
    x = along(x, rank - 3, window[-2:], strides[-2:])
    if rank == 5:  # The largest in a box is the largest of its layers' largest, and so with means.
        x = along(x, 0, window[:2], strides[:2])
    return windows.from_channels_last(x, first, rank)


@applies(MAX_POOL)
def max_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The largest value in each window of size ``ksize``, along 1, 2 or 3 axes, for each channel.

    ``strides`` and ``padding`` are as for ``conv2d``, but padding never wins. The gradient goes to
    the first of a window's largest values.

    >>> print(tl.nn.max_pool(tl.reshape([1, 5, 2, 0, -3], [1, 5, 1]), 2, 2, "SAME")[0, :, 0])
    tl.Tensor([ 5  2 -3], shape=(3,), dtype=int32)
    """
    x = convert(input)
    rank = _rank(MAX_POOL, x, data_format)
    return _pool(MAX_POOL, x, rank, ksize, strides, padding, data_format, name)


@applies(MAX_POOL)
def max_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: Any,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """``max_pool`` for images: (batch, height, width, channels).

    >>> print(tl.nn.max_pool2d(tl.reshape(tl.range(8), [1, 2, 4, 1]), 2, 2, "VALID")[0, :, :, 0])
    tl.Tensor([[5 7]], shape=(1, 2), dtype=int32)
    """
    return _pool(MAX_POOL, convert(input), 4, ksize, strides, padding, data_format, name)


@applies(AVG_POOL)
def avg_pool(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str | None = None,
    name: str | None = None,
) -> Tensor:
    """The mean of each window of size ``ksize``, along 1, 2 or 3 axes. Padding is not counted.

    >>> print(tl.nn.avg_pool(tl.reshape([1.0, 5.0, 2.0], [1, 3, 1]), 2, 2, "SAME")[0, :, 0])
    tl.Tensor([3. 2.], shape=(2,), dtype=float32)
    """
    x = convert(input)
    rank = _rank(AVG_POOL, x, data_format)
    return _pool(AVG_POOL, x, rank, ksize, strides, padding, data_format, name)


@applies(AVG_POOL)
def avg_pool2d(
    input: Any,
    ksize: Any,
    strides: Any,
    padding: str,
    data_format: str = "NHWC",
    name: str | None = None,
) -> Tensor:
    """``avg_pool`` for images: (batch, height, width, channels).

    >>> print(tl.nn.avg_pool2d(tl.reshape(tl.range(8.0), [1, 2, 4, 1]), 2, 2, "VALID")[0, :, :, 0])
    tl.Tensor([[2.5 4.5]], shape=(1, 2), dtype=float32)
    """
    return _pool(AVG_POOL, convert(input), 4, ksize, strides, padding, data_format, name)
