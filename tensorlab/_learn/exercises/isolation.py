"""Starting and watching the process that runs answers, so that none can take the notebook down.

It is a new Python, not a fork, which Windows lacks and macOS cannot do safely. One serves every
check until it dies or is stopped.
"""

import atexit
import os
import pickle
import queue
import re
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from typing import IO, Any

from tensorlab._learn.exercises import answers, watchdog
from tensorlab._learn.exercises.packing import Packed
from tensorlab._learn.exercises.worker import Reply, Request

SECONDS = 10.0  # For one case, not counting compilation.
SECONDS_IN_ALL = 300.0
MEMORY = 1 << 30  # Bytes that one check may add to the process.

_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__package__}.worker import serve; serve()"
_FRAME = re.compile(r'File "(.+)", line (\d+) in (.+)')
_LOG_TAIL = 50_000
_ENDLESS = "Look for a loop that never ends, or that does far too much."


class Stopped(Exception):
    """The answer cost its process. The message says how, for the learner."""


def _memory(pid: int) -> int:
    """Resident bytes. psutil comes with Jupyter; without it, memory is left to the system."""
    try:
        import psutil  # type: ignore[import-untyped, unused-ignore]
    except ImportError:
        return 0
    with suppress(psutil.Error):
        return psutil.Process(pid).memory_info().rss
    return 0


class _Worker:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self._process: Any = subprocess.Popen(
            [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | {"PYTHONIOENCODING": "utf-8", "MPLBACKEND": "Agg"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._owner = os.getpid()
        # Windows cannot wait on a pipe with a timeout.
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def _listen(self, pipe: IO[bytes]) -> None:
        with suppress(Exception), pipe:
            while True:
                self._messages.put(pickle.load(pipe))
        self._messages.put(None)

    def _next(self, pid: int | None = None) -> Any:
        """The next message, or None if the process has ended."""
        deadline, most = time.monotonic() + SECONDS_IN_ALL, pid and _memory(pid) + MEMORY
        while True:
            with suppress(queue.Empty):
                return self._messages.get(timeout=0.02)
            if pid and most and _memory(pid) > most:
                raise Stopped(
                    f"Your function was stopped, having taken over {MEMORY >> 20:,} MB of memory. "
                    "Look for a huge shape, or a list that never stops growing."
                )
            if time.monotonic() > deadline:
                raise Stopped(f"The check was stopped after {SECONDS_IN_ALL:g} seconds. {_ENDLESS}")

    def ask(self, request: Request) -> Reply | None:
        """None if the process was gone before it took the request."""
        if os.getpid() != self._owner:
            return None
        with suppress(OSError):
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
        if (pid := self._next()) is None:
            return None
        if reply := self._next(pid):
            return reply
        raise Stopped(_cause(self.log(), request))

    def log(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
        return self._log.read().decode(errors="replace")

    def stop(self) -> None:
        if os.getpid() == self._owner:
            self._process.kill()
            self._process.wait()
            with suppress(OSError), self._log:
                self._process.stdin.close()


def _cause(log: str, request: Request) -> str:
    """What to tell the learner, from the last things that the process wrote."""
    _, marked, last = log.rpartition(watchdog.CASE_MARK)
    lines = last.splitlines() or [""]
    if any(line.startswith("Timeout (") for line in lines):
        text = f"Your function was stopped after {request.seconds:g} seconds. {_ENDLESS}"
    else:
        text = (
            "Your function crashed the Python that ran it, which is not your notebook's. Look for "
            "an index out of bounds, endless recursion, or a float where an integer belongs."
        )
    for name, number, function in _FRAME.findall("\n".join(lines)):
        if name in request.answer.sources:
            text += f"\nIt was at {answers.line_of(name, int(number), function)}"
            break
    return f"{text}\nIt was called with {lines[0]}" if marked and lines[0] else text


_worker: _Worker | None = None
_lock = threading.Lock()


@atexit.register
def stop() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.stop()


def judged(spec: Packed, answer: Packed) -> Reply:
    """Have the answer judged in the other process. An interrupt stops it, and reaches the caller."""
    global _worker
    request = Request(spec, answer, SECONDS, list(sys.path), os.getcwd())
    with _lock:
        try:
            if _worker and (reply := _worker.ask(request)):
                return reply
            stop()
            _worker = _Worker()
            if reply := _worker.ask(request):
                return reply
            raise RuntimeError(f"The checker's Python did not start:\n{_worker.log()}")
        except BaseException:
            stop()
            raise
