"""The session that ``.eval()`` uses, and the modes that hold for the whole process."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorlab._core.errors import USER_ERRORS, Arguments, Result, for_the_user
from tensorlab._core.operand import OPERATORS


class _Process:
    old_shapes = False
    graph: Any = None  # The graph that ops go to outside any `as_default`, once eager mode is off.


class _Thread(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Any] = []
        self.graphs: list[Any] = []


process, thread = _Process(), _Thread()


def entry_point(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """``public`` for calls such as ``run``, whose errors need no op's name put before them."""

    @wraps(method)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return method(*args, **kwargs)
        except (*USER_ERRORS, AttributeError, RuntimeError) as error:
            for_the_user(error, "")
            raise

    return call


def evaluate(fetch: Any, feed_dict: Any, session: Any) -> Any:
    if session is None:
        if not thread.sessions:
            raise ValueError(
                "There is no default session to run this in. Put the call inside "
                "`with tf.Session():`, or pass session=."
            )
        session = thread.sessions[-1]
    return session.run(fetch, feed_dict)


OPERATORS["eval"] = evaluate
