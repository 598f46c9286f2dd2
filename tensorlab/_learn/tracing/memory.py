"""The history of an array. It goes by address, so two views of one buffer are seen to meet."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.tracing.lines import Line, Site

Index = tuple[int, ...]
Span = tuple[int, int]  # The address of a value's first byte, and the one after its last.


class Who(NamedTuple):
    thread: int  # Counted through the whole grid.
    block: int
    phase: int  # How many barriers the thread has passed.


class Access(NamedTuple):
    who: Who
    verb: str  # "reads", "writes", or "updates" for an atomic.
    line: Line
    order: int = 0  # Among all the accesses of the launch.
    memory: Any = None
    span: Span = (0, 0)


class Stray(NamedTuple):
    """An index outside an array, or a negative one. ``shape`` is that of the view that got it."""

    access: Access
    key: tuple[int | slice, ...]
    shape: Index
    whole: bool  # Whether that view is the array itself.


def address_of(values: Array) -> int:
    return values.__array_interface__["data"][0]


class Memory:
    """An array and its history. ``space`` is "global", "shared", "dynamic", "local" or "constant"."""

    def __init__(
        self, name: str, values: Array, space: str = "global", block: int | None = None
    ) -> None:
        self.name, self.values, self.space, self.block = name, values, space, block
        self.history: list[Access] = []
        self.strays: list[Stray] = []
        self.negatives: dict[tuple[Site, int], list[Stray]] = {}  # By subscript and axis.

    @cached_property
    def _layout(self) -> tuple[Array, Array]:
        """The cells' addresses in rising order, and the flat offset of each."""
        addresses = np.array(address_of(self.values))
        for size, stride in zip(self.values.shape, self.values.strides, strict=True):
            addresses = addresses[..., None] + np.arange(size) * stride
        return np.unique(addresses, return_index=True)

    def cells(self, span: Span) -> list[Index]:
        """Those that a span covers: several, if it came through a view of a wider dtype."""
        addresses, offsets = self._layout
        first, last = addresses.searchsorted((span[0] - self.values.itemsize + 1, span[1]))
        shape = self.values.shape
        return [tuple(map(int, np.unravel_index(each, shape))) for each in offsets[first:last]]

    def spell(self, span: Span) -> str:
        """Such as ``x[2, 3]``, or ``bodies[2].mass``."""
        cell: Any = self.cells(span)[0]
        offset = span[0] - address_of(self.values[(*cell, ...)])
        fields: Any = self.values.dtype.fields or {}
        names = [
            name for name, (kind, at, *_) in fields.items() if 0 <= offset - at < kind.itemsize
        ]
        return ".".join([f"{self.name}[{', '.join(map(str, cell))}]", *names[:1]])

    @cached_property
    def accesses(self) -> dict[Index, list[Access]]:
        """The history of each cell that was touched, once the launch has ended."""
        cells = {span: self.cells(span) for span in {access.span for access in self.history}}
        found: dict[Index, list[Access]] = {}
        for access in self.history:
            for cell in cells[access.span]:
                found.setdefault(cell, []).append(access)
        return found
