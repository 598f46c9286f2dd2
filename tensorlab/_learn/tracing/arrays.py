"""Arrays that note who touches each cell."""

import dis
import operator
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array

Index = tuple[int, ...]


class Who(NamedTuple):
    thread: int  # Counted through the whole grid.
    block: int
    phase: int  # How many barriers the thread has passed.


class Access(NamedTuple):
    who: Who
    verb: str  # "reads", "writes", or "updates" for an atomic.
    line: int


class Memory:
    """One array's values and history. ``block`` is set for shared memory, which each has its own of."""

    def __init__(self, name: str, values: Array, block: int | None = None) -> None:
        self.name, self.values, self.block = name, values, block
        self.accesses: dict[Index, list[Access]] = {}
        self.strays: list[tuple[Index, Access]] = []


def _written_numbers(frame: Any) -> list[Any]:
    """The constants inside the subscript that a frame is at, such as the -1 of ``x[i, -1]``."""
    steps: list[Any] = list(dis.get_instructions(frame.f_code))
    line, _, first, last = [step for step in steps if step.offset <= frame.f_lasti][-1].positions
    found = [
        step.argval
        for step in steps
        if step.opname == "LOAD_CONST"
        and step.positions.lineno == line
        and first <= step.positions.col_offset < last
    ]
    return [each for value in found for each in (value if type(value) is tuple else [value])]


class Watched:
    """What a kernel gets in an array's place. ``cells`` holds the offsets that this view covers."""

    def __init__(self, memory: Memory, grid: Any, cells: Array | None = None) -> None:
        values = memory.values
        cells = np.arange(values.size).reshape(values.shape) if cells is None else cells
        self._memory, self._grid, self._cells = memory, grid, cells
        self.shape, self.size, self.ndim = cells.shape, cells.size, cells.ndim
        self.dtype, self.itemsize = values.dtype, values.itemsize

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def _pick(self, key: Any, verb: str, frame: Any) -> Array:
        """The offsets that a key picks; -1 for those outside the array, which are noted."""
        key = key if isinstance(key, tuple) else (key,)
        if len(key) > self.ndim:
            raise IndexError(
                f"{self._memory.name} has {self.ndim} axes, and got {len(key)} indices."
            )
        key = tuple(each if isinstance(each, slice) else operator.index(each) for each in key)
        # Numba counts a negative index from the end. Unless it is written so, that is a slip.
        if all(
            isinstance(i, slice)
            or 0 <= i < size
            or (-size <= i < 0 and i in _written_numbers(frame))
            for i, size in zip(key, self.shape, strict=False)
        ):
            return np.asarray(self._cells[key])
        index = tuple(i for i in key if not isinstance(i, slice))
        self._memory.strays.append((index, Access(self._grid.who, verb, frame.f_lineno)))
        kept = (len(range(n)[i]) for i, n in zip(key, self.shape, strict=False) if type(i) is slice)
        return np.full((*kept, *self.shape[len(key) :]), -1)

    def _touch(self, cell: int, verb: str, frame: Any) -> Index:
        index = tuple(map(int, np.unravel_index(cell, self._memory.values.shape)))
        access = Access(self._grid.who, verb, frame.f_lineno)
        self._memory.accesses.setdefault(index, []).append(access)
        return index

    def __getitem__(self, key: Any) -> Any:
        frame = sys._getframe(1)
        cells = self._pick(key, "reads", frame)
        if cells.ndim:
            return Watched(self._memory, self._grid, cells)
        if cells < 0:
            return self.dtype.type(0)
        return self._memory.values[self._touch(int(cells), "reads", frame)]

    def __setitem__(self, key: Any, value: Any) -> None:
        frame = sys._getframe(1)
        cells = self._pick(key, "writes", frame)
        values = np.broadcast_to(list(value) if type(value) is Watched else value, cells.shape)
        for cell, each in zip(cells.flat, values.astype(self.dtype).flat, strict=True):
            if cell >= 0:
                self._memory.values[self._touch(cell, "writes", frame)] = each

    def update(self, key: Any, change: Any, frame: Any) -> Any:
        """Read, change and write one cell with no other thread in between. Give its old value."""
        cell = int(self._pick(key, "updates", frame))
        if cell < 0:
            return self.dtype.type(0)
        values, index = self._memory.values, self._touch(cell, "updates", frame)
        old = values[index]
        values[index] = np.asarray(change(old)).astype(self.dtype)
        return old
