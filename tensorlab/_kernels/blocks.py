"""The tuned variants of moves, as strided blocks to copy. Each device brings its own way to copy."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.registry import Registry
from tensorlab._kernels.shared.diagonals import band_place
from tensorlab._kernels.tiling import as_sizes, strides_of, window


class Block(NamedTuple):
    """A box of ``sizes`` elements, with its first offset and its strides in source and result."""

    source: Any
    sizes: Sizes
    source_strides: Sizes
    target_strides: Sizes
    source_start: int = 0
    target_start: int = 0


def _offset(index: Sequence[int], strides: Sizes) -> int:
    return sum(position * stride for position, stride in zip(index, strides, strict=True))


def swapped(x: Any) -> Block:
    """The block that transposes each matrix of ``x``."""
    *batch, rows, columns = x.shape
    shape = (*batch, columns, rows)
    return Block(x, shape, (*strides_of(x.shape)[:-2], 1, columns), strides_of(shape))


def padded(
    strides: Sizes, start: int, box: Sizes, x: Any, before: Sizes, fill: Any
) -> Iterator[Block]:
    """``x`` inside a larger box, and the margins around it, so that nothing is written twice."""
    yield Block(x, x.shape, strides_of(x.shape), strides, 0, start + _offset(before, strides))
    for axis, size in enumerate(x.shape):
        end = before[axis] + size
        for first, count in ((0, before[axis]), (end, box[axis] - end)):
            if count:
                sizes = (*x.shape[:axis], count, *box[axis + 1 :])
                yield Block(fill, sizes, (0,) * len(box), strides, 0, start + first * strides[axis])
        start += before[axis] * strides[axis]


def mirrored(x: Any, before: Sizes, shape: Sizes, skip: int) -> Iterator[Block]:
    """``x`` and its reflections. ``skip`` is 1 to leave the edge itself out of them, else 0."""
    choices = []
    for size, first, whole in zip(x.shape, before, shape, strict=True):
        last = size - 1 - skip
        pieces = [
            (0, range(first - 1 + skip, skip - 1, -1)),
            (first, range(size)),
            (first + size, range(last, last - (whole - first - size), -1)),
        ]
        choices.append([piece for piece in pieces if piece[1]])
    strides = strides_of(shape)
    for choice in product(*choices):
        sizes, source_strides, start = window(x.shape, [span for _, span in choice])
        yield Block(
            x, sizes, source_strides, strides, start, _offset([at for at, _ in choice], strides)
        )


def rolled(x: Any, width: int, shift: int) -> Iterator[Block]:
    """The end of each row of flat ``x``, and then its start."""
    rows, strides = x.size // width, (width, 1)
    yield Block(x, (rows, shift), strides, strides, width - shift, 0)
    yield Block(x, (rows, width - shift), strides, strides, 0, shift)


def _diagonals(source: Any, matrices: Sizes, band: Sizes, high: int, right: Any) -> Iterator[Block]:
    """Blocks from the matrices' diagonals to the rows of a band."""
    (batch, rows, columns), (_, count, longest) = matrices, band
    for row in range(count):
        d = high - row
        first, length = band_place(d, rows, columns, longest, right)
        down_and_along, start = (rows * columns, columns + 1), max(d, 0) + max(-d, 0) * columns
        yield Block(
            source,
            (batch, length),
            down_and_along,
            (count * longest, 1),
            start,
            row * longest + first,
        )


def side_by_side(calls: Sequence[Any]) -> Iterator[Block]:
    return (Block(x, x.shape, (x.shape[1], 1), (out.shape[1], 1), 0, at) for x, at, out in calls)


def padded_parts(calls: Sequence[Any], zero: Any) -> Iterator[Block]:
    for part, part_shape, box, start, strides, _ in calls:
        x = part.reshape(as_sizes(part_shape))
        yield from padded(as_sizes(strides), start, as_sizes(box), x, (0,) * x.ndim, zero)


def register_moves(
    registry: Registry,
    copy: Callable[[Any, Iterable[Block]], Any],
    fill: Callable[[Any, Any], Any],
    from_host: Callable[[Array], Any],
    loops: Sequence[Any],
) -> None:
    """``copy(out, blocks)`` and ``fill(value, out)`` each give the array that they have written."""
    tuned = partial(registry.tuned, loops=loops)

    @tuned("transpose")
    def transpose(x: Any, shape: Any, strides: Any, out: Any) -> Any:
        return copy_strided(x, 0, shape, strides, out)

    @tuned("reverse", "tile", "broadcast_to", "slice", "split", "unstack")
    def copy_strided(x: Any, start: int, shape: Any, strides: Any, out: Any) -> Any:
        shape = as_sizes(shape)
        return copy(out, [Block(x, shape, as_sizes(strides), strides_of(shape), start)])

    @tuned("unslice")
    def unslice(x: Any, start: int, shape: Any, strides: Any, out: Any) -> Any:
        shape, zeros = as_sizes(shape), fill(out.dtype.type(0), out)
        return copy(zeros, [Block(x, shape, strides_of(shape), as_sizes(strides), 0, start)])

    @tuned("roll")
    def roll(x: Any, width: int, shift: int, out: Any) -> Any:
        return copy(out, rolled(x, width, shift))

    @tuned("concat", "stack")
    def concat(calls: Sequence[Any]) -> None:
        copy(calls[0][-1], side_by_side(calls))

    @tuned("pad")
    def pad(x: Any, value: Any, *sizes: Any) -> Any:
        (x_shape, before, shape), out = map(as_sizes, sizes[:3]), sizes[3]
        margin = from_host(np.array([value]))
        return copy(out, padded(strides_of(shape), 0, shape, x.reshape(x_shape), before, margin))

    @tuned("mirror_pad")
    def mirror_pad(x: Any, skip: int, x_shape: Any, before: Any, shape: Any, out: Any) -> Any:
        return copy(
            out, mirrored(x.reshape(as_sizes(x_shape)), as_sizes(before), as_sizes(shape), skip)
        )

    @tuned("padded_concat")
    def padded_concat(calls: Sequence[Any], **_: Any) -> None:
        out = calls[0][-1]
        copy(out, padded_parts(calls, from_host(np.zeros(1, out.dtype))))

    @tuned("diag")
    def diag(band: Any, padding: Any, high: int, right: Any, out: Any) -> Any:
        blocks = _diagonals(band, out.shape, band.shape, high, right) if band.size else ()
        backwards = (Block(x, sizes, b, a, j, i) for x, sizes, a, b, i, j in blocks)
        return copy(fill(padding, out), backwards)

    @tuned("diag_part")
    def diag_part(x: Any, padding: Any, high: int, right: Any, out: Any) -> Any:
        return copy(fill(padding, out), _diagonals(x, x.shape, out.shape, high, right))
