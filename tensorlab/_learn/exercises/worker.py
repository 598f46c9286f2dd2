"""The checker's own process. It reads requests from stdin until that closes, and replies on stdout."""

import builtins
import faulthandler
import os
import pickle
import signal
import sys
from typing import Any, NamedTuple

from numba.core import event

from tensorlab._learn.exercises import answers, judging, watchdog
from tensorlab._learn.exercises.packing import Packed, pack
from tensorlab._learn.exercises.result import Result

IDLE = 600  # Seconds after which it gives its memory back.


class Request(NamedTuple):
    spec: Packed
    answer: Packed
    seconds: float
    path: list[str]
    folder: str


class Reply(NamedTuple):
    result: Result | None = None
    changed: bool = False  # Whether the answer changed a variable from outside itself.
    error: str = ""  # Why there is no result.
    interrupted: bool = False


class _CheckBounds(event.Listener):
    """For the learner's compiled functions alone: NUMBA_BOUNDSCHECK would reach our cached ones."""

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        if not answers.is_library(dispatcher.py_func.__module__):
            dispatcher.targetoptions["boundscheck"] = True

    def on_end(self, compiling: Any) -> None:
        pass


def _reply_to(request: Request) -> Reply:
    watchdog.switch_on(request.seconds)
    sys.path[:] = request.path
    try:
        os.chdir(request.folder)
        spec, answer = request.spec.unpack(), request.answer.unpack()
        before = pack(answer).data
        result = judging.judge(spec, answer)
        return Reply(result, not request.answer.dangerous and pack(answer).data != before)
    except KeyboardInterrupt:
        return Reply(interrupted=True)
    except Exception as error:
        return Reply(error=f"{type(error).__name__}: {error}")


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever an answer reads or writes stays out of the two pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter interrupts the kernel's children too.
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    event.register("numba:compile", _CheckBounds())
    vars(builtins)["display"] = print  # A notebook has it with no import.

    def send(message: Any) -> None:
        pickle.dump(message, replies)
        replies.flush()

    while requests.peek():
        request = pickle.load(requests)
        send(os.getpid())
        send(_reply_to(request))
        faulthandler.dump_traceback_later(IDLE, exit=True)
