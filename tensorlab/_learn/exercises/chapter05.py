"""Broadcasting and matrices."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises.authoring import exercise

_MATRICES = [(2, 3), (2, 2), (3, 1), (1, 4), (4, 5)]
_PRODUCTS = [(2, 3, 2), (2, 2, 2), (1, 1, 1), (1, 3, 2), (3, 1, 4), (2, 0, 3), (4, 5, 3)]


@exercise(
    "times-table",
    task="Return the matrix whose cell `[i, j]` is `a[i] * b[j]`, for two vectors.",
    cases=lambda make: [
        (make.distinct(m), make.ints(n, low=2, high=9))
        for m, n in [(2, 3), (3, 3), (1, 4), (4, 1), (0, 2)]
    ],
    expected=np.outer,
    hints=(
        "A column times a row broadcasts to a whole table.",
        "`a` picks the row, so it must stand upright: `a[:, None]` has shape (m, 1).",
    ),
)
def times_table(a: Any, b: Any) -> Any:
    """Shapes (m, 1) and (n,) line up from the right. The column stretches across and the row
    stretches down, so every pair meets once.
    """
    return a[:, None] * b


@times_table.mistake("Two vectors pair up element by element. Make `a` a column first.")
def _paired(a: Any, b: Any) -> Any:
    return a * b


@times_table.mistake("This table is on its side: `a` should run down the rows.")
def _on_its_side(a: Any, b: Any) -> Any:
    return a * b[:, None]


@exercise(
    "row-shares",
    task="Divide each row of a matrix by its own sum, so that every row adds up to 1.",
    cases=lambda make: [
        *(make.floats(*shape, low=1, high=9) for shape in _MATRICES),
        np.array([[3, -1, 2], [-4, 1, 1], [0, 0.25, 0]], np.float32),
    ],
    expected=lambda x: x / x.sum(1)[:, None],
    hints=(
        "The sum of a row runs along axis 1. What shape must the sums have, to meet their rows?",
        "`keepdims=True` leaves the sums as a column.",
    ),
)
def row_shares(x: Any) -> Any:
    """With `keepdims=True` the sums have shape (rows, 1), and each stretches along its own row."""
    return x / tl.reduce_sum(x, axis=1, keepdims=True)


@row_shares.mistake(
    "Without `keepdims=True` the sums form a vector, which lines up with the columns."
)
def _dropped_axis(x: Any) -> Any:
    return x / tl.reduce_sum(x, axis=1)


@row_shares.mistake("Your columns add up to 1. `axis` names the axis that disappears: use 1.")
def _column_shares(x: Any) -> Any:
    return x / tl.reduce_sum(x, axis=0, keepdims=True)


@row_shares.mistake("You divided by the sum of the whole matrix. Give `reduce_sum` an axis.")
def _grand_total(x: Any) -> Any:
    return x / tl.reduce_sum(x)


@exercise(
    "centre-channels",
    task="From a batch of images of shape (batch, height, width, channel), take off each image's "
    "own mean of each channel.",
    cases=lambda make: [
        make.floats(*shape) for shape in [(2, 1, 2, 2), (2, 2, 2, 2), (1, 1, 1, 3), (3, 2, 4, 3)]
    ],
    expected=lambda x: x - x.mean((1, 2))[:, None, None],
    hints=(
        "There is one mean for each image and channel. Which two axes does it run over?",
        "`axis` takes a list. Keep the reduced axes, so that the means broadcast back.",
    ),
)
def centre_channels(images: Any) -> Any:
    """Reducing height and width leaves shape (batch, 1, 1, channel). The two 1s stretch back over
    the pixels that they came from.
    """
    return images - tl.reduce_mean(images, axis=[1, 2], keepdims=True)


@centre_channels.mistake("That mean runs over the whole batch. Each image needs its own.")
def _over_the_batch(images: Any) -> Any:
    return images - tl.reduce_mean(images, axis=[0, 1, 2])


@centre_channels.mistake("That mean mixes the channels. Leave the last axis out of it.")
def _over_the_channels(images: Any) -> Any:
    return images - tl.reduce_mean(images, axis=[1, 2, 3], keepdims=True)


@centre_channels.mistake("Without `keepdims=True`, the batch axis lines up with the width.")
def _misaligned(images: Any) -> Any:
    return images - tl.reduce_mean(images, axis=[1, 2])


@exercise(
    "squared-distances",
    task="Each row of `a` and of `b` is a point. Return the matrix of squared distances from "
    "`a[i]` to `b[j]`.",
    cases=lambda make: [(make.floats(m, k), make.floats(n, k)) for m, k, n in _PRODUCTS],
    expected=lambda a, b: np.array([[sum((p - q) ** 2) for q in b] for p in a], np.float32),
    hints=(
        "First make every difference `a[i] - b[j]`, in a tensor of shape (m, n, k).",
        "`a[:, None]` has shape (m, 1, k), and broadcasts with (n, k). Square, and sum the last axis.",
    ),
)
def squared_distances(a: Any, b: Any) -> Any:
    """This is the times table again, with a point in each cell. The new axis of size 1 stretches
    over the rows of `b`, and the sum removes the coordinates.
    """
    return tl.reduce_sum(tl.square(a[:, None] - b), axis=-1)


@squared_distances.mistake("This pairs each point only with the one in the same row of `b`.")
def _same_row(a: Any, b: Any) -> Any:
    return tl.reduce_sum(tl.square(a - b), axis=-1)


@squared_distances.mistake("Square first and sum afterwards, or the differences cancel.")
def _summed_first(a: Any, b: Any) -> Any:
    return tl.square(tl.reduce_sum(a[:, None] - b, axis=-1))


@squared_distances.mistake("Those are the distances themselves. Leave out the square root.")
def _rooted(a: Any, b: Any) -> Any:
    return tl.sqrt(tl.reduce_sum(tl.square(a[:, None] - b), axis=-1))


@exercise(
    "matmul-by-hand",
    task="Multiply two matrices with `*` and `tl.reduce_sum`, without `@`.",
    cases=lambda make: [(make.ints(m, k), make.ints(k, n)) for m, k, n in _PRODUCTS],
    expected=np.matmul,
    forbidden=("matmul", "linalg.matvec", "np.dot", "np.einsum"),
    required=("reduce_sum",),
    hints=(
        "Make every product `a[i, k] * b[k, j]`, in a tensor with axes (i, k, j).",
        "`a[:, :, None]` has axes (i, k, 1), and `b` has (k, j). Then sum `k` away.",
    ),
)
def matmul_by_hand(a: Any, b: Any) -> Any:
    """A matrix product is a broadcast followed by a reduction. The real one adds as it goes, and
    never stores all the products.
    """
    return tl.reduce_sum(a[:, :, None] * b, axis=1)


@matmul_by_hand.mistake("`*` alone pairs cells in the same place. Rows must meet columns.")
def _elementwise(a: Any, b: Any) -> Any:
    return a * b


@matmul_by_hand.mistake("The products are right, but sum the axis that `a` and `b` share.")
def _wrong_axis(a: Any, b: Any) -> Any:
    return tl.reduce_sum(a[:, :, None] * b, axis=-1)


@exercise(
    "broadcast-shape",
    task="Given two shapes as tuples, return the tuple that they broadcast to, in plain "
    "Python. You may assume that they fit.",
    cases=lambda make: [
        ((2, 3), (3,)),
        ((3,), (2, 3)),
        ((4, 1), (5,)),
        ((), (2,)),
        ((1, 1, 3), (3,)),
        ((3,), (1, 1, 1)),
        ((1,), (0,)),
        ((2, 0, 1), (1, 3)),
        ((8, 1, 6, 1), (7, 1, 5)),
    ],
    expected=np.broadcast_shapes,
    forbidden=("numpy", "tensorlab"),
    hints=(
        "Put 1s in front of the shorter shape until the ranks match. `(1,) * n` is a tuple of n ones.",
        "In each pair, a 1 gives way to the other size. Mind that the other size may be 0.",
    ),
)
def broadcast_shape(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    """Padding on the left is what lining up from the right means. A 1 gives way to any size, even
    0, so the larger of the two is not always the answer.
    """
    rank = max(len(a), len(b))
    a, b = (1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b
    return tuple(y if x == 1 else x for x, y in zip(a, b, strict=True))


@broadcast_shape.mistake("Nearly. A 1 that meets a 0 stretches to 0, so `max` is not the rule.")
def _larger(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    rank = max(len(a), len(b))
    return tuple(map(max, (1,) * (rank - len(a)) + a, (1,) * (rank - len(b)) + b))


@broadcast_shape.mistake("`zip` lines shapes up from the left, and drops what is left over.")
def _from_the_left(a: tuple[int, ...], b: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(y if x == 1 else x for x, y in zip(a, b, strict=False))


@exercise(
    "fit-parabola",
    task="Return the vector `[a, b, c]` for which `a + b * x + c * x**2` fits `y` best, by least "
    "squares, without `np.polyfit`.",
    cases=lambda make: [
        (np.array(x, np.float64), make.floats(len(x)).astype(np.float64))
        for x in [(-1, 0, 2), (0, 1, 2, 4), (-2, -1, 0.5, 1, 3, 4)]
    ],
    expected=lambda x, y: np.polyfit(x, y, 2)[::-1],
    forbidden=("np.polyfit",),
    hints=(
        "Build a matrix with one row for each point and three columns: ones, `x` and `x**2`.",
        "Solve the normal equations as for the plane, with `y[:, None]`. Then take column 0.",
    ),
)
def fit_parabola(x: Any, y: Any) -> Any:
    """The curve bends, but it is still a weighted sum of three columns, so the plane's method works
    unchanged. Only the columns are new.
    """
    design = tl.stack([tl.ones_like(x), x, x**2], axis=1)
    left = tl.matmul(design, design, transpose_a=True)
    right = tl.matmul(design, y[:, None], transpose_a=True)
    return tl.linalg.solve(left, right)[:, 0]


def _fitted(columns: list[Any], y: Any) -> Any:
    rows = tl.stack(columns)
    return tl.linalg.solve(rows @ tl.transpose(rows), rows @ y[:, None])


@fit_parabola.mistake("The numbers are right, but they form a column. Take `[:, 0]`.")
def _left_as_column(x: Any, y: Any) -> Any:
    return _fitted([tl.ones_like(x), x, x**2], y)


@fit_parabola.mistake("The weights come out in the order of your columns. Put the ones first.")
def _highest_first(x: Any, y: Any) -> Any:
    return _fitted([x**2, x, tl.ones_like(x)], y)[:, 0]


@fit_parabola.mistake(
    "With more points than weights the matrix is not square. Use `Aᵀ A` and `Aᵀ y`."
)
def _solved_directly(x: Any, y: Any) -> Any:
    return tl.linalg.solve(tl.stack([tl.ones_like(x), x, x**2], axis=1), y[:, None])[:, 0]
