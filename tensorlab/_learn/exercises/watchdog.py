"""The time limit on an answer. It is switched on only in the checker's own process.

``faulthandler``'s timer is a thread written in C. It needs no GIL, so it also ends a compiled loop,
and it does so even when the notebook has gone. It writes where each thread stood to stderr.
"""

import faulthandler
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

PREPARING = 120.0  # Seconds for one compilation, or for the checker's own work between two cases.
CASE_MARK = "The case: "


class _Clock(event.Listener):
    """Counts an answer's seconds down, and stands still while Numba compiles."""

    def __init__(self) -> None:
        self.allowed: float | None = None
        self.left: float | None = None
        self._depth, self._since = 0, 0.0

    def wind(self) -> None:
        self._since = time.monotonic()
        seconds = PREPARING if self.left is None or self._depth else max(self.left, 0.01)
        faulthandler.dump_traceback_later(seconds, exit=True, file=2)

    def on_start(self, _: Any) -> None:
        if self.left is not None and not self._depth:
            self.left -= time.monotonic() - self._since
        self._depth += 1
        self.wind()

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        self.wind()


_clock = _Clock()


def switch_on(seconds: float) -> None:
    if _clock.allowed is None:
        event.register("numba:compiler_lock", _clock)
    _clock.allowed = seconds
    _clock.wind()


@contextmanager
def limited(case: str) -> Iterator[None]:
    """Time one case. Its description is left where it can be found if the process dies."""
    if _clock.allowed is None:
        yield
        return
    print(f"\n{CASE_MARK}{case}", file=sys.__stderr__, flush=True)
    _clock.left = _clock.allowed
    _clock.wind()
    try:
        yield
    finally:
        _clock.left = None
        _clock.wind()
