"""A fitted program as a list of calls: written kernels, and the steps that stay as they are."""

import operator
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from tensorlab._compiler.formulas import Formula
from tensorlab._compiler.grouping import Loop, grouped
from tensorlab._compiler.lowering import Lowered
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.simplify import Slot
from tensorlab._compiler.writing import Kernel, written
from tensorlab._kernels.cpu.threads import WORK_PER_THREAD

# Twice the lines take more than twice as long to compile, so a long program is cut up.
LONGEST_PIECE, LINES_PER_LOOP = 320, 3
ADDITIONS_PER_MOVE = 4


class Group(NamedTuple):
    """Loops that run in one call."""

    kernel: Kernel
    loops: Sequence[Loop]
    threaded: bool

    def steps(self) -> list[Step]:
        steps = (each.formula.step for loop in self.loops for each in loop.statements())
        return list({id(step): step for step in steps}.values())


def work_of(loop: Loop) -> int:
    """Its cost, in elements moved."""
    additions = sum(
        each.target.window.size * (each.formula.expression.cost + 2) for each in loop.statements()
    )
    return additions // ADDITIONS_PER_MOVE


def touched(item: Any, homes: dict[Slot, Slot]) -> set[Slot]:
    """The buffers that a step, a formula or a loop reads or writes."""
    if type(item) is Step:
        return {*map(homes.__getitem__, item.reads()), *item.outputs}
    if type(item) is Formula:
        return {each.base for each in (item.target, *item.operands)}
    return {x.window.base for each in item.statements() for x in (each.target, *each.operands)}


def scheduled(program: Program, lowered: Lowered) -> list[Group | Step]:
    work, homes = lowered
    outputs = {homes[slot] for slot in program.outputs}
    kept = set(outputs)
    runs: list[list[Any]] = []
    length = _piece_length(work)
    for first in reversed(range(0, len(work), length)):
        piece = work[first : first + length]
        items = grouped(piece, kept, homes)
        kept.update(*(touched(item, homes) for item in piece))
        runs[:0] = [
            run
            for together, alike in groupby(items, is_small_loop)
            for run in ([list(alike)] if together else ([item] for item in alike))
        ]
    users = Counter(x for run in runs for x in set().union(*(touched(i, homes) for i in run)))
    shared = outputs | {slot for slot, count in users.items() if count > 1}
    return [run[0] if type(run[0]) is Step else _group(program.name, run, shared) for run in runs]


def lines_of(work: Sequence[Formula | Step]) -> int:
    """How long it will take to compile, in plain lines. Totals and pieces bring loops of their own."""
    shapes = (x.target.shape for x in work if type(x) is Formula and not x.is_sole)
    return len(work) + LINES_PER_LOOP * sum(size > 1 for shape in shapes for size in shape)


def _piece_length(work: Sequence[Formula | Step]) -> int:
    """A long program is mostly a Python loop. Cut in step with it, its pieces are one kernel."""
    most = max(LONGEST_PIECE * len(work) // max(lines_of(work), 1), 2)
    if len(work) <= most:
        return most
    ops = [(x.step.op, x.target.shape) if type(x) is Formula else None for x in work[:2000]]

    def misfits(length: int) -> float:
        return sum(map(operator.ne, ops, ops[length:])) / (len(ops) - length)

    return min(range(most // 2, most + 1), key=misfits)


def is_small_loop(item: Any) -> Any:
    """Its device, if it is not worth a thread. Such loops run one after another in a single call."""
    is_small = type(item) is Loop and work_of(item) < 2 * WORK_PER_THREAD
    return is_small and item.device.kind == "CPU" and item.device


def _group(name: str, loops: list[Loop], shared: Collection[Slot]) -> Group:
    threaded = not is_small_loop(loops[0])
    return Group(written(name, loops, shared, threaded), loops, threaded)
