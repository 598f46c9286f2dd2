"""What a graph or a trace can tell of a tensor's values before it runs.

In ``reshape(x, [shape(x)[0], 3])`` the 3 is known although the list is computed. Small tensors are
worked out here by running the ops themselves, with a mask of which elements to trust.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.context import HOST
from tensorlab._core.errors import OpError
from tensorlab._core.op import Op, Settings, SymbolicSetting, results_of
from tensorlab._core.shape import is_known
from tensorlab._kernels import Array, Refusal
from tensorlab._primitives import sequences
from tensorlab._primitives.arithmetic import (
    ADD,
    FLOORDIV,
    FLOORMOD,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    NEGATIVE,
    SUBTRACT,
)
from tensorlab._primitives.constants import CAST, CONSTANT
from tensorlab._primitives.reductions import MAX, PROD, SUM
from tensorlab._primitives.sequences import RANGE
from tensorlab._primitives.views import RANK, SHAPE, SIZE
from tensorlab._tensor.settings import resolved
from tensorlab._tensor.tensor import Tensor, run, wrap

LARGEST = 128  # Elements: enough for a pair of paddings on each of 64 axes.
_ELEMENTWISE = {
    CAST,
    ADD,
    SUBTRACT,
    MULTIPLY,
    FLOORDIV,
    FLOORMOD,
    NEGATIVE,
    MAXIMUM,
    MINIMUM,
}
_NEED_EVERY_ELEMENT = {RANGE, PROD, SUM, MAX}


class Known(NamedTuple):
    values: Array  # With 1 where the mask is false.
    mask: Array


def _whole(values: Array) -> Known:
    return Known(values, np.ones(values.shape, bool))


class _Maker(NamedTuple):
    op: Any  # None for a placeholder, a variable or an argument.
    inputs: tuple[Any, ...]
    settings: Settings


def _maker(tensor: Any) -> _Maker:
    """What made a tensor: a graph's node, or a trace's step."""
    if node := getattr(tensor, "_node", None):
        return _Maker(node._op, node._inputs, node._settings)
    step = tensor._step
    return _Maker(step.op, step.inputs, step.settings) if step else _Maker(None, (), {})


def _can_fold(tensor: Any) -> bool:
    op, inputs, settings = _maker(tensor)
    computed: list[SymbolicSetting] = []
    resolved(tuple(settings.values()), computed.append)
    return (
        op is not None
        and bool(op.moves or op in _ELEMENTWISE or op in _NEED_EVERY_ELEMENT)
        and not (computed or op.effects)
        and all(_is_small(each) for each in (tensor, *inputs))
    )


def _is_small(tensor: Tensor) -> bool:
    shape = tensor._shape
    return is_known(shape) and math.prod(shape) <= LARGEST and tensor._dtype._kind in "iuf"


def known(tensor: Any) -> Known | None:
    """What is known of the values. The graph may come to rely on it, so it cannot be fed after."""
    if tensor._data is not None:
        return _whole(tensor._host())
    pending = [tensor]
    while pending:
        top = pending[-1]
        if top._known is not ...:
            pending.pop()
        elif not _can_fold(top):
            top._known = _given(top)
        elif waiting := [x for x in _maker(top).inputs if x._data is None and x._known is ...]:
            pending.extend(waiting)
        else:
            top._known = _folded(top)
    return tensor._known


def _given(tensor: Any) -> Known | None:
    op, inputs, settings = _maker(tensor)
    if op is CONSTANT and _is_small(tensor):
        return _whole(settings["value"])
    if op not in (SHAPE, SIZE, RANK) or (sizes := inputs[0]._shape) is None:
        return None
    if op is not SHAPE:
        answer = len(sizes) if op is RANK else inputs[0].shape.num_elements()
        return None if answer is None else _whole(np.array(answer, tensor._dtype._numpy))
    values = np.array([1 if size is None else size for size in sizes], tensor._dtype._numpy)
    mask = np.array([size is not None for size in sizes], bool)
    return Known(values, mask) if mask.any() or not sizes else None


def _folded(tensor: Any) -> Known | None:
    inputs = _maker(tensor).inputs
    found = list(map(known, inputs))
    if all(each is None for each in found):
        return None
    parts = [
        part or Known(np.ones(each._shape, each._dtype._numpy), np.zeros(each._shape, bool))
        for part, each in zip(found, inputs, strict=True)
    ]
    try:
        values = _run(tensor, [part.values for part in parts])
        mask = np.broadcast_to(_mask(tensor, parts), values.shape)
    except OpError:  # It will be reported if this op is ever run.
        return None
    return Known(np.where(mask, values, values.dtype.type(1)), mask) if mask.any() else None


def _mask(tensor: Any, parts: list[Known]) -> Any:
    op: Op = _maker(tensor).op
    if all(part.mask.all() for part in parts):
        return True
    if op in _ELEMENTWISE:
        return parts[0].mask & parts[-1].mask
    moved = range(len(parts)) if op.moves is ... else op.moves
    if not moved or any(not part.mask.all() for i, part in enumerate(parts) if i not in moved):
        return False
    # The op moves the flags just as it moves the elements. Zeros that it adds are known.
    doubts = [
        np.asarray(~part.mask, part.values.dtype) if i in moved else part.values
        for i, part in enumerate(parts)
    ]
    return _run(tensor, doubts) == 0


def _run(tensor: Any, arrays: list[Array]) -> Array:
    (op, _, settings), inputs = _maker(tensor), [wrap(np.array(x, order="C")) for x in arrays]
    return results_of(run(op, inputs, settings, HOST))[tensor._number]._host()


def constant(tensor: Any) -> Tensor | None:
    """The values, if all of them are known."""
    found = known(tensor)
    return wrap(found.values) if found is not None and found.mask.all() else None


def setting(symbolic: SymbolicSetting) -> Any:
    """A computed setting as a rule may see it now: with None for what is not known."""
    tensor = symbolic.tensor
    if not is_known(tensor._shape) or math.prod(tensor._shape) > LARGEST:
        return None
    found = known(tensor)
    values = np.full(tensor._shape, None)
    if found is not None:
        values[found.mask] = found.values[found.mask].tolist()
    if symbolic.rank == 0:
        return values.item()
    rows = np.atleast_1d(values).tolist()
    return tuple(map(tuple, rows)) if symbolic.rank == 2 else tuple(rows)


def range_length(ends: tuple[Any, ...]) -> int | None:
    """The size of ``range(start, limit, delta)``, if all three are known."""
    values = [constant(end) for end in ends]
    if any(value is None for value in values):
        return None
    try:
        return sequences.range_length(*(x._host()[()] for x in values if x is not None))
    except Refusal as refusal:
        raise ValueError(f"range {refusal}") from None
