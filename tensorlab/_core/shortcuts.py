"""Shortcuts: a public op that is called again alike goes straight to the plans that it came to.

Converting and checking arguments takes longer than a small kernel, and an op made of ten others
does it ten times. All of it depends only on shapes, dtypes and plain values, which are the key.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import wraps
from operator import call, itemgetter
from typing import Any
from weakref import ref

import numpy as np

from tensorlab._core.arrays import operands_in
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


def _key(values: Iterable[Any], buffers: list[Any], depth: int = 0) -> tuple[Any, ...] | None:
    """What calls that run alike have in common, if that can be told. It collects their buffers."""
    key: list[Any] = []
    for value in values:
        kind = type(value)
        if kind is int or value is None:
            key.append(value)
        elif isinstance(value, TensorBase) and value._data is not None:
            key.append(value._signature)
            buffers.append(value._data)
        elif kind is list or kind is tuple:
            is_large = len(value) > MOST_ITEMS or depth == DEEPEST_LIST
            if is_large or (items := _key(value, buffers, depth + 1)) is None:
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
        self.arity = len(arguments)
        self.is_repeatable = len(self.slots) == self.arity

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
        """A run for the arguments' buffers, and a function that makes a result like this one of it."""
        results = result if isinstance(result, list | tuple) else [result]
        are_tensors = results and all(isinstance(each, TensorBase) for each in results)
        if not (self.is_repeatable and self.steps and are_tensors):
            return NO_SHORTCUT
        outputs = list(map(self.slot, results))
        kept = [each for each in self.constants if each is not None]
        if len(self.constants) > MOST_ITEMS or any(
            each.size > MOST_ITEMS or any(np.may_share_memory(each, x._data) for x in results)
            for each in kept
        ):
            return NO_SHORTCUT
        pack = getattr(result, "_make", type(result)) if results is result else None
        run = _joined(self.constants, self.arity, self.steps, outputs, pack)
        labellers = list(map(_labeller, results))
        return run, (lambda buffers: pack(map(call, labellers, buffers))) if pack else labellers[0]


def _labeller(model: Any) -> Callable[[Any], Any]:
    """A function from a buffer to a tensor like this one."""
    kind, labels = type(model), (model._shape, model._dtype, model._device, model._signature)

    def label(buffer: Any) -> Any:
        tensor: Any = _new(kind)
        tensor._data = buffer
        tensor._shape, tensor._dtype, tensor._device, tensor._signature = labels
        return tensor

    return label


def taker(places: Sequence[int]) -> Callable[[list[Any]], Sequence[Any]]:
    """``itemgetter``, but it gives a sequence for one place or none too."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


def _joined(slots: list[Any], arity: int, recorded: Any, results: list[int], is_list: Any) -> Any:
    """The steps as one run, from the arguments' buffers to the result's, or to a list of them."""
    (run, reads, place), *others = recorded
    made = [*range(len(slots))][place]
    if not others and reads == [*range(arity)] and made == (results if is_list else results[0]):
        return run
    steps: list[Any] = []
    needed, rest = set(results), slots[arity:]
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


def with_shortcuts(function: Callable[..., Any]) -> Any:
    """For an op whose result depends on its arguments alone. The second of like calls is recorded."""

    @wraps(function)
    def called(*args: Any, **kwargs: Any) -> Any:
        state = context.__dict__
        if state["recorders"] or state["device"] is not HOST or context.graph is not None:
            return function(*args, **kwargs)
        values = (*args, *kwargs.values()) if kwargs else args
        buffers: list[Any] = []
        key = _key(values, buffers)
        if key is None:
            return function(*args, **kwargs)
        if kwargs:
            key = key, *kwargs
        known = state["plans"].get(function) or state["plans"].setdefault(function, {})
        shortcut = known.get(key)
        if type(shortcut) is tuple:
            run, label = shortcut
            try:
                return label(run(*buffers))
            except (Refusal, MemoryError):
                pass  # The long way round puts it into words.
        elif shortcut is None:
            if len(known) >= MOST_SHORTCUTS:
                known.clear()
            known[key] = SEEN_ONCE
        elif shortcut is SEEN_ONCE and not context.kernels:
            recording = _Recording([*operands_in(values)])
            with (
                Override(context, "recorders", (recording,)),
                Override(context, "look_at", recording.look_at),
            ):
                result = function(*args, **kwargs)
            known[key] = recording.shortcut(result)
            return result
        return function(*args, **kwargs)

    return called
