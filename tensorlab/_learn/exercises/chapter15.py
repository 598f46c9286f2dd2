"""Convolution is shape manipulation."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import exercise

_CONVOLUTIONS = ("nn.conv1d", "nn.conv2d", "nn.conv2d_transpose")
_POOLS = ("nn.max_pool", "nn.max_pool2d")


@exercise(
    "count-windows",
    task="An axis has `size` cells, and gets `padding` zeros at each end. Return how many windows "
    "of length `window` fit along it, if each starts `stride` after the last. At least one does.",
    cases=lambda make: [
        (5, 3, 1, 0),
        (5, 3, 1, 1),
        (7, 3, 2, 0),
        (8, 3, 2, 0),
        (4, 4, 3, 0),
        (1, 5, 1, 2),
        (28, 5, 3, 3),
    ],
    expected=lambda size, window, stride, padding: sum(
        start + window <= size + padding for start in range(-padding, size + padding, stride)
    ),
    hints=(
        "Put the first window at the start of the padded axis. How many cells lie beyond it?",
        "Each whole `stride` in those cells makes room for one more window. `//` counts them.",
    ),
)
def count_windows(size: int, window: int, stride: int, padding: int) -> int:
    """The first window takes `window` cells of the padded axis. Every whole stride in what is left
    adds another, and any remainder is never seen."""
    return (size + 2 * padding - window) // stride + 1


@count_windows.mistake(
    "That counts the jumps between windows. There is one more window than jumps."
)
def _jumps(size: int, window: int, stride: int, padding: int) -> int:
    return (size + 2 * padding - window) // stride


@count_windows.mistake("The padding goes at both ends, so it counts twice.")
def _padded_once(size: int, window: int, stride: int, padding: int) -> int:
    return (size + padding - window) // stride + 1


def _grey(images: Any, shares: Any) -> Any:
    return (images * shares).sum(3, keepdims=True)


@exercise(
    "mix-channels",
    task="`images` is (batch, height, width, channels), and `shares` has a number for each channel. "
    "With `tl.nn.conv2d`, return each pixel's weighted sum, as (batch, height, width, 1).",
    cases=lambda make: [
        (make.floats(*shape), make.floats(shape[3], low=1))
        for shape in [(1, 1, 2, 3), (1, 2, 2, 1), (2, 3, 4, 3), (1, 5, 3, 4)]
    ],
    expected=_grey,
    required=("nn.conv2d",),
    hints=(
        "A window may be a single pixel. It still holds all of that pixel's channels.",
        "Filters are (height, width, channels in, channels out). Reshape `shares` to that.",
    ),
)
def mix_channels(images: Any, shares: Any) -> Any:
    """A 1 x 1 filter sees no neighbours, so it only mixes channels. That is how a photograph is
    turned grey, and how a network changes its number of channels cheaply."""
    return tl.nn.conv2d(images, tl.reshape(shares, [1, 1, -1, 1]), 1, "VALID")


@mix_channels.mistake("That is the plain sum of the channels. The filter should hold `shares`.")
def _unweighted(images: Any, shares: Any) -> Any:
    return tl.nn.conv2d(images, tl.ones([1, 1, len(shares), 1]), 1, "VALID")


def _block_maxima(image: Any, side: int) -> Any:
    return sliding_window_view(image, (side, side))[::side, ::side].max((2, 3))


@exercise(
    "pool-by-reshape",
    task="Return the largest value in each `side` x `side` block of a (height, width) image, with "
    "no loop and no pooling op. The side divides both lengths.",
    cases=lambda make: [
        (make.distinct(*shape) - 20, side)
        for shape, side in [((2, 4), 2), ((4, 4), 2), ((2, 3), 1), ((3, 3), 3), ((6, 9), 3)]
    ],
    expected=_block_maxima,
    forbidden=_POOLS,
    demands=(demands.no_loop(lambda n: (tl.ones([n, n]), 2)),),
    hints=(
        "Split each axis in two: which block, and where within it. That is a reshape to rank 4.",
        "From (down, side, across, side), reduce the two axes that lie within a block.",
    ),
)
def pool_by_reshape(image: Any, side: int) -> Any:
    """Windows that do not overlap need no copying: a reshape gives them axes of their own. A
    reduction takes any axes, so they need not even be brought together."""
    height, width = image.shape
    blocks = tl.reshape(image, [height // side, side, width // side, side])
    return tl.reduce_max(blocks, axis=[1, 3])


@pool_by_reshape.mistake("That reshape cuts the buffer into runs, and a block is not a run.")
def _runs(image: Any, side: int) -> Any:
    height, width = image.shape
    return tl.reduce_max(tl.reshape(image, [height // side, width // side, side * side]), 2)


@exercise(
    "sliding-windows",
    task="Return a matrix whose rows are the windows of a vector: `width` long, and `stride` apart. "
    "Use no loop, and neither `extract_patches` nor NumPy's `sliding_window_view`.",
    cases=lambda make: [
        (make.distinct(length), width, stride)
        for length, width, stride in [
            (4, 2, 1),
            (3, 3, 1),
            (5, 1, 2),
            (7, 3, 2),
            (8, 3, 2),
            (9, 2, 4),
        ]
    ],
    expected=lambda x, width, stride: sliding_window_view(x, width)[::stride],
    forbidden=("image.extract_patches", "np.sliding_window_view"),
    demands=(demands.no_loop(lambda n: (tl.range(3 * n), n, 1)),),
    hints=(
        "Cell `[i, k]` of the result is `x[i * stride + k]`. Build that matrix of positions.",
        "A column of starts plus a row `0, 1, ..., width - 1` broadcasts to it. Then `tl.gather`.",
    ),
)
def sliding_windows(x: Any, width: int, stride: int) -> Any:
    """A position is a window's start plus a place within the window, so broadcasting makes them
    all. `gather` may read an element many times, which a reshape cannot."""
    starts = tl.range(0, len(x) - width + 1, stride)
    return tl.gather(x, starts[:, None] + tl.range(width))


@sliding_windows.mistake("These windows are all 1 apart. Let the starts jump by `stride`.")
def _unstrided(x: Any, width: int, stride: int) -> Any:
    return tl.gather(x, tl.range(len(x) - width + 1)[:, None] + tl.range(width))


@sliding_windows.mistake("A window that ends at the last element is missing. `range` stops short.")
def _one_short(x: Any, width: int, stride: int) -> Any:
    return tl.gather(x, tl.range(0, len(x) - width, stride)[:, None] + tl.range(width))


def _convolved(image: Any, weights: Any) -> Any:
    return (sliding_window_view(image, weights.shape) * weights).sum((2, 3))


@exercise(
    "convolve-by-shifts",
    task='Convolve a (height, width) image with a matrix of weights, "VALID" and with a stride of 1, '
    "with no convolution op and no `extract_patches`. Loop over the weights, not over the pixels.",
    cases=lambda make: [
        (make.floats(*image), make.floats(*weights, low=1))
        for image, weights in [
            ((2, 3), (1, 2)),
            ((3, 3), (2, 2)),
            ((2, 2), (1, 1)),
            ((3, 2), (3, 2)),
            ((6, 7), (2, 3)),
        ]
    ],
    expected=_convolved,
    forbidden=(*_CONVOLUTIONS, "image.extract_patches", "scipy"),
    demands=(demands.no_loop(lambda n: (tl.ones([n, n]), tl.ones([2, 2]))),),
    hints=(
        "As the window slides, which pixels does `weights[p, q]` meet? They form one slice.",
        "That slice starts at `[p, q]`, and has the result's shape. Scale each, and add them up.",
    ),
)
def convolve_by_shifts(image: Any, weights: Any) -> Any:
    """This is the plain kernel with its loops swapped: the weights outside, and all the pixels at
    once inside. So a convolution is also a weighted sum of shifted copies of the image."""
    down = image.shape[0] - weights.shape[0] + 1
    across = image.shape[1] - weights.shape[1] + 1
    total = 0
    for p in range(weights.shape[0]):
        for q in range(weights.shape[1]):
            total += weights[p, q] * image[p : p + down, q : q + across]
    return total


@convolve_by_shifts.mistake(
    "The weights are flipped. `conv2d` lays them on the window as they are."
)
def _flipped(image: Any, weights: Any) -> Any:
    return tl.constant(_convolved(image.numpy(), weights.numpy()[::-1, ::-1]))


def _averaging(length: int, size: int) -> Any:
    dense = np.kron(np.eye(length // size), np.ones(size) / size)
    return tl.sparse.from_dense(dense.astype(np.float32))


@exercise(
    "pooling-matrix",
    task="Return the float32 sparse matrix that, times a column of `length` numbers, gives the mean "
    "of each run of `size`. The size divides the length. Make no dense matrix on the way.",
    cases=lambda make: [(4, 2), (3, 1), (3, 3), (6, 2), (12, 4)],
    expected=_averaging,
    demands=(demands.stays_sparse(lambda: (2000, 2), 2_000_000),),
    hints=(
        "There is a row for each mean, and a column for each number. How many entries has a column?",
        "Column `j` has one entry, in row `j // size`, and its value is `1 / size`.",
    ),
)
def pooling_matrix(length: int, size: int) -> Any:
    """Average pooling is a convolution whose weights are all equal, and whose stride is its size.
    Max pooling has no such matrix, because which number counts depends on the numbers."""
    indices = [[j // size, j] for j in range(length)]
    return tl.SparseTensor(indices, tl.fill([length], 1 / size), [length // size, length])


@pooling_matrix.mistake("This matrix gives sums. A mean weighs each number by `1 / size`.")
def _summing(length: int, size: int) -> Any:
    indices = [[j // size, j] for j in range(length)]
    return tl.SparseTensor(indices, tl.ones([length]), [length // size, length])


def _weights_gradient(image: Any, grad: Any) -> Any:
    rows, columns = np.subtract(image.shape, grad.shape) + 1
    return sum(g * image[i : i + rows, j : j + columns] for (i, j), g in np.ndenumerate(grad))


@exercise(
    "filter-gradient",
    task='A (height, width) image was convolved with some weights, "VALID" and with a stride of 1. '
    "From the image and the result's gradient, return the weights' gradient, with no tape or loop.",
    cases=lambda make: [
        (make.floats(*image), make.floats(*grad, low=1))
        for image, grad in [
            ((2, 3), (2, 2)),
            ((3, 3), (2, 2)),
            ((2, 2), (1, 1)),
            ((3, 2), (3, 2)),
            ((6, 7), (5, 4)),
        ]
    ],
    expected=_weights_gradient,
    forbidden=("GradientTape.gradient",),
    demands=(demands.no_loop(lambda n: (tl.ones([2 * n, 2 * n]), tl.ones([n, n]))),),
    hints=(
        "To make `result[i, j]`, `weights[p, q]` was multiplied by `image[i + p, j + q]`.",
        "So its gradient sums `grad[i, j] * image[i + p, j + q]`. Is that sum not familiar?",
    ),
)
def filter_gradient(image: Any, grad: Any) -> Any:
    """Each weight met a whole slice of the image, and its gradient is that slice times `grad`,
    summed. That is one more convolution, in which `grad` plays the filter."""
    found = tl.nn.conv2d(image[None, :, :, None], grad[:, :, None, None], 1, "VALID")
    return tl.squeeze(found, [0, 3])


@filter_gradient.mistake("This adds up the windows. Weigh each by its own cell of `grad` first.")
def _windows_added(image: Any, grad: Any) -> Any:
    return tl.constant(_weights_gradient(image.numpy(), np.ones_like(grad.numpy())))


def _stamped(cells: Any, weights: Any, stride: int) -> Any:
    spread = np.zeros((np.array(cells.shape) - 1) * stride + 1, cells.dtype)
    spread[::stride, ::stride] = cells
    return _convolved(np.pad(spread, [(size - 1,) * 2 for size in weights.shape]), np.flip(weights))


@exercise(
    "stamp-kernel",
    task="Write the loops of a transposed convolution of matrices: `cells[i, j]` adds its multiple of "
    "`weights` to the window at `[i * stride, j * stride]`. Return the smallest image that holds them.",
    cases=lambda make: [
        (make.floats(*cells, low=1), make.floats(*weights, low=1), stride)
        for cells, weights, stride in [
            ((1, 2), (1, 2), 1),
            ((1, 1), (2, 3), 2),
            ((2, 2), (2, 2), 2),
            ((2, 3), (1, 1), 3),
            ((3, 4), (3, 4), 2),
        ]
    ],
    expected=_stamped,
    kernel="njit",
    demands=(demands.own_loop(lambda n: (np.ones((n, n), "f"), np.ones((2, 2), "f"), 1)),),
    hints=(
        "The last window starts at row `(len(cells) - 1) * stride`. Where does it end?",
        "Start from `np.zeros(shape, cells.dtype)`. Four loops, and `+=`, since windows overlap.",
    ),
)
def stamp_kernel(cells: Any, weights: Any, stride: int) -> Any:
    """These are the convolution's own loops and indices, with reading and writing exchanged. Where
    it read a pixel into a cell, this adds the cell into the pixel."""
    height = (cells.shape[0] - 1) * stride + weights.shape[0]
    width = (cells.shape[1] - 1) * stride + weights.shape[1]
    image = np.zeros((height, width), cells.dtype)
    for i, j in np.ndindex(cells.shape):
        for p, q in np.ndindex(weights.shape):
            image[i * stride + p, j * stride + q] += cells[i, j] * weights[p, q]
    return image


@stamp_kernel.mistake("Where windows overlap, each overwrites the last. Add them, with `+=`.")
def _overwritten(cells: Any, weights: Any, stride: int) -> Any:
    height = (cells.shape[0] - 1) * stride + weights.shape[0]
    width = (cells.shape[1] - 1) * stride + weights.shape[1]
    image = np.zeros((height, width), cells.dtype)
    for i, j in np.ndindex(cells.shape):
        for p, q in np.ndindex(weights.shape):
            image[i * stride + p, j * stride + q] = cells[i, j] * weights[p, q]
    return image
