"""Tensors and NumPy."""

import math
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import watching
from tensorlab._learn.exercises.authoring import Problem, exercise

_MATRICES = [(2, 3), (3, 2), (1, 1), (1, 7), (5, 4)]
_SHAPES = [(2, 3), (4,), (), (1, 1), (2, 0), (3, 2, 4)]


@exercise(
    "last-element",
    task="Return the element in the last row and the last column of a matrix.",
    cases=lambda make: [make.distinct(*shape) for shape in _MATRICES],
    expected=lambda x: x.ravel()[-1],
    hints=(
        "One element of a matrix takes two indices: `x[row, column]`.",
        "As with a list, the index -1 counts from the end. It does so on each axis.",
    ),
)
def last_element(x: Any) -> Any:
    """Each index picks along one axis and removes it, so two indices leave a scalar tensor.
    -1 means the last, whatever the size of the axis.
    """
    return x[-1, -1]


@last_element.mistake("That is the whole last row. One index picks along the first axis only.")
def _last_row(x: Any) -> Any:
    return x[-1]


@last_element.mistake("That is the first element of the last row. Count columns from the end too.")
def _first_of_last_row(x: Any) -> Any:
    return x[-1, 0]


@last_element.mistake("Indices start at 0, so the last is one less than the size.")
def _one_past_the_end(x: Any) -> Any:
    return x[x.shape[0], x.shape[1]]


def _shape_alone(answer: Any) -> None:
    x, read = tl.ones([5, 7]), []

    def on_event(frame: Any, event: str, _: Any) -> None:
        if frame.f_code.co_name in ("numpy", "__array__") and watching.is_learners(frame.f_back):
            read.append(frame.f_locals.get("self") is x)

    made = watching.shapes_made(answer, x)
    watching.profiled(answer, on_event)(x)
    if any(read) or 5 * 7 in map(math.prod, made):
        raise Problem("this works on the elements themselves. `x.shape` is all that you need.")


@exercise(
    "count-elements",
    task="Count the elements of a tensor of any rank, from its shape alone, without `tl.size`.",
    cases=lambda make: [make.ints(*shape) for shape in _SHAPES],
    expected=lambda x: x.size,
    forbidden=("size", "TensorShape.num_elements"),
    demands=(_shape_alone,),
    hints=(
        "A shape of (2, 3) holds 6 elements. You can loop over `x.shape`.",
        "Start from 1 and multiply by each size. For a scalar the loop never runs, and 1 is right.",
    ),
)
def count_elements(x: Any) -> int:
    """The size is the product of the shape. Starting from 1 takes care of the scalar, whose shape
    is empty, and a single axis of size 0 makes the whole tensor empty.
    """
    count = 1
    for size in x.shape:
        count *= size
    return count


@count_elements.mistake("You are adding the sizes. Two rows of three make six elements, not five.")
def _added(x: Any) -> int:
    return sum(x.shape)


@count_elements.mistake("That is the rank, the number of axes. The size counts elements.")
def _rank(x: Any) -> int:
    return len(x.shape)


@count_elements.mistake("`len` gives the size of the first axis only.")
def _first_axis(x: Any) -> int:
    return len(x)


@count_elements.mistake("That works for a matrix only. Loop over the shape, however long it is.")
def _matrices_only(x: Any) -> int:
    return x.shape[0] * x.shape[1]


@exercise(
    "to-unit-range",
    task="Turn uint8 pixels, 0 to 255, into float32 from 0 to 1.",
    cases=lambda make: [
        np.array([[0, 51, 255]], np.uint8),
        *(
            make.ints(*shape, low=0, high=256, dtype=np.uint8)
            for shape in [(3, 2), (2, 4, 3), (0, 3)]
        ),
        np.array([[102, 102], [204, 0]], np.uint8),
    ],
    expected=lambda pixels: (pixels / 255).astype(np.float32),
    hints=(
        "Two steps: change the dtype, and scale. The brightest pixel there can be has to become 1.",
        "`tl.cast(pixels, tl.float32)` comes first. Then divide.",
    ),
)
def to_unit_range(pixels: Any) -> Any:
    """The cast says which floats you want; `/` alone would give float32 for uint8, but float64
    for int32. Dividing by 255, and not by the image's own brightest pixel, keeps a dark image dark.
    """
    return tl.cast(pixels, tl.float32) / 255


