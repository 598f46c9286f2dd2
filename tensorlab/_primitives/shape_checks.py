"""What composed ops must check of shapes, counts and indices, which a graph may learn only late."""

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import common_dtype
from tensorlab._core.shape import Shape, TensorShape, compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Refusal
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import strides_of
from tensorlab._primitives.indices import check_indices, first_fault
from tensorlab._primitives.views import ONLY_CHECKS, view

FEW_INTEGERS = "No loop runs: Python works out a few integers."


def _ensure_rule(x: TensorBase, shape: Shape, complaint: str) -> Spec:
    if not compatible(x._shape, shape):
        raise invalid(complaint.format(got=x.shape, wanted=TensorShape(shape)))
    return merged(x._shape, shape), x._dtype


ENSURE_SHAPE = view("ensure_shape", "EnsureShape", _ensure_rule)


def _counts_check(name: str, argument: str, limit: Callable[..., int], rule: Any) -> Op:
    """An op that passes counts on, if each is from 0 to ``limit(shape, **settings)``."""

    def plan(on: Target, out: Layout, counts: Layout, x: Layout, **settings: Any) -> Run:
        most = limit(x.shape, **settings)

        def run(buffer: Any, x: Any) -> Any:
            if on.any_outside(buffer, (most + 1,)):
                given = on.to_host(buffer).reshape(counts.shape)
                fault = first_fault(argument, given, (given < 0) | (given > most))
                raise Refusal(f"got {fault}. Use counts from 0 to {most:,}.")
            return buffer

        return run

    id = f"check_{argument}"
    return Op(id, id, Kind.OTHER, rule, plan, name=name, moves=(0,), no_kernel=ONLY_CHECKS)


def _repeats_rule(repeats: TensorBase, x: TensorBase, axis: int) -> Spec:
    return repeats._shape, repeats._dtype


def _lengths_rule(lengths: TensorBase, x: TensorBase, seq_axis: int, batch_axis: int) -> Spec:
    check_indices("reverse_sequence", lengths, "seq_lengths")
    axes = range(2**63 - 1 if x.ndim is None else x.ndim)
    if seq_axis == batch_axis or seq_axis not in axes or batch_axis not in axes:
        raise invalid(
            f"reverse_sequence got seq_axis={seq_axis} and batch_axis={batch_axis} for shape "
            f"{x.shape}. Name two different axes, counting from the front."
        )
    wanted = (None if x._shape is None else x._shape[batch_axis],)
    if not compatible(lengths._shape, wanted):
        raise invalid(
            f"reverse_sequence got seq_lengths of shape {lengths.shape} for shape {x.shape}. "
            f"Give a vector with one length for each position on axis {batch_axis}."
        )
    return merged(lengths._shape, wanted), lengths._dtype


# The limit keeps the sum of the repeats within int64.
CHECK_REPEATS = _counts_check(
    "repeat", "repeats", lambda shape, axis: 2**62 // max(shape[axis], 1), _repeats_rule
)
CHECK_SEQ_LENGTHS = _counts_check(
    "reverse_sequence", "seq_lengths", lambda shape, seq_axis, **_: shape[seq_axis], _lengths_rule
)


def _strides_rule(indices: TensorBase, dims: TensorBase) -> list[Spec]:
    check_indices("unravel_index", indices)
    if indices.ndim not in (None, 0, 1) or dims.ndim not in (None, 1):
        raise invalid(
            f"unravel_index got indices of shape {indices.shape} and dims of shape {dims.shape}. "
            "Pass one offset or a vector of them, and a list of sizes."
        )
    count = None if dims._shape is None else dims._shape[0]
    shape = None if indices.ndim is None else (count, *[1] * indices.ndim)
    return [(shape, common_dtype("unravel_index", indices, dims))] * 2


def _plan_strides(on: Target, out: list[Layout], indices: Layout, dims: Layout) -> Run:
    most = np.iinfo(dims.dtype).max

    def run(offsets: Any, buffer: Any) -> list[Any]:
        sizes = tuple(on.to_host(buffer).tolist())
        count = math.prod(sizes)
        if min(sizes, default=1) < 1 or count > most:
            raise Refusal(
                f"got dims {list(sizes)}. Each size must be at least 1, and their product must fit "
                f"in {dims.dtype}."
            )
        if on.any_outside(offsets, (count,)):
            given = on.to_host(offsets).reshape(indices.shape)
            fault = first_fault("indices", given, (given < 0) | (given >= count))
            raise Refusal(f"got {fault} for dims {list(sizes)}. Use offsets from 0 to {count - 1}.")
        return [on.from_host(np.array(strides_of(sizes), dims.dtype)), buffer]

    return run


# Each axis's stride and size, shaped to broadcast with offsets that are checked against them.
STRIDES_AND_SIZES = Op(
    "strides_and_sizes",
    "UnravelIndex",
    Kind.OTHER,
    _strides_rule,
    _plan_strides,
    name="unravel_index",
    no_kernel=FEW_INTEGERS,
)


def _broadcast_rule(x: TensorBase, y: TensorBase) -> Spec:
    check_indices("broadcast_dynamic_shape", x, "sizes")
    if {x.ndim, y.ndim} - {None, 1}:
        raise invalid(
            f"broadcast_dynamic_shape got tensors of shapes {x.shape} and {y.shape}. "
            "Pass two vectors of sizes, such as tl.shape(x) and tl.shape(y)."
        )
    ranks: list[Any] = [(each._shape or (None,))[0] for each in (x, y)]
    return (None if None in ranks else max(ranks),), common_dtype("broadcast_dynamic_shape", x, y)


def _plan_broadcast(on: Target, out: Layout, *shapes: Layout) -> Run:
    def run(*buffers: Any) -> Any:
        x, y = (on.to_host(buffer).tolist() for buffer in buffers)
        pairs = list(zip_longest(x[::-1], y[::-1], fillvalue=1))[::-1]
        if any(a != b and 1 not in (a, b) for a, b in pairs):
            raise Refusal(
                f"cannot broadcast shapes {x} and {y}. Shapes line up from the right, and each "
                "pair of sizes must be equal or include a 1."
            )
        return on.from_host(np.array([b if a == 1 else a for a, b in pairs], out.dtype))

    return run


BROADCAST_SHAPES = Op(
    "broadcast_dynamic_shape",
    "BroadcastArgs",
    Kind.OTHER,
    _broadcast_rule,
    _plan_broadcast,
    no_kernel=FEW_INTEGERS,
)
