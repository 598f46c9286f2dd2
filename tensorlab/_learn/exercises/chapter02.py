"""Constants and sequences."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import Problem, exercise
from tensorlab._learn.exercises.under_ops import kernel_of

_GRIDS = [(2, 3), (3, 2), (1, 1), (4, 4), (0, 2), (5, 7)]


@exercise(
    "sevens-like",
    task="Return a tensor of sevens with the shape and the dtype of `x`.",
    cases=lambda make: [
        make.ints(2, 3),
        make.floats(3),
        make.floats(1, 1, dtype=np.float64),
        make.ints(0, 2),
        make.ints(2, 1, 2, low=0, dtype=np.uint8),
        make.ints(),
    ],
    expected=lambda x: np.full(x.shape, 7, x.dtype),
    hints=(
        "The constructors whose names end in `_like` copy both the shape and the dtype.",
        "Start from `tl.ones_like(x)`. A plain Python number takes on the dtype of the tensor it meets.",
    ),
)
def sevens_like(x: Any) -> Any:
    """`ones_like` brings the shape and the dtype, and the plain 7 follows the tensor's dtype.
    `tl.fill(x.shape, tl.cast(7, x.dtype))` is as good.
    """
    return tl.ones_like(x) * 7


@sevens_like.mistake("`fill` takes its dtype from the value, and a plain 7 is int32.")
def _always_int(x: Any) -> Any:
    return tl.fill(x.shape, 7)


@sevens_like.mistake("The result is always float32. It has to follow the dtype of `x`.")
def _always_float(x: Any) -> Any:
    return tl.ones(x.shape) * 7


@exercise(
    "countdown",
    task="Return the int32 tensor n, n - 1, ..., 1.",
    cases=lambda make: [3, 1, 0, 10],
    expected=lambda n: np.array([n - i for i in range(n)], np.int32),
    hints=(
        "`tl.range(start, limit, delta)` counts down when `delta` is negative.",
        "The limit itself is left out. For 1 to be the last number, what must the limit be?",
    ),
)
def countdown(n: int) -> Any:
    """`range` stops before its limit, whichever way it is going, so a limit of 0 ends on 1. When
    `n` is 0 it starts at its limit, and the tensor is empty.
    """
    return tl.range(n, 0, -1)


@countdown.mistake("It stops one short. The limit is never included, going down as well as up.")
def _stops_at_two(n: int) -> Any:
    return tl.range(n, 1, -1)


@countdown.mistake("It goes one too far, down to 0.")
def _down_to_zero(n: int) -> Any:
    return tl.range(n, -1, -1)


@countdown.mistake("The right numbers, counting up. Give a negative `delta`.")
def _counts_up(n: int) -> Any:
    return tl.range(1, n + 1)


# A float step gives one element too many only now and then, so there have to be many cases.
_FENCES = [(6.0, 3), (2.5, 1), (1.0, 10), (1.3, 13), (100.0, 7)] + [
    (length, panels) for length in (10.0, 0.7, 1000.0) for panels in (3, 6, 9, 11, 15, 29, 49)
]


def _posts(answer: Any, length: float, panels: int) -> Any:
    posts = answer(length, panels)
    if isinstance(posts, tl.Tensor) and posts.shape == (panels + 2,) and posts[-1] > length * 1.01:
        raise Problem(
            f"There is a post too many, at {float(posts[-1]):g}, beyond the end of the fence. "
            "If it came from `range`: with a float step, rounding decides whether the last "
            "element is in or out. `linspace` takes the count itself.",
            "beyond",
        )
    return posts


@exercise(
    "fence-posts",
    task="Return, as float32, where the posts stand in a fence of this `length` and this many `panels`.",
    cases=lambda make: _FENCES,
    launch=_posts,
    expected=lambda length, panels: (np.arange(panels + 1) * length / panels).astype(np.float32),
    hints=(
        "You know both ends and how many you want, which is what `linspace` is for.",
        "Draw a fence of three panels, and count its posts.",
    ),
)
def fence_posts(length: float, panels: int) -> Any:
    """`linspace` counts points, not gaps, and there is one more point than gaps. Writing 0.0 and
    not 0 makes the result float32.
    """
    return tl.linspace(0.0, length, panels + 1)


@fence_posts.mistake(
    "The fence-post error: `linspace` counts posts, and there is one more than panels."
)
def _one_post_short(length: float, panels: int) -> Any:
    return tl.linspace(0.0, length, panels)


@fence_posts.mistake("`range` leaves its limit out, so the last post is missing.")
def _by_range(length: float, panels: int) -> Any:
    return tl.range(0.0, length, length / panels)


@fence_posts.mistake("`range` with a float step is right for some fences only. Use `linspace`.")
def _by_a_longer_range(length: float, panels: int) -> Any:
    return tl.range(0.0, length + length / panels, length / panels)


@fence_posts.mistake("The start sets the dtype, and 0 is an integer. Write 0.0.")
def _integer_start(length: float, panels: int) -> Any:
    return tl.linspace(0, length, panels + 1)


@exercise(
    "linspace-by-hand",
    task="Build `tl.linspace(start, stop, num)` in float32, without calling it. `num` is 1 or more.",
    cases=lambda make: [
        (0.0, 1.0, 3),
        (2.0, 8.0, 4),
        (5.0, 9.0, 1),
        (1.0, -1.0, 5),
        (0.5, 1.8, 14),
        (3.0, 3.0, 4),
        (0.0, 10.0, 7),
        (-1.0, 4.0, 2),
    ],
    expected=lambda start, stop, num: np.linspace(start, stop, num, dtype=np.float32),
    forbidden=("linspace",),
    hints=(
        "Count 0, 1, 2, ... with `tl.range(num)`, cast that to float32, then scale it and shift it.",
        "`num` points have `num - 1` gaps between them. One point has none: `max(num - 1, 1)` keeps "
        "you from dividing by zero.",
    ),
)
def my_linspace(start: float, stop: float, num: int) -> Any:
    """Count in whole numbers, which are exact, and only then scale: the length cannot come out
    wrong. The real op also puts `stop` itself in the last place, so that rounding cannot move it.
    """
    step = (stop - start) / max(num - 1, 1)
    return start + tl.cast(tl.range(num), tl.float32) * step


@my_linspace.mistake("It never reaches `stop`. Between `num` points there are only `num - 1` gaps.")
def _num_gaps(start: float, stop: float, num: int) -> Any:
    return start + tl.cast(tl.range(num), tl.float32) * ((stop - start) / num)


@my_linspace.mistake("Right for two or more. A single point has no gaps, and is just `start`.")
def _divides_by_zero(start: float, stop: float, num: int) -> Any:
    return start + tl.cast(tl.range(num), tl.float32) * ((stop - start) / (num - 1))


@my_linspace.mistake("`tl.range(num)` is int32, and cannot meet a float step. Cast it first.")
def _uncast(start: float, stop: float, num: int) -> Any:
    return start + tl.range(num) * ((stop - start) / max(num - 1, 1))


@exercise(
    "eye-by-hand",
    task="Build `tl.eye(rows, columns)`: float32, with ones where the row equals the column. "
    "`tl.eye` and `tl.one_hot` are off limits.",
    cases=lambda make: _GRIDS,
    expected=lambda rows, columns: np.eye(rows, columns, dtype=np.float32),
    forbidden=("eye", "one_hot", "np.diag", "np.fill_diagonal"),
    hints=(
        "Make a coordinate grid: row numbers `i`, standing upright, and column numbers `j`.",
        "`tl.range(rows)[:, None] == tl.range(columns)` is True on the diagonal. Cast it.",
    ),
)
def my_eye(rows: int, columns: int) -> Any:
    """Comparing an upright vector with a flat one compares every pair, and the cast turns True
    into 1. This is how `tl.eye` itself is written.
    """
    i = tl.range(rows)[:, None]
    j = tl.range(columns)
    return tl.cast(i == j, tl.float32)


@my_eye.mistake("The pattern is right. A comparison gives True and False: cast them to float32.")
def _left_as_booleans(rows: int, columns: int) -> Any:
    return tl.range(rows)[:, None] == tl.range(columns)


@my_eye.mistake("Rows and columns are swapped. The row numbers stand upright, with `[:, None]`.")
def _swapped(rows: int, columns: int) -> Any:
    return tl.cast(tl.range(rows) == tl.range(columns)[:, None], tl.float32)


@exercise(
    "chessboard",
    task="Return an int32 chessboard of 0 and 1, with 0 in the top left corner.",
    cases=lambda make: _GRIDS,
    expected=lambda rows, columns: np.array(
        [(i ^ j) & 1 for i in range(rows) for j in range(columns)], np.int32
    ).reshape(rows, columns),
    hints=(
        "Draw `i + j` for a small grid. What do the squares of one colour have in common?",
        "`% 2` gives 0 for an even number and 1 for an odd one.",
    ),
)
def chessboard(rows: int, columns: int) -> Any:
    """A step down or across changes `i + j` by one, so it flips between even and odd."""
    i = tl.range(rows)[:, None]
    j = tl.range(columns)
    return (i + j) % 2


@chessboard.mistake("Alternating along the flat buffer gives stripes when the width is even.")
def _along_the_buffer(rows: int, columns: int) -> Any:
    return (tl.range(rows)[:, None] * columns + tl.range(columns)) % 2


@chessboard.mistake("The colours are the wrong way round: the top left corner is 0.")
def _inverted(rows: int, columns: int) -> Any:
    return (tl.range(rows)[:, None] + tl.range(columns) + 1) % 2


@chessboard.mistake("`%` binds more tightly than `+`. Put brackets round the sum.")
def _no_brackets(rows: int, columns: int) -> Any:
    return tl.range(rows)[:, None] + tl.range(columns) % 2


def _flooded(heights: Any, row: int, column: int, radius: int) -> Any:
    result = heights.copy()
    for i, j in np.ndindex(heights.shape):
        if (i - row) ** 2 + (j - column) ** 2 <= radius**2:
            result[i, j] = 0
    return result


@exercise(
    "dig-a-lake",
    task="Set to 0 every height that is at most `radius` cells from `row`, `column`, in a straight line.",
    cases=lambda make: [
        (make.distinct(*shape, dtype=np.float32), *place)
        for shape, place in [
            ((3, 4), (1, 2, 1)),
            ((4, 3), (3, 0, 2)),
            ((2, 5), (0, 3, 0)),
            ((9, 8), (4, 3, 3)),
            ((7, 6), (0, 5, 5)),
            ((0, 3), (0, 0, 1)),
        ]
    ],
    expected=_flooded,
    hints=(
        "Make the row and column numbers from `heights.shape`, and subtract the centre from them.",
        "A cell stays dry if `down**2 + across**2 > radius**2`. Cast that to float32 and multiply.",
    ),
)
def dig_a_lake(heights: Any, row: int, column: int, radius: int) -> Any:
    """The mask is 1 on dry land and 0 in the lake, so multiplying keeps the one and clears the
    other. Comparing squares needs no square root, and in integers it is exact right at the shore.
    """
    down = tl.range(heights.shape[0])[:, None] - row
    across = tl.range(heights.shape[1]) - column
    dry = down**2 + across**2 > radius**2
    return heights * tl.cast(dry, tl.float32)


def _squared_distance(heights: Any, row: int, column: int) -> Any:
    down, across = np.indices(heights.shape)
    return (down - row) ** 2 + (across - column) ** 2


@dig_a_lake.mistake("The shore is left dry. A cell exactly `radius` away belongs to the lake.")
def _dry_shore(heights: Any, row: int, column: int, radius: int) -> Any:
    return heights * (_squared_distance(heights, row, column) >= radius**2)


@dig_a_lake.mistake("That is an island: the mask is the wrong way round.")
def _island(heights: Any, row: int, column: int, radius: int) -> Any:
    return heights * (_squared_distance(heights, row, column) <= radius**2)


@dig_a_lake.mistake("You compare a squared distance with a radius that is not squared.")
def _radius_not_squared(heights: Any, row: int, column: int, radius: int) -> Any:
    return heights * (_squared_distance(heights, row, column) > radius)


def _under_range(answer: Any, start: float, limit: float, delta: float) -> Any:
    with kernel_of(tl.range, answer):
        return tl.range(start, limit, delta)


@exercise(
    "range-kernel",
    task="Write the loop of `tl.range`: fill the vector `out` with numbers that begin at `start` "
    "and go up by `delta`. Rounding errors must not pile up.",
    cases=lambda make: [
        (3, 9, 2),
        (5, 6, 1),
        (4, -3, -3),
        (2, 2, 1),
        (0.5, 2.0, 0.25),
        (0.0, 499.95, 0.1),
    ],
    expected=lambda start, limit, delta: np.arange(start, limit, delta).astype(
        np.int32 if isinstance(start, int) else np.float32
    ),
    hints=(
        "Loop over `range(out.size)`, as `my_fill` did. How far from `start` is element `i`?",
        "Element `i` is `i` steps from `start`, and one multiplication takes them all at once.",
    ),
    launch=_under_range,
    demands=(demands.own_loop(lambda n: (0, 1, np.zeros(n))),),
    edition=2,
)
def range_kernel(start: Any, delta: Any, out: Any) -> None:
    """Each element comes from its own index, so it is rounded twice at most, however long the
    vector is. No element waits for the one before it, so several cores can share the loop.
    """
    for i in range(out.size):
        out[i] = start + i * delta


@range_kernel.mistake("Adding `delta` again and again lets the rounding errors pile up. Multiply.")
def _by_adding(start: Any, delta: Any, out: Any) -> None:
    for i in range(out.size):
        out[i] = start
        start += delta


@range_kernel.mistake("That always begins at 0. Add `start`.")
def _from_zero(start: Any, delta: Any, out: Any) -> None:
    for i in range(out.size):
        out[i] = i * delta


@range_kernel.mistake("A kernel returns nothing. Write each number into `out`.")
def _returned(start: Any, delta: Any, out: Any) -> Any:
    return [start + i * delta for i in range(out.size)]


def _under_eye(answer: Any, rows: int, columns: int, matrices: int) -> Any:
    with kernel_of(tl.eye, answer):
        return tl.eye(rows, columns, batch_shape=[matrices])


@exercise(
    "eye-kernel",
    task="Write the loops of `tl.eye`. `out` has shape (matrices, rows, columns). Put `one` on "
    "each matrix's diagonal, and 0 in every other cell.",
    cases=lambda make: [*((*grid, 1) for grid in _GRIDS), (3, 3, 2), (4, 2, 3)],
    expected=lambda rows, columns, matrices: np.stack(
        [np.eye(rows, columns, dtype=np.float32)] * matrices
    ),
    hints=(
        "`matrices, rows, columns = out.shape` gives the lengths of three loops, one inside another.",
        "Write every `out[n, i, j]`: `one` if `i == j`, and otherwise 0.",
    ),
    launch=_under_eye,
    demands=(demands.own_loop(lambda n: (1.0, np.zeros((1, n, n)))),),
    edition=2,
)
def eye_kernel(one: Any, out: Any) -> None:
    """`out` arrives holding whatever was last in that memory, so the zeros have to be written
    too. Asking `i == j` of each cell works for wide and tall matrices alike.
    """
    matrices, rows, columns = out.shape
    for n in range(matrices):
        for i in range(rows):
            for j in range(columns):
                out[n, i, j] = one if i == j else 0


@eye_kernel.mistake("`out` does not start as zeros. Write the cells off the diagonal too.")
def _only_the_diagonal(one: Any, out: Any) -> None:
    for matrix in out:
        np.fill_diagonal(matrix, one)


@eye_kernel.mistake("A tall matrix has rows that the diagonal never reaches.")
def _one_in_every_row(one: Any, out: Any) -> None:
    out[...] = 0
    for i in range(out.shape[1]):
        out[:, i, i] = one


@eye_kernel.mistake("That fills only the first matrix. Loop over axis 0 too.")
def _first_matrix(one: Any, out: Any) -> None:
    out[0] = np.eye(*out.shape[1:])


def _under_linspace(answer: Any, start: list[float], stop: list[float], num: int) -> Any:
    with kernel_of(tl.linspace, answer):
        points = tl.linspace(start, stop, num, axis=1)
    for last, end in zip(points.numpy()[:, -1], np.array(stop, np.float32), strict=True):
        if num > 1 and last != end and np.isclose(last, end):
            raise Problem(f"A row ends on {last!s}, and should end on exactly {end!s}.", "end")
    return points


@exercise(
    "linspace-kernel",
    task="Write the loops of `tl.linspace`. Row `n` of the matrix `out` runs evenly from "
    "`start[n]` to exactly `stop[n]`. A row of one point holds `start[n]`.",
    cases=lambda make: [
        ([0.0], [10.0], 5),
        ([2.0], [3.0], 1),
        ([1.0], [4.0], 2),
        ([1.0, 8.0], [4.0, -1.0], 4),
        ([-1.0, 1.0, 0.3], [0.7, 0.1, 1.9], 8),
    ],
    expected=lambda start, stop, num: np.linspace(start, stop, num, axis=1).astype(np.float32),
    hints=(
        "A row of `points` has `points - 1` gaps. With one point there is no gap to divide by.",
        "Work out the inner points as in `range`. Then copy `stop[n]` to the last cell, and after "
        "that `start[n]` to the first.",
    ),
    launch=_under_linspace,
    demands=(demands.own_loop(lambda n: (np.zeros(n), np.ones(n), np.zeros((n, n)))),),
    edition=2,
)
def linspace_kernel(start: Any, stop: Any, out: Any) -> None:
    """Arithmetic can miss the end by a rounding error, so both ends are copied. The start goes in
    last: with one point, the two ends are the same cell.
    """
    rows, points = out.shape
    for n in range(rows):
        for i in range(1, points - 1):
            out[n, i] = start[n] + i * (stop[n] - start[n]) / (points - 1)
        out[n, -1] = stop[n]
        out[n, 0] = start[n]


@linspace_kernel.mistake("Rounding moves the last point off the stop. Copy `stop[n]` into it.")
def _end_worked_out(start: Any, stop: Any, out: Any) -> None:
    for i in range(out.shape[1]):
        out[:, i] = start + i * ((stop - start) / max(out.shape[1] - 1, 1))


@linspace_kernel.mistake("The fence-post error: a row has one gap fewer than it has points.")
def _a_gap_for_each_point(start: Any, stop: Any, out: Any) -> None:
    for i in range(out.shape[1]):
        out[:, i] = start + i * (stop - start) / out.shape[1]


@linspace_kernel.mistake("With one point, the stop overwrites the start. Write the start last.")
def _stop_last(start: Any, stop: Any, out: Any) -> None:
    out[...] = np.linspace(start, stop, out.shape[1], axis=1)
    out[:, -1] = stop
