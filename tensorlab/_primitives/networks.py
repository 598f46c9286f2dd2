"""Softmax and cross-entropy.

``exp`` overflows float32 beyond 88, so each kernel first takes the largest value off, which changes
no probability.
"""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import FLOATS, check_kind, checked_axis, common_shape
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import around
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.indices import check_indices, first_fault
from tensorlab._primitives.rearranging import plan_swap


@CPU.plain("softmax")
@cached
@njit(nogil=True, error_model="numpy")
def softmax(x: Array, out: Array) -> None:
    """Along the middle axis: take off the peak, so that ``exp`` cannot overflow, and normalise."""
    outer, count, inner = x.shape
    for i in range(outer):
        for j in range(inner):
            peak, total = x[i, 0, j], 0.0
            for k in range(count):
                peak = max(peak, x[i, k, j])
            for k in range(count):
                out[i, k, j] = np.exp(x[i, k, j] - peak)
                total += out[i, k, j]
            for k in range(count):
                out[i, k, j] /= total


@CPU.plain("log_softmax")
@cached
@njit(nogil=True)
def log_softmax(x: Array, out: Array) -> None:
    """The logarithm of a quotient is a difference, so no probability is rounded to 0 on the way."""
    outer, count, inner = x.shape
    for i in range(outer):
        for j in range(inner):
            peak, total = x[i, 0, j], 0.0
            for k in range(count):
                peak = max(peak, x[i, k, j])
            for k in range(count):
                total += np.exp(x[i, k, j] - peak)
            for k in range(count):
                out[i, k, j] = x[i, k, j] - peak - np.log(total)


def _normaliser(name: str, node: str) -> Op:
    def rule(x: TensorBase, axis: int | None) -> Spec:
        check_kind(name, x._dtype, FLOATS)
        if x._shape is not None and axis is not None:
            checked_axis(name, axis, x._shape)
        return x._shape, x._dtype

    def plan(on: Target, out: Layout, x: Layout, axis: int) -> Run:
        return on.launcher(out, views=[around(x.shape, axis)] * 2)

    return Op(name, node, Kind.OTHER, rule, widens_half(plan))


SOFTMAX = _normaliser("softmax", "Softmax")
LOG_SOFTMAX = _normaliser("log_softmax", "LogSoftmax")

LOSS_NAME = "sparse_softmax_cross_entropy_with_logits"


def label_misfit(logits: Shape, labels: Shape) -> str | None:
    if logits is None or (logits and compatible(logits[:-1], labels)):
        return None
    remedy = (
        "Labels are class numbers; turn one-hot rows into them with tl.argmax(labels, -1)."
        if logits and logits == labels
        else "Give one label for each row of logits, whose last axis holds the classes."
    )
    return f"{LOSS_NAME} got labels of shape {labels} for logits of shape {logits}.\n{remedy}"


def _loss_rule(logits: TensorBase, labels: TensorBase) -> Spec:
    if misfit := label_misfit(logits._shape, labels._shape):
        raise invalid(misfit)
    check_kind(LOSS_NAME, logits._dtype, FLOATS, "logits")
    check_indices(LOSS_NAME, labels, "labels")
    if logits._shape is None:
        return labels._shape, logits._dtype
    if logits._shape[-1] == 0:
        raise invalid(f"{LOSS_NAME} got logits of shape {logits._shape}. Give at least one class.")
    return merged(logits._shape[:-1], labels._shape), logits._dtype


@CPU.plain("cross_entropy")
@cached
@njit(nogil=True)
def cross_entropy(logits: Array, labels: Array, out: Array) -> None:
    """For each row, minus the log-softmax of its label's logit."""
    rows, classes = logits.shape
    for i in range(rows):
        peak, total = logits[i, 0], 0.0
        for k in range(classes):
            peak = max(peak, logits[i, k])
        for k in range(classes):
            total += np.exp(logits[i, k] - peak)
        out[i] = np.log(total) - (logits[i, labels[i]] - peak)


@widens_half
def _plan_loss(on: Target, out: Layout, logits: Layout, labels: Layout) -> Run:
    classes = logits.shape[-1]
    launch = on.launcher(out, views=((out.size, classes), None, (out.size,)), work=logits.size)

    def run(scores: Any, picks: Any) -> Any:
        if on.any_outside(picks, (classes,)):
            given = on.to_host(picks).reshape(labels.shape)
            raise Refusal(
                f"got {first_fault('labels', given, (given < 0) | (given >= classes))}, outside the "
                f"valid range [0, {classes}).\nNumber the classes from 0, and give logits one column "
                "for each."
            )
        return launch(scores, picks)

    return run


CROSS_ENTROPY = Op(
    "cross_entropy",
    "SparseSoftmaxCrossEntropyWithLogits",
    Kind.OTHER,
    _loss_rule,
    _plan_loss,
    name=LOSS_NAME,
)


DENSE_LOSS_NAME = "softmax_cross_entropy_with_logits"


def _dense_loss_rule(logits: TensorBase, labels: TensorBase, axis: int | None) -> Spec:
    shape = common_shape(DENSE_LOSS_NAME, (logits, labels), "Give a probability for each logit.")
    if shape is None or axis is None:
        return shape and (None,) * (len(shape) - 1), logits._dtype
    at = checked_axis(DENSE_LOSS_NAME, axis, shape)
    return shape[:at] + shape[at + 1 :], logits._dtype


@CPU.plain("softmax_cross_entropy")
@cached
@njit(nogil=True)
def softmax_cross_entropy(logits: Array, labels: Array, out: Array) -> None:
    """For each row, minus the log-softmax of every logit, weighted by its label."""
    rows, classes = logits.shape
    for i in range(rows):
        peak, total, loss = -np.inf, 0.0, 0.0
        for k in range(classes):
            peak = max(peak, logits[i, k])
        for k in range(classes):
            total += np.exp(logits[i, k] - peak)
        for k in range(classes):
            loss += labels[i, k] * (np.log(total) - (logits[i, k] - peak))
        out[i] = loss


@widens_half
def _plan_dense_loss(on: Target, out: Layout, logits: Layout, labels: Layout, axis: int) -> Run:
    outer, classes, inner = around(logits.shape, axis)
    if not logits.size:
        return lambda *_: on.from_host(np.zeros(out.size, out.dtype))
    launch = on.launcher(out, views=[(out.size, classes)] * 2 + [None], work=logits.size)
    if inner == 1:
        return launch
    as_rows = plan_swap(on, Layout((outer, classes, inner), logits.dtype))
    return lambda logits, labels: launch(as_rows(logits), as_rows(labels))


SOFTMAX_CROSS_ENTROPY = Op(
    "softmax_cross_entropy",
    "SoftmaxCrossEntropyWithLogits",
    Kind.OTHER,
    _dense_loss_rule,
    _plan_dense_loss,
    name=DENSE_LOSS_NAME,
)
