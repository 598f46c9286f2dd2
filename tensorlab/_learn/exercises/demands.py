"""What a task can demand of the way that an answer works. Each makes a hook for ``Spec.demands``.

They judge what the answer does, not how it is spelt: ``map`` is a loop, and so is recursion.
"""

import math
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlab._learn.exercises import answers, watching
from tensorlab._learn.exercises.authoring import Function, Problem

Demand = Callable[[Function], None]
Sized = Callable[[int], tuple[Any, ...]]  # Arguments of about that many elements along each axis.
_SMALL, _LARGE = 4, 36


def _loops(answer: Function, arguments: Sized) -> bool:
    small, large = (watching.steps_taken(answer, *arguments(n)) for n in (_SMALL, _LARGE))
    return large - small >= (_LARGE - _SMALL) // 4


def no_loop(arguments: Sized) -> Demand:
    def demand(answer: Function) -> None:
        if _loops(answer, arguments):
            raise Problem(
                "this loops in Python: the longer the input, the more of your lines run. "
                "Let ops work on whole tensors."
            )

    return demand


def own_loop(arguments: Sized) -> Demand:
    def demand(answer: Function) -> None:
        if not _loops(answer, arguments):
            raise Problem("NumPy does the work on whole arrays. Write the loops yourself.")

    return demand


def stays_sparse(arguments: Callable[[], tuple[Any, ...]], cells: int) -> Demand:
    """``arguments`` describe a matrix of this many ``cells``, of which few are stored."""

    def demand(answer: Function) -> None:
        given = arguments()
        # This first run also compiles, which would otherwise count as the answer's memory.
        largest = max(map(math.prod, watching.shapes_made(answer, *given)), default=0)
        if largest < cells and not tracemalloc.is_tracing():
            tracemalloc.start()
            try:
                answer(*given)
                largest = tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
        if largest >= cells:
            raise Problem(
                f"this goes through a dense matrix: it made room for all {cells:,} cells of one "
                "that is nearly empty. Work on the indices and the values."
            )

    return demand


def _noting(method: str) -> Function:
    def noted(cell: Any, *others: Any) -> Any:
        cell.order.setdefault(cell.offset)
        return getattr(1, method)(*(int(each) for each in others))

    return noted


class _Cell:
    """A 1 that notes when it is first used, through whatever view or copy it was reached."""

    def __init__(self, offset: int, order: dict[int, None]) -> None:
        self.offset, self.order = offset, order

    __add__, __radd__, __mul__, __rmul__, __sub__, __rsub__ = map(
        _noting, ["__add__", "__radd__", "__mul__", "__rmul__", "__sub__", "__rsub__"]
    )
    __int__, __float__ = _noting("__int__"), _noting("__float__")


def reads_in_order(answer: Function, call: Function) -> bool:
    """Whether ``call(kernel, x)`` mostly uses the cells of a matrix as they lie in memory."""
    rows, columns = 6, 7
    order: dict[int, None] = {}
    cells = np.array([_Cell(offset, order) for offset in range(rows * columns)])
    call(answers.rebuilt(answer), cells.reshape(rows, columns))
    return not np.mean(abs(np.diff(list(order))) == 1) < 0.5


def in_memory_order(answer: Function) -> None:
    """For a kernel that takes one matrix, and adds up its cells."""
    if not reads_in_order(answer, lambda kernel, x: kernel(x)):
        raise Problem(
            "this reads `x` down its columns, and so jumps a whole row at every read. That is the "
            "slow order. Put the loop over the rows outside."
        )
