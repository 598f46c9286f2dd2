"""Softmax and cross-entropy. Each first takes the largest value off, so that ``exp`` cannot overflow."""

import numpy as np
from numba import cuda

from tensorlab._kernels import Array
from tensorlab._kernels.cuda.constants import as_dtype, each_kernel, mapped
from tensorlab._kernels.cuda.elementwise import pairwise_with
from tensorlab._kernels.cuda.memory import DeviceArray, empty
from tensorlab._kernels.cuda.numbers import divide, exp, log
from tensorlab._kernels.cuda.reductions import reduced
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import lowest, wide_zero
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.shared import scalars


@CUDA.plain("softmax")
@cuda.jit
def softmax(x: Array, out: Array) -> None:
    """A thread to each line along the middle axis: take off the peak, and normalise."""
    outer, count, inner = x.shape
    for line in range(cuda.grid(1), outer * inner, cuda.gridsize(1)):
        i, j = divmod(line, inner)
        peak, total = x[i, 0, j], np.float64(0)
        for k in range(count):
            peak = max(peak, x[i, k, j])
        for k in range(count):
            out[i, k, j] = exp(x[i, k, j] - peak)
            total += out[i, k, j]
        for k in range(count):
            out[i, k, j] /= total


@CUDA.plain("log_softmax")
@cuda.jit
def log_softmax(x: Array, out: Array) -> None:
    """The logarithm of a quotient is a difference, so no probability is rounded to 0 on the way."""
    outer, count, inner = x.shape
    for line in range(cuda.grid(1), outer * inner, cuda.gridsize(1)):
        i, j = divmod(line, inner)
        peak, total = x[i, 0, j], np.float64(0)
        for k in range(count):
            peak = max(peak, x[i, k, j])
        for k in range(count):
            total += exp(x[i, k, j] - peak)
        for k in range(count):
            out[i, k, j] = x[i, k, j] - peak - log(total)


@CUDA.plain("cross_entropy")
@cuda.jit
def cross_entropy(logits: Array, labels: Array, out: Array) -> None:
    """A thread to a row: minus the log-softmax of its label's logit."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        peak, total = logits[i, 0], np.float64(0)
        for k in range(logits.shape[1]):
            peak = max(peak, logits[i, k])
        for k in range(logits.shape[1]):
            total += exp(logits[i, k] - peak)
        out[i] = log(total) - (logits[i, labels[i]] - peak)


@CUDA.plain("softmax_cross_entropy")
@cuda.jit
def softmax_cross_entropy(logits: Array, labels: Array, out: Array) -> None:
    """A thread to a row: minus the log-softmax of every logit, weighted by its label."""
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        peak, total, loss = logits[i, 0], np.float64(0), np.float64(0)
        for k in range(logits.shape[1]):
            peak = max(peak, logits[i, k])
        for k in range(logits.shape[1]):
            total += exp(logits[i, k] - peak)
        for k in range(logits.shape[1]):
            loss += labels[i, k] * (log(total) - (logits[i, k] - peak))
        out[i] = loss


def _exponentiate(x: DeviceArray) -> tuple[DeviceArray, DeviceArray, DeviceArray]:
    """``x`` less each line's peak, the ``exp`` of that, and its totals. Many threads share a line."""
    peaks = reduced(scalars.maximum, x, lowest(x.dtype))
    shifted = pairwise_with(scalars.subtract, x, peaks, empty(x.shape, x.dtype))
    powers = mapped(each_kernel(exp), shifted, x.dtype)
    return shifted, powers, as_dtype(reduced(scalars.add, powers, wide_zero(x.dtype)), x.dtype)


BY_STEPS = "the tuned kernels of reduce_max, exp and reduce_sum"


@CUDA.tuned("softmax", library=BY_STEPS)
def softmax_in_steps(x: DeviceArray, out: DeviceArray) -> None:
    pairwise_with(divide, *_exponentiate(x)[1:], out)


@CUDA.tuned("log_softmax", library=BY_STEPS)
def log_softmax_in_steps(x: DeviceArray, out: DeviceArray) -> None:
    shifted, _, totals = _exponentiate(x)
    pairwise_with(scalars.subtract, shifted, mapped(each_kernel(log), totals, x.dtype), out)


@cuda.jit
def pick_losses(shifted: Array, totals: Array, labels: Array, out: Array) -> None:
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = log(totals[i]) - shifted[i, labels[i], 0]


@CUDA.tuned("cross_entropy", loops=[pick_losses], library=BY_STEPS)
def cross_entropy_in_steps(logits: DeviceArray, labels: DeviceArray, out: DeviceArray) -> None:
    shifted, _, totals = _exponentiate(logits.reshape(*logits.shape, 1))
    launch(pick_losses, out.size, shifted, totals.ravel(), labels, out)


@CUDA.tuned("softmax_cross_entropy", library=BY_STEPS)
def dense_loss_in_steps(logits: DeviceArray, labels: DeviceArray, out: DeviceArray) -> DeviceArray:
    shifted, spare, totals = _exponentiate(logits.reshape(*logits.shape, 1))
    logs = mapped(each_kernel(log), totals, out.dtype)
    surprises = pairwise_with(scalars.subtract, logs, shifted, spare)
    terms = pairwise_with(scalars.multiply, labels.reshape(shifted.shape), surprises, shifted)
    return as_dtype(reduced(scalars.add, terms, wide_zero(out.dtype)), out.dtype)
