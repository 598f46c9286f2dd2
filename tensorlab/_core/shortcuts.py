"""Shortcuts: a public op that is called again alike goes straight to the plans that it came to.

Converting and checking arguments takes longer than a small kernel, and an op made of ten others
does it ten times. All of it depends only on shapes, dtypes and plain values, which are the key.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

from tensorlab._core.context import HOST, context
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import USER_ERRORS, Function, for_the_user, stand_in_for
from tensorlab._core.recording import MOST_ITEMS, NO_SHORTCUT, Recording
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Refusal
from tensorlab._kernels.interrupts import Override

MOST_SHORTCUTS = 128  # For each op.
DEEPEST_LIST = 2  # Enough for paddings. Lists that share their parts can hold billions of items.
# Recording costs as much as many calls. Where keys keep changing, as in x[i], few would repay it.
CALLS_WHEN_CROWDED = 32
UNKNOWN = object()  # In a key, for an argument of which nothing can be told.

_CROWDED = "crowded"  # A key in the table of an op that has outgrown it.
_NONE_YET: dict[Any, Any] = {}
_BOUNDS = frozenset((int, type(None)))
_new = object.__new__


def _token(value: Any, buffers: list[Any], depth: int = 0) -> Any:
    """What an argument has in common with those that run alike. It collects the buffers in it."""
    kind = type(value)
    if (kind is list or kind is tuple) and len(value) <= MOST_ITEMS and depth < DEEPEST_LIST:
        tokens: tuple[Any, ...] = (kind,)
        for item in value:
            token = item if type(item) is int else _token(item, buffers, depth + 1)
            if token is UNKNOWN:
                return UNKNOWN
            tokens += (token,)
        return tokens
    if kind is slice:
        start, stop, step = value.start, value.stop, value.step
        is_plain = type(start) in _BOUNDS and type(stop) in _BOUNDS and type(step) in _BOUNDS
        return (kind, start, stop, step) if is_plain else UNKNOWN
    if kind is float or kind is bool or kind is str:
        return kind, value or str(value)  # To a dict, 0.0, -0.0 and False are one.
    if isinstance(value, TensorBase):
        buffers.append(value._data)
        return value._signature
    if value is None or value is ...:
        return value
    return value._name if kind is DType else UNKNOWN


def with_shortcuts(function: Function, op_name: str = "") -> Function:
    """``errors.reported``, for an op whose result depends on its arguments alone.

    The second of like calls is recorded. All is in one frame, since each costs a tenth of a call.
    """

    @wraps(function)
    def called(*args: Any, **kwargs: Any) -> Any:
        state, is_due = context.__dict__, False
        if not state["recorders"] and state["device"] is HOST and context.graph is None:
            key: tuple[Any, ...] = ((dict, *kwargs),) if kwargs else ()
            buffers: list[Any] = []
            for value in (*args, *kwargs.values()) if kwargs else args:
                if isinstance(value, TensorBase):
                    key += (value._signature,)
                    buffers.append(value._data)
                else:
                    key += (value if type(value) is int else _token(value, buffers),)
            shortcut = state["plans"].get(function, _NONE_YET).get(key)
            if type(shortcut) is tuple:
                run, kind, labels = shortcut
                try:
                    if labels is None:
                        return kind(run(*buffers))
                    tensor = _new(kind)
                    tensor._data = run(*buffers)
                    tensor._shape, tensor._dtype, tensor._device, tensor._signature = labels
                    return tensor
                except (Refusal, MemoryError):
                    pass  # The long way round puts it into words.
            elif shortcut is not NO_SHORTCUT and UNKNOWN not in key:
                is_due = _count(function, key, shortcut) and all(x is not None for x in buffers)
        try:
            try:
                if is_due:
                    return _recorded(function, key, args, kwargs)
                return function(*args, **kwargs)
            except USER_ERRORS:
                if not (stand_in := stand_in_for(called, args, kwargs)):
                    raise
            return stand_in()
        except USER_ERRORS as error:
            for_the_user(error, op_name)
            raise

    return called  # type: ignore[return-value]


def _count(function: Callable[..., Any], key: Any, seen: int | None) -> bool:
    """Note one more call like this, and say whether to record it."""
    known = context.plans.setdefault(function, {})
    if len(known) >= MOST_SHORTCUTS and not seen:
        known.clear()
        known[_CROWDED] = True
    known[key] = seen = (seen or 0) + 1
    return seen >= (CALLS_WHEN_CROWDED if _CROWDED in known else 2) and not context.kernels


def _apart(value: Any, tensors: list[Any]) -> Any:
    """It collects the tensors. One that is given twice gets a twin, as later calls may give two."""
    if type(value) in (list, tuple):
        return type(value)(_apart(each, tensors) for each in value)
    if isinstance(value, TensorBase):
        if any(value is each for each in tensors):
            value = _new(type(value))._become(value)
        tensors.append(value)
    return value


def _recorded(function: Callable[..., Any], key: Any, args: Any, kwargs: Any) -> Any:
    tensors: list[Any] = []
    args, kwargs = _apart(args, tensors), {name: _apart(x, tensors) for name, x in kwargs.items()}
    recording = Recording(tensors)
    with (
        Override(context, "recorders", (recording,)),
        Override(context, "look_at", recording.look_at),
    ):
        result = function(*args, **kwargs)
    context.plans.setdefault(function, {})[key] = recording.shortcut(result)
    return result
