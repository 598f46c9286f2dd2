"""Which dense ops take ragged tensors, and what stands in for each.

A dense op knows nothing of this. It tries to convert a ragged argument and raises; its ``public``
wrapper then asks ``_stand_in``. So a call with dense arguments pays nothing.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from tensorlab._core import nest
from tensorlab._core.errors import DISPATCHERS
from tensorlab._core.op import MAKEUPS, Kind, composed_of
from tensorlab._ops import (
    activations,
    arithmetic,
    complex_parts,
    constants,
    gathering,
    joining,
    layers,
    logic,
    losses,
    masking,
    networks,
    rearranging,
    reductions,
    scans,
    scattering,
    segments,
    sequences,
    shapes,
    slicing,
    statistics,
)
from tensorlab._ops.ragged import gathering as ragged_gathering
from tensorlab._ops.ragged import joining as ragged_joining
from tensorlab._ops.ragged import rearranging as ragged_rearranging
from tensorlab._ops.ragged import reductions as ragged_reductions
from tensorlab._ops.ragged import shape as ragged_shape
from tensorlab._ops.ragged.nested import Nested
from tensorlab._ops.ragged.partitions import common
from tensorlab._ops.ragged.tensor import (
    RaggedTensor,
    assembled,
    elementwise,
    nested_of,
    splits_dtype,
)

# How many of an op's first arguments may be ragged, and a function of all its arguments by position.
StandIn = tuple[int, Callable[..., Any]]


@composed_of()
def map_flat_values(op: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """``op(*args, **kwargs)`` on the flat values of the ragged arguments, cut into the same rows.

    If several arguments are ragged, their rows must be of the same lengths.

    >>> tl.ragged.map_flat_values(tl.cumsum, tl.ragged.constant([[1, 2], [], [3]]))
    <tl.RaggedTensor [[1, 3], [], [6]]>
    """
    found: list[RaggedTensor] = []

    def flat(value: Any) -> Any:
        if not isinstance(value, RaggedTensor):
            return value
        found.append(value)
        return value.flat_values

    args, kwargs = nest.mapped(flat, (args, kwargs))
    if not found:
        return op(*args, **kwargs)
    counts = {each.flat_values.shape[0] for each in found} - {None}
    levels = zip(*(each.nested_row_splits for each in found), strict=False)
    rows_differ = any(len({each.shape[0] for each in level} - {None}) > 1 for level in levels)
    if len(counts) > 1 or rows_differ or len({each.ragged_rank for each in found}) > 1:
        raise ValueError(
            f"map_flat_values got ragged tensors of shapes {[str(each.shape) for each in found]}, "
            f"with {sorted(counts)} values. Give all the same rows."
        )
    partitions = tuple(map(common, *(nested_of(each).partitions for each in found)))
    model = assembled(Nested(found[0].flat_values, partitions), splits_dtype(*found))
    return model.with_flat_values(op(*args, **kwargs))


def _elementwise(op: Callable[..., Any], count: int) -> StandIn:
    def on_each_value(*args: Any) -> Any:
        return elementwise(lambda *flats: op(*flats, *args[count:]), *args[:count])

    return count, on_each_value


def _add_n(inputs: Any, name: str | None) -> Any:
    return elementwise(lambda *flats: arithmetic.add_n(flats, name), *inputs)


def _one_hot(indices: Any, depth: Any, on: Any, off: Any, axis: Any, *rest: Any) -> Any:
    x = nested_of(indices)
    if axis not in (None, -1) and (axis := x.axis(axis, extra=1) - x.depth) < 1:
        raise ValueError("one_hot's new axis must come after the ragged ones. Leave axis out.")
    return indices.with_flat_values(sequences.one_hot(x.flat, depth, on, off, axis, *rest))


def _embedding_lookup(params: Any, ids: Any, *rest: Any) -> Any:
    if not isinstance(params, RaggedTensor):
        return map_flat_values(networks.embedding_lookup, params, ids, *rest)
    raise TypeError("embedding_lookup takes a dense table. For a ragged one, use tl.gather.")


# These work element by element, on this many operands, though no one primitive's record says so.
_COMPOSED: dict[Callable[..., Any], int] = {
    activations.gelu: 1,
    arithmetic.truediv: 2,
    complex_parts.conj: 1,
    complex_parts.real: 1,
    constants.ones_like: 1,
    constants.zeros_like: 1,
    layers.dropout: 1,
    logic.logical_xor: 2,
    losses.sigmoid_cross_entropy_with_logits: 2,
}
_SEGMENT_OPS = (
    scattering.unsorted_segment_sum,
    segments.unsorted_segment_max,
    segments.unsorted_segment_mean,
    segments.unsorted_segment_min,
)
STAND_INS: dict[Callable[..., Any], StandIn] = {
    arithmetic.add_n: (1, _add_n),
    constants.fill: (1, ragged_shape.fill),
    gathering.gather: (2, ragged_gathering.gather),
    gathering.gather_nd: (2, ragged_gathering.gather_nd),
    joining.concat: (1, ragged_joining.concat),
    joining.stack: (1, ragged_joining.stack),
    masking.where: (3, ragged_gathering.where),
    networks.embedding_lookup: (2, _embedding_lookup),
    networks.softmax: (1, ragged_reductions.softmax),
    rearranging.broadcast_to: (2, ragged_shape.broadcast_to),
    rearranging.reverse: (1, ragged_rearranging.reverse),
    rearranging.tile: (1, ragged_rearranging.tile),
    reductions.reduce_mean: (1, ragged_reductions.reduce_mean),
    scans.cumsum: (1, ragged_reductions.cumsum),
    sequences.one_hot: (1, _one_hot),
    shapes.expand_dims: (1, ragged_rearranging.expand_dims),
    shapes.rank: (1, ragged_shape.rank),
    shapes.reshape: (2, ragged_shape.reshape),
    shapes.shape: (1, ragged_shape.shape),
    shapes.squeeze: (1, ragged_rearranging.squeeze),
    slicing.split: (1, ragged_joining.split),
    statistics.reduce_std: (1, ragged_reductions.reduce_std),
    statistics.reduce_variance: (1, ragged_reductions.reduce_variance),
    **{op: (1, partial(ragged_reductions.reduce, op)) for op in ragged_reductions.BY_SEGMENT},
    **{op: (2, partial(ragged_reductions.per_segment, op)) for op in _SEGMENT_OPS},
    **{op: _elementwise(op, count) for op, count in _COMPOSED.items()},
}

_signature = cache(inspect.signature)


def _entry(op: Callable[..., Any]) -> StandIn | None:
    own = MAKEUPS[op].own if op in MAKEUPS else None
    if op in STAND_INS or own is None or own.kind is not Kind.ELEMENTWISE:
        return STAND_INS.get(op)
    parameters = _signature(op).parameters.values()
    return _elementwise(op, sum(each.default is each.empty for each in parameters))


def _is_ragged(value: Any) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return any(isinstance(each, RaggedTensor | ragged_shape.DynamicRaggedShape) for each in items)


def _stand_in(op: Callable[..., Any], args: Any, kwargs: Any) -> Callable[[], Any] | None:
    if not any(map(_is_ragged, (*args, *kwargs.values()))) or not (entry := _entry(op)):
        return None
    (count, function), call = entry, _signature(op).bind(*args, **kwargs)
    call.apply_defaults()
    return None if any(map(_is_ragged, call.args[count:])) else partial(function, *call.args)


DISPATCHERS.append(_stand_in)
