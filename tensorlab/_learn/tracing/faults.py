"""Judging a trace by what the kernel guarantees, and not by the order that threads happened to take.

Two accesses are in a known order only if one thread made both, or a barrier of one block lies between.
"""

from collections.abc import Callable, Hashable, Iterator
from itertools import groupby
from typing import NamedTuple

from tensorlab._learn.tracing.grid import Divergence, Grid
from tensorlab._learn.tracing.lines import Line
from tensorlab._learn.tracing.memory import Access, Span, Stray

Pair = tuple[Access, Access]


class Fault(NamedTuple):
    kind: str
    remedy: str
    accesses: tuple[Access, ...] = ()
    stray: Stray | None = None
    divergence: Divergence | None = None

    @property
    def lines(self) -> tuple[Line, ...]:
        if self.divergence:
            return tuple(sorted(filter(None, {self.divergence.line, self.divergence.other_line})))
        return tuple(sorted({access.line for access in self.accesses}))

    @property
    def threads(self) -> list[int]:
        """Those to blame."""
        if self.divergence:
            return [self.divergence.other]
        return [access.who.thread for access in self.accesses]

    @property
    def details(self) -> str:
        if self.divergence:
            waiting, line, other, other_line = self.divergence
            elsewhere = f"waits on {other_line}" if other_line else "has ended"
            return f"thread {waiting} waits on {line}, while thread {other} {elsewhere}"
        first, memory = self.accesses[0], self.accesses[0].memory
        if self.stray:
            index = ", ".join(":" if type(i) is slice else str(i) for i in self.stray.key)
            cell = f"{memory.name}[{index}]"
            cell = cell if self.stray.whole else f"[{index}] of a view of {memory.name}"
            return f"{_did(first, cell)}, and its shape is {self.stray.shape}"
        words = _did(first, memory.spell(first.span))
        for second in self.accesses[1:]:
            cell = second.memory.spell(second.span)
            same = cell == memory.spell(first.span)
            words += f", and {_did(second, 'it' if same else f'the same memory, as {cell},')}"
        return words


def _did(access: Access, cell: str) -> str:
    return f"thread {access.who.thread} {access.verb} {cell} on {access.line}"


def _clash(first: Access, second: Access) -> bool:
    if first.who.thread == second.who.thread or first.verb == second.verb != "writes":
        return False
    return first.who.block != second.who.block or first.who.phase == second.who.phase


def _search(accesses: list[Access], group: Callable[[Access], Hashable], party: str) -> Pair | None:
    """A clash within a group. Two threads, or two blocks, stand for all that did the same."""
    samples: dict[Hashable, dict[str, dict[int, Access]]] = {}
    for access in accesses:
        by_verb, mine = samples.setdefault(group(access), {}), getattr(access.who, party)
        for verb in ("writes", "updates", "reads"):
            for theirs, other in by_verb.get(verb, {}).items():
                if theirs != mine and _clash(other, access):
                    return other, access
        if len(alike := by_verb.setdefault(access.verb, {})) < 2:
            alike.setdefault(mine, access)
    return None


def _phase(access: Access) -> tuple[int, int]:
    return access.who.block, access.who.phase


def _clashing_pair(accesses: list[Access]) -> Pair | None:
    """First those that no barrier can fix: between blocks, or between writes on one line."""
    writes = [access for access in accesses if access.verb == "writes"]
    return (
        _search(accesses, lambda access: None, "block")
        or _search(writes, lambda access: (_phase(access), access.line), "thread")
        or _search(accesses, _phase, "thread")
    )


_ACROSS_BLOCKS = (
    "They are in different blocks, and no barrier reaches across blocks. Use cuda.atomic, write to "
    "a second array, or give each thread its own cell."
)
_BOTH_WRITE = "One write can undo the other. Use cuda.atomic, or give each thread its own cell."
_UNORDERED = "Either may come first, so they race. Put cuda.syncthreads() between the two."
_UNSET = "Nothing has written it, and such memory starts with leftover values. Fill it first."
_PAST_THE_END = "A GPU does not check. Guard the access with an if."
_NEGATIVE = (
    "A negative index counts from the other end. Guard the access with an if or, if you mean it "
    "to wrap around, use %."
)
_DIVERGENT = (
    "Every thread of a block must reach the same cuda.syncthreads(). Keep it outside any guard."
)


