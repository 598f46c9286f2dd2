"""Repeating and reversing a ragged tensor's rows, and adding or dropping axes of size 1."""

import math
from typing import Any

from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._core.shape import LARGEST
from tensorlab._kernels import Array
from tensorlab._ops import constants, gathering, rearranging, shapes
from tensorlab._ops.ragged.nested import expanded, knowing_nrows, rearranged, take
from tensorlab._ops.ragged.partitions import checked, listed, of_lengths
from tensorlab._ops.ragged.tensor import assembled, nested_of, splits_dtype
from tensorlab._tensor.settings import computable, integers
from tensorlab._tensor.tensor import convert


def fixed_axes(axis: Any, what: str, or_scalar: bool = True) -> tuple[int, ...]:
    axes = integers(axis, what, or_scalar)
    if type(axes) is not tuple:
        raise ValueError(f"For a ragged tensor, {what} must be known when the graph is built.")
    return axes


def _check_multiples(multiples: Array, rank: Array, count: Array) -> None:
    if multiples.shape != (rank,) or (multiples < 0).any():
        raise invalid(
            f"tile got multiples {multiples.tolist()} for a ragged tensor of rank {rank}. "
            "Give a count of 0 or more for each axis."
        )
    if int(count) * math.prod(multiples.clip(1).tolist()) > LARGEST:
        raise invalid(f"tile got multiples {multiples.tolist()}, which give over 2**63 - 1 values.")


def tile(input: Any, multiples: Any, name: str | None) -> Any:
    x = nested_of(input)
    given, nrows = integers(multiples, "tile's multiples"), x.nrows
    counts = constants.cast(convert(computable(given), hint=int64), int64)
    items = sum(each.nrows for each in x.partitions) + shapes.size(x.flat, int64)
    counts = checked(_check_multiples, counts, x.rank, items)
    inner = [1, *(counts[axis] for axis in range(x.depth + 1, x.rank))]
    x = x.holding(rearranging.tile(x.flat, inner)).in_one_row()
    for axis in range(x.depth, 0, -1):
        old = x.partitions[axis - 1]
        new = of_lengths(old.lengths * counts[axis - 1])
        rows, places = new.positions()
        picks = gathering.gather(old.starts, rows) + places % gathering.gather(old.lengths, rows)
        x = rearranged(x, axis, new, picks)
    known = [0] if type(nrows) is int and not nrows else []
    if type(given) is tuple:
        known += [count and nrows * count for count in given[:1] if count >= 0]
    return assembled(knowing_nrows(x.below(), *known), splits_dtype(input))


def reverse(tensor: Any, axis: Any, name: str | None) -> Any:
    if isinstance(axis, int):
        raise TypeError(f"reverse takes a list of axes. Write [{axis}].")
    x = nested_of(tensor)
    axes = {x.axis(each) for each in fixed_axes(axis, "reverse's axis", or_scalar=False)}
    steps = (-1 if at in axes else 1 for at in range(max(axes, default=0) + 1))
    return tensor[tuple(slice(None, None, step) for step in steps)]


def expand_dims(input: Any, axis: Any, name: str | None) -> Any:
    x = nested_of(input)
    at = x.axis(axis, extra=1)
    return assembled(expanded(x, at), splits_dtype(input))


def _check_single(starts: Array, lengths: Array) -> None:
    if (lengths != 1).any():
        raise invalid(f"squeeze can drop only an axis of size 1, and found {listed(lengths)}.")


def squeeze(input: Any, axis: Any, name: str | None) -> Any:
    if axis is None:
        raise ValueError("squeeze needs an axis for a ragged tensor, whose sizes vary. Pass axis=.")
    x = nested_of(input)
    axes = {x.axis(each) for each in fixed_axes(axis, "squeeze's axis")}
    if inner := [at - x.depth for at in axes if at > x.depth]:
        x = x.holding(shapes.squeeze(x.flat, inner))
    x = x.in_one_row()
    for at in sorted((at for at in axes if at < x.depth), reverse=True):
        gone = x.partitions[at]
        picks = checked(_check_single, gone.starts, gone.lengths)
        x = take(x.below(at + 1), picks).under(*x.partitions[:at])
    return assembled(x, splits_dtype(input))[0]
