"""Seeing gathers and scatters as moves of whole rows, and refusing bad indices. For both devices."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tensorlab._kernels import Array, Refusal, Sizes

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class Slabs(NamedTuple):
    """A tensor seen as ``batches * each`` tables, whose rows are what one index picks."""

    batches: int
    each: int  # How many neighbouring tables share one batch of indices.
    rows: int
    width: int


@lru_cache(maxsize=1024)
def slabs_of(shape: Sizes, indices_rank: int, axis: int, batch_dims: int) -> Slabs:
    axis %= len(shape)
    batch_dims += indices_rank * (batch_dims < 0)
    batches, each = math.prod(shape[:batch_dims]), math.prod(shape[batch_dims:axis])
    return Slabs(batches, each, shape[axis], math.prod(shape[axis + 1 :]))


def first_fault(name: str, indices: Array, faults: Array) -> str:
    """The first index at fault with its position, as in ``indices[0, 2] = 7``."""
    at = np.unravel_index(faults.argmax(), faults.shape)
    position = f"[{', '.join(map(str, at))}]" if at else ""
    return f"{name}{position} = {indices[at].tolist()}"


def valid_range(limit: int) -> str:
    return f"Use values from 0 to {limit - 1}" if limit else "There is nothing to pick"


def _any_outside(indices: Array, limit: int) -> bool:
    """Read as unsigned, a negative index is huge, so one pass finds both kinds of fault."""
    highest = (
        np.maximum.reduce(indices.view(_UNSIGNED[indices.itemsize]), None) if indices.size else -1
    )
    return int(highest) >= min(limit, 1 << 8 * indices.itemsize - 1)


def check_picks(indices: Array, shape: Sizes, axis: int) -> None:
    """Every index must lie on ``axis`` of ``shape``."""
    limit = shape[axis]
    if _any_outside(indices, limit):
        raise Refusal(
            f"got {first_fault('indices', indices, (indices < 0) | (indices >= limit))}, which is not "
            f"in [0, {limit}), the range of axis {axis % len(shape)} of shape {shape}.\n"
            f"{valid_range(limit)}; a negative one does not count from the end."
        )


def check_labels(labels: Array, classes: int) -> None:
    if _any_outside(labels, classes):
        raise Refusal(
            f"got {first_fault('labels', labels, (labels < 0) | (labels >= classes))}, outside the "
            f"valid range [0, {classes}).\nNumber the classes from 0, and give logits one column "
            "for each."
        )


def check_segments(ids: Array, count: int) -> None:
    if ids.size and ids.max() >= count:
        raise Refusal(
            f"got {first_fault('segment_ids', ids, ids >= count)}, which is out of range for "
            f"{count} segments. Raise num_segments, or use a negative id to leave a value out."
        )


def outside_shape(indices: Array, shape: Sizes, batch_dims: int) -> Refusal:
    """The error for coordinates of which at least one lies outside ``shape``."""
    limits = shape[batch_dims : batch_dims + indices.shape[-1]]
    faults = np.asarray(((indices < 0) | (indices >= limits)).any(-1))
    return Refusal(
        f"got {first_fault('indices', indices, faults)}, which does not index into shape "
        f"{shape[batch_dims:]}.\nEach coordinate must be at least 0 and below its axis's size."
    )
