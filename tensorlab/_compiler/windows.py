"""Reading a buffer by strides. A slice, a transpose, a reshape and a broadcast are all just that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from tensorlab._compiler.simplify import Slot
from tensorlab._kernels import Sizes
from tensorlab._kernels.tiling import broadcast_strides, fold, strides_of


class Window(NamedTuple):
    """Its element ``[i, j]`` lies in ``base`` at ``start + i * strides[0] + j * strides[1]``."""

    base: Slot
    shape: Sizes
    strides: Sizes
    start: int = 0

    @classmethod
    def of(cls, slot: Slot) -> "Window":
        return cls(slot, slot._shape, broadcast_strides(slot._shape, len(slot._shape)))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def is_whole(self) -> bool:
        """Whether it holds all of the buffer, in order."""
        runs = [axis.strides for axis in fold(self.shape, self.strides)]
        return self.size == self.base.size and runs in ([], [(1,)])

    def span(self, first_axis: int = 0) -> tuple[int, int]:
        """The lowest and the highest offset from ``start`` that the axes from here on reach."""
        pairs = zip(self.shape[first_axis:], self.strides[first_axis:], strict=True)
        reaches = [(size - 1) * stride for size, stride in pairs]
        return sum(min(each, 0) for each in reaches), sum(max(each, 0) for each in reaches)

    def through(self, shape: Sizes, strides: Sizes, start: int = 0) -> "Window | None":
        """A window on this one's elements, as if they lay in order.

        There is none if a step along one of the new axes would carry from one of ours into another.
        """
        axes = fold(self.shape, self.strides)
        units = strides_of(tuple(axis.size for axis in axes))
        first = [start // unit % axis.size for axis, unit in zip(axes, units, strict=True)]
        low, high, found = list(first), list(first), []
        for size, stride in zip(shape, strides, strict=True):
            if size == 1 or stride == 0:
                found.append(0)
                continue
            at = next(at for at, unit in enumerate(units) if stride % unit == 0)
            jump = stride // units[at]
            (high if jump > 0 else low)[at] += jump * (size - 1)
            if low[at] < 0 or high[at] >= axes[at].size:
                return None
            found.append(jump * axes[at].strides[0])
        offset = sum(at * axis.strides[0] for at, axis in zip(first, axes, strict=True))
        return Window(self.base, shape, tuple(found), self.start + offset)

    def cut(self, spans: Sequence[range]) -> "Window":
        pairs = list(zip(spans, self.strides, strict=True))
        strides = tuple(span.step * stride * (len(span) > 1) for span, stride in pairs)
        start = self.start + sum(span.start * stride for span, stride in pairs)
        return Window(self.base, tuple(map(len, spans)), strides, start)

    def stretched(self, shape: Sizes) -> "Window":
        own = (
            0 if size == 1 else each for size, each in zip(self.shape, self.strides, strict=True)
        )
        return self._replace(shape=shape, strides=(0,) * (len(shape) - len(self.shape)) + (*own,))

    def permuted(self, order: Sizes) -> "Window":
        shape, strides = (tuple(each[axis] for axis in order) for each in self[1:3])
        return self._replace(shape=shape, strides=strides)

    def with_axis(self, at: int) -> "Window":
        shape, strides = self.shape, self.strides
        return Window(
            self.base, (*shape[:at], 1, *shape[at:]), (*strides[:at], 0, *strides[at:]), self.start
        )