@to_unit_range.mistake("A cast changes how numbers are stored, not how large they are. Scale too.")
def _only_cast(pixels: Any) -> Any:
    return tl.cast(pixels, tl.float32)


@to_unit_range.mistake(
    "uint8 has 256 values, but the largest is 255. White has to become exactly 1."
)
def _by_256(pixels: Any) -> Any:
    return tl.cast(pixels, tl.float32) / 256


@to_unit_range.mistake("A uint8 tensor cannot meet the float 255.0. Cast the pixels first.")
def _uncast(pixels: Any) -> Any:
    return pixels / 255.0


@exercise(
    "set-one-element",
    task="Return a tensor like the matrix `x`, but with `value` at `row`, `column`.",
    cases=lambda make: [
        (make.distinct(2, 3), 0, 1, 99),
        (make.distinct(3, 2), 2, 0, -1),
        (make.floats(1, 1), 0, 0, 12.5),
        (np.full((3, 3), 4, np.int32), 1, 2, 0),
        (make.floats(4, 5, dtype=np.float64), 3, 4, 0.1),
    ],
    expected=lambda x, row, column, value: np.where(
        np.arange(x.size).reshape(x.shape) == row * x.shape[1] + column, value, x
    ),
    hints=(
        "A tensor cannot be changed, but a NumPy array can, and `.numpy()` gives you a copy as one.",
        "Three steps: `values = x.numpy()`, assign into `values`, and make a new tensor of it.",
    ),
)
def set_one_element(x: Any, row: int, column: int, value: Any) -> Any:
    """`.numpy()` gives a copy that you may write to, and `tl.constant` keeps an array's dtype.
    `x` itself is as it was. Chapter 9's Variable is the tool for values that change often.
    """
    values = x.numpy()
    values[row, column] = value
    return tl.constant(values)


@set_one_element.mistake("A tensor cannot be assigned into. Change a copy, and make a new tensor.")
def _assigned(x: Any, row: int, column: int, value: Any) -> Any:
    x[row, column] = value
    return x


@set_one_element.mistake("You changed a copy and returned the original. Make a tensor of the copy.")
def _changed_a_copy(x: Any, row: int, column: int, value: Any) -> Any:
    x.numpy()[row, column] = value
    return x


@exercise(
    "brighten",
    task="Add `amount` to uint8 pixels and return uint8, stopping at 0 and at 255.",
    cases=lambda make: [
        (np.array([[10, 200, 250]], np.uint8), 100),
        (np.array([[10, 200], [0, 255]], np.uint8), -50),
        (make.ints(3, 2, 3, low=0, high=256, dtype=np.uint8), 37),
        (make.ints(4, 1, low=0, high=256, dtype=np.uint8), 0),
        (np.zeros((0, 2), np.uint8), 5),
        *((np.array([[0, 1, 128, 254, 255]], np.uint8), amount) for amount in (254, -254)),
    ],
    expected=lambda pixels, amount: np.clip(pixels.astype(int) + amount, 0, 255).astype(np.uint8),
    hints=(
        "In uint8, 200 + 100 has wrapped round to 44 before you can clip it. Make room first.",
        "Cast to `tl.int32`, add, use `tl.clip_by_value(x, 0, 255)`, and cast back to `tl.uint8`.",
    ),
)
def brighten(pixels: Any, amount: int) -> Any:
    """Widen, compute, clip, narrow. int32 has room for the true sum, and once that is clipped the
    cast back to uint8 loses nothing.
    """
    wide = tl.cast(pixels, tl.int32) + amount
    return tl.cast(tl.clip_by_value(wide, 0, 255), tl.uint8)


