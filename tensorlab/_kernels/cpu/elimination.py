"""Inverses, determinants and linear systems, by Gaussian elimination with pivoting.

A row of a small matrix is too short for the processor's vector instructions. So many matrices are
laid side by side, in *lanes*, and each step of the elimination is done to all of them at once.
``work[i, j, lane]`` is row ``i`` and column ``j`` of one matrix, with its right-hand sides beside it.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.threads import split
from tensorlab._kernels.folding import wide
from tensorlab._kernels.options import supported
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.elimination import EPSILON, LARGEST_ELIMINATED
from tensorlab._kernels.shared.tiles import unsigned

# Not a power of two, with which the cells of one matrix would compete for the same cache slots.
LANES = 80
MOST_RIGHT_HAND_SIDES = 64

step = register_jitable(**supported(error_model="numpy", _nrt=False))
# ``work``, and for each lane: its determinant, whether it is singular, and two cells of workings.
Scratch = tuple[Array, Array, Array, Array, Array]
System = tuple[Array, Array, Array]  # Stacks of matrices, right-hand sides and answers.


@step
def raise_pivot(work: Array, c: int, swap: Array, det: Array) -> None:
    """Swap rows until the largest entry left in column ``c`` is on the diagonal."""
    size, width, lanes = work.shape
    for r in range(c + 1, size):
        for lane in range(lanes):
            swap[lane] = abs(work[r, c, lane]) > abs(work[c, c, lane])
            det[lane] *= -1 if swap[lane] else 1
        for j in range(width):
            for lane in range(lanes):
                top, low = work[c, j, lane], work[r, j, lane]
                # Without the + 0 the compiler picks masked stores, which some processors do slowly.
                work[c, j, lane] = (low if swap[lane] else top) + 0
                work[r, j, lane] = (top if swap[lane] else low) + 0


@step
def judge_pivot(work: Array, c: int, noise: Array, det: Array, singular: Array) -> None:
    """A pivot counts as zero if it is within the rounding error of the subtractions that made it."""
    size, _, lanes = work.shape
    for lane in range(lanes):
        noise[lane] = 0
    for k in range(c):
        for lane in range(lanes):
            noise[lane] += abs(work[c, k, lane] * work[k, c, lane])
    for lane in range(lanes):
        pivot = work[c, c, lane]
        is_zero = (abs(pivot) <= size * EPSILON * noise[lane]) & (noise[lane] < np.inf)
        singular[lane] |= is_zero
        det[lane] *= 0 if is_zero else pivot
        work[c, c, lane] = pivot + is_zero  # The lane goes on, without dividing by zero.


@step
def subtract_row(work: Array, r: int, c: int, first: int) -> None:
    """From row ``r``, take ``work[r, c]`` times row ``c``, from column ``first`` on."""
    _, width, lanes = work.shape
    for j in range(first, width):
        for lane in range(lanes):
            work[r, j, lane] -= work[r, c, lane] * work[c, j, lane]


@step
def divide_by_pivot(work: Array, i: int, j: int, c: int) -> None:
    for lane in range(work.shape[2]):
        work[i, j, lane] /= work[c, c, lane]


@njit(inline="always")
def eliminate(scratch: Scratch) -> None:
    """Clear each column below the diagonal, then solve upwards. The answers replace the right sides."""
    work, det, singular, swap, noise = scratch
    size, width, lanes = work.shape
    for lane in range(lanes):
        det[lane], singular[lane] = 1, False
    for c in range(size):
        raise_pivot(work, c, swap, det)
        judge_pivot(work, c, noise, det, singular)
        for r in range(c + 1, size):
            divide_by_pivot(work, r, c, c)
            subtract_row(work, r, c, c + 1)
    for c in range(size - 1, -1, -1):
        for j in range(size, width):
            divide_by_pivot(work, c, j, c)
        for r in range(c):
            subtract_row(work, r, c, size)


@cached
@njit(nogil=True, error_model="numpy")
def solve_lanes(start: int, stop: int, system: System, scratch: Scratch, dets: Array) -> int:
    """Solve ``a[n] @ x[n] = b[n]``; one ``b`` may serve all. Return the first singular ``n``, or -1."""
    (a, b, x), (work, det, singular, _, _), fault = system, scratch, -1
    size, width, lanes = work.shape
    for next_first in range(start, stop, lanes):
        first = min(next_first, stop - lanes)  # The last group overlaps, so that it is full.
        for i in range(size):
            for j in range(width):
                source, column = (a, unsigned(j)) if j < size else (b, unsigned(j - size))
                jump = len(source) > 1
                for lane in range(lanes):
                    work[i, j, lane] = source[unsigned((first + lane) * jump), i, column]
        eliminate(scratch)
        for i in range(size):
            for j in range(width - size):
                for lane in range(lanes):
                    x[unsigned(first + lane), i, j] = work[i, unsigned(size + j), lane]
        for lane in range(lanes):
            if len(dets):
                dets[first + lane] = det[lane] + 0  # Adding 0 turns -0.0 into 0.0.
            if singular[lane] and fault < 0:
                fault = first + lane
    return fault


def _solve_share(start: int, stop: int, system: System, dets: Array) -> int:
    """Allocating out here spares the kernel a quarter of its compiling."""
    (_, size, sides), lanes, dtype = system[1].shape, min(LANES, stop - start), wide(dets.dtype)
    work, (singular, swap) = (
        np.empty((size, size + sides, lanes), dtype),
        np.empty((2, lanes), bool),
    )
    scratch = work, np.empty(lanes, dtype), singular, swap, np.empty(lanes)
    return solve_lanes(start, stop, system, scratch, dets)


def _eliminated(a: Array, b: Array, x: Array, dets: Array) -> list[int]:
    """The numbers of some singular matrices, the first among them."""
    faults = split(_solve_share, len(a), (a.size + x.size) * a.shape[-1], (a, b, x), dets)
    return [fault for fault in faults if fault >= 0]


LAPACK = f"LAPACK, beyond {LARGEST_ELIMINATED} rows"


@CPU.tuned("solve", "inv", loops=[solve_lanes], library=LAPACK)
@np.errstate(all="ignore")
def solve(a: Array, b: Array, singular: Array, out: Array) -> Any:
    singular[:] = 0
    if a.shape[-1] <= LARGEST_ELIMINATED and b.shape[-1] <= MOST_RIGHT_HAND_SIDES:
        singular[_eliminated(a, b, out, np.empty(0, a.dtype))] = 1
        return out
    try:
        return np.linalg.solve(a, b)  # NumPy computes in double precision, as the kernels do.
    except np.linalg.LinAlgError:
        singular[np.argmax(np.linalg.slogdet(a).sign == 0)] = 1


@CPU.tuned("det", loops=[solve_lanes], library=LAPACK)
@np.errstate(all="ignore")
def det(a: Array, out: Array) -> None:
    if 0 < a.shape[-1] <= LARGEST_ELIMINATED:
        no_sides = np.empty((*a.shape[:-1], 0), a.dtype)
        _eliminated(a, no_sides, no_sides, out)
    else:
        out[:] = np.linalg.det(a)
