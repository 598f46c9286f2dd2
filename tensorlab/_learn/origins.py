"""Which input cells each cell of a result comes from, worked out one primitive at a time.

No op is listed here. One that only moves elements is run again on their position numbers. An
elementwise one follows broadcasting. Any other is probed: change one element, and see what changes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tensorlab._core.op import Kind
from tensorlab._kernels import Array
from tensorlab._learn.probing import picks, probe
from tensorlab._learn.recording import Step
from tensorlab._tensor.tensor import Tensor

LARGEST_STEP = 4096


class Origins(NamedTuple):
    """Of one tensor's cells, in flat order. The inputs' cells are numbered straight through."""

    uses: Array  # uses[cell, number]: whether the cell depends on that input cell.
    copy_of: Array  # The number of the input cell that it is an unchanged copy of, or -1.


def trace(
    inputs: Sequence[Tensor], steps: Sequence[Step], outputs: Sequence[Tensor]
) -> list[Origins]:
    total = sum(map(_size, inputs))
    known, first = {}, 0
    for tensor in inputs:
        numbers = np.arange(first, first := first + _size(tensor))
        known[id(tensor)] = Origins(numbers[:, None] == np.arange(total), numbers)

    def blank(size: int) -> Origins:
        return Origins(np.zeros((size, total), bool), np.full(size, -1))

    for step in steps:
        tracked = {at: known[id(x)] for at, x in enumerate(step.inputs) if id(x) in known}
        if not tracked:
            continue
        largest = max(map(_size, (*step.inputs, *step.outputs)))
        if largest > LARGEST_STEP:
            raise ValueError(
                f"explain follows steps of up to {LARGEST_STEP:,} elements, and {step.op.name} has "
                f"{largest:,} here. Try the function on smaller tensors."
            )
        # Several results are followed as one, laid end to end.
        ends = np.cumsum([_size(tensor) for tensor in step.outputs])
        result = blank(ends[-1])
        for at, before in tracked.items():
            _follow(step, at, before, result)
        for tensor, *parts in zip(
            step.outputs, *(np.split(a, ends[:-1]) for a in result), strict=True
        ):
            known[id(tensor)] = Origins(*parts)
        if 0 in tracked and (values := _values_beside_indices(step)) is not None:
            # An entry's index is a source of whatever its value goes into.
            uses, copy_of = known.get(id(values)) or blank(_size(values))
            indices = tracked[0].uses.reshape(*step.inputs[0]._host().shape, total)
            known[id(values)] = Origins(uses | indices.any(axis=1), copy_of)
    return [known.get(id(tensor)) or blank(_size(tensor)) for tensor in outputs]


def _size(tensor: Tensor) -> int:
    return tensor._host().size


def _follow(step: Step, at: int, before: Origins, result: Origins) -> None:
    """Add to the result's origins those that reach it through input ``at``."""
    offsets = picks(step, at)
    if offsets is None:
        result.uses[...] |= probe(step, at).astype(np.float32) @ before.uses > 0
        return
    taken = offsets >= 0
    result.uses[taken] |= before.uses[offsets[taken]]
    if at in step.moved or step.op.kind is not Kind.ELEMENTWISE:
        result.copy_of[taken] = before.copy_of[offsets[taken]]


def _values_beside_indices(step: Step) -> Tensor | None:
    """The values, if this step is the check of a sparse tensor's indices and values."""
    shapes = [tensor._host().shape for tensor in step.inputs]
    is_pair = len(shapes) == 2 and len(shapes[0]) == 2 and shapes[1] == shapes[0][:1]
    is_check = step.op.kind is Kind.SPARSE and is_pair and picks(step, 0) is not None
    return step.inputs[1] if is_check else None
