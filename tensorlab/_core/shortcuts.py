"""Shortcuts: a public op that is called again alike goes straight to the plans that it came to.

Converting and checking arguments takes longer than a small kernel, and an op made of ten others
does it ten times. All of it depends only on shapes, dtypes and plain values, which are the key.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from itertools import count
from typing import Any

from tensorlab._core.context import Context, context
from tensorlab._core.errors import USER_ERRORS, Function, for_the_user, stand_in_for
from tensorlab._core.lookup import NO_KEY, compiled
from tensorlab._core.recording import Recording
from tensorlab._core.tensor import TensorBase, labelled
from tensorlab._kernels.cpu import direct
from tensorlab._kernels.interrupts import Override, uninterrupted

CALLS_BEFORE_STARTING = 1000  # With fewer, loading the machine code would cost more than it saves.
MOST_SHORTCUTS = 128  # For each op.
# Recording costs as much as many calls. Where keys keep changing, as in x[i], few would repay it.
CALLS_WHEN_CROWDED = 32

NO_SHORTCUT = "no shortcut"
_CROWDED = "crowded"  # A key in the table of an op that has outgrown it.
_NO_KEYWORDS: dict[str, Any] = {}
_calls = count(1)


def _before_start(*call: Any) -> Any:
    if next(_calls) == CALLS_BEFORE_STARTING:
        start()
    return NO_KEY


_look_up: Callable[..., Any] = _before_start
_label: Callable[..., Any] = labelled


@uninterrupted
def start() -> None:
    """From now on there are shortcuts and direct launchers. Where they cannot be had, ops go without."""
    global _look_up, _label
    with suppress(
        Exception
    ):  # Compiling is off, or Numba's or Python's private parts have changed.
        _look_up, _label = compiled()
        direct.start()
        Context.plans.clear()


def with_shortcuts(function: Function, op_name: str = "", is_binary: bool = False) -> Function:
    """``errors.reported``, for an op whose result depends on its arguments alone.

    The second of like calls is recorded. Python calls an operator sooner if it ``is_binary``.
    """

    def long_way(key: bytes, args: Any, kwargs: Any) -> Any:
        try:
            if key and _count(function, key):
                return _recorded(function, key, args, kwargs)
            return function(*args, **kwargs)
        except USER_ERRORS:
            if not (stand_in := stand_in_for(marked, args, kwargs)):
                raise
        return stand_in()

    def called(*args: Any, **kwargs: Any) -> Any:
        try:
            found = _look_up(function, args, kwargs)
            return long_way(found, args, kwargs) if type(found) is bytes else found
        except USER_ERRORS as error:
            for_the_user(error, op_name)
            raise

    def operator(self: Any, other: Any) -> Any:
        try:
            found = _look_up(function, (self, other), _NO_KEYWORDS)
            return long_way(found, (self, other), {}) if type(found) is bytes else found
        except USER_ERRORS as error:
            for_the_user(error, op_name)
            raise

    marked: Any = wraps(function)(operator if is_binary else called)
    return marked


def is_crowded(op: Any) -> bool:
    """Whether it has met more kinds of call than it can keep shortcuts for."""
    return _CROWDED in context.plans.get(op.__wrapped__, ())


def _count(function: Callable[..., Any], key: bytes) -> bool:
    """Note one more call like this, and say whether to record it."""
    known = context.plans.setdefault(function, {})
    if type(seen := known.get(key, 0)) is not int:
        return False
    if len(known) >= MOST_SHORTCUTS and not seen:
        kept: dict[Any, Any] = {
            key: each for key, each in known.copy().items() if type(each) is tuple
        }
        known = context.plans[function] = kept if 2 * len(kept) < MOST_SHORTCUTS else {}
        known[_CROWDED] = True
    known[key] = seen + 1
    return seen + 1 >= (CALLS_WHEN_CROWDED if _CROWDED in known else 2) and not context.kernels


def _apart(value: Any, tensors: list[Any], named: list[Any]) -> Any:
    """It collects the tensors, and all whose address the key may hold.

    A tensor that is given twice gets a twin, as later calls may give two.
    """
    if type(value) in (list, tuple):
        return type(value)(_apart(each, tensors, named) for each in value)
    if type(value) is slice:
        return slice(*_apart((value.start, value.stop, value.step), tensors, named))
    if isinstance(value, TensorBase):
        if any(value is each for each in tensors):
            value = object.__new__(type(value))._become(value)
        tensors.append(value)
    named.append(value._signature if isinstance(value, TensorBase) else value)
    return value


def _recorded(function: Callable[..., Any], key: bytes, args: Any, kwargs: Any) -> Any:
    tensors: list[Any] = []
    named = list(kwargs)
    args = _apart(args, tensors, named)
    # A key takes the keywords from last to first.
    kwargs |= {name: _apart(kwargs[name], tensors, named) for name in reversed(kwargs)}
    recording = Recording(tensors)
    with (
        Override(context, "recorders", (recording,)),
        Override(context, "look_at", recording.look_at),
    ):
        result = function(*args, **kwargs)
    is_idle = args and result is args[0] and recording.is_repeatable and not recording.steps
    shortcut = (None,) if is_idle else recording.shortcut(result, _label)
    # While they are kept, no other object can come to have an address that is in the key.
    context.plans.setdefault(function, {})[key] = (*shortcut, named) if shortcut else NO_SHORTCUT
    return result
