"""The session that ``.eval()`` uses, and the modes that hold for the whole process."""

import threading
from typing import Any

from tensorlab._core.errors import USER_ERRORS, reported
from tensorlab._core.shape import TensorShape


class _Process:
    shape_class = TensorShape  # Of symbolic tensors.
    resource_variables = True  # What a compat.v1 variable is, unless it says.
    graph: Any = None  # The graph that ops go to outside any `as_default`, once eager mode is off.


class _Thread(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Any] = []
        self.graphs: list[Any] = []


process, thread = _Process(), _Thread()

# `public` for calls such as `run`, whose errors need no op's name put before them.
entry_point = reported(errors=(*USER_ERRORS, AttributeError, RuntimeError))


def evaluate(fetch: Any, feed_dict: Any, session: Any) -> Any:
    if session is None:
        if not thread.sessions:
            raise ValueError(
                "There is no default session to run this in. Put the call inside "
                "`with tf.Session():`, or pass session=."
            )
        session = thread.sessions[-1]
    return session.run(fetch, feed_dict)
