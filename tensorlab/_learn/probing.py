"""Which cells of one input a step reads for each cell of its result, found by running it again."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tensorlab._core.errors import OpError
from tensorlab._core.op import Kind
from tensorlab._kernels import Array
from tensorlab._learn.recording import Step
from tensorlab._tensor.tensor import wrap


def picks(step: Step, at: int) -> Array | None:
    """Where each output cell reads one cell of input ``at``: that cell's offset, or -1."""
    arrays = _arrays(step)
    x = arrays[at]
    if at in step.moved:
        arrays = _numbered(step)
        if (numbers := _rerun(step, arrays)) is not None:
            offsets = _flat(numbers) - (arrays[at].flat[0] if x.size else 0)
            return np.where((offsets >= 0) & (offsets < x.size), offsets, -1)
    elif step.op.kind is Kind.ELEMENTWISE:
        shape = step.outputs[0]._host().shape
        return np.broadcast_to(np.arange(x.size).reshape(x.shape), shape).ravel()
    elif (again := _rerun(step, arrays)) and len(again) == 1 and _is_same(again[0], x):
        return np.arange(x.size)  # A check, which hands its input on.
    return None


def _is_same(a: Array, b: Array) -> bool:
    return a.shape == b.shape and np.may_share_memory(a, b)


def probe(step: Step, at: int) -> Array:
    """``found[o, i]``: whether output cell ``o`` depends on cell ``i`` of input ``at``."""
    x = step.inputs[at]._host()
    found = np.zeros((sum(each._host().size for each in step.outputs), x.size), bool)
    if step.op.kind is Kind.SPARSE and not _holds_values(step, at):
        # Sparse kernels trust their indices, so a changed one could reach outside an array.
        # Their way into values is followed from their check, in origins.py.
        return _new_indices(step, found) if at == 0 and not step.gradient_inputs else found
    if not step.has_fixed_shape and at not in step.moved:
        return _selection(step, at, found)
    if _switches_scalars(step, at):
        return _switched(step, at, found)
    is_value, has_run = _holds_values(step, at), False
    for arrays in _backgrounds(step, is_value):
        if (before := _rerun(step, arrays)) is None or _flat(before).size != len(found):
            continue
        has_run = True
        for i in range(x.size):
            others = _other_values(arrays[at].flat[i], arrays[at].dtype, is_value)
            results = (_rerun(step, _changed(arrays, at, i, value)) for value in others)
            # An index bears on the cell that it points to now, which every new value changes.
            if changes := [_differences(before, after) for after in results if after is not None]:
                found[:, i] |= (np.any if is_value else np.all)(changes, axis=0)
    return found if has_run else ~found


def _holds_values(step: Step, at: int) -> bool:
    """Whether an input holds values to compute with, rather than indices."""
    if at in step.moved or at in step.gradient_inputs:
        return True
    if step.op.kind is Kind.SPARSE:
        return False
    # Where an op has gradients, the integers that get none are its indices.
    return step.inputs[at]._host().dtype.kind not in "iu" or not step.gradient_inputs


def _switches_scalars(step: Step, at: int) -> bool:
    """Whether integers say which of some scalars each cell gets, as in ``one_hot``."""
    is_index = at not in step.moved and step.inputs[at].dtype.is_integer
    return is_index and bool(step.moved) and not any(step.inputs[i].ndim for i in step.moved)