@brighten.mistake(
    "The sums wrap round past 255 and below 0. Widen first, and clip before you narrow."
)
def _wrapped(pixels: Any, amount: int) -> Any:
    return tl.cast(tl.cast(pixels, tl.int32) + amount, tl.uint8)


@brighten.mistake("The values are right. Cast them back to uint8.")
def _left_wide(pixels: Any, amount: int) -> Any:
    return tl.clip_by_value(tl.cast(pixels, tl.int32) + amount, 0, 255)


_PLACES = [
    ((2, 3), (1, 0)),
    ((3, 2), (2, 1)),
    ((5,), (3,)),
    ((1, 1), (0, 0)),
    ((2, 3, 4), (1, 2, 1)),
    ((600, 512, 3), (200, 300, 1)),
    ((2, 5, 1, 3), (1, 3, 0, 2)),
]


def _offset(shape: tuple[int, ...], index: tuple[int, ...]) -> int:
    return int(np.ravel_multi_index(index, shape))


@exercise(
    "flat-offset",
    task="Work out where the element at `index` lies in the flat buffer of a tensor of this `shape`, "
    "without `np.ravel_multi_index`.",
    cases=lambda make: _PLACES,
    expected=_offset,
    forbidden=("np.ravel_multi_index",),
    hints=(
        "For a matrix it is `row * columns + column`. For a third axis, multiply all of that by "
        "its size and add its index.",
        "Start with `offset = 0`. For each `size, i` in `zip(shape, index)`, multiply the offset by "
        "`size` and add `i`.",
    ),
)
def flat_offset(shape: tuple[int, ...], index: tuple[int, ...]) -> int:
    """An index is a number whose digits each have their own base, like hours, minutes and seconds.
    Every new axis splits each position so far into `size` smaller ones.
    """
    offset = 0
    for axis in range(len(shape)):
        offset = offset * shape[axis] + index[axis]
    return offset


@flat_offset.mistake(
    "That is column-major order, where the first index moves fastest. Here the last does."
)
def _column_major(shape: tuple[int, ...], index: tuple[int, ...]) -> int:
    return _offset(shape[::-1], index[::-1])


@flat_offset.mistake("The stride of an axis comes from the sizes after it, not from its own size.")
def _own_size(shape: tuple[int, ...], index: tuple[int, ...]) -> int:
    return sum(size * i for size, i in zip(shape, index, strict=True))


@exercise(
    "index-from-offset",
    task="Work out the index of the element at `offset` in the flat buffer of a tensor of this "
    "`shape`, without `np.unravel_index`.",
    cases=lambda make: [(shape, _offset(shape, index)) for shape, index in _PLACES],
    expected=lambda shape, offset: tuple(map(int, np.unravel_index(offset, shape))),
    forbidden=("np.unravel_index",),
    hints=(
        "Start with the last axis: its index is `offset % size`. What is left for the other axes?",
        "Go through `reversed(shape)`. Keep `offset % size`, and carry `offset // size` on. The "
        "indices come out last first.",
    ),
)
def index_from_offset(shape: tuple[int, ...], offset: int) -> tuple[int, ...]:
    """This undoes `flat_offset` from the last axis back, as you would turn seconds into hours,
    minutes and seconds. A GPU kernel does the same to find its element, in chapter 8.
    """
    index = []
    for size in reversed(shape):
        index.append(offset % size)
        offset //= size
    return tuple(reversed(index))


@index_from_offset.mistake("The right numbers, last axis first. Reverse them.")
def _backwards(shape: tuple[int, ...], offset: int) -> Any:
    return tuple(map(int, np.unravel_index(offset, shape)))[::-1]


@index_from_offset.mistake("You peel off the first axis first. It is the last that moves fastest.")
def _first_axis_first(shape: tuple[int, ...], offset: int) -> Any:
    return tuple(map(int, np.unravel_index(offset, shape, order="F")))
