"""Joining ragged tensors, and cutting one into pieces."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from tensorlab._core.dtypes import int32, int64
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.rules import common_dtype
from tensorlab._kernels import Array
from tensorlab._ops import joining, rearranging, shapes
from tensorlab._ops.ragged.nested import Nested, deepened, expanded, knowing_nrows, take
from tensorlab._ops.ragged.partitions import Partition, checked, common, count_to, of_lengths
from tensorlab._ops.ragged.tensor import RaggedTensor, assembled, nested_of, splits_dtype
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.joining import CONCAT
from tensorlab._tensor.settings import fixed_integer, integers
from tensorlab._tensor.tensor import convert


def _listed(op: str, values: Any) -> list[Any]:
    given = list(values) if isinstance(values, list | tuple) else [values]
    if not given:
        raise ValueError(f"{op} got an empty list. Give it at least one tensor.")
    return given


def _of_one_depth(op: str, values: Sequence[Any]) -> list[Nested]:
    hint = next((each.dtype for each in values if isinstance(each, RaggedTensor)), None)
    parts = [nested_of(each, hint) for each in values]
    common_dtype(op, *(part.flat for part in parts))
    if len(ranks := {part.rank for part in parts}) > 1:
        raise ValueError(
            f"{op} needs tensors of one rank, and got {sorted(ranks)}. Add axes with tl.expand_dims."
        )
    depth = max(min(parts[0].rank - 1, 1), *(part.depth for part in parts))
    return [deepened(part, depth) for part in parts]


def _end_to_end(parts: Sequence[Nested]) -> Nested:
    levels = zip(*(part.partitions for part in parts), strict=True)
    partitions = (of_lengths(joining.concat([each.lengths for each in at], 0)) for at in levels)
    return Nested(joining.concat([part.flat for part in parts], 0), tuple(partitions))


def _check_row_counts(counts: Array) -> None:
    if (counts != counts[0]).any():
        raise invalid(
            f"Tensors of {counts.tolist()} rows cannot be joined row by row. "
            "Give each the same number, or join them along axis 0."
        )


def _joined(parts: Sequence[Nested], axis: int) -> Nested:
    if axis == 0:
        return _end_to_end(parts)
    depth = parts[0].depth
    levels = zip(*(part.partitions[: min(axis - 1, depth)] for part in parts), strict=True)
    above = [Partition(common(*level).splits) for level in levels]
    if axis > depth:
        joined = Nested(joining.concat([part.flat for part in parts], axis - depth), tuple(above))
        return knowing_nrows(joined, *(part.nrows for part in parts))
    # All the parts' first rows, then all their second rows, and so on. Then each group is one row.
    inner = [part.below(axis - 1) for part in parts]
    nrows = checked(_check_row_counts, [part.nrows for part in inner])[0]
    order = shapes.reshape(count_to(len(parts) * nrows), [len(parts), nrows])
    mixed = take(_end_to_end(inner), shapes.reshape(rearranging.transpose(order), [-1]))
    joined = mixed.below().under(*above, Partition(mixed.partitions[0].splits[:: len(parts)]))
    return knowing_nrows(joined, *(part.nrows for part in parts))


def concat(values: Any, axis: Any, name: str | None) -> Any:
    given = _listed("concat", values)
    if len(given) == 1:
        return given[0]
    parts = _of_one_depth("concat", given)
    joined = _joined(parts, parts[0].axis(axis))
    return assembled(joined, splits_dtype(*given))


@composed_of(CONCAT, GATHER)
def stack(values: Any, axis: int = 0, name: str | None = None) -> Any:
    """Tensors of one rank along a new ``axis``. Unlike ``tl.stack``'s, their sizes may differ.

    >>> tl.ragged.stack([[1, 2, 3], [4]])
    <tl.RaggedTensor [[1, 2, 3], [4]]>
    """
    given = _listed("stack", values)
    parts = _of_one_depth("stack", given)
    at, rank = parts[0].axis(axis, extra=1), parts[0].rank
    if at == rank and not any(isinstance(each, RaggedTensor) for each in given):
        return joining.stack(given, at, name)
    joined = _joined([deepened(expanded(part, at), 1) for part in parts], at)
    return assembled(joined, int32 if rank == 1 else splits_dtype(*given))  # As TensorFlow's are.


def split(value: Any, num_or_size_splits: Any, axis: Any, num: Any, name: Any) -> list[Any]:
    at = nested_of(value).axis(axis)
    size, how = value.shape[at], convert(num_or_size_splits, hint=int64)
    if size is None:
        raise ValueError(
            f"split needs the size of axis {axis}, and shape {value.shape} has none. Use slices."
        )
    if how.ndim == 0:
        count = fixed_integer(how, "split's number of pieces")
        sizes = [size // count] * count if 0 < count <= max(size, 1) else [-2]
    else:
        sizes = [fixed_integer(each, "A size") for each in integers(how, "split's sizes")]
        if sizes.count(-1) == 1:
            sizes[sizes.index(-1)] = size - sum(sizes) - 1
    if sum(sizes) != size or min(sizes, default=-1) < 0 or num not in (None, len(sizes)):
        raise invalid(
            f"split cannot cut an axis of size {size} by {num_or_size_splits}. "
            "Give a count that divides it, or sizes that add up to it."
        )
    before = (slice(None),) * at
    return [value[(*before, slice(*ends))] for ends in pairwise(accumulate(sizes, initial=0))]
