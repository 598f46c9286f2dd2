"""Fusion: giving each formula its place in a tree of loops.

It goes from the last formula to the first, so each knows where its result is read. If that is in one
place, it is computed right there. If not, it joins as many of its first reader's loops as it may.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from tensorlab._compiler.formulas import Formula
from tensorlab._compiler.lowering import SMALL
from tensorlab._compiler.program import Step
from tensorlab._compiler.simplify import Slot
from tensorlab._compiler.windows import Window
from tensorlab._core.context import Device

# In additions. Up to here, computing an element again beats writing it to memory and reading it.
WORTH_REPEATING, LOAD_COST = 72, 8
MOST_COPIES = 6


@dataclass(eq=False)
class Loop:
    size: int
    body: list[Any] = field(default_factory=list)  # Loops and statements; at the top, steps too.
    sources: int = 0  # A bit for each large array that it reads, perhaps through others.

    def statements(self) -> Iterator["Statement"]:
        for item in self.body:
            yield from item.statements() if type(item) is Loop else (item,)

    def only_loop(self) -> "Loop | None":
        """The loop in it, if it holds nothing else."""
        return self.body[0] if len(self.body) == 1 and type(self.body[0]) is Loop else None

    def totals_across(self, level: int) -> dict[Slot, Any]:
        """What is added up from turn to turn of this loop, and by which ufunc."""
        return {
            each.target.window.base: each.formula.combines
            for each in self.statements()
            if each.formula.combines and self.size > 1 and not each.target.window.strides[level]
        }

    @property
    def device(self) -> Device:
        return next(self.statements()).formula.step.device


@dataclass(eq=False)
class Access:
    """A read or a write. The window has an axis for each loop around it."""

    window: Window
    path: tuple[Any, ...]  # Those loops from the outermost, and then the statement.
    is_picked: bool = False  # Values decide where it falls.

    def slab(self, level: int) -> tuple[int, int] | None:
        """``(stride, which)`` if each turn of this loop keeps to its own stretch of the buffer."""
        window = self.window
        if self.is_picked or level >= len(window.shape):
            return None
        if window.shape[level] == 1:
            return 0, 0
        (low, high), stride = window.span(level + 1), window.strides[level]
        if stride <= 0 or (window.start + low) // stride != (window.start + high) // stride:
            return None
        return stride, (window.start + low) // stride


@dataclass(eq=False)
class Statement:
    formula: Formula
    target: Access = field(init=False)
    operands: list[Access] = field(init=False)


def in_step(accesses: Sequence[Access], level: int) -> bool:
    """Whether all of them touch one and the same slab in each turn of a loop."""
    slabs = {access.slab(level) for access in accesses}
    return len(slabs) == 1 and None not in slabs


def grouped(work: Sequence[Formula | Step], kept: Collection[Slot], homes: Any) -> list[Any]:
    """The outermost loops and the steps, in an order to run them. ``kept`` must end up in memory."""
    grouping = _Grouping(work, kept)
    for item in reversed(work):
        if type(item) is Formula:
            grouping.place(item)
        else:
            grouping.top.body.insert(0, item)
            for slot in map(homes.get, item.reads()):
                grouping.kept.add(slot)
                grouping.reads[slot].append(Access(Window(slot, (), ()), (item,)))
    return grouping.top.body


class _Grouping:
    def __init__(self, work: Sequence[Formula | Step], kept: Collection[Slot]) -> None:
        self.top, self.kept = Loop(1), set(kept)
        self.reads: dict[Slot, list[Access]] = defaultdict(list)
        # Of each element, if it were computed afresh from what surely lies in memory.
        self.costs: dict[Slot, int] = {}
        self.sources: dict[Any, int] = {}
        for formula in work:
            if type(formula) is Formula:
                self.note_ancestry(formula)

    def note_ancestry(self, formula: Formula) -> None:
        out, size = formula.target.base, formula.target.size
        large = {each.base for each in formula.operands if each.base.size * 2 > size} - {out}
        bits = 0
        for slot in large:
            bits |= self.sources.setdefault(slot, 1 << len(self.sources))
        self.sources[formula] = bits
        if formula.is_sole:
            self.sources[out] = bits | 1 << len(self.sources)
            cost = formula.expression.cost + sum(self.costs.get(x, LOAD_COST) for x in large)
            self.costs[out] = LOAD_COST if out in self.kept else min(cost, WORTH_REPEATING + 1)

    def place(self, formula: Formula) -> None:
        out = formula.target.base
        if out in self.kept or (self.reads[out] and not self.inline(formula)):
            self.store(formula)

    def add(self, formula: Formula, loops: Sequence[Loop], *windows: Window) -> None:
        statement = Statement(formula)
        statement.target, *statement.operands = (Access(w, (*loops, statement)) for w in windows)
        statement.operands[0].is_picked = bool(formula.picks)
        loops[-1].body.insert(0, statement)
        for access in statement.operands:
            self.reads[access.window.base].append(access)
        for loop in loops:
            loop.sources |= self.sources[formula]

    def inline(self, formula: Formula) -> bool:
        """Compute each element where it is read, unless that would cost too much."""
        out = formula.target.base
        reads, places = self.reads[out], defaultdict(list)
        if not formula.is_sole or formula.refuses or any(read.is_picked for read in reads):
            return False
        for read in reads:
            _, shape, strides, start = read.window
            depth = max((level + 1 for level, stride in enumerate(strides) if stride), default=1)
            places[read.path[:depth], shape[:depth], strides[:depth], start].append(read)
        repeats = sum(math.prod(shape) for _, shape, _, _ in places) / out.size
        if len(places) > MOST_COPIES or (repeats > 1 and not self.is_worth(out, repeats)):
            return False
        operands = [[each.through(*place[1:]) for each in formula.operands] for place in places]
        if any(None in windows for windows in operands):
            return False
        for (place, readers), windows in zip(places.items(), operands, strict=True):
            number = Window.of(Slot((), out._dtype, out._device, out.name))
            self.add(formula, place[0], number.stretched(place[1]), *windows)  # type: ignore[arg-type]
            for read in readers:
                read.window = number.stretched(read.window.shape)
        return True

    def is_worth(self, out: Slot, repeats: float) -> bool:
        """Whether to compute it again. What is small, or is used a row at a time, is kept."""
        reads = self.reads[out]
        by_rows = len({read.path[0] for read in reads}) == 1 and in_step(reads, 0)
        is_cheap = repeats <= MOST_COPIES and repeats * self.costs[out] <= WORTH_REPEATING
        return is_cheap and out.size > SMALL and not by_rows

    def store(self, formula: Formula) -> None:
        # Axes of size 1 need no loop, but every statement stands in one.
        axes = tuple(axis for axis, size in enumerate(formula.target.shape) if size > 1)
        windows = [each.permuted(axes) for each in (formula.target, *formula.operands)]
        windows = windows if axes else [each.with_axis(0) for each in windows]
        write, reads, loops = Access(windows[0], ()), self.reads[formula.target.base], [self.top]
        for level, size in enumerate(windows[0].shape):
            body, readers = loops[-1].body, {id(read.path[level]) for read in reads}
            # It must come before its first reader, or else share that reader's loop.
            first = next((at for at, item in enumerate(body) if id(item) in readers), len(body))
            for loop in reversed(body[: first + 1]):
                inside = [read for read in reads if read.path[level] is loop]
                if type(loop) is Loop and loop.size == size and loop.device == formula.step.device:
                    is_kin = size == 1 or loop.sources & self.sources[formula]
                    if in_step([write, *inside], level) if inside else is_kin:
                        break
            else:
                body.insert(0, loop := Loop(size))
                inside = []
            loops.append(loop)
            reads = inside
        self.add(formula, loops[1:], *windows)
