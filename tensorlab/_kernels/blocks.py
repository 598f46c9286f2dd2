"""Every op that only moves elements, described as blocks to copy. Both devices use these."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from tensorlab._kernels import Sizes
from tensorlab._kernels.tiling import broadcast_steps, steps_of


class Block(NamedTuple):
    """A box of ``sizes`` elements, with its first offset and its steps in source and result."""

    source: Any
    sizes: Sizes
    source_steps: Sizes
    target_steps: Sizes
    source_start: int = 0
    target_start: int = 0


def _offset(index: Sequence[int], steps: Sizes) -> int:
    return sum(position * step for position, step in zip(index, steps, strict=True))


def transposed(shape: Sizes, x: Any, perm: Sizes) -> Block:
    steps = steps_of(x.shape)
    return Block(x, shape, tuple(steps[axis] for axis in perm), steps_of(shape))


def stretched(shape: Sizes, x: Any) -> Block:
    return Block(x, shape, broadcast_steps(x.shape, len(shape)), steps_of(shape))


def tiled(x: Any, multiples: Sizes) -> Block:
    # Each axis gains an outer one that counts the repeats, along which the source stands still.
    sizes = tuple(size for pair in zip(multiples, x.shape, strict=True) for size in pair)
    steps = tuple(step for own in steps_of(x.shape) for step in (0, own))
    return Block(x, sizes, steps, steps_of(sizes))


def _window(shape: Sizes, spans: Sequence[range]) -> tuple[Sizes, Sizes, int]:
    """The sizes, steps and first offset of the elements that one range on each axis picks."""
    steps = steps_of(shape)
    # The step of a single element is never taken, and may be too large for a kernel's integers.
    strides = (span.step * step * (len(span) > 1) for span, step in zip(spans, steps, strict=True))
    return tuple(map(len, spans)), tuple(strides), _offset([span.start for span in spans], steps)


def sliced(x: Any, spans: Sequence[range]) -> Block:
    sizes, steps, start = _window(x.shape, spans)
    return Block(x, sizes, steps, steps_of(sizes), source_start=start)


def placed(shape: Sizes, x: Any, spans: Sequence[range]) -> Block:
    """The opposite of ``sliced``: all of ``x`` goes to the picked elements of the result."""
    sizes, steps, start = _window(shape, spans)
    return Block(x, sizes, steps_of(sizes), steps, target_start=start)


def _padded(
    steps: Sizes, start: int, box: Sizes, x: Any, before: Sizes, fill: Any
) -> Iterator[Block]:
    """``x`` inside a larger box, and the margins around it, so that nothing is written twice."""
    yield Block(x, x.shape, steps_of(x.shape), steps, 0, start + _offset(before, steps))
    for axis, size in enumerate(x.shape):
        end = before[axis] + size
        for first, count in ((0, before[axis]), (end, box[axis] - end)):
            if count:
                sizes = (*x.shape[:axis], count, *box[axis + 1 :])
                yield Block(fill, sizes, (0,) * len(box), steps, 0, start + first * steps[axis])
        start += before[axis] * steps[axis]


def padded(shape: Sizes, x: Any, fill: Any, paddings: Sequence[Sizes]) -> Iterator[Block]:
    return _padded(steps_of(shape), 0, shape, x, tuple(pair[0] for pair in paddings), fill)


def mirrored(shape: Sizes, x: Any, paddings: Sequence[Sizes], skip: int) -> Iterator[Block]:
    """``x`` and its reflections. ``skip`` is 1 to leave the edge itself out of them, else 0."""
    choices = []
    for size, (before, after) in zip(x.shape, paddings, strict=True):
        last = size - 1 - skip
        pieces = [
            (0, range(before - 1 + skip, skip - 1, -1)),
            (before, range(size)),
            (before + size, range(last, last - after, -1)),
        ]
        choices.append([piece for piece in pieces if piece[1]])
    steps = steps_of(shape)
    for choice in product(*choices):
        block = sliced(x, [span for _, span in choice])
        start = _offset([first for first, _ in choice], steps)
        yield block._replace(target_steps=steps, target_start=start)


def joined(shape: Sizes, parts: Sequence[Any], axis: int) -> Iterator[Block]:
    steps, start = steps_of(shape), 0
    for part in parts:
        yield Block(part, part.shape, steps_of(part.shape), steps, 0, start)
        start += part.shape[axis] * steps[axis]


def padded_and_joined(
    shape: Sizes, parts: Sequence[Any], fill: Any, axis: int, lengths: Sizes
) -> Iterator[Block]:
    """Each part padded at its ends: to ``lengths`` on ``axis``, and to ``shape`` on the others."""
    steps, start = steps_of(shape), 0
    for part, length in zip(parts, lengths, strict=True):
        box = (*shape[:axis], length, *shape[axis + 1 :])
        yield from _padded(steps, start, box, part, (0,) * len(shape), fill)
        start += length * steps[axis]
