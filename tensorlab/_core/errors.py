"""The errors that ops raise, and how they reach the user."""

import sys
import traceback
from collections.abc import Callable
from functools import wraps
from types import TracebackType
from typing import Any, TypeVar

from tensorlab._core.context import context, is_tracer

Function = TypeVar("Function", bound=Callable[..., Any])


class OpError(Exception):
    """The base class of the errors that running an op can raise."""

    __module__ = "tensorlab.errors"
    # A graph reports a wrong dtype as TypeError, and any other fault it can see as ValueError.
    _about_dtype = False

    def __init__(self, node_def: Any, op: Any, message: str, error_code: int, *args: Any) -> None:
        super().__init__(message)
        self.node_def, self.op, self.error_code = node_def, op, error_code

    @property
    def message(self) -> str:
        return self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, None, self.message, self.error_code)


class _CodedError(OpError):
    _code: int

    def __init__(self, node_def: Any, op: Any, message: str, *args: Any) -> None:
        super().__init__(node_def, op, message, self._code)


class InvalidArgumentError(_CodedError):
    """An op was given shapes, dtypes or values that it cannot work with."""

    __module__ = "tensorlab.errors"
    _code = 3


class NotFoundError(_CodedError):
    """Something that was asked for by name, such as a checkpoint, is not there."""

    __module__ = "tensorlab.errors"
    _code = 5


class ResourceExhaustedError(_CodedError):
    """A result does not fit in the memory of its device."""

    __module__ = "tensorlab.errors"
    _code = 8


class FailedPreconditionError(_CodedError):
    """Something had to happen first, such as initialising a variable."""

    __module__ = "tensorlab.errors"
    _code = 9


class OutOfRangeError(_CodedError):
    """Something was read past its end. Input loops catch this to know when to stop."""

    __module__ = "tensorlab.errors"
    _code = 11


class UnimplementedError(_CodedError):
    """The op exists, but not for this case."""

    __module__ = "tensorlab.errors"
    _code = 12


def invalid(message: str) -> InvalidArgumentError:
    return InvalidArgumentError(None, None, message)


def invalid_dtype(message: str) -> InvalidArgumentError:
    error = invalid(message)
    error._about_dtype = True
    return error


def unimplemented(message: str) -> UnimplementedError:
    return UnimplementedError(None, None, message)


# A fault found while tracing is caught both as the eager op's error and as TensorFlow's.
_TRACED = {
    kind: type(
        "InvalidArgumentError", (InvalidArgumentError, kind), {"__module__": "tensorlab.errors"}
    )
    for kind in (TypeError, ValueError)
}


def as_build_error(error: OpError) -> Exception:
    kind = TypeError if error._about_dtype else ValueError
    return (
        _TRACED[kind](None, None, error.message)
        if is_tracer(context.graph)
        else kind(error.message)
    )


def is_ours(frame: Any) -> bool:
    return frame.f_globals.get("__name__", "").startswith("tensorlab.")


def for_the_user(error: Exception, op_name: str) -> None:
    """Name the op that the user called, and drop our frames so that their line ends the traceback.

    Follow it with a bare ``raise``. ``python -X dev`` keeps the frames. So does an error that passed
    through anyone else's code.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    caller = frames[0].f_back
    if (caller and is_ours(caller)) or not all(map(is_ours, frames)):
        return
    # An error from a session's run knows its node. Any other arose while the graph was built.
    if context.graph is not None and type(error) is InvalidArgumentError and error.op is None:
        raise as_build_error(error) from None
    if len(error.args) == 1 and op_name not in str(error):
        error.args = (f"{op_name}: {error}",)
    if not sys.flags.dev_mode:
        error.__traceback__ = error.__cause__ = None


def drop_our_frames(entry: TracebackType) -> None:
    """Of those after the first, so that the user's call leads straight to their own function's line."""
    while entry.tb_next and not sys.flags.dev_mode:
        if is_ours(entry.tb_next.tb_frame):
            entry.tb_next = entry.tb_next.tb_next
        else:
            entry = entry.tb_next


USER_ERRORS = (OpError, TypeError, ValueError)

# When an op raises, each of these is given the op and its arguments. If they are of a kind that it
# serves, such as ragged tensors, it gives a function that makes the result after all.
DISPATCHERS: list[Callable[..., Callable[[], Any] | None]] = []


def stand_in_for(op: Callable[..., Any], args: Any, kwargs: Any) -> Callable[[], Any] | None:
    return next(filter(None, (dispatcher(op, args, kwargs) for dispatcher in DISPATCHERS)), None)


def reported(
    op_name: str = "", errors: tuple[type[Exception], ...] = USER_ERRORS
) -> Callable[[Function], Function]:
    """Mark a function that users call, so that these errors pass through ``for_the_user``."""

    def mark(function: Callable[..., Any]) -> Any:
        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                try:
                    return function(*args, **kwargs)
                except errors:
                    if not (stand_in := stand_in_for(call, args, kwargs)):
                        raise
                return stand_in()
            except errors as error:
                for_the_user(error, op_name)
                raise

        return call

    return mark


def public(function: Function) -> Function:
    """Mark an op, whose errors then carry its name."""
    return reported(function.__name__)(function)
