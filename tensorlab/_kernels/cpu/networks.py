"""Softmax and cross-entropy, a few rows at a time, so that each comes from memory once.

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
from tensorlab._kernels.cpu.moving import transposed_matrices
from tensorlab._kernels.cpu.threads import EXP_COST, divided, threaded
from tensorlab._kernels.options import LongLoopCompiler, tuned_helper
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import elementary, scalars
from tensorlab._kernels.shared.elementary import add_in_any_order
from tensorlab._kernels.shared.extremes import extreme_of
from tensorlab._kernels.shared.tiles import unsigned
from tensorlab._kernels.storage import SINGLE

BLOCK = 2048  # Elements, or one row if that is longer.
STRIP, NARROWEST_STRIP = 256, 32  # Columns. Fewer are turned into rows.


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
    @njit(nogil=True, error_model="numpy", _nrt=True)
    @named("softmax_columns", f"_{dtype}")
    def columns(start: int, stop: int, x: Array, takes_log: bool, out: Array) -> None:
        """Either op along the middle axis, a strip of columns at a time, with vectors across them."""
        _, count, inner = x.shape
        strips = -(-inner // STRIP)
        for job in range(start, stop):
            i, left = job // strips, job % strips * STRIP
            right = min(left + STRIP, inner)
            peaks, totals = x[i, 0, left:right].copy(), np.zeros(right - left)
            for k in range(count):
                row = x[i, k, left:right]
                for j in range(row.size):
                    peaks[j] = scalars.maximum(peaks[j], row[j])
            for k in range(count):
                row, powers = x[i, k, left:right], out[i, k, left:right]
                for j in range(row.size):
                    powers[j] = exp(row[j] - peaks[j])
                    totals[j] += powers[j]
            ends = np.empty_like(peaks)
            for j in range(ends.size):
                ends[j] = np.log(totals[j]) if takes_log else 1 / totals[j]
            for k in range(count):
                row, powers = x[i, k, left:right], out[i, k, left:right]
                for j in range(row.size):
                    powers[j] = row[j] - peaks[j] - ends[j] if takes_log else powers[j] * ends[j]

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

    @cached
    @njit(nogil=True, _nrt=True)
    @named("softmax_cross_entropy_rows", f"_{dtype}")
    def dense_loss(start: int, stop: int, logits: Array, labels: Array, out: Array) -> None:
        """Each row's logits are read again while they are in the cache, to meet their labels."""
        step = max(BLOCK // logits.shape[1], 1)
        peaks, totals = np.empty(step, logits.dtype), np.empty(step)
        powers = np.empty(step * logits.shape[1], logits.dtype)
        for first in range(start, stop, step):
            rows, wanted = logits[first : min(first + step, stop)], labels[first:]
            exponentiate(rows, peaks, totals, powers)
            for i in range(len(rows)):
                peak, log_total, loss = peaks[i], out.dtype.type(np.log(totals[i])), 0.0
                for j in range(logits.shape[1]):
                    loss = add_in_any_order(loss, wanted[i, j] * (log_total - (rows[i, j] - peak)))
                out[first + i] = loss

    losses = {"cross_entropy": cross_entropy, "softmax_cross_entropy": dense_loss}
    return {"softmax": softmax, "log_softmax": log_softmax, "columns": columns, **losses}


@CPU.tuned_maker("softmax", "log_softmax")
def _normaliser(op: Any, dtype: np.dtype) -> Variant:
    kernel, columns = _kernels(dtype)[op.id], _kernels(dtype)["columns"]

    def prepare(x: Array, out: Array) -> Any:
        outer, count, inner = x.shape
        if inner >= NARROWEST_STRIP:
            jobs, takes_log = outer * -(-inner // STRIP), op.id == "log_softmax"
            down = divided(columns, jobs, EXP_COST * x.size, x, takes_log, out)
            return lambda x, out: down(x, takes_log, out)
        rows = (outer * inner, count)
        run = divided(kernel, rows[0], EXP_COST * x.size, x.reshape(rows), out.reshape(rows))

        def across(x: Array, out: Array) -> Array:
            run(transposed_matrices(x).reshape(rows), out.reshape(rows))
            return transposed_matrices(out.reshape(outer, inner, count))

        return (
            across
            if inner > 1
            else Flat(run, 1, lambda x, out: (x.reshape(rows), out.reshape(rows)))
        )

    return Variant(Prepared(prepare), [kernel, columns])


@CPU.tuned_maker("cross_entropy", "softmax_cross_entropy")
def _loss(op: Any, dtype: np.dtype) -> Variant:
    kernel = _kernels(dtype)[op.id]
    return Variant(threaded(kernel, EXP_COST), [kernel])