def _switched(step: Step, at: int, found: Array) -> Array:
    """Such an index decides every cell that it could point to, and not only today's."""
    arrays = _numbered(step)
    x, before = arrays[at], _rerun(step, arrays)
    for i in range(x.size):
        for value in range(min(len(found) // x.size, np.iinfo(x.dtype).max) + 1):
            if before and (after := _rerun(step, _changed(arrays, at, i, value))):
                found[:, i] |= _differences(before, after)
    return found


def _new_indices(step: Step, found: Array) -> Array:
    """For indices made from indices: an entry's new index comes from its old one."""
    old, new = step.inputs[0]._host(), step.outputs[0]._host()
    if old.ndim != 2 or new.ndim != 2 or len(old) != len(new) or not found.size:
        return ~found  # Such as row pointers, which count all the entries.
    order = np.lexsort(old.T[::-1])
    if np.array_equal(old[order], new):
        return np.kron(np.eye(len(old), dtype=bool)[order], np.eye(old.shape[1], dtype=bool))
    return np.kron(np.eye(len(old), dtype=bool), np.ones((new.shape[1], old.shape[1]), bool))


def _selection(step: Step, at: int, found: Array) -> Array:
    """For an input that decides the result's length: a mask's cell is the source of the row it adds."""
    arrays = _numbered(step)  # So that no two rows are alike.
    whole = (_rerun(step, arrays) or [step.outputs[0]._host()])[0]
    if not arrays[at].ndim or len(step.outputs) > 1 or not whole.ndim:
        return ~found
    for i in np.flatnonzero(arrays[at]):
        fewer = _rerun(step, _changed(arrays, at, i, np.zeros((), arrays[at].dtype)))
        if fewer is None or fewer[0].shape != (len(whole) - 1, *whole.shape[1:]):
            found[:, i] = True
        else:
            same = (fewer[0] == whole[:-1]).all(axis=tuple(range(1, whole.ndim)))
            found.reshape(len(whole), -1, found.shape[1])[np.append(same, False).argmin(), :, i] = (
                True
            )
    return found


def _arrays(step: Step) -> list[Array]:
    return [tensor._host() for tensor in step.inputs]


def _rerun(step: Step, arrays: Sequence[Array]) -> list[Array] | None:
    try:
        return [tensor._host() for tensor in step.rerun([wrap(array) for array in arrays])]
    except OpError:
        return None


def _flat(results: Sequence[Array]) -> Array:
    return np.concatenate([result.ravel() for result in results])


def _differences(before: Sequence[Array], after: Sequence[Array]) -> Array:
    """Which cells changed. NaN is the same as NaN."""
    return _flat(
        [
            (a != b) & ((a == a) | (b == b)) if a.shape == b.shape else np.ones(a.size, bool)
            for a, b in zip(before, after, strict=True)
        ]
    )


def _changed(arrays: Sequence[Array], at: int, offset: Any, value: Any) -> list[Array]:
    copy = arrays[at].copy()
    copy.flat[offset] = value
    return [*arrays[:at], copy, *arrays[at + 1 :]]


def _numbered(step: Step) -> list[Array]:
    """The inputs with position numbers in place of what is moved."""
    arrays, first = _arrays(step), 1  # Padding gives 0.
    for at in step.moved:
        size, shape = arrays[at].size, arrays[at].shape
        arrays[at] = np.arange(first, first := first + size, dtype=np.int32).reshape(shape)
    return arrays


def _backgrounds(step: Step, for_values: bool) -> Iterator[list[Array]]:
    """Inputs with stand-in values, in which no zero or tie can hide a dependence."""
    if step.moved:
        yield _numbered(step)
        return
    random = np.random.default_rng(0)
    for rising in (False, True):
        arrays = _arrays(step)
        for at, array in enumerate(arrays):
            if _holds_values(step, at) and array.dtype.kind != "O":
                # To show where an index points, the inputs must differ, one way and then the other.
                fill: Any = 1 if for_values else 1 + (at if rising else len(arrays) - at)
                if array.dtype.kind in "fc":
                    fill = fill + random.uniform(-0.4, 0.4, array.shape)
                arrays[at] = np.full(
                    array.shape, rising if array.dtype == bool else fill, array.dtype
                )
        yield arrays
    if not for_values:
        yield _arrays(step)


def _other_values(value: Any, dtype: np.dtype, is_value: bool) -> list[Any]:
    if dtype.kind in "bO":
        return [not value if dtype.kind == "b" else value + b"?"]
    if dtype.kind in "fc":
        return [value + 1, np.nan, 1e4, -1e4]
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    near = [int(value) + step for step in (-2, -1, 1, 2) if low <= int(value) + step <= high]
    return [*near[-1:], low, high] if is_value else near
