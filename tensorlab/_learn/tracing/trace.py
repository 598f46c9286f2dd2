"""``learn.trace_cuda``, and its picture."""

import inspect
import math
import operator
from collections.abc import Iterator
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from tensorlab._core.tensor import is_tensor
from tensorlab._learn.pictures import grid as grids
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.tracing.arrays import Access, Index, Memory, Watched
from tensorlab._learn.tracing.faults import Fault, faults_in, parted, summarised
from tensorlab._learn.tracing.grid import Dim3, Grid

MOST_THREADS, MOST_IN_BLOCK, MOST_ELEMENTS, MOST_PHASES = 4096, 1024, 1 << 20, 4
COLOURS = [svg.mix(each, "#ffffff", 0.55) for each in (svg.SKY, svg.ORANGE, svg.GREEN, svg.PURPLE)]


def _cell(accesses: list[Access], marked: bool) -> grids.Cell:
    threads = sorted({access.who.thread for access in accesses})
    words = ",".join(map(str, threads)) if len(threads) < 3 else f"×{len(threads)}"
    fills = dict.fromkeys(COLOURS[access.who.block % len(COLOURS)] for access in accesses)
    return grids.Cell(words, tuple(fills), marked and bool(accesses))


def _panels(memory: Memory, marked: list[Index]) -> Iterator[tuple[str, str, Any, Any]]:
    """A grid for the readers and one for the writers; of shared memory, for each phase."""
    window = grids.Window(memory.values.shape, marked[0] if marked else None)
    touches = {
        (0 if memory.block is None else access.who.phase, access.verb)
        for accesses in memory.accesses.values()
        for access in accesses
    }
    phases = sorted({phase for phase, _ in touches})[:MOST_PHASES]
    order = ("reads", "writes", "updates")
    if memory.block is not None:
        order = ("writes", "updates", "reads") if phases == [0] else order
    for phase, verb in ((p, v) for p in phases for v in order if (p, v) in touches):
        cells = {}
        for index in window.indices():
            accesses = [each for each in memory.accesses.get(index, []) if each.verb == verb]
            during = [each for each in accesses if memory.block is None or each.who.phase == phase]
            cells[index] = _cell(during, index in marked)
        done = {"reads": "read by", "writes": "written by", "updates": "updated atomically by"}[
            verb
        ]
        when = f"after barrier {phase}" if phase else "at the start"
        details = "" if memory.block is None else f"block {memory.block}, {when}"
        yield f"{memory.name}: {done}", details, window, cells


