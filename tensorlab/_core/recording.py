"""Recording the plans that one call comes to, and joining them into a run on bare buffers."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import repeat
from operator import attrgetter
from types import FunctionType
from typing import Any
from weakref import ref

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.tensor import TensorBase, labels_by_size
from tensorlab._kernels.target import OfFirst

MOST_STEPS, LARGEST_CONSTANT = 64, 1024

_labels = attrgetter("_shape", "_dtype", "_device", "_signature")


class Recording:
    """Hears of the ops that one call applies, and gives each buffer a numbered slot."""

    def __init__(self, arguments: Sequence[Any]) -> None:
        self.slots: dict[int, tuple[ref[Any], int]] = {}  # By id, which a new tensor may take over.
        self.constants: list[Any] = []  # For each slot; None for an argument or a step's result.
        self.steps: list[tuple[Any, list[int], int | slice]] = []
        self.varying = set(map(self.add, arguments))  # Slots that depend on the arguments' values.
        self.fixed: dict[int, Any] = {}  # Small results that do not, by slot.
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
        if type(run) is OfFirst:
            run, reads = run.run, reads[:1]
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
            if not (varies or op.effects or op.no_kernel) and output._data.size <= LARGEST_CONSTANT:
                self.fixed[first] = output._data
        if varies:
            self.varying.update(range(first, len(self.constants)))

    def shortcut(self, result: Any, labelled: Callable[..., Any]) -> Any:
        """A run, the buffers that it takes after the arguments', and the result's type and labels.

        If one set of labels does not do, there are none, and a function stands in for the type.
        """
        results = result if isinstance(result, list | tuple) else [result]
        are_tensors = results and all(isinstance(each, TensorBase) for each in results)
        if not (self.is_repeatable and are_tensors) or id(result) in self.arguments:
            return None
        outputs = list(map(self.slot, results))
        if self.unsized is not None and (results is result or outputs != [self.unsized]):
            return None
        for slot, buffer in self.fixed.items():
            if not any(_overlap(buffer, x._data) for x in results):
                self.constants[slot] = buffer
        steps = [
            step for step in self.steps if type(step[2]) is slice or self.constants[step[2]] is None
        ]
        kept = [each for each in self.constants if each is not None]
        if len(steps) > MOST_STEPS or any(
            each.size > LARGEST_CONSTANT or any(_overlap(each, x._data) for x in results)
            for each in kept
        ):
            return None
        pack = getattr(result, "_make", type(result)) if results is result else None
        run = _joined(self.constants, self.arity, steps, outputs, pack)
        kind, labels = type(results[0]), list(map(_labels, results))
        if self.unsized is not None:
            labels_for = labels_by_size(result._shape[1:], result._dtype, HOST)
            return *run, lambda buffer: labelled(kind, buffer, labels_for(buffer.size)), None
        if pack is None:
            return *run, kind, labels[0]
        return *run, lambda buffers: pack(map(labelled, repeat(kind), buffers, labels)), None


def _overlap(a: Any, b: Any) -> bool:
    return a is b or np.may_share_memory(a, b)  # NumPy says no for empty ones.


def _joined(slots: list[Any], arity: int, steps: Any, results: list[int], is_list: Any) -> Any:
    """The steps as one run, which gives the result's buffer or a list of them; and its constants."""
    if len(steps) == 1:
        ((run, reads, place),) = steps
        first, given = reads.index(0) if 0 in reads else 0, [*range(arity)]
        before, after = reads[:first], reads[first + arity :]
        is_in_order = (
            reads == before + given + after and min(before + after, default=arity) >= arity
        )
        if is_in_order and [*range(len(slots))][place] == (results if is_list else results[0]):
            run = partial(run, *(slots[each] for each in before)) if before else run
            return run, tuple(slots[each] for each in after)
    names, needed = [f"b{slot}" for slot in range(len(slots))], set(results)
    known = dict(zip(names, slots, strict=True), __name__=__name__)
    body = f"return {_listed(names, results) if is_list else names[results[0]]}"
    for number, (run, reads, place) in reversed(list(enumerate(steps))):
        made = f"[{', '.join(names[place])}]" if type(place) is slice else names[place]
        spent = _listed(names, [slot for slot in set(reads) - needed if slots[slot] is None])
        body = f"{made} = run{number}({_listed(names, reads)}); del [{spent}]; {body}"
        known[f"run{number}"] = run
        needed.update(reads)
    return FunctionType(_code(f"def run_all({_listed(names, range(arity))}): {body}"), known), ()


def _listed(names: list[str], slots: Iterable[int]) -> str:
    return "".join(f"{names[slot]}, " for slot in slots)


@lru_cache(maxsize=256)
def _code(source: str) -> Any:
    """Of the one function in it. Written out, a few steps take half the time of a loop over them."""
    return compile(source, "<shortcut>", "exec").co_consts[0]
