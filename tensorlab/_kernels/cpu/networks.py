"""Softmax and cross-entropy.

``exp`` overflows float32 beyond 88, so each row's largest value is taken off first, which changes no
probability. NumPy's ``exp`` runs between our two loops: it is vectorised, and a call to libm is not.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numba import njit

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.copying import transposed_matrices
from tensorlab._kernels.cpu.threads import split, threaded
from tensorlab._kernels.registry import CPU

PIECE = 1 << 16  # Elements: few enough to stay in the cache from one pass to the next.
EXP_COST = 4  # In elements moved.


@cached
@njit(nogil=True)
def subtract_peaks(x: Array, peaks: Array, out: Array) -> None:
    """Take each row's largest value off the row, so that nothing is above 0."""
    for i in range(len(x)):
        row, peak, j = x[i], x[i, 0], 0
        # Four comparisons that do not wait for one another run side by side.
        while j + 4 <= row.size:
            peak = max(peak, max(max(row[j], row[j + 1]), max(row[j + 2], row[j + 3])))
            j += 4
        for rest in range(j, row.size):
            peak = max(peak, row[rest])
        peaks[i] = peak
        for j in range(row.size):
            out[i, j] = row[j] - peak


@cached
# "reassoc" lets the compiler keep several running totals at once.
@njit(nogil=True, fastmath={"reassoc"})
def sum_rows(x: Array, totals: Array) -> None:
    for i in range(len(x)):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j]
        totals[i] = total


@cached
@njit(nogil=True, error_model="numpy")
def divide_rows(x: Array, totals: Array) -> None:
    for i in range(len(x)):
        total = totals[i]
        for j in range(x.shape[1]):
            x[i, j] /= total


@cached
@njit(nogil=True)
def shift_rows(x: Array, peaks: Array, log_totals: Array, out: Array) -> None:
    for i in range(len(x)):
        peak, log_total = peaks[i], log_totals[i]
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] - peak - log_total


def _pieces(start: int, stop: int, width: int) -> Iterator[slice]:
    step = max(PIECE // width, 1)
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def _exponentiate(x: Array, out: Array) -> tuple[Array, Array]:
    """Fill ``out`` with ``exp(x - peak)``, and return each row's peak and total."""
    peaks, totals = np.empty(len(x), x.dtype), np.empty(len(x), x.dtype)
    subtract_peaks(x, peaks, out)
    sum_rows(np.exp(out, out=out), totals)
    return peaks, totals


@np.errstate(all="ignore")
def _softmax_rows(start: int, stop: int, x: Array, out: Array) -> None:
    for rows in _pieces(start, stop, x.shape[1]):
        _, totals = _exponentiate(x[rows], out[rows])
        divide_rows(out[rows], totals)


@np.errstate(all="ignore")
def _log_softmax_rows(start: int, stop: int, x: Array, out: Array) -> None:
    for rows in _pieces(start, stop, x.shape[1]):
        peaks, totals = _exponentiate(x[rows], out[rows])
        shift_rows(x[rows], peaks, np.log(totals), out[rows])


@np.errstate(all="ignore")
def _loss_rows(start: int, stop: int, x: Array, labels: Array, out: Array) -> None:
    for rows in _pieces(start, stop, x.shape[1]):
        logits = x[rows]
        peaks, totals = _exponentiate(logits, np.empty_like(logits))
        out[rows] = np.log(totals) - (logits[np.arange(len(logits)), labels[rows]] - peaks)


def _along(each_row: Callable[..., None], x: Array, out: Array) -> Array:
    outer, count, inner = x.shape
    rows = (transposed_matrices(x) if inner > 1 else x).reshape(-1, count)
    split(each_row, len(rows), EXP_COST * x.size, rows, out.reshape(rows.shape))
    return transposed_matrices(out.reshape(outer, inner, count)) if inner > 1 else out


_tuned = partial(CPU.tuned, library="NumPy's exp")
_tuned("softmax", loops=[subtract_peaks, sum_rows, divide_rows])(partial(_along, _softmax_rows))
_tuned("log_softmax", loops=[subtract_peaks, sum_rows, shift_rows])(
    partial(_along, _log_softmax_rows)
)
_tuned("cross_entropy", loops=[subtract_peaks, sum_rows])(threaded(_loss_rows, EXP_COST))
