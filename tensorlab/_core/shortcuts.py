"""Shortcuts: a public op that is called again alike goes straight to the plans that it came to.

Converting and checking arguments takes longer than a small kernel, and an op made of ten others
does it ten times. All of it depends only on shapes, dtypes and plain values, which are the key.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from operator import itemgetter
from typing import Any
from weakref import ref

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.dtypes import DType
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Refusal
from tensorlab._kernels.interrupts import Override

MOST_SHORTCUTS = 128  # For each op.
MOST_ITEMS = 64  # In a list among the arguments, in a constant, and among the slots.
DEEPEST_LIST = 2  # Enough for paddings. Lists that share their parts can hold billions of items.
SEEN_ONCE, NO_SHORTCUT = "seen once", "no shortcut"

_new = object.__new__


def _key(values: Iterable[Any], tensors: list[Any], depth: int = 0) -> tuple[Any, ...] | None:
    """What calls that run alike have in common, if that can be told. It collects their tensors."""
    key: list[Any] = []
    for value in values:
        kind = type(value)
        if kind is int or value is None:
            key.append(value)
        elif isinstance(value, TensorBase) and value._data is not None:
            key.append(value._signature)
            tensors.append(value)
        elif kind is list or kind is tuple:
            is_large = len(value) > MOST_ITEMS or depth == DEEPEST_LIST
            if is_large or (items := _key(value, tensors, depth + 1)) is None:
                return None
            key.append((kind, items))
        elif kind is float or kind is bool or kind is str:
            key.append((kind, value or str(value)))  # To a dict, 0.0, -0.0 and False are one.
        elif kind is DType:
            key.append(value._name)
        else:
            return None
    return tuple(key)


class _Recording:
    """Hears of the ops that one call applies, and gives each buffer a numbered slot."""

    def __init__(self, arguments: Sequence[Any]) -> None:
        self.slots: dict[int, tuple[ref[Any], int]] = {}  # By id, which a new tensor may take over.
        self.constants: list[Any] = []  # For each slot; None for an argument or a step's result.
        self.steps: list[tuple[Any, list[int], int | slice]] = []
        self.varying = set(map(self.add, arguments))  # Slots that depend on the arguments' values.
        self.is_repeatable = len(self.slots) == len(arguments)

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
        # Without labels, the values decide the shape.
        if run is None or op.is_random or (labels is None and varies):
            self.is_repeatable = False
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
        """A function from the arguments' tensors to a result like this one."""
        results = result if isinstance(result, list | tuple) else [result]
        are_tensors = results and all(isinstance(each, TensorBase) for each in results)
        if not (self.is_repeatable and self.steps and are_tensors):
            return NO_SHORTCUT
        outputs = [(self.slot(x), (x._shape, x._dtype, x._device, x._signature)) for x in results]
        kept = [each for each in self.constants if each is not None]
        if len(self.constants) > MOST_ITEMS or any(
            each.size > MOST_ITEMS or any(np.may_share_memory(each, x._data) for x in results)
            for each in kept
        ):
            return NO_SHORTCUT
        pack = getattr(result, "_make", type(result)) if results is result else None
        return _replay(self.constants, self.steps, outputs, type(results[0]), pack)


def taker(places: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """``itemgetter``, but it gives a sequence for one place or none too."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _replay(start: list[Any], recorded: Any, outputs: Any, kind: type, pack: Any) -> Any:
    steps: list[Any] = []
    needed = {slot for slot, _ in outputs}
    for run, reads, place in reversed(recorded):
        steps.insert(0, (run, taker(reads), place, set(reads) - needed if steps else ()))
        needed.update(reads)

    def replay(arguments: Sequence[Any]) -> Any:
        buffers = start.copy()
        for slot, argument in enumerate(arguments):
            buffers[slot] = argument._data
        for run, take, place, last_read in steps:
            buffers[place] = run(*take(buffers))
            for slot in last_read:
                buffers[slot] = None
        results = []
        for slot, labels in outputs:
            tensor: Any = _new(kind)
            tensor._data = buffers[slot]
            tensor._shape, tensor._dtype, tensor._device, tensor._signature = labels
            results.append(tensor)
        return pack(results) if pack else tensor

    return replay


def with_shortcuts(function: Callable[..., Any]) -> Any:
    """For an op whose result depends on its arguments alone. The second of like calls is recorded."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        state = context.__dict__
        if state["recorders"] or state["device"] is not HOST or context.graph is not None:
            return function(*args, **kwargs)
        tensors: list[Any] = []
        key = _key((*args, *kwargs.values()) if kwargs else args, tensors)
        if key is None:
            return function(*args, **kwargs)
        if kwargs:
            key = key, *kwargs
        known = state["plans"].get(function) or state["plans"].setdefault(function, {})
        shortcut = known.get(key)
        if shortcut is None:
            if len(known) >= MOST_SHORTCUTS:
                known.clear()
            known[key] = SEEN_ONCE
        elif shortcut is SEEN_ONCE and not context.kernels:
            recording = _Recording(tensors)
            with (
                Override(context, "recorders", (recording,)),
                Override(context, "look_at", recording.look_at),
            ):
                result = function(*args, **kwargs)
            known[key] = recording.shortcut(result)
            return result
        elif callable(shortcut):
            try:
                return shortcut(tensors)
            except (Refusal, MemoryError):
                pass  # The long way round puts it into words.
        return function(*args, **kwargs)

    return call
