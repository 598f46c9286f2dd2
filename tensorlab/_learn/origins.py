"""Which input cells each cell of a result comes from, worked out one primitive at a time.

No op is listed here. One that only moves elements is run again on their position numbers. An
elementwise one follows broadcasting. Any other is probed: change one element, and see what changes.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.errors import OpError
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import Tensor, wrap
from tensorlab._kernels import Array
from tensorlab._learn.recording import Step

LARGEST_STEP = 4096


class Origins(NamedTuple):
    """Of one tensor's cells, in flat order. The inputs' cells are numbered straight through."""

    uses: Array  # uses[cell, number]: whether the cell depends on that input cell.
    copy_of: Array  # The number of the input cell that it is an unchanged copy of, or -1.


def trace(
    inputs: Sequence[Tensor], steps: Sequence[Step], outputs: Sequence[Tensor]
) -> list[Origins]:
    total = sum(tensor._host().size for tensor in inputs)
    known, first = {}, 0
    for tensor in inputs:
        numbers = np.arange(first, first := first + tensor._host().size)
        known[id(tensor)] = Origins(numbers[:, None] == np.arange(total), numbers)

    def blank(tensor: Tensor) -> Origins:
        size = tensor._host().size
        return Origins(np.zeros((size, total), bool), np.full(size, -1))

    for step in steps:
        tracked = [at for at, tensor in enumerate(step.inputs) if id(tensor) in known]
        if not tracked:
            continue
        largest = max(tensor._host().size for tensor in (*step.inputs, step.output))
        if largest > LARGEST_STEP:
            raise ValueError(
                f"explain follows steps of up to {LARGEST_STEP:,} elements, and {step.op.name} has "
                f"{largest:,} here. Try the function on smaller tensors."
            )
        result = blank(step.output)
        for at in tracked:
            before = known[id(step.inputs[at])]
            picks = _picks(step, at)
            if picks is None:
                result.uses[...] |= _probe(step, at).astype(np.float32) @ before.uses > 0
            else:
                taken = picks >= 0
                result.uses[taken] |= before.uses[picks[taken]]
                if at in _moved(step):
                    result.copy_of[taken] = before.copy_of[picks[taken]]
        known[id(step.output)] = result
    return [known.get(id(tensor)) or blank(tensor) for tensor in outputs]


def _moved(step: Step) -> Sequence[int]:
    return range(len(step.inputs)) if step.op.moves is ... else step.op.moves


def _rerun(step: Step, arrays: Sequence[Array]) -> Array | None:
    try:
        return step.rerun([wrap(array) for array in arrays])._data
    except OpError:
        return None


def _numbered(step: Step) -> tuple[list[Array], dict[int, int]]:
    """The inputs with position numbers in place of what is moved, and each one's first number."""
    arrays, firsts, first = [tensor._host() for tensor in step.inputs], {}, 1  # Padding gives 0.
    for at in _moved(step):
        firsts[at], size = first, arrays[at].size
        arrays[at] = np.arange(first, first + size, dtype=np.int32).reshape(arrays[at].shape)
        first += size
    return arrays, firsts


def _picks(step: Step, at: int) -> Array | None:
    """Where each output cell reads one cell of input ``at``: that cell's offset, or -1."""
    x = step.inputs[at]._host()
    if at in _moved(step):
        arrays, firsts = _numbered(step)
        numbers = _rerun(step, arrays)
        if numbers is not None:
            offsets = numbers.ravel() - firsts[at]
            return np.where((offsets >= 0) & (offsets < x.size), offsets, -1)
    elif step.op.cpu.__module__.endswith(".elementwise") or step.op.name == "cast":
        return np.broadcast_to(
            np.arange(x.size).reshape(x.shape), step.output._host().shape
        ).ravel()
    return None


def _is_data(step: Step, at: int) -> bool:
    """Whether an input holds values to compute with, rather than indices or sizes."""
    op, gradients = step.op, step.op.gradients
    if not is_known(op.rule(*step.inputs, **step.settings)[0]) and at not in _moved(step):
        return False
    if step.inputs[at]._dtype._kind in "fcb":
        return True
    if callable(gradients):
        return _checks_indices(step)
    if gradients:
        return gradients[at] is not None
    return at == len(step.inputs) - 1 and _checks_indices(step) and op.name != "one_hot"


def _checks_indices(step: Step) -> bool:
    # A sparse tensor's indices are checked once, and its later steps trust them.
    return not any(word in step.op.cpu.__module__ for word in ("sparse", "ragged", "sort"))


def _backgrounds(step: Step) -> Iterator[list[Array]]:
    """Inputs with stand-in values, in which no zero or tie can hide a dependence."""
    if step.op.moves:
        yield _numbered(step)[0]
        return
    random = np.random.default_rng(0)
    for flag in (False, True):
        arrays = [tensor._host() for tensor in step.inputs]
        for at, array in enumerate(arrays):
            if _is_data(step, at) and array.dtype.kind != "O":
                fill: Any = flag if array.dtype.kind == "b" else 1
                if array.dtype.kind in "fc":
                    fill = random.uniform(0.5, 1.5, array.shape)
                arrays[at] = np.full(array.shape, fill, array.dtype)
        yield arrays


def _other_values(value: Any, dtype: np.dtype, is_data: bool) -> list[Any]:
    if dtype.kind in "bO":
        return [not value if dtype.kind == "b" else value + b"?"]
    if dtype.kind in "fc":
        return [value + 1, *([np.nan, 1e4, -1e4] if is_data else [])]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = [int(value) + step for step in (-2, -1, 1, 2) if low <= int(value) + step <= high]
    return [*near[-1:], low, high] if is_data else near


def _probe(step: Step, at: int) -> Array:
    """``found[o, i]``: whether output cell ``o`` depends on cell ``i`` of input ``at``."""
    x, is_data = step.inputs[at]._host(), _is_data(step, at)
    found = np.zeros((step.output._host().size, x.size), bool)
    if not is_data and not _checks_indices(step):
        return ~found
    for arrays in _backgrounds(step):
        before = _rerun(step, arrays)
        if before is None or before.size != len(found):
            return np.ones_like(found)
        original = arrays[at]
        for i in range(x.size):
            changes = []
            for value in _other_values(original.flat[i], original.dtype, is_data):
                arrays[at] = original.copy()
                arrays[at].flat[i] = value
                after = _rerun(step, arrays)
                if after is not None and after.shape != before.shape:
                    changes.append(np.ones(before.size, bool))
                elif after is not None:
                    changes.append(
                        ((after != before) & ((after == after) | (before == before))).ravel()
                    )
            # An index bears on the cell that it points to now, which every new value changes.
            if changes:
                found[:, i] |= (np.any if is_data else np.all)(changes, axis=0)
    return found
