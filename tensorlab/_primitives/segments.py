"""The extreme of each segment, and the checks of ids that say how many segments there are."""

from functools import partial
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import REALS
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.cpu.gathering import any_between, any_outside
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.checks import _host_check
from tensorlab._primitives.indices import as_table, check_indices, first_fault
from tensorlab._primitives.scattering import checked_segments, segments_rule
from tensorlab._primitives.views import unchanged


@widens_half
def _plan_extreme(
    on: Target, out: Layout, data: Layout, ids: Layout, count: int, start: Any
) -> Run:
    """A scatter into a table that holds ``start``."""
    table = as_table(out.shape, 1)
    launch = on.launcher(out, views=(table, None, (ids.size, table[1]), table), work=data.size)

    def run(rows: Any, picks: Any) -> Any:
        picks = checked_segments(on, picks, data, ids, count)
        return launch(on.from_host(np.full(out.size, start, out.dtype)), picks, rows)

    return run


def _extreme(id: str, node: str, combine: Any) -> Op:
    rule = partial(segments_rule, id, REALS)
    return Op(id, node, Kind.OTHER, rule, _plan_extreme, family="scatter", scalar=combine)


SEGMENT_MAX = _extreme("unsorted_segment_max", "UnsortedSegmentMax", scalars.maximum)
SEGMENT_MIN = _extreme("unsorted_segment_min", "UnsortedSegmentMin", scalars.minimum)


def _sorted_rule(ids: TensorBase) -> Spec:
    check_indices("A segment op", ids, "segment_ids")
    if ids.ndim not in (None, 1):
        raise invalid(f"segment_ids must be a vector, one id for each row; got shape {ids._shape}.")
    return ids._shape or (None,), ids._dtype


def _check_sorted(ids: Array) -> None:
    if ids.size and (ids[0] < 0 or (ids[1:] < ids[:-1]).any()):
        falls = ids < np.append(0, ids[:-1])
        raise Refusal(
            f"got {first_fault('segment_ids', ids, falls)}, and ids must rise from 0 or more. "
            "For any order, use the op whose name starts with unsorted_."
        )


def _check_classes(ids: Array, argument: str, count: int) -> None:
    if (
        any_between(ids.ravel(), -(2**63), -1)
        if count is ...
        else any_outside(ids, (max(count, 0),))
    ):
        wrong = ids < 0 if ids.min() < 0 else ids >= count
        remedy = "It cannot be negative." if ids.min() < 0 else f"There are only {count} classes."
        raise Refusal(f"got {first_fault(argument, ids, wrong)}, which is out of range. {remedy}")


CHECK_SORTED = _host_check(
    "check_sorted", "A segment op", "CheckSorted", _sorted_rule, _check_sorted, effects=True
)
CHECK_CLASSES = _host_check(
    "check_classes", "Counting", "CheckClasses", unchanged, _check_classes, effects=True
)
