"""Shape manipulation."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import exercise
from tensorlab._learn.exercises.under_ops import kernel_of


@exercise(
    "without-border",
    task="Return a matrix without its first and last row and its first and last column.",
    cases=lambda make: [make.distinct(*s) for s in [(3, 4), (3, 3), (2, 5), (6, 4), (5, 7)]],
    expected=lambda x: np.delete(np.delete(x, [0, -1], 0), [0, -1], 1),
    hints=(
        "A slice leaves out its stop, and `-1` is the last position of an axis of any length.",
        "`1:-1` drops both ends of one axis. Two axes need two slices, with a comma between.",
    ),
)
def without_border(x: Any) -> Any:
    """`1:-1` starts at the second position and stops before the last, whatever the length."""
    return x[1:-1, 1:-1]


@without_border.mistake("A second pair of brackets slices the rows again. Use `x[rows, columns]`.")
def _rows_twice(x: Any) -> Any:
    return x[1:-1][1:-1]


@without_border.mistake("A slice leaves out its stop already, so `-2` drops two positions.")
def _one_too_many(x: Any) -> Any:
    return x[1:-2, 1:-2]


@exercise(
    "channels-first",
    task="Turn a batch of images from (count, height, width, channels) into "
    "(count, channels, height, width).",
    cases=lambda make: [
        make.distinct(*s) for s in [(1, 2, 2, 2), (1, 2, 3, 1), (2, 3, 4, 3), (0, 2, 4, 3)]
    ],
    expected=lambda images: np.moveaxis(images, 3, 1),
    hints=(
        "Each axis keeps its meaning and changes its place, so the elements have to move.",
        "`perm[i]` is the old axis that becomes axis `i`. The new axis 1 is the old axis 3.",
    ),
)
def channels_first(images: Any) -> Any:
    """`perm` lists the old axes in their new order: count (0), channels (3), height (1), width (2)."""
    return tl.transpose(images, [0, 3, 1, 2])


@channels_first.mistake(
    "This is a reshape, not a transpose: the shape is right, but nothing moved."
)
def _reshaped(images: Any) -> Any:
    count, height, width, channels = images.shape
    return tl.reshape(images, [count, channels, height, width])


@channels_first.mistake(
    "That `perm` says where each axis goes. It should say where each comes from."
)
def _inverse_order(images: Any) -> Any:
    return tl.transpose(images, [0, 2, 3, 1])


@exercise(
    "quarter-turn",
    task="Turn a matrix a quarter turn clockwise, so that its first row becomes its last "
    "column, without `np.rot90`.",
    cases=lambda make: [make.distinct(*s) for s in [(2, 2), (2, 3), (1, 4), (0, 2), (5, 3)]],
    expected=lambda x: np.rot90(x, -1),
    hints=(
        "A transpose makes the first row the first column. That is a mirror image of the answer.",
        "Transpose, and then reverse one axis. Which one moves the first column to the end?",
    ),
    forbidden=("np.rot90",),
)
def quarter_turn(x: Any) -> Any:
    """Two reflections make a rotation: one in the diagonal, and one from left to right."""
    return tl.reverse(tl.transpose(x), [1])


@quarter_turn.mistake("A transpose alone is a reflection in the diagonal, not a turn.")
def _reflected(x: Any) -> Any:
    return tl.transpose(x)


@quarter_turn.mistake("This turns anticlockwise. Reverse the other axis.")
def _anticlockwise(x: Any) -> Any:
    return tl.reverse(tl.transpose(x), [0])


@exercise(
    "riffle",
    task="Merge two vectors of one length into `a[0], b[0], a[1], b[1], ...`, with no Python loop.",
    cases=lambda make: [tuple(make.distinct(2, length)) for length in (2, 1, 0, 3, 7)],
    expected=lambda a, b: np.array([v for pair in zip(a, b, strict=True) for v in pair], a.dtype),
    demands=(demands.no_loop(lambda n: (tl.range(n), tl.range(n) + n)),),
    hints=(
        "Which matrix has the answer as its flat buffer?",
        "Stack the two so that each row is one pair, and then reshape to `[-1]`.",
    ),
)
def riffle(a: Any, b: Any) -> Any:
    """Stacking on axis 1 puts each pair in a row. Rows lie end to end in the buffer, so the
    reshape only has to read it out.
    """
    return tl.reshape(tl.stack([a, b], axis=1), [-1])


@riffle.mistake("This is all of `a` and then all of `b`. Stack on the last axis instead.")
def _end_to_end(a: Any, b: Any) -> Any:
    return tl.concat([a, b], axis=0)


@exercise(
    "pad-by-joining",
    task="Add `width` columns of zeros on the left and on the right of a matrix, without "
    "`tl.pad` or the `padded_` ops.",
    cases=lambda make: [
        (make.distinct(2, 2), 1),
        (make.floats(2, 3), 2),
        (make.distinct(3, 1), 0),
        (make.distinct(1, 4), 3),
        (make.floats(2, 1, dtype=np.float64), 1),
        (make.distinct(0, 2, dtype=np.uint8), 2),
        (make.distinct(3, 2) > 2, 1),
    ],
    expected=lambda x, width: np.pad(x, [(0, 0), (width, width)]),
    hints=(
        "Make a block of zeros with as many rows as `x`, and with its dtype.",
        "`tl.concat` takes any number of tensors. Columns are axis 1.",
    ),
    forbidden=("pad", "padded_reshape", "padded_concat"),
)
def pad_by_joining(x: Any, width: int) -> Any:
    """The parts of a `concat` must agree in dtype, and in every axis but the one that is joined."""
    margin = tl.zeros([x.shape[0], width], x.dtype)
    return tl.concat([margin, x, margin], axis=1)


@pad_by_joining.mistake("Only the right side has its zeros.")
def _one_side(x: Any, width: int) -> Any:
    return tl.concat([x, tl.zeros([x.shape[0], width], x.dtype)], axis=1)


@exercise(
    "transpose-by-gather",
    task="Transpose a matrix without `tl.transpose`: work out the flat offset that each cell of "
    "the result should read, and `tl.gather` those from the flat buffer.",
    cases=lambda make: [make.distinct(*s) for s in [(2, 3), (2, 2), (1, 3), (4, 1), (5, 3)]],
    expected=lambda x: x.T,
    hints=(
        "`result[j, i]` is `x[i, j]`, which lies at offset `i * columns + j`.",
        "Build the offsets as a nested list, with `j` outside and `i` inside. `tl.gather` gives a "
        "result in the shape of its indices.",
    ),
    forbidden=("transpose",),
    required=("gather", "gather_nd"),
)
def transpose_by_gather(x: Any) -> Any:
    """Any op that only moves elements is a gather from the flat buffer. The kernel does the same
    sum for each offset, without ever storing the list.
    """
    rows, columns = x.shape
    offsets = [[i * columns + j for i in range(rows)] for j in range(columns)]
    return tl.gather(tl.reshape(x, [-1]), offsets)


@transpose_by_gather.mistake("This is a reshape, not a transpose: it reads the offsets in order.")
def _in_order(x: Any) -> Any:
    return tl.reshape(x, [x.shape[1], x.shape[0]])


def _patches(image: Any, side: int) -> Any:
    tops, lefts = (range(0, size, side) for size in image.shape)
    return np.array([image[i : i + side, j : j + side] for i in tops for j in lefts])


@exercise(
    "cut-into-patches",
    task="Cut a (height, width) image into square patches of the given side, as "
    "(patches, side, side) in reading order. The side divides both lengths.",
    cases=lambda make: [
        (make.distinct(*shape), side)
        for shape, side in [((2, 4), 2), ((4, 4), 2), ((2, 3), 1), ((3, 3), 3), ((6, 9), 3)]
    ],
    expected=_patches,
    hints=(
        "Split each axis in two: which patch, and where within it. That is a reshape to rank 4.",
        "From (down, side, across, side), swap the middle axes, and then merge the first two.",
    ),
)
def cut_into_patches(image: Any, side: int) -> Any:
    """A reshape can split or merge only axes that are next to each other. The transpose in the
    middle brings the two axes that count patches together.
    """
    height, width = image.shape
    split = tl.reshape(image, [height // side, side, width // side, side])
    return tl.reshape(tl.transpose(split, [0, 2, 1, 3]), [-1, side, side])


@cut_into_patches.mistake("A reshape alone cuts the buffer into runs, and a patch is not a run.")
def _runs(image: Any, side: int) -> Any:
    return tl.reshape(image, [-1, side, side])


@cut_into_patches.mistake(
    "These are the patches, but column by column. Reading order is row by row."
)
def _by_columns(image: Any, side: int) -> Any:
    height, width = image.shape
    split = tl.reshape(image, [height // side, side, width // side, side])
    return tl.reshape(tl.transpose(split, [2, 0, 1, 3]), [-1, side, side])


def _under_concat(answer: Any, parts: list[Any], axis: int) -> Any:
    with kernel_of(tl.concat, answer):
        return tl.concat(parts, axis)


@exercise(
    "concat-kernel",
    task="Write the loops of `tl.concat`, which calls them once for each part. Copy the matrix "
    "`part` into the matrix `out`, from column `start` on, and leave the other columns alone.",
    cases=lambda make: [
        (np.split(make.distinct(*shape), cuts, axis), axis)
        for shape, cuts, axis in [
            ((2, 3), [2], 1),
            ((2,), [1], 0),
            ((3, 2), [1], 0),
            ((3, 6), [1, 1, 4], 1),
            ((2, 5, 3), [3], 1),
        ]
    ],
    expected=np.concatenate,
    hints=(
        "Loop over the rows and the columns of `part`, and not over those of `out`.",
        "`part[i, j]` stays in row `i`, and moves `start` columns to the right.",
    ),
    launch=_under_concat,
    demands=(demands.own_loop(lambda n: (np.ones((n, n)), 0, np.zeros((n, n)))),),
    edition=2,
)
def concat_kernel(part: Any, start: Any, out: Any) -> None:
    """Two loops serve any rank and any axis, because the library first reshapes each part to a
    matrix. The axes before the joined one become its rows, and all the others its columns.
    """
    rows, columns = part.shape
    for i in range(rows):
        for j in range(columns):
            out[i, start + j] = part[i, j]


@concat_kernel.mistake("Every part lands on the first columns. Move it `start` columns along.")
def _all_at_the_left(part: Any, start: Any, out: Any) -> None:
    out[:, : part.shape[1]] = part


def _under_gather(answer: Any, x: Any, picks: list[int], axis: int) -> Any:
    with kernel_of(tl.gather, answer):
        return tl.gather(x, picks, axis=axis)


@exercise(
    "gather-kernel",
    task="Write the loops of `tl.gather`. `tables` and `out` are piles of matrices. From each "
    "table, copy the rows that `indices[0]` lists to the matching matrix of `out`.",
    cases=lambda make: [
        (make.distinct(3, 2), [2, 0], 0),
        (make.distinct(1), [0], 0),
        (make.distinct(2, 3), [2, 0, 2, 1], 1),
        (make.distinct(4), [3, 3, 1], 0),
        (make.distinct(2, 4, 3), [1, 2, 3, 0], 1),
    ],
    expected=lambda x, picks, axis: np.take(x, picks, axis),
    hints=(
        "`count, picks, width = out.shape` gives three loops, which visit every cell of `out`.",
        "`out[n, i, j]` comes from table `n` and column `j`. Its row there is `indices[0, i]`.",
    ),
    launch=_under_gather,
    demands=(
        demands.own_loop(lambda n: (np.ones((n, n, n)), np.arange(n)[None], np.zeros((n, n, n)))),
    ),
    edition=2,
)
def gather_kernel(tables: Any, indices: Any, out: Any) -> None:
    """The loops go over `out`, so each cell is written once, even when a row is picked twice or
    never. The library has checked the indices already. (`indices` has more than one row only when
    `gather` is given `batch_dims`, which this kernel does not serve.)
    """
    count, picks, width = out.shape
    for n in range(count):
        for i in range(picks):
            for j in range(width):
                out[n, i, j] = tables[n, indices[0, i], j]


@gather_kernel.mistake("The indices say where a row comes from, and not where it goes.")
def _scattered(tables: Any, indices: Any, out: Any) -> None:
    for i, pick in enumerate(indices[0]):
        out[:, pick] = tables[:, i]


@gather_kernel.mistake("That reads only the first table. Matrix `n` of `out` comes from table `n`.")
def _first_table(tables: Any, indices: Any, out: Any) -> None:
    out[...] = tables[0, indices[0]]


def _under_transpose(answer: Any, x: Any, perm: list[int]) -> Any:
    with kernel_of(tl.transpose, answer):
        return tl.transpose(x, perm)


@exercise(
    "transpose-kernel",
    task="Write the loops of `tl.transpose`, for any number of axes. `x` and `out` are flat. "
    "`shape` is the result's, and `strides` holds the jump in `x` for one move along each of its axes.",
    cases=lambda make: [
        (make.distinct(2, 3), [1, 0]),
        (make.distinct(1, 1), [1, 0]),
        (make.distinct(0, 2), [1, 0]),
        (make.distinct(4, 3), [1, 0]),
        (make.distinct(2, 3, 2), [2, 0, 1]),
        (make.distinct(2, 2, 3, 4), [1, 3, 0, 2]),
    ],
    expected=np.transpose,
    hints=(
        "For each `offset` of `out`, go through the axes from last to first. `% shape[axis]` gives "
        "the position on that axis, and `// shape[axis]` leaves the rest.",
        "Start `source` at 0, add each position times `strides[axis]`, and copy `x[source]`.",
    ),
    launch=_under_transpose,
    demands=(
        demands.own_loop(
            lambda n: (np.ones(n * n), np.array([n, n]), np.array([1, n]), np.zeros(n * n))
        ),
    ),
    edition=2,
)
def transpose_kernel(x: Any, shape: Any, strides: Any, out: Any) -> None:
    """Follow offset 5, with shape (4, 3) and strides (1, 4). On the last axis, `5 % 3` is column
    2, and `5 // 3` leaves row 1. So `source` is `2 * 4 + 1 * 1`, which is 9.
    """
    for offset in range(out.size):
        rest, source = offset, 0
        for axis in reversed(range(len(shape))):
            source += rest % shape[axis] * strides[axis]
            rest //= shape[axis]
        out[offset] = x[source]


@transpose_kernel.mistake("That copies the buffer as it is, which is a reshape.")
def _copied(x: Any, shape: Any, strides: Any, out: Any) -> None:
    out[...] = x


@transpose_kernel.mistake("That is right for a matrix. Now loop over the axes, to serve any rank.")
def _matrices_only(x: Any, shape: Any, strides: Any, out: Any) -> None:
    for i, j in np.ndindex(shape[0], shape[1]):
        out[i * shape[1] + j] = x[i * strides[0] + j * strides[1]]


@transpose_kernel.mistake("The last axis changes fastest, so take the axes from last to first.")
def _first_axis_first(x: Any, shape: Any, strides: Any, out: Any) -> None:
    for offset in range(out.size):
        out[offset] = x[np.dot(np.unravel_index(offset, shape, order="F"), strides)]