def _collision(pair: Pair) -> Fault:
    first, second = pair
    if first.who.block != second.who.block:
        return Fault("race", _ACROSS_BLOCKS, pair)
    if first.verb == second.verb and first.line == second.line:
        return Fault("race", _BOTH_WRITE, pair)
    return Fault("missing barrier", _UNORDERED, pair)


def _faults_at(accesses: list[Access]) -> Iterator[Fault]:
    """Those of one place in memory, from its accesses in the order that they were made."""
    first = accesses[0]
    if first.who != accesses[-1].who and (pair := _clashing_pair(accesses)):
        if pair[0].who.block != pair[1].who.block:
            yield _collision(pair)
        else:
            pairs = (_clashing_pair(list(during)) for _, during in groupby(accesses, _phase))
            yield from map(_collision, filter(None, pairs))
    if first.memory.space in ("shared", "dynamic", "local") and first.verb != "writes":
        racing = (each for each in accesses if each.verb == "writes" and _clash(first, each))
        if not any(racing):  # Else it is written in time, once the barrier is there.
            yield Fault("unset memory", _UNSET, (first,))


def _places(grid: Grid) -> Iterator[list[Access]]:
    """The accesses to each run of bytes, whichever array or dtype they came through."""
    by_span: dict[Span, list[Access]] = {}
    for memory in grid.memories:
        for access in memory.history:
            by_span.setdefault(access.span, []).append(access)
    starting: dict[int, list[Span]] = {}
    for span in by_span:
        starting.setdefault(span[0], []).append(span)
        starting.setdefault(span[1], [])
    covering: list[Span] = []
    for address in sorted(starting):
        covering = [span for span in covering if span[1] > address] + starting[address]
        if covering:
            accesses = [access for span in covering for access in by_span[span]]
            yield sorted(accesses, key=lambda access: access.order)


def _strays(grid: Grid) -> Iterator[Fault]:
    for memory in grid.memories:
        for stray in memory.strays:
            yield Fault("out of bounds", _PAST_THE_END, (stray.access,), stray)
        for (site, axis), strays in memory.negatives.items():
            meant = site.counts_from_the_end(axis)
            # Where the words do not tell, an index that is negative only at times has slipped.
            if meant is False or (not meant and (site, axis) in grid.counted_from_the_start):
                yield from (Fault("out of bounds", _NEGATIVE, (s.access,), s) for s in strays)


class Finding(str):
    """A problem in words. ``kind`` is what the words begin with."""

    kind: str


class Mistake(NamedTuple):
    """All the faults that come from the same lines and arrays, the worst first."""

    faults: list[Fault]

    @property
    def summary(self) -> str:
        others = len(self.faults) - 1
        return self.faults[0].details + f" (and {others:,} more like it)" * bool(others) + "."

    @property
    def finding(self) -> Finding:
        first = self.faults[0]
        quotes = [f"On {line}: `{line.text}`" for line in first.lines if line.text]
        finding = Finding(" ".join([f"{first.kind}:", self.summary, first.remedy, *quotes]))
        finding.kind = first.kind
        return finding


def mistakes_in(grid: Grid) -> list[Mistake]:
    faults = [Fault("divergent barrier", _DIVERGENT, divergence=each) for each in grid.divergences]
    faults += _strays(grid)
    found = {fault: None for accesses in _places(grid) for fault in _faults_at(accesses)}
    # Addresses differ from run to run, and the order of the accesses does not.
    faults += sorted(found, key=lambda fault: [access.order for access in fault.accesses])
    groups: dict[Hashable, list[Fault]] = {}
    for fault in faults:
        # If the same lines also race between blocks, a barrier would be the wrong advice.
        kind = "race" if fault.kind == "missing barrier" else fault.kind
        names = frozenset(access.memory.name for access in fault.accesses)
        groups.setdefault((kind, names, fault.lines), []).append(fault)
    worst_first = {_ACROSS_BLOCKS: -2, _BOTH_WRITE: -1}
    return [
        Mistake(sorted(group, key=lambda fault: worst_first.get(fault.remedy, 0)))
        for group in groups.values()
    ]
