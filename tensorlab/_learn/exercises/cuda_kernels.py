"""Launching a ``@cuda.jit`` answer in the tracer, and what a task can demand of its threads."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function, Problem
from tensorlab._learn.exercises.demands import Demand
from tensorlab._learn.tracing.trace import trace_cuda

if TYPE_CHECKING:  # Importing it would settle whether it is simulated. The tracer brings its own.
    from numba import cuda


def traced(answer: Any, blocks: Any, threads: Any, *arguments: Any) -> Any:
    """Launch the answer, and give its last argument."""
    launch = f"Launched as [{blocks}, {threads}]."
    try:
        problems = trace_cuda(answer, blocks, threads, *arguments).problems
    except Exception as error:
        where = " ".join(getattr(error, "__notes__", []))
        kind = type(error).__name__
        raise Problem(f"{launch} It raised {kind}: {error} {where}".strip(), kind) from None
    if problems:
        raise Problem(f"{launch} {problems[0][0].upper()}{problems[0][1:]}", problems[0].kind)
    return arguments[-1]


def _alone(answer: Function, thread: int) -> Function:
    """A kernel in which only one thread runs the answer."""
    function = answers.python_function(answer)

    def kernel(first: Any, second: Any, third: Any, count: int) -> None:
        if cuda.grid(1) == thread:
            function(*(first, second, third)[:count])

    return kernel


def shares_the_work(blocks: int, threads: int, *shapes: tuple[int], most: int) -> Demand:
    """No thread on its own may change more than ``most`` cells of the last of these vectors."""

    def demand(answer: Function) -> None:
        for thread in range(blocks * threads):
            *inputs, out = (np.arange(*shape, dtype=np.int32) for shape in shapes)
            arrays = [*(each % 4 for each in inputs), out]
            out += 100
            before = out.copy()
            spare = [0] * (3 - len(arrays))
            trace_cuda(_alone(answer, thread), blocks, threads, *arrays, *spare, len(arrays))
            if (changed := np.sum(out != before)) > most:
                raise Problem(
                    f"thread {thread} alone writes {changed} of the {out.size} cells. A GPU is "
                    "quick only when its threads share the work."
                )

    return demand


def writes_coalesced(blocks: int, threads: int, arguments: Callable[[], tuple[Any, ...]]) -> Demand:
    """The threads must take the cells of the last argument in turn, as a grid-stride loop does."""

    def demand(answer: Function) -> None:
        *inputs, out = arguments()
        arrays = trace_cuda(answer, blocks, threads, *inputs, out)._grid.arrays
        accesses = arrays[len(inputs)].accesses
        for offset, cell in enumerate(np.ndindex(out.shape)):
            owner = offset % (blocks * threads)
            if others := {each.who.thread for each in accesses[cell]} - {owner}:
                raise Problem(
                    f"thread {min(others)} takes out{list(cell)}, which is at offset {offset} and "
                    f"so belongs to thread {owner}. Neighbouring threads should write "
                    "neighbouring cells: loop over the offsets of `out`, with the grid's stride."
                )

    return demand


def _unshared(original: Any, copy: Any) -> Any:
    """The function, with each thread's own `cuda.local.array` for every `cuda.shared.array`."""
    names = copy.__code__.co_names
    if "array" in names:
        if answers.name_in_cuda(copy.__globals__.get("shared")):  # It was imported by name.
            copy.__globals__["local"] = sys.modules["numba.cuda"].local
        renamed = tuple("local" if name == "shared" else name for name in names)
        copy.__code__ = copy.__code__.replace(co_names=renamed)
    return copy


def through_tiles(launch: Function) -> Demand:
    """If elements pass from thread to thread, most must get lost once no memory is shared."""

    def demand(answer: Function) -> None:
        x = np.arange(1, 1 + 5 * 7, dtype=np.int32).reshape(5, 7)
        try:
            out = launch(answers.rebuilt(answer, finish=_unshared), x)
        except Problem:
            return  # It read a cell that only another thread writes.
        if np.mean(out == x.T) > 0.5:
            raise Problem(
                "the elements do not pass through a tile. Each thread should put one element of "
                "`x` in a `cuda.shared.array`, wait at the barrier, and write out another thread's."
            )

    return demand
