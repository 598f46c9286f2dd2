"""Pooling, with the channels in the innermost loop: they lie side by side, so it vectorises."""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.threads import divided, threaded
from tensorlab._kernels.registry import CPU, Prepared
from tensorlab._kernels.shared.tiles import unsigned


@register_jitable(forceinline=True)
def covered(number: int, window: int, stride: int, before: int, side: int) -> tuple[int, int]:
    """Where a window starts and stops along one axis, without its padding."""
    start = number * stride - before
    return max(start, 0), min(start + window, side)


@cached
@njit(nogil=True, _nrt=True)
def max_lines(
    start: int, stop: int, x: Array, window: Array, strides: Array, before: Array, out: Array
) -> None:
    """A line of windows at a time: first the largest down each column, then across each window."""
    _, height, width, channels = x.shape
    rows, peaks = x.reshape(len(x), height, -1), np.empty(width * channels, x.dtype)
    for line in range(start, stop):
        n, i = divmod(line, out.shape[1])
        top, bottom = covered(i, window[0], strides[0], before[0], height)
        for at in range(peaks.size):
            peaks[at] = rows[n, top, at]
        for row in range(top + 1, bottom):
            for at in range(peaks.size):
                peaks[at] = np.maximum(peaks[at], rows[n, row, at])
        for j in range(out.shape[2]):
            left, right = covered(j, window[1], strides[1], before[1], width)
            for c in range(channels):
                out[n, i, j, c] = peaks[unsigned(left * channels + c)]
            for column in range(left + 1, right):
                for c in range(channels):
                    value = peaks[unsigned(column * channels + c)]
                    out[n, i, j, c] = np.maximum(out[n, i, j, c], value)


@cached
@njit(nogil=True, _nrt=True)
def winner_lines(
    start: int, stop: int, x: Array, window: Array, strides: Array, before: Array, out: Array
) -> None:
    """Each channel keeps its peak so far, and the offset of that, by a choice and not a branch."""
    _, height, width, channels = x.shape
    pixels, peaks = x.reshape(-1), np.empty(channels, x.dtype)
    for line in range(start, stop):
        n, i = divmod(line, out.shape[1])
        top, bottom = covered(i, window[0], strides[0], before[0], height)
        for j in range(out.shape[2]):
            left, right = covered(j, window[1], strides[1], before[1], width)
            for row in range(top, bottom):
                for column in range(left, right):
                    at = ((n * height + row) * width + column) * channels
                    is_first = row == top and column == left
                    for c in range(channels):
                        value, peak, offset = pixels[unsigned(at + c)], peaks[c], out[n, i, j, c]
                        wins = is_first | (value > peak)
                        peaks[c] = value if wins else peak
                        out[n, i, j, c] = at + c if wins else offset


@cached
@njit(nogil=True, _nrt=True)
def mean_lines(
    start: int, stop: int, x: Array, window: Array, strides: Array, before: Array, out: Array
) -> None:
    """A line of windows at a time: first the sum down each column, then across each window."""
    _, height, width, channels = x.shape
    rows, sums, totals = (
        x.reshape(len(x), height, -1),
        np.empty(width * channels),
        np.empty(channels),
    )
    for line in range(start, stop):
        n, i = divmod(line, out.shape[1])
        top, bottom = covered(i, window[0], strides[0], before[0], height)
        for at in range(sums.size):
            sums[at] = rows[n, top, at]
        for row in range(top + 1, bottom):
            for at in range(sums.size):
                sums[at] += rows[n, row, at]
        for j in range(out.shape[2]):
            left, right = covered(j, window[1], strides[1], before[1], width)
            for c in range(channels):
                totals[c] = sums[unsigned(left * channels + c)]
            for column in range(left + 1, right):
                for c in range(channels):
                    totals[c] += sums[unsigned(column * channels + c)]
            share = 1 / ((bottom - top) * (right - left))
            for c in range(channels):
                out[n, i, j, c] = totals[c] * share


@cached
@njit(nogil=True)
def spread_images(
    start: int, stop: int, grad: Array, window: Array, strides: Array, before: Array, out: Array
) -> None:
    """Windows may overlap, so an image belongs to one thread."""
    for n in range(start, stop):
        pixels = out[n].reshape(-1)
        for at in range(pixels.size):
            pixels[at] = 0
        for i, j in np.ndindex(grad.shape[1:3]):
            top, bottom = covered(i, window[0], strides[0], before[0], out.shape[1])
            left, right = covered(j, window[1], strides[1], before[1], out.shape[2])
            share = out.dtype.type(1 / ((bottom - top) * (right - left)))
            for row in range(top, bottom):
                for column in range(left, right):
                    for c in range(out.shape[3]):
                        out[n, row, column, c] += grad[n, i, j, c] * share


def _by_lines(id: str, kernel: Any) -> None:
    @CPU.tuned(id, loops=[kernel])
    @Prepared
    def prepare(x: Array, *others: Array) -> Any:
        return divided(kernel, len(x) * others[-1].shape[1], x.size, x, *others)


_by_lines("max_pool", max_lines)
_by_lines("max_pool_winners", winner_lines)
_by_lines("avg_pool", mean_lines)
CPU.tuned("avg_pool_gradient", loops=[spread_images])(threaded(spread_images))
