"""Shortcuts: a public op that is called again alike goes straight to the plans that it came to.

Converting and checking arguments takes longer than a small kernel, and an op made of ten others
does it ten times. All of it depends only on shapes, dtypes and plain values, which are the key.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from itertools import repeat
from operator import attrgetter, itemgetter
from typing import Any
from weakref import ref

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import USER_ERRORS, Function, for_the_user, stand_in_for
from tensorlab._core.tensor import TensorBase, labelled, unsized
from tensorlab._kernels import Refusal
from tensorlab._kernels.interrupts import Override

MOST_SHORTCUTS = 128  # For each op.
MOST_ITEMS = 64  # In a list among the arguments, in a constant, and among the slots.
DEEPEST_LIST = 2  # Enough for paddings. Lists that share their parts can hold billions of items.
# Recording costs as much as many calls. Where keys keep changing, as in x[i], few would repay it.
CALLS_WHEN_CROWDED = 32
NO_SHORTCUT, _CROWDED = "no shortcut", "crowded"
UNKNOWN = object()  # In a key, for an argument of which nothing can be told.

_NONE_YET: dict[Any, Any] = {}
_BOUNDS = frozenset((int, type(None)))
_new, _labels = object.__new__, attrgetter("_shape", "_dtype", "_device", "_signature")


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


class _Recording:
    """Hears of the ops that one call applies, and gives each buffer a numbered slot."""

    def __init__(self, arguments: Sequence[Any]) -> None:
        self.slots: dict[int, tuple[ref[Any], int]] = {}  # By id, which a new tensor may take over.
        self.constants: list[Any] = []  # For each slot; None for an argument or a step's result.
        self.steps: list[tuple[Any, list[int], int | slice]] = []
        self.varying = set(map(self.add, arguments))  # Slots that depend on the arguments' values.
        self.arity = len(arguments)
        self.is_repeatable = True
        self.arguments = set(self.slots)
        self.unsized: int | None = None  # The slot of a result whose values decided its first size.

    def add(self, tensor: Any, constant: Any = None) -> int:
        self.slots[id(tensor)] = ref(tensor), len(self.constants)
        self.constants.append(constant)
        return len(self.constants) - 1

    def slot(self, tensor: Any) -> int:
        """A tensor that is neither an argument nor a result was made of plain values."""
        known = self.slots.get(id(tensor))
        return known[1] if known and known[0]() is tensor else self.add(tensor, tensor._data)

    def look_at(self, tensor: Any) -> None:
        """Python reads its values, and may do something else for others."""
        if self.slot(tensor) in self.varying:
            self.is_repeatable = False

    def record(self, op: Any, inputs: Sequence[Any], settings: Any, output: Any) -> None:
        run = labels = None
        with suppress(KeyError, TypeError):
            signatures = (each._signature for each in inputs)
            run, _, labels = context.plans[op, HOST, *signatures, *settings.items()]
        reads, first = list(map(self.slot, inputs)), len(self.constants)
        varies = not self.varying.isdisjoint(reads)
        # No step can follow one whose values decide its shape, since its plan would depend on that.
        if run is None or op.is_random or self.unsized is not None:
            self.is_repeatable = False
        if labels is None and varies:
            self.unsized = first
        if type(output) is tuple:
            self.steps.append((run, reads, slice(first, first + len(output))))
            for each in output:
                self.add(each)
        elif op.is_view and output._data is inputs[0]._data:
            self.slots[id(output)] = ref(output), reads[0]
        else:
            self.steps.append((run, reads, self.add(output)))
        if varies:
            self.varying.update(range(first, len(self.constants)))

    def shortcut(self, result: Any) -> Any:
        """A run for the arguments' buffers, and the type and labels of a result like this one.

        If one set of labels does not do, there are none, and a function stands in for the type.
        """
        results = result if isinstance(result, list | tuple) else [result]
        are_tensors = results and all(isinstance(each, TensorBase) for each in results)
        if not (self.is_repeatable and are_tensors) or id(result) in self.arguments:
            return NO_SHORTCUT
        outputs = list(map(self.slot, results))
        if self.unsized is not None and (results is result or outputs != [self.unsized]):
            return NO_SHORTCUT
        kept = [each for each in self.constants if each is not None]
        if len(self.constants) > MOST_ITEMS or any(
            each.size > MOST_ITEMS or any(_overlap(each, x._data) for x in results) for each in kept
        ):
            return NO_SHORTCUT
        pack = getattr(result, "_make", type(result)) if results is result else None
        run = _joined(self.constants, self.arity, self.steps, outputs, pack)
        kind, labels = type(results[0]), list(map(_labels, results))
        if self.unsized is not None:
            return run, partial(unsized, kind, result._shape[1:], result._dtype, HOST), None
        if pack is None:
            return run, kind, labels[0]
        return run, lambda buffers: pack(map(labelled, repeat(kind), buffers, labels)), None


def _overlap(a: Any, b: Any) -> bool:
    return a is b or np.may_share_memory(a, b)  # NumPy says no for empty ones.


def taker(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    """``itemgetter``, but it gives a sequence for one place or none too."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _joined(slots: list[Any], arity: int, recorded: Any, results: list[int], is_list: Any) -> Any:
    """The steps as one run, from the arguments' buffers to the result's, or to a list of them."""
    needed, rest = set(results), tuple(slots[arity:])
    if not recorded and not is_list:  # Only views.
        return lambda *given: given[results[0]]
    if len(recorded) == 1:
        ((run, reads, place),) = recorded
        if [*range(len(slots))][place] == (results if is_list else results[0]):
            take = taker(reads)
            return run if reads == [*range(arity)] else lambda *given: run(*take(given + rest))
    steps: list[Any] = []
    for run, reads, place in reversed(recorded):
        steps.insert(0, (run, taker(reads), place, set(reads) - needed if steps else ()))
        needed.update(reads)
    give = taker(results) if is_list else itemgetter(results[0])

    def run_all(*arguments: Any) -> Any:
        buffers = [*arguments, *rest]
        for run, take, place, last_read in steps:
            buffers[place] = run(*take(buffers))
            for slot in last_read:
                buffers[slot] = None
        return give(buffers)

    return run_all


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
    recording = _Recording(tensors)
    with (
        Override(context, "recorders", (recording,)),
        Override(context, "look_at", recording.look_at),
    ):
        result = function(*args, **kwargs)
    context.plans.setdefault(function, {})[key] = recording.shortcut(result)
    return result