class Trace:
    """What each thread did. ``problems`` lists the mistakes, and is empty if there are none."""

    def __init__(self, name: str, grid: Grid, arrays: list[Memory]) -> None:
        self._name, self._grid, self._arrays = name, grid, arrays
        self._faults: list[Fault] = list(map(parted, grid.partings))
        for memory in (*arrays, *grid.shared.values()):
            self._faults += faults_in(memory)
        self.problems = summarised(self._faults)

    @cached_property
    def _picture(self) -> Picture:
        blocks, threads = math.prod(self._grid.blocks), math.prod(self._grid.threads)
        title = f"{self._name}: {blocks} block{'s' * (blocks > 1)} of {threads} thread{'s' * (threads > 1)}"
        verdicts = list(map(str, self.problems)) or [
            "No races, missing barriers or stray accesses."
        ]
        # Of shared memory, one block's is shown: the first in which something went wrong.
        troubled = (each.memory.block for each in self._faults if each.memory)
        block = next((each for each in troubled if each is not None), 0)
        shared = [memory for memory in self._grid.shared.values() if memory.block == block]
        figures, texts = [], [title]
        for memory in (*self._arrays[:-1], *shared, *self._arrays[-1:]):
            faults = (each for each in self._faults if each.memory is memory)
            marked = [each.cell for each in faults if each.cell in memory.accesses]
            for name, details, window, cells in _panels(memory, marked):
                heading = grids.heading(name, details or f"shape {window.shape}")
                figures.append(svg.column([heading, grids.grid(window, cells)], gap=4))
                texts += [f"{name} {f'({details})' * bool(details)}".strip()]
                texts += [grids.as_text(window, cells)]
        key = [svg.swatch(fill, f"block {k}") for k, fill in enumerate(COLOURS[:blocks])]
        key.append(svg.label("numbers are threads; ×n is n threads", "dim"))
        notes = [svg.paragraph(each, svg.WIDTH, "ink") for each in verdicts[:5]]
        parts = [svg.label(title, "title"), svg.row(key, gap=16), svg.row(figures, gap=22), *notes]
        alt = f"Which thread touched which cell in {title}. {' '.join(verdicts[:5])}"
        return Picture(svg.column(parts, gap=12), alt, "\n".join([*texts, *verdicts]))

    def __repr__(self) -> str:
        return repr(self._picture)

    def _repr_html_(self) -> str:
        return self._picture._repr_html_()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the picture to an SVG file."""
        self._picture.save(path)


def _dimensions(sizes: Any, what: str) -> Dim3:
    given = sizes if isinstance(sizes, tuple | list) else [sizes]
    if not 1 <= len(given) <= 3 or not all(hasattr(n, "__index__") and n > 0 for n in given):
        raise ValueError(
            f"trace_cuda got {what}={sizes!r}. Give a positive integer, or a tuple of up to three."
        )
    return Dim3(*map(operator.index, given))


def _values(name: str, argument: Any) -> Any:
    """The argument as an array, or None if it is a scalar."""
    if is_tensor(argument):
        argument = np.asarray(argument)  # It is read-only.
    elif isinstance(argument, list) or hasattr(argument, "copy_to_host"):
        raise TypeError(
            f"trace_cuda got a {type(argument).__name__} for {name}. Pass a NumPy array."
        )
    if not isinstance(argument, np.ndarray):
        return None
    if argument.size > MOST_ELEMENTS:
        raise ValueError(
            f"trace_cuda got {argument.size:,} elements for {name}, and follows at most "
            f"{MOST_ELEMENTS:,}. Mistakes show on small arrays too."
        )
    return argument


def trace_cuda(kernel: Any, blocks: Any, threads: Any, *arrays: Any) -> Trace:
    """Run ``kernel[blocks, threads](*arrays)`` with no GPU, and draw which thread touched which cell.

    The kernel writes to NumPy arrays in place. Tensors can be read, and numbers passed. The result's
    ``problems`` lists races, missing and divergent barriers, accesses out of bounds, and reads of
    shared memory that nothing wrote, even where this run happened to give the right answer.

    >>> from numba import cuda
    >>> from tensorlab import learn
    >>> @cuda.jit
    ... def count(out):
    ...     out[0] += 1
    >>> trace = learn.trace_cuda(count, 1, 4, np.zeros(1))
    >>> [problem.kind for problem in trace.problems]
    ['race']
    """
    function = getattr(kernel, "py_func", kernel)
    if not inspect.isfunction(function):
        raise TypeError(f"trace_cuda needs a @cuda.jit kernel, and got a {type(kernel).__name__}.")
    grid = Grid(_dimensions(blocks, "blocks"), _dimensions(threads, "threads"))
    count, in_block = math.prod(grid.blocks), math.prod(grid.threads)
    if in_block > MOST_IN_BLOCK or count * in_block > MOST_THREADS:
        raise ValueError(
            f"trace_cuda got {count:,} blocks of {in_block:,} threads. A block holds at most "
            f"{MOST_IN_BLOCK:,}, and a trace {MOST_THREADS:,} in all. Mistakes show on small grids too."
        )
    try:
        names = inspect.signature(function).bind(*arrays).arguments
    except TypeError as error:
        raise TypeError(f"trace_cuda cannot call {function.__name__}: {error}.") from None
    memories: dict[int, Memory] = {}  # By identity, since one array may be passed twice.
    arguments = []
    for name, argument in zip(names, arrays, strict=True):
        values = _values(name, argument)
        if values is not None:
            argument = Watched(memories.setdefault(id(argument), Memory(name, values)), grid)
        arguments.append(argument)
    grid.run(function, arguments)
    return Trace(function.__name__, grid, list(memories.values()))
