"""Writing ``@njit`` kernels."""

from typing import Any

import numpy as np

from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import Array, Make, Problem, exercise

SHAPES = [(2, 3), (1, 1), (3, 1), (0, 2), (5, 4)]
UNWRITTEN = -99
# NumPy may make arrays, and may not do the work.
_NUMPYS_WORK = tuple(
    f"np.{name}"
    for line in (
        "sum nansum cumsum mean average dot einsum count_nonzero nonzero flatnonzero argwhere",
        "max amax nanmax min amin argmax sort diff ediff1d roll flip fliplr",
    )
    for name in line.split()
)


def _square(n: int) -> Array:
    return np.arange(n * n, dtype=np.int32).reshape(n, n)


@exercise(
    "count-above-kernel",
    task="Write loops that count the cells of `heights` that are strictly above `level`.",
    cases=lambda make: [
        *((make.distinct(*shape), 1 + shape[0]) for shape in SHAPES),
        (make.ints(4, 6, low=-4, high=0), -3),
        (make.distinct(3, 3), 0),
    ],
    expected=lambda heights, level: int((heights > level).sum()),
    hints=(
        "Loop over `range(heights.shape[0])`, and inside that over `range(heights.shape[1])`.",
        "Start with `count = 0`, add 1 when `heights[i, j] > level`, and return after both loops.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (_square(n), 3)),),
)
def count_above(heights: Any, level: Any) -> Any:
    """Two loops visit every cell once. Unlike `(heights > level).sum()`, they need no array of
    booleans in between: the count lives in a register."""
    count = 0
    for i in range(heights.shape[0]):
        for j in range(heights.shape[1]):
            if heights[i, j] > level:
                count += 1
    return count


@count_above.mistake("Cells that equal `level` are counted too. Use `>`, not `>=`.")
def _count_from(heights: Any, level: Any) -> Any:
    count = 0
    for height in heights.flat:
        count += height >= level
    return count


@exercise(
    "column-sums-kernel",
    task="Write loops that return the sum of each column of `x`, in `x`'s dtype, and that read "
    "`x` in the order in which it lies in memory.",
    cases=lambda make: [*(make.ints(*shape) for shape in SHAPES), make.floats(3, 4, dtype=float)],
    expected=lambda x: x.sum(axis=0, dtype=x.dtype),
    hints=(
        "Keep one running total for each column: `totals = np.zeros(x.shape[1], x.dtype)`.",
        "Put the row loop outside, and add `x[i, j]` to `totals[j]` inside.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (_square(n),)), demands.in_memory_order),
)
def column_sums(x: Any) -> Any:
    """Finishing one column at a time would jump a whole row at every read. With the row loop
    outside, all the totals grow together and `x` is read in the order in which it is stored."""
    totals = np.zeros(x.shape[1], x.dtype)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            totals[j] += x[i, j]
    return totals


@column_sums.mistake("These are the sums of the rows. The total for `x[i, j]` is `totals[j]`.")
def _row_sums(x: Any) -> Any:
    totals = np.zeros(x.shape[0], x.dtype)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            totals[i] += x[i, j]
    return totals


@exercise(
    "steps-kernel",
    task="Write loops that return how much each height differs from its neighbour to the left: "
    "`out[i, j] = x[i, j] - x[i, j - 1]`, and 0 in the first column.",
    cases=lambda make: [
        *(make.distinct(*shape) for shape in SHAPES),
        make.floats(3, 4, dtype=float),
    ],
    expected=lambda x: np.diff(x, axis=1, prepend=x[:, :1]),
    hints=(
        "What does `x[i, j - 1]` read when `j` is 0?",
        "Start from `np.zeros_like(x)`, and let `j` run over `range(1, x.shape[1])`.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (_square(n),)),),
)
def steps(x: Any) -> Any:
    """The inner loop starts at 1, so it never looks to the left of the first column. Moving the
    edge out of the loop is also quicker than an `if` inside it."""
    out = np.zeros_like(x)
    for i in range(x.shape[0]):
        for j in range(1, x.shape[1]):
            out[i, j] = x[i, j] - x[i, j - 1]
    return out


@steps.mistake("At `j = 0`, index -1 wraps round to the last column. Start the inner loop at 1.")
def _steps_wrapping(x: Any) -> Any:
    out = np.zeros_like(x)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - x[i, j - 1]
    return out


def _sum_cases(make: Make) -> list[Array]:
    telling = np.array([16777216, 1, 1], np.float32)
    cancelling = np.array([16777216, 1, -16777216], np.float32)
    return [*map(make.floats, (3, 1, 0)), telling, telling[::-1].copy(), cancelling]


@exercise(
    "wide-sum-kernel",
    task="Write a loop that sums a float32 vector without losing small terms beside large ones.",
    cases=_sum_cases,
    expected=lambda x: float(x.sum(dtype=np.float64)),
    hints=(
        "In float32, `16777216 + 1` is `16777216`. What type is your running total?",
        "In a kernel, `total = 0.0` is a float64. Add `np.float64(x[i])` to it.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (np.ones(n, np.float32),)),),
    tolerance=0,
)
def wide_sum(x: Any) -> Any:
    """Only the total is wide. The data stays float32, so no more memory is read, and the loop is
    as quick as before. `tl.reduce_sum` does the same."""
    total = 0.0
    for i in range(x.size):
        total += np.float64(x[i])
    return total


@wide_sum.mistake("The total is a float32, which has no digits left for the small terms.")
def _narrow_sum(x: Any) -> Any:
    total = np.float32(0)
    for i in range(x.size):
        total += x[i]
    return float(total)


def _in_shares(answer: Any, x: Array, cut: int) -> Array:
    """Call the kernel as two threads would, and check that neither strays into the other's rows."""
    out = np.full_like(x, UNWRITTEN)
    for start, stop in ((cut, len(x)), (0, cut)):
        share = np.full_like(x, UNWRITTEN)
        answer(start, stop, x, share)
        out[start:stop] = share[start:stop]
        share[start:stop] = UNWRITTEN
        if (share != UNWRITTEN).any():
            message = f"With start={start} and stop={stop}, rows outside that range were written."
            raise Problem(message, kind="stray")
    return out


@exercise(
    "mirror-share-kernel",
    task="Write one thread's share of a left-to-right mirror image: with loops, fill rows `start` "
    "to `stop` of `out`, and touch no others.",
    cases=lambda make: [(make.distinct(*shape), shape[0] // 2) for shape in SHAPES],
    expected=lambda x, cut: x[:, ::-1],
    hints=(
        "The outer loop is `range(start, stop)`. The kernel returns nothing.",
        "`out[i, j]` comes from column `x.shape[1] - 1 - j` of the same row.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (0, n, _square(n), _square(n))),),
    launch=_in_shares,
)
def mirror_share(start: Any, stop: Any, x: Any, out: Any) -> Any:
    """Each call writes only its own rows, so any number of threads can share one `out` with no
    lock. Every CPU kernel in tensorlab has this form."""
    for i in range(start, stop):
        for j in range(x.shape[1]):
            out[i, j] = x[i, x.shape[1] - 1 - j]


@mirror_share.mistake("Every thread does all the rows. Loop over `range(start, stop)`.")
def _mirror_all(start: Any, stop: Any, x: Any, out: Any) -> Any:
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            out[i, j] = x[i, x.shape[1] - 1 - j]


@mirror_share.mistake("`-j` is 0 when `j` is 0, so the first column stays. Use `-1 - j`.")
def _mirror_off_by_one(start: Any, stop: Any, x: Any, out: Any) -> Any:
    for i in range(start, stop):
        for j in range(x.shape[1]):
            out[i, j] = x[i, -j]


def _tile_maxima(x: Array, tile: int) -> Array:
    by_rows = np.maximum.reduceat(x, np.arange(0, x.shape[0], tile), axis=0)
    return np.maximum.reduceat(by_rows, np.arange(0, x.shape[1], tile), axis=1)


@exercise(
    "tile-peaks-kernel",
    task="Write loops that cut `x` into squares of side `tile` and return the highest value in "
    "each, in `x`'s dtype. Tiles at the right and bottom edges may be smaller.",
    cases=lambda make: [
        (make.distinct(2, 4), 2),
        (make.distinct(1, 1), 3),
        (make.distinct(3, 5), 2),
        (-make.distinct(4, 2), 2),
        (make.distinct(7, 8) - 30, 3),
        (make.distinct(2, 3), 1),
        (make.distinct(5, 9, dtype=np.int64) - 10**10, 4),
    ],
    expected=_tile_maxima,
    hints=(
        "There are `(x.shape[0] + tile - 1) // tile` rows of tiles. Heights can be negative.",
        "Start `out[a, b]` at the tile's first cell, `x[a * tile, b * tile]`, and stop each "
        "inner loop with `min(...)`.",
    ),
    kernel="njit",
    forbidden=_NUMPYS_WORK,
    demands=(demands.own_loop(lambda n: (_square(n), 2)),),
)
def tile_peaks(x: Any, tile: Any) -> Any:
    """Rounding the count of tiles up keeps the edges, and `min` stops the inner loops from running
    off them. Starting from a real cell, rather than from 0, is right below sea level too."""
    rows, columns = x.shape
    out = np.empty(((rows + tile - 1) // tile, (columns + tile - 1) // tile), x.dtype)
    for a in range(out.shape[0]):
        for b in range(out.shape[1]):
            out[a, b] = x[a * tile, b * tile]
            for i in range(a * tile, min(a * tile + tile, rows)):
                for j in range(b * tile, min(b * tile + tile, columns)):
                    out[a, b] = max(out[a, b], x[i, j])
    return out


@tile_peaks.mistake("The peaks start at 0, which beats every negative height.")
def _peaks_from_zero(x: Any, tile: Any) -> Any:
    out = np.zeros(((x.shape[0] + tile - 1) // tile, (x.shape[1] + tile - 1) // tile), x.dtype)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            out[i // tile, j // tile] = max(out[i // tile, j // tile], x[i, j])
    return out


@tile_peaks.mistake("The smaller tiles at the edges are missing. Round the count of tiles up.")
def _whole_tiles_only(x: Any, tile: Any) -> Any:
    out = np.full((x.shape[0] // tile, x.shape[1] // tile), -(2**31), x.dtype)
    for i in range(out.shape[0] * tile):
        for j in range(out.shape[1] * tile):
            out[i // tile, j // tile] = max(out[i // tile, j // tile], x[i, j])
    return out
