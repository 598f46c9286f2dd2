"""Judging a trace by what the kernel guarantees, and not by the order that threads happened to take.

Two accesses are in a known order only if one thread made both, or a barrier of one block lies between.
"""

from collections.abc import Iterator
from typing import NamedTuple

from tensorlab._learn.tracing.arrays import Access, Index, Memory
from tensorlab._learn.tracing.grid import Parting


class Fault(NamedTuple):
    kind: str
    details: str
    remedy: str
    lines: tuple[int, ...]
    memory: Memory | None = None
    cell: Index = ()


def _named(memory: Memory, cell: Index) -> str:
    return f"{memory.name}[{', '.join(map(str, cell))}]"


def _clash(first: Access, second: Access) -> bool:
    if first.who.thread == second.who.thread or first.verb == second.verb != "writes":
        return False
    return first.who.block != second.who.block or first.who.phase == second.who.phase


def _clashing_pair(accesses: list[Access]) -> tuple[Access, Access] | None:
    """Two threads stand for all that did the same in one phase, and two blocks for all blocks."""
    samples: dict[tuple[object, ...], list[Access]] = {}
    for access in accesses:
        who = access.who
        near = samples.setdefault((access.verb, who.block, who.phase), [])
        far = samples.setdefault((access.verb,), [])
        for verb in ("writes", "updates", "reads"):
            for other in samples.get((verb, who.block, who.phase), []) + samples.get((verb,), []):
                if _clash(other, access):
                    return other, access
        if len(near) < 2 and all(each.who.thread != who.thread for each in near):
            near.append(access)
        if len(far) < 2 and all(each.who.block != who.block for each in far):
            far.append(access)
    return None


def _collision(memory: Memory, cell: Index, first: Access, second: Access) -> Fault:
    details = (
        f"thread {first.who.thread} {first.verb} {_named(memory, cell)} on line {first.line}, "
        f"and thread {second.who.thread} {second.verb} it on line {second.line}"
    )
    lines = tuple(sorted((first.line, second.line)))
    writers = {each.who.thread for each in memory.accesses[cell] if each.verb != "reads"}
    if first.who.block != second.who.block:
        remedy = "No barrier reaches across blocks. Use cuda.atomic, or give each its own cell."
    elif {first.who.thread, second.who.thread} <= writers and first.line == second.line:
        remedy = "Use cuda.atomic, or give each thread its own cell."
    else:
        remedy = "Either may come first, so they race. Put cuda.syncthreads() between the two."
        return Fault("missing barrier", details, remedy, lines, memory, cell)
    return Fault("race", details, remedy, lines, memory, cell)


def faults_in(memory: Memory) -> Iterator[Fault]:
    for index, access in memory.strays:
        details = (
            f"thread {access.who.thread} {access.verb} {_named(memory, index)} on line "
            f"{access.line}, and its shape is {memory.values.shape}"
        )
        remedy = "A card does not check. Guard the access with an if."
        yield Fault("out of bounds", details, remedy, (access.line,), memory, index)
    for cell, accesses in sorted(memory.accesses.items()):
        first = accesses[0]
        if pair := _clashing_pair(accesses):
            yield _collision(memory, cell, *pair)
        elif memory.block is not None and first.verb != "writes":
            details = f"thread {first.who.thread} {first.verb} {_named(memory, cell)} on line {first.line}"
            remedy = "Nothing has written it, and shared memory starts as rubbish. Fill it first."
            yield Fault("unset memory", details, remedy, (first.line,), memory, cell)


def parted(parting: Parting) -> Fault:
    other = f"waits on line {parting.other_line}" if parting.other_line else "has ended"
    details = f"thread {parting.waiting} waits on line {parting.line}, while thread {parting.other} {other}"
    remedy = (
        "Every thread of a block must reach the same cuda.syncthreads(). Keep it outside any guard."
    )
    return Fault("divergent barrier", details, remedy, (parting.line,))


class Finding(str):
    """A problem in words. ``kind`` is what the words begin with."""

    kind: str


def summarised(faults: list[Fault]) -> list[Finding]:
    """One finding for each mistake, however many cells it affects."""
    groups: dict[tuple[object, ...], list[Fault]] = {}
    for fault in faults:
        key = (fault.kind, fault.memory and fault.memory.name, fault.lines)
        groups.setdefault(key, []).append(fault)
    findings = []
    for first, *others in groups.values():
        more = f" (and {len(others)} more like it)" if others else ""
        findings.append(Finding(f"{first.kind}: {first.details}{more}. {first.remedy}"))
        findings[-1].kind = first.kind
    return findings
