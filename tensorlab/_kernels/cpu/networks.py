"""Softmax and cross-entropy, a few rows at a time, so that each comes from memory once; and activations.

``exp`` overflows float32 beyond 88, so the row's largest value is taken off first, which changes no
probability.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.elementwise import VECTORISED
from tensorlab._kernels.cpu.moving import transposed_matrices
from tensorlab._kernels.cpu.threads import EXP_COST, divided, threaded
from tensorlab._kernels.options import LongLoopCompiler, tuned_helper
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import elementary, special
from tensorlab._kernels.shared.elementary import ZERO, add_in_any_order, inlined
from tensorlab._kernels.shared.extremes import extreme_of
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import SINGLE

BLOCK = 2048  # Elements, or one row if that is longer.
HALF, ONE, STEEPNESS = np.float32(0.5), np.float32(1), (2 / np.pi) ** 0.5
# Of gelu. As TensorFlow's are, they are rounded to single precision whatever the dtype.
CUBIC, ROOT_HALF = float(np.float32(0.044715)), float(np.float32(0.5**0.5))


@inlined
def elu(x: Any) -> Any:
    return special.expm1(x) if x < 0 else x


@inlined
def erf_gelu(x: Any) -> Any:
    return HALF * x * (ONE + special.erf(x * np.float32(ROOT_HALF)))


@inlined
def tanh_gelu(x: Any) -> Any:
    inner = np.float32(STEEPNESS) * x * (ONE + np.float32(CUBIC) * x * x)
    return HALF * x * (ONE + elementary.tanh(inner))


@inlined
def logistic_loss(label: Any, logit: Any) -> Any:
    tail = elementary.softplus(-abs(logit))
    missed, mistaken = (ZERO, logit) if logit > ZERO else (-logit, ZERO)
    return label * (missed + tail) + (ONE - label) * (mistaken + tail)


VECTORISED.update(
    {(each.__name__, "float32"): each for each in (elu, erf_gelu, tanh_gelu, logistic_loss)}
)


@cache
def _kernels(dtype: np.dtype) -> dict[str, Callable[..., None]]:
    exp = elementary.exp if dtype == SINGLE else elementary.wide_exp
    largest = extreme_of(dtype, largest=True)

    @tuned_helper(LongLoopCompiler)
    @named("raise_e", f"_{dtype}")
    def raise_e(powers: Array) -> None:
        for j in range(powers.size):
            powers[j] = exp(powers[j])

    @tuned_helper(forceinline=True)
    @named("exponentiate", f"_{dtype}")
    def exponentiate(x: Array, peaks: Array, totals: Array, powers: Array) -> None:
        """Fill ``powers`` with ``exp(x - peak)``, and find each row's peak and total."""
        rows, width = x.shape
        for i in range(rows):
            peak = peaks[i] = largest(x[i])
            for j in range(width):
                powers[unsigned(i * width + j)] = x[i, j] - peak
        raise_e(powers[: x.size])  # One long loop fills the vectors, however short the rows are.
        for i in range(rows):
            total = 0.0
            for j in range(width):
                total = add_in_any_order(total, powers[unsigned(i * width + j)])
            totals[i] = total

    @cached
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named("softmax_rows", f"_{dtype}")
    def softmax(start: int, stop: int, x: Array, out: Array) -> None:
        """Each power, as a share of its row's total."""
        step = max(BLOCK // x.shape[1], 1)
        peaks, totals = np.empty(step, x.dtype), np.empty(step)
        for first in range(start, stop, step):
            rows, shares = x[first : min(first + step, stop)], out[first:]
            exponentiate(rows, peaks, totals, shares.reshape(-1))
            for i in range(len(rows)):
                scale = out.dtype.type(1 / totals[i])
                for j in range(x.shape[1]):
                    shares[i, j] *= scale

    @cached
    @njit(nogil=True, _nrt=True)
    @named("log_softmax_rows", f"_{dtype}")
    def log_softmax(start: int, stop: int, x: Array, out: Array) -> None:
        """The logarithm of a quotient is a difference."""
        step = max(BLOCK // x.shape[1], 1)
        peaks, totals = np.empty(step, x.dtype), np.empty(step)
        for first in range(start, stop, step):
            rows, logs = x[first : min(first + step, stop)], out[first:]
            exponentiate(rows, peaks, totals, logs.reshape(-1))
            for i in range(len(rows)):
                peak, log_total = peaks[i], out.dtype.type(np.log(totals[i]))
                for j in range(x.shape[1]):
                    logs[i, j] = rows[i, j] - peak - log_total

    @cached
    @njit(nogil=True, _nrt=True)
    @named("cross_entropy_rows", f"_{dtype}")
    def cross_entropy(start: int, stop: int, logits: Array, labels: Array, out: Array) -> None:
        """Only the label's logit is wanted, so the powers never leave the cache."""
        step = max(BLOCK // logits.shape[1], 1)
        peaks, totals = np.empty(step, logits.dtype), np.empty(step)
        powers = np.empty(step * logits.shape[1], logits.dtype)
        for first in range(start, stop, step):
            rows = logits[first : min(first + step, stop)]
            exponentiate(rows, peaks, totals, powers)
            for i in range(len(rows)):
                out[first + i] = np.log(totals[i]) - (rows[i, labels[first + i]] - peaks[i])

    return {"softmax": softmax, "log_softmax": log_softmax, "cross_entropy": cross_entropy}


@CPU.tuned_maker("softmax", "log_softmax")
def _normaliser(op: Any, dtype: np.dtype) -> Variant:
    kernel = _kernels(dtype)[op.id]

    def prepare(x: Array, out: Array) -> Any:
        outer, count, inner = x.shape
        rows = (outer * inner, count)
        run = divided(kernel, rows[0], EXP_COST * x.size, x.reshape(rows), out.reshape(rows))

        def across(x: Array, out: Array) -> Array:
            run(transposed_matrices(x).reshape(rows), out.reshape(rows))
            return transposed_matrices(out.reshape(outer, inner, count))

        return (
            across if inner > 1 else Flat(lambda x, out: run(x.reshape(rows), out.reshape(rows)), 1)
        )

    return Variant(Prepared(prepare), [kernel])


@CPU.tuned_maker("cross_entropy")
def _loss(op: Any, dtype: np.dtype) -> Variant:
    kernel = _kernels(dtype)[op.id]
    return Variant(threaded(kernel, EXP_COST), [kernel])
