"""Ops that only check values on the host, and pass their first input through."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.views import ONLY_CHECKS, unchanged


def _host_check(
    id: str,
    name: str,
    node: str,
    rule: Callable[..., Spec],
    verify: Callable[..., None],
    **fields: Any,
) -> Op:
    def plan(on: Target, out: Layout, *inputs: Layout, **settings: Any) -> Run:
        check, shapes = partial(verify, **settings), [each.shape for each in inputs]

        def run(*buffers: Array) -> Array:
            check(*map(np.ndarray.reshape, buffers, shapes))
            return buffers[0]

        return run

    why = "The host has to wait for the verdict in any case."
    return Op(
        id, node, Kind.OTHER, rule, plan, name=name, no_kernel=ONLY_CHECKS, on_host=why, **fields
    )


def _lengths_rule(partition: TensorBase, count: TensorBase) -> Spec:
    if partition.ndim not in (None, 1):
        raise invalid(f"A ragged tensor's rows are cut by a vector, not shape {partition._shape}.")
    return partition._shape or (None,), partition._dtype


def _splits_rule(splits: TensorBase, count: TensorBase) -> Spec:
    if splits._shape == (0,):
        raise invalid("from_row_splits got empty row_splits. For no rows at all, pass [0].")
    return _lengths_rule(splits, count)


def _check_splits(splits: Array, count: Array) -> None:
    if splits[0] != 0 or splits[-1] != count:
        raise Refusal(
            f"got row_splits from {splits[0]} to {splits[-1]} for {count} values. "
            f"They must start at 0 and end at {count}."
        )
    falls = np.flatnonzero(splits[1:] < splits[:-1])
    if falls.size:
        at = falls[0]
        raise Refusal(
            f"got row_splits that fall from {splits[at]} to {splits[at + 1]}, so row {at} would end "
            "before it starts. If these are lengths, use from_row_lengths."
        )


def _check_lengths(lengths: Array, count: Array) -> None:
    wrong = np.flatnonzero((lengths < 0) | (lengths > count))
    if wrong.size:
        raise Refusal(
            f"got length {lengths[wrong[0]]} for row {wrong[0]}. "
            f"With {count} values, each length must be from 0 to {count}."
        )
    if lengths.sum() != count:
        raise Refusal(
            f"got row_lengths that add up to {lengths.sum()} for {count} values. "
            "Every value must be in exactly one row."
        )


def _same_rule(first: TensorBase, second: TensorBase, what: str) -> Spec:
    return first._shape, first._dtype


def _check_same(first: Array, second: Array, what: str) -> None:
    if not np.array_equal(first, second):
        raise Refusal(
            f"got sparse tensors whose {what} differ. It pairs values by their place in the list, "
            "so all need the same entries in the same order. To add unlike ones, use tl.sparse.add."
        )


def _check_divisor(divisor: Array) -> None:
    if not divisor.all():
        raise Refusal(
            "cannot divide a sparse tensor's stored value by zero. "
            "Replace the divisor's zeros first, as in tl.where(d == 0, 1.0, d)."
        )


CHECK_SPLITS = _host_check(
    "check_splits", "from_row_splits", "RaggedFromRowSplits", _splits_rule, _check_splits
)
CHECK_LENGTHS = _host_check(
    "check_lengths", "from_row_lengths", "RaggedFromRowLengths", _lengths_rule, _check_lengths
)
# check(*arrays) raises its own error. The first input is an integer tensor that the result needs.
CHECK_ROWS = _host_check(
    "check_rows",
    "ragged",
    "CheckRows",
    lambda first, *others, check: (first._shape, first._dtype),
    lambda *arrays, check: check(*arrays),
)
CHECK_SAME = _host_check("check_same", "sparse.map_values", "CheckSame", _same_rule, _check_same)
CHECK_DIVISOR = _host_check(
    "check_divisor", "divide", "CheckDivisor", unchanged, _check_divisor, moves=(0,)
)
