"""``learn.trace_cuda``: checking a launch, and what comes back from it."""

import inspect
import math
import operator
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from tensorlab._core.tensor import is_tensor
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.tracing.faults import mistakes_in
from tensorlab._learn.tracing.grid import Dim3, Grid
from tensorlab._learn.tracing.picture import picture_of

MOST_THREADS, MOST_IN_BLOCK, MOST_ELEMENTS = 4096, 1024, 1 << 20
MOST_SHARED_BYTES = 48 * 1024  # What any GPU gives a block.


class Trace:
    """What each thread did. ``problems`` lists the mistakes, and is empty if there are none."""

    def __init__(self, name: str, grid: Grid) -> None:
        self._name, self._grid, self._mistakes = name, grid, mistakes_in(grid)
        self.problems = [mistake.finding for mistake in self._mistakes]

    @cached_property
    def _picture(self) -> Picture:
        return picture_of(self._name, self._grid, self._mistakes)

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


def _checked(name: str, argument: Any) -> Any:
    """The argument as a NumPy array, a number, or a tuple of those."""
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)([_checked(name, each) for each in argument])
    if isinstance(argument, list) or hasattr(argument, "copy_to_host"):
        raise TypeError(
            f"trace_cuda got a {type(argument).__name__} for {name}. Pass a NumPy array."
        )
    if is_tensor(argument):
        argument = np.asarray(argument)  # It is read-only.
    if isinstance(argument, np.ndarray) and argument.size > MOST_ELEMENTS:
        raise ValueError(
            f"trace_cuda got {argument.size:,} elements for {name}, and follows at most "
            f"{MOST_ELEMENTS:,}. Mistakes show on small arrays too."
        )
    return argument


def trace_cuda(
    kernel: Any, blocks: Any, threads: Any, *arrays: Any, shared_bytes: int = MOST_SHARED_BYTES
) -> Trace:
    """Run ``kernel[blocks, threads](*arrays)`` with no GPU, and draw which thread touched which cell.

    The kernel writes to NumPy arrays in place. Tensors can be read, and numbers passed. The result's
    ``problems`` lists races, missing and divergent barriers, accesses out of bounds, and reads of
    shared memory that nothing wrote, even where this run happened to give the right answer.
    ``shared_bytes`` is the size of dynamic shared memory, the last in ``kernel[blocks, threads, 0, n]``.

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
    if not hasattr(shared_bytes, "__index__") or not 0 <= shared_bytes <= MOST_SHARED_BYTES:
        raise ValueError(
            f"trace_cuda got shared_bytes={shared_bytes!r}. Give an integer from 0 to "
            f"{MOST_SHARED_BYTES:,}."
        )
    grid = Grid(_dimensions(blocks, "blocks"), _dimensions(threads, "threads"), int(shared_bytes))
    count, in_block = math.prod(grid.blocks), math.prod(grid.threads)
    if in_block > MOST_IN_BLOCK or count * in_block > MOST_THREADS:
        raise ValueError(
            f"trace_cuda got {count:,} blocks of {in_block:,} threads. A block holds at most "
            f"{MOST_IN_BLOCK:,}, and a trace {MOST_THREADS:,} in all. Mistakes show on small grids too."
        )
    try:
        bound = inspect.signature(function).bind(*arrays)
    except TypeError as error:
        raise TypeError(f"trace_cuda cannot call {function.__name__}: {error}.") from None
    names = list(bound.arguments)
    names += names[-1:] * (len(arrays) - len(names))  # Those that a *rest takes share its name.
    grid.run(function, [(n, _checked(n, each)) for n, each in zip(names, arrays, strict=False)])
    return Trace(function.__name__, grid)
