"""Shifting elements about: round an axis, within sequences, and between an image's space and depth."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting, applies, composed_of
from tensorlab._core.shape import compatible
from tensorlab._ops import constants, logic, scattering, sequences, shapes
from tensorlab._ops.gathering import gather, picked
from tensorlab._ops.rearranging import transpose
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.rearranging import ROLL, TRANSPOSE
from tensorlab._primitives.shape_checks import CHECK_SEQ_LENGTHS
from tensorlab._tensor.settings import fixed_integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def swap_axes(x: Tensor, first: int, second: int) -> Tensor:
    if x.ndim is not None:
        perm = list(range(x.ndim))
        perm[first], perm[second] = perm[second], perm[first]
        return x if perm == sorted(perm) else transpose(x, perm)
    rank = shapes.rank(x)
    a, b = first % rank, second % rank
    changes = sequences.one_hot(a, rank, b - a, 0) + sequences.one_hot(b, rank, a - b, 0)
    return transpose(x, sequences.range(rank) + changes)


def _same_shape(result: Tensor, x: Tensor, name: str | None) -> Tensor:
    """A graph cannot tell that these moves keep the shape."""
    return shapes.ensured(result, x._shape, "Shape {got} should be {wanted}.", name)


def _rolled_late(x: Tensor, shifts: Tensor, axes: Tensor) -> Tensor:
    """For a graph that computes its shifts or axes: move every element's coordinates back."""
    sizes, rank = shapes.shape(x, dtypes.int64), shapes.rank(x)
    axes = shapes.reshape(constants.cast(axes, dtypes.int32), [-1])
    axes = gather(sequences.range(rank), logic.select(axes < 0, axes + rank, axes))
    shifts = shapes.reshape(constants.cast(shifts, dtypes.int64), [-1])
    limits = logic.maximum(sizes, 1)
    totals = scattering.unsorted_segment_sum(shifts % gather(limits, axes), axes, rank)
    places = shapes.unravel_index(sequences.range(shapes.size(x, dtypes.int64)), limits)
    return shapes.reshape(picked(x, (transpose(places) - totals) % limits), sizes)


@applies(ROLL)
def roll(input: Any, shift: Any, axis: Any, name: str | None = None) -> Tensor:
    """The elements ``shift`` places further along ``axis``. Those that fall off come round again.

    ``shift`` and ``axis`` may be lists of one length.

    >>> print(tl.roll([1, 2, 3, 4, 5], shift=2, axis=0))
    tl.Tensor([4 5 1 2 3], shape=(5,), dtype=int32)
    """
    x = convert(input)
    shifts = integers(shift, "roll's shift", or_scalar=True)
    axes = integers(axis, "roll's axis", or_scalar=True)
    given = convert(shift, hint=dtypes.int64), convert(axis, hint=dtypes.int64)
    if x.ndim == 0 or not compatible(given[0]._shape, given[1]._shape):
        raise invalid(
            f"roll got a shift of shape {given[0].shape} and an axis of shape {given[1].shape}, for "
            f"shape {x.shape}. Give one shift for each axis that you name; a scalar has none."
        )
    if SymbolicSetting in (type(shifts), type(axes)):
        return _same_shape(_rolled_late(x, *given), x, name)
    for places, along in zip(shifts, axes, strict=True):
        x = apply(ROLL, (x,), name, {"shift": places, "axis": along})
    return x


