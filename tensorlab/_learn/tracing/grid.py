"""Running a launch one thread at a time, always in the same order.

Each thread of a block runs to its next barrier, and then the next has its turn. Python threads
only keep each one's place. Numba's simulator lets them run freely, so its runs differ.
"""

import math
import sys
import threading
import time
import traceback
from collections.abc import Callable
from queue import Empty, SimpleQueue
from types import FrameType
from typing import Any, NamedTuple, NoReturn

import numpy as np

from tensorlab._learn.tracing.adapting import Adapter
from tensorlab._learn.tracing.cuda import Cuda
from tensorlab._learn.tracing.lines import Line, Site, site_of
from tensorlab._learn.tracing.memory import Memory, Who
from tensorlab._learn.tracing.numbers import OPERATOR_CODE

MOST_LINES = 1_000_000  # The other limits are in proportion to it.


class Dim3(NamedTuple):
    x: int
    y: int = 1
    z: int = 1

    def place_of(self, number: int) -> "Dim3":
        """As on a GPU, x runs fastest."""
        return Dim3(number % self.x, number // self.x % self.y, number // (self.x * self.y))


class Divergence(NamedTuple):
    """Two threads of a block, of which one waits at a barrier that the other does not come to."""

    waiting: int
    line: Line
    other: int
    other_line: Line | None  # None if it has ended.


class _Stopped(BaseException):
    """Ends a thread when the launch has failed."""

    def __del__(self) -> None:
        # A kernel's bare `except:` can drop it, and Python stops tracing once a hook has raised.
        thread, frame = threading.current_thread(), sys._getframe().f_back
        if isinstance(thread, _Thread) and frame and id(frame.f_code) in thread.grid.traced:
            sys.settrace(thread.grid.on_call)
            frame.f_trace = thread.grid.on_line


class _Thread(threading.Thread):
    def __init__(self, grid: "Grid", number: int, work: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self.grid, self.number, self.work = grid, number, work
        self.barrier: Site | None = None
        self.error: BaseException | None = None
        self.ended, self.vote = False, False
        self.resumed: SimpleQueue[None] = SimpleQueue()
        self.paused: SimpleQueue[None] = SimpleQueue()

    def run(self) -> None:
        sys.settrace(self.grid.on_call)
        try:
            with np.errstate(all="ignore"):
                self.work()
        except _Stopped:
            pass
        except BaseException as error:
            frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
            ours = [frame for frame in frames if id(frame.f_code) in self.grid.traced]
            self.fail(error, self.grid.site(ours[-1]).line if ours else None)
        self.ended, self.barrier = True, None
        self.paused.put(None)

    def fail(self, error: BaseException, line: Line | None) -> None:
        where = f", at {line}: {line.text}".rstrip(": ") if line else ""
        error.add_note(f"In thread {self.number}{where}")
        self.error = error

    def take_turn(self) -> None:
        if self.ident is None:
            self.start()
        else:
            self.resumed.put(None)
        while True:
            try:
                return self.paused.get(timeout=0.1)
            except Empty:
                self.check_in()

    def check_in(self) -> None:
        """Make it report its next instruction: ``while True: pass`` on one line reports no lines."""
        if frame := sys._current_frames().get(self.ident or 0):
            frame.f_trace_opcodes = True

    def wait(self, barrier: Site, vote: bool) -> None:
        self.grid.spend("barriers")
        self.barrier, self.vote = barrier, vote
        self.paused.put(None)
        self.resumed.get()
        if self.grid.stopped:
            raise _Stopped


class Grid:
    """One launch. ``cuda`` is what the kernel sees under that name."""

    def __init__(self, blocks: Dim3, threads: Dim3, shared_bytes: int = 0) -> None:
        self.blocks, self.threads, self.shared_bytes = blocks, threads, shared_bytes
        self.who, self.stopped = Who(0, 0, 0), False
        self.arrays: list[Memory] = []  # The arguments, and the global arrays that the code names.
        self.shared: dict[tuple[int, Site], Memory] = {}  # By block.
        self.local: dict[tuple[int, Site], Memory] = {}  # By thread.
        self.dynamic: dict[int, Any] = {}  # Each block's bytes of dynamic shared memory.
        self.counted_from_the_start: set[tuple[Site, int]] = set()  # Subscripts, and which axis.
        self.divergences: list[Divergence] = []
        self.votes: list[bool] = []
        self.traced: set[int] = set()  # The ids of the code objects of the kernel and its helpers.
        self.cuda = Cuda(self)
        self._sites: dict[tuple[int, int], Site] = {}
        self._limits = {
            "lines": (MOST_LINES, "lines"),
            "accesses": (MOST_LINES * 3 // 10, "reads and writes"),
            "operations": (MOST_LINES * 3 // 10, "operations on arrays' values"),
            "barriers": (MOST_LINES // 20, "waits at a barrier"),
            "prints": (MOST_LINES // 100, "calls of print"),
            "bytes": (MOST_LINES * 256, "bytes of shared and local memory"),
            "seconds": (max(MOST_LINES // 100_000, 10), "seconds of computing"),
        }
        self._spent = dict.fromkeys(self._limits, 0)
        self._start = time.process_time()

    @property
    def memories(self) -> list[Memory]:
        return [*self.arrays, *self.shared.values(), *self.local.values()]

    def site(self, frame: Any = None) -> Site:
        """Where the kernel's code is now."""
        frame = frame or sys._getframe(2)
        while id(frame.f_code) not in self.traced:
            frame = frame.f_back
        key = (id(frame.f_code), frame.f_lasti)
        if key not in self._sites:
            self._sites[key] = site_of(frame, frame.f_code is self._kernel)
        return self._sites[key]

    def spend(self, what: str, amount: int = 1) -> int:
        """Count some work against its limit, and give the total so far."""
        total = self._spent[what] = self._spent[what] + amount
        if total > self._limits[what][0]:
            self._stop(what)
        return total

    def afford(self, what: str, amount: float) -> None:
        """Stop at once if this much more would pass the limit."""
        if self._spent[what] + amount > self._limits[what][0]:
            self._stop(what)

    def _stop(self, what: str) -> NoReturn:
        limit, words = self._limits[what]
        error = RuntimeError(
            f"The kernel was stopped: a trace follows at most {limit:,} {words}. Look for a loop "
            "that never ends or that waits for another thread, or trace smaller arrays."
        )
        thread: Any = threading.current_thread()
        thread.fail(error, self.site().line)
        self.stopped = True
        raise _Stopped

    def on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code is OPERATOR_CODE:
            self.spend("operations")
        return self.on_line if id(frame.f_code) in self.traced else None

    def on_line(self, frame: FrameType, event: str, _: Any) -> Any:
        if self.stopped:
            raise _Stopped
        if event == "line":
            frame.f_trace_opcodes = False
        if event in ("line", "opcode") and self.spend("lines") % 11 == 0:
            # Counts alone would miss a slow library call, or an integer that keeps growing.
            self.afford("seconds", time.process_time() - self._start)
            for name, value in list(frame.f_locals.items()):
                if type(value) is int and value.bit_length() > 128:
                    frame.f_locals[name] = (value + 2**63) % 2**64 - 2**63
        return self.on_line

    def range(self, *arguments: Any) -> Any:
        """A very long range is counted as it goes, since ``sum`` runs through it on one line."""
        numbers = range(*arguments)
        return (i for i in numbers if self.spend("lines")) if numbers[MOST_LINES:] else numbers

    def print(self, *values: Any) -> None:
        self.spend("prints")
        print(*values)

    def run(self, kernel: Any, named_arguments: list[tuple[str, Any]]) -> None:
        adapter, self._kernel = Adapter(self), kernel.__code__
        arguments = [adapter.adapted(name, value, "global") for name, value in named_arguments]
        function, size = adapter.function(kernel), math.prod(self.threads)

        def work() -> None:
            function(*arguments)

        for block in range(math.prod(self.blocks)):
            team = [_Thread(self, block * size + number, work) for number in range(size)]
            try:
                self._run_block(block, team)
            except BaseException:
                self.stopped = True
                for thread in team:
                    thread.resumed.put(None)
                team[self.who.thread % size].check_in()
                raise

    def _run_block(self, block: int, team: list[_Thread]) -> None:
        running, phase = team, 0
        while running:
            for thread in running:
                self.who = Who(thread.number, block, phase)
                self.cuda._enter(thread.number)
                thread.take_turn()
                if thread.error is not None:
                    raise thread.error
            running, phase = [thread for thread in running if not thread.ended], phase + 1
            self.votes = [thread.vote for thread in running]
            barrier = running[0].barrier if running else None
            other = next((thread for thread in team if thread.barrier != barrier), None)
            if barrier and other:
                other_line = other.barrier.line if other.barrier else None
                self.divergences.append(
                    Divergence(running[0].number, barrier.line, other.number, other_line)
                )
