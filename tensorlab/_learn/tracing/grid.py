"""A stand-in for ``numba.cuda`` that runs one thread at a time, always in the same order.

Each thread of a block runs to its next barrier, and then the next has its turn. Python threads
only keep each one's place. Numba's simulator lets them run freely, so its runs differ.
"""

import linecache
import math
import operator
import re
import sys
import threading
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from tensorlab._learn.tracing.arrays import Memory, Watched, Who

MOST_LINES = 1_000_000

_ATOMICS: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "and_": operator.and_,
    "or_": operator.or_,
    "xor": operator.xor,
    "max": max,
    "min": min,
    "exch": lambda old, new: new,
    "cas": lambda old, expected, new: new if old == expected else old,
    "inc": lambda old, limit: 0 if old >= limit else old + 1,
    "dec": lambda old, limit: limit if old == 0 or old > limit else old - 1,
}


class Dim3(NamedTuple):
    x: int
    y: int = 1
    z: int = 1

    def place_of(self, number: int) -> "Dim3":
        """As on a card, x runs fastest."""
        return Dim3(number % self.x, number // self.x % self.y, number // (self.x * self.y))


class Parting(NamedTuple):
    """Two threads of a block, of which one waits at a barrier that the other does not come to."""

    waiting: int
    line: int
    other: int
    other_line: int | None  # None if it has ended.


class _Stopped(BaseException):
    """Ends the threads that wait at a barrier when another has failed."""


class _Thread(threading.Thread):
    def __init__(self, grid: "Grid", number: int, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.grid, self.number, self.work = grid, number, work
        self.barrier: tuple[int, int] | None = None  # Its line, and its place in the code.
        self.error: BaseException | None = None
        self.ended, self.vote = False, False
        self._go, self._paused = threading.Semaphore(0), threading.Semaphore(0)

    def run(self) -> None:
        sys.settrace(self.grid.count_line)
        try:
            with np.errstate(all="ignore"):
                self.work()
        except BaseException as error:
            self.error = error
        self.ended, self.barrier = True, None
        self._paused.release()

    def take_turn(self) -> None:
        if self.ident is None:
            self.start()
        else:
            self._go.release()
        self._paused.acquire()

    def wait(self, frame: Any) -> None:
        self.barrier = (frame.f_lineno, frame.f_lasti)
        self._paused.release()
        self._go.acquire()
        if self.grid.stopped:
            raise _Stopped

    def abandon(self) -> None:
        self._go.release()


class Grid:
    """One launch. ``cuda`` is what the kernel sees under that name."""

    def __init__(self, blocks: Dim3, threads: Dim3) -> None:
        self.blocks, self.threads = blocks, threads
        self.who, self.stopped = Who(0, 0, 0), False
        self.shared: dict[Any, Memory] = {}
        self.partings: list[Parting] = []
        self.cuda = _Cuda(self)
        self.votes: list[bool] = []
        self._lines = 0
        self._adapted: dict[FunctionType, FunctionType] = {}
        self._traced: set[CodeType] = set()

    def count_line(self, frame: Any, event: str, _: Any) -> Any:
        if event == "call" and frame.f_code not in self._traced:
            return None
        self._lines += 1
        if self.stopped:
            raise _Stopped
        if self._lines > MOST_LINES:
            raise RuntimeError(
                f"The kernel was stopped after {MOST_LINES:,} lines. Look for a loop that never "
                "ends or that waits for another thread, or trace smaller arrays."
            )
        return self.count_line

    def adapted(self, value: Any) -> Any:
        """``value`` as a kernel should see it: with our ``cuda``, in its device functions too."""
        if isinstance(value, ModuleType):
            if value.__name__ == "numba":
                return SimpleNamespace(**vars(value) | {"cuda": self.cuda})
            return self.cuda if value.__name__ == "numba.cuda" else value
        function = getattr(value, "py_func", value)
        if not isinstance(function, FunctionType):
            return value
        if function not in self._adapted:
            code, names = function.__code__, {"cuda": self.cuda} | function.__globals__
            cells = tuple(CellType() for _ in code.co_freevars)
            self._adapted[function] = FunctionType(code, names, None, function.__defaults__, cells)
            self._traced.add(code)
            for cell, own in zip(cells, function.__closure__ or (), strict=True):
                cell.cell_contents = self.adapted(own.cell_contents)
            names.update(
                {name: self.adapted(names[name]) for name in code.co_names if name in names}
            )
        return self._adapted[function]

    def run(self, kernel: Any, arguments: list[Any]) -> None:
        function, size = self.adapted(kernel), math.prod(self.threads)
        for block in range(math.prod(self.blocks)):
            numbers = range(block * size, (block + 1) * size)
            team = [_Thread(self, number, lambda: function(*arguments)) for number in numbers]
            try:
                self._run_block(block, team)
            except BaseException:
                self.stopped = True
                for thread in team:
                    thread.abandon()
                raise

    def _run_block(self, block: int, team: list[_Thread]) -> None:
        running, phase = team, 0
        while running:
            for thread in running:
                self.who = Who(thread.number, block, phase)
                thread.take_turn()
                if thread.error is not None:
                    thread.error.add_note(f"In thread {thread.number}{self._where(thread.error)}")
                    raise thread.error
            running, phase = [thread for thread in running if not thread.ended], phase + 1
            self.votes = [thread.vote for thread in running]
            barrier = running[0].barrier if running else None
            other = next((thread for thread in team if thread.barrier != barrier), None)
            if barrier and other:
                other_line = other.barrier[0] if other.barrier else None
                self.partings.append(
                    Parting(running[0].number, barrier[0], other.number, other_line)
                )

    def _where(self, error: BaseException) -> str:
        step, found = error.__traceback__, ""
        while step:
            if step.tb_frame.f_code in self._traced:
                text = linecache.getline(step.tb_frame.f_code.co_filename, step.tb_lineno).strip()
                found = f", at line {step.tb_lineno}: {text}"
            step = step.tb_next
        return found


def _atomic(change: Callable[..., Any]) -> Callable[..., Any]:
    def atomic(array: Watched, index: Any, *values: Any) -> Any:
        return array.update(index, lambda old: change(old, *values), sys._getframe(1))

    return atomic


def _blank(shape: Any, dtype: Any) -> Any:
    # str() gives the name of one of Numba's types, such as numba.float32.
    return np.zeros(shape, str(dtype) if "numba" in type(dtype).__module__ else dtype)


class _Cuda:
    warpsize = 32

    def __init__(self, grid: Grid) -> None:
        self._grid, self.gridDim, self.blockDim = grid, grid.blocks, grid.threads
        self.atomic = SimpleNamespace(**{name: _atomic(each) for name, each in _ATOMICS.items()})
        self.shared, self.local = SimpleNamespace(array=self._shared), SimpleNamespace(array=_blank)
        self.const = SimpleNamespace(array_like=lambda array: array)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"trace_cuda has no cuda.{name}. It has grid, gridsize, threadIdx, blockIdx, blockDim, "
            "gridDim, syncthreads, shared, local, const and atomic."
        )

    @property
    def threadIdx(self) -> Dim3:
        return self.blockDim.place_of(self._grid.who.thread % math.prod(self.blockDim))

    @property
    def blockIdx(self) -> Dim3:
        return self.gridDim.place_of(self._grid.who.block)

    def grid(self, ndim: int) -> Any:
        axes = zip(self.blockIdx, self.blockDim, self.threadIdx, strict=True)
        places = tuple(block * size + thread for block, size, thread in axes)
        return places[0] if ndim == 1 else places[:ndim]

    def gridsize(self, ndim: int) -> Any:
        sizes = tuple(map(operator.mul, self.gridDim, self.blockDim))
        return sizes[0] if ndim == 1 else sizes[:ndim]

    def _barrier(self, vote: Any = False) -> list[bool]:
        thread: Any = threading.current_thread()
        thread.vote = bool(vote)
        thread.wait(sys._getframe(2))
        return self._grid.votes

    def syncthreads(self) -> None:
        self._barrier()

    def syncthreads_count(self, predicate: Any) -> int:
        return sum(self._barrier(predicate))

    def syncthreads_and(self, predicate: Any) -> int:
        return int(all(self._barrier(predicate)))

    def syncthreads_or(self, predicate: Any) -> int:
        return int(any(self._barrier(predicate)))

    def _shared(self, shape: Any, dtype: Any) -> Watched:
        frame, grid = sys._getframe(1), self._grid
        key = (grid.who.block, frame.f_code, frame.f_lasti)
        if key not in grid.shared:
            line = linecache.getline(frame.f_code.co_filename, frame.f_lineno)
            assigned = re.match(r"\s*(\w+)\s*=", line)
            name = assigned[1] if assigned else f"shared_{frame.f_lineno}"
            grid.shared[key] = Memory(name, _blank(shape, dtype), grid.who.block)
        return Watched(grid.shared[key], grid)