@composed_of(GATHER)
def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: int | None = None,
    batch_axis: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Each sequence of a padded batch backwards, with its padding left at the end.

    Item ``i`` along ``batch_axis`` (0 by default) has ``seq_lengths[i]`` steps along ``seq_axis``.

    >>> tl.reverse_sequence([[1, 2, 0], [3, 4, 5]], [2, 3], seq_axis=1).numpy().tolist()
    [[2, 1, 0], [5, 4, 3]]
    """
    if seq_axis is None:
        raise TypeError("reverse_sequence needs a seq_axis. For one sequence to a row, it is 1.")
    x, along = convert(input), fixed_integer(seq_axis, "reverse_sequence's seq_axis")
    batch = 0 if batch_axis is None else fixed_integer(batch_axis, "reverse_sequence's batch_axis")
    inputs = convert(seq_lengths, hint=dtypes.int64), x
    lengths = apply(CHECK_SEQ_LENGTHS, inputs, None, {"seq_axis": along, "batch_axis": batch})
    steps = sequences.range(shapes.size_along(x, along), dtype=lengths._dtype)
    mirrored = lengths[:, None] - 1 - steps
    sources = logic.select(mirrored >= 0, mirrored, steps)
    moved = gather(swap_axes(x, 0, batch), sources, axis=along or batch, batch_dims=1)
    return _same_shape(swap_axes(moved, 0, batch), x, name)


def _blocks(op: str, images: Any, block_size: Any, data_format: str) -> tuple[Tensor, int, Any]:
    """The images, the block's side, and their count, height, width and channels."""
    side = fixed_integer(block_size, f"{op}'s block_size")
    if side < 2:
        raise invalid(f"{op} got block_size={side}. Use 2 or more.")
    if data_format not in ("NHWC", "NCHW"):
        raise invalid(f'{op} got data_format={data_format!r}. Use "NHWC" or "NCHW".')
    complaint = op + " takes a batch of images, which has 4 axes, and got shape {got}."
    x = shapes.ensured(convert(images), (None,) * 4, complaint)
    return x, side, [shapes.size_along(x, data_format.index(letter)) for letter in "NHWC"]


def _regrouped(x: Tensor, before: str, after: str, sizes: dict[str, Any], name: Any) -> Tensor:
    """A word stands for an axis, and its letters for the smaller axes that it is made of."""
    old, new = before.replace(" ", ""), after.replace(" ", "")
    apart = shapes.reshape(x, [sizes[letter] for letter in old])
    moved = transpose(apart, [old.index(letter) for letter in new])
    together = [math.prod(sizes[letter] for letter in word) for word in after.split()]
    return shapes.reshape(moved, together, name)


# Block (h, w) of image n has a pixel at (i, j), with channels c.
_IN_SPACE = {"NHWC": "n hi wj c", "NCHW": "n c hi wj"}
_IN_DEPTH = {"NHWC": "n h w ijc", "NCHW": "n ijc h w"}


@composed_of(TRANSPOSE)
def space_to_depth(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Smaller, deeper images: each square of pixels becomes one pixel with all their channels.

    >>> tl.nn.space_to_depth(tl.zeros([1, 4, 6, 3]), 2).shape
    TensorShape([1, 2, 3, 12])
    """
    x, side, (n, h, w, c) = _blocks("space_to_depth", input, block_size, data_format)
    if any(type(size) is int and size % side for size in (h, w)):
        raise invalid(
            f"space_to_depth got images of shape {x.shape}, whose height and width must be "
            f"divisible by block_size={side}. Pad or crop them first."
        )
    sizes = {"n": n, "h": h // side, "i": side, "w": w // side, "j": side, "c": c}
    return _regrouped(x, _IN_SPACE[data_format], _IN_DEPTH[data_format], sizes, name)


@composed_of(TRANSPOSE)
def depth_to_space(
    input: Any, block_size: int, data_format: str = "NHWC", name: str | None = None
) -> Tensor:
    """Larger, shallower images: each pixel's channels spread over a square. It undoes ``space_to_depth``.

    >>> tl.nn.depth_to_space(tl.zeros([1, 2, 3, 12]), 2).shape
    TensorShape([1, 4, 6, 3])
    """
    x, side, (n, h, w, c) = _blocks("depth_to_space", input, block_size, data_format)
    if type(c) is int and c % side**2:
        raise invalid(
            f"depth_to_space got {c} channels, which must be divisible by {side**2}, the square of "
            "block_size. Each pixel of a block takes an equal share of them."
        )
    sizes = {"n": n, "h": h, "i": side, "w": w, "j": side, "c": c // side**2}
    return _regrouped(x, _IN_DEPTH[data_format], _IN_SPACE[data_format], sizes, name)
