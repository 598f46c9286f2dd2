"""Kernels on the GPU. Answers run in ``trace_cuda``, so a race fails even when it does no harm."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from tensorlab._learn.exercises.authoring import exercise
from tensorlab._learn.exercises.cuda_compiling import compiles
from tensorlab._learn.exercises.cuda_kernels import shares_the_work, through_tiles, traced

if TYPE_CHECKING:  # Importing it would settle whether it is simulated. The tracer brings its own.
    from numba import cuda


def _blocks(size: int, threads: int) -> int:
    return max(-(-size // threads), 1)


def _unwritten(shape: Any) -> Any:
    """A GPU's memory does not start as zeros."""
    return np.full(shape, 777, np.int32)


def _vectors(*sizes: int) -> Callable[[Any], list[Any]]:
    return lambda make: [make.distinct(size) for size in sizes]


@exercise(
    "count-blocks",
    task="Return the fewest blocks of `threads` threads that give each of `size` elements a thread.",
    cases=lambda make: [(10, 4), (8, 4), (1, 256), (0, 32), (1025, 256)],
    expected=lambda size, threads: len(range(0, size, threads)),
    hints=("A part of a block is still a block: round up.", "Add `threads - 1` before you divide."),
)
def count_blocks(size: int, threads: int) -> int:
    """`//` rounds down. Adding `threads - 1` first carries any remainder into one more block."""
    return (size + threads - 1) // threads


@count_blocks.mistake("That rounds down, so the last few elements get no thread.")
def _rounded_down(size: int, threads: int) -> int:
    return size // threads


@count_blocks.mistake("When the size divides exactly, that launches one block too many.")
def _one_more(size: int, threads: int) -> int:
    return size // threads + 1


def _squared(answer: Any, x: Any) -> Any:
    return traced(answer, _blocks(x.size, 4), 4, x, _unwritten(x.size))


@exercise(
    "guarded-square",
    task="Square each element of `x` into `out`, a thread to an element. There may be spare threads.",
    cases=_vectors(6, 4, 1, 0, 11),
    expected=lambda x: x * x,
    hints=(
        "`cuda.grid(1)` is the thread's number in the whole grid.",
        "Guard with `if i < x.size:`.",
    ),
    kernel="cuda.jit",
    launch=_squared,
    demands=(compiles(1, 1), shares_the_work(2, 4, (7,), (7,), most=1)),
)
def guarded_square(x: Any, out: Any) -> None:
    """Each thread takes the element with its own number. The guard keeps the spare ones idle."""
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i] * x[i]


@guarded_square.mistake("The spare threads need a guard.")
def _unguarded(x: Any, out: Any) -> None:
    i = cuda.grid(1)
    out[i] = x[i] * x[i]


@exercise(
    "grid-stride-add",
    task="Add `x` and `y` into `out`. The 2 blocks of 2 threads share the work, however long it is.",
    cases=lambda make: [(make.distinct(n), make.distinct(n)) for n in (6, 3, 0, 13, 70)],
    expected=lambda x, y: x + y,
    hints=(
        "Each thread needs a loop, and no two may visit one element.",
        "Start at `cuda.grid(1)`, and step by `cuda.gridsize(1)`.",
    ),
    kernel="cuda.jit",
    launch=lambda answer, x, y: traced(answer, 2, 2, x, y, _unwritten(x.size)),
    demands=(compiles(1, 1, 1), shares_the_work(2, 2, (16,), (16,), (16,), most=5)),
)
def grid_stride_add(x: Any, y: Any, out: Any) -> None:
    """The whole grid moves along the array in steps of its own size. The range is the guard too."""
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        out[i] = x[i] + y[i]


@grid_stride_add.mistake("Each thread did one element, and there are more elements than threads.")
def _one_each(x: Any, y: Any, out: Any) -> None:
    i = cuda.grid(1)
    if i < x.size:
        out[i] = x[i] + y[i]


@exercise(
    "atomic-histogram",
    task="Count how often each of 0, 1, 2 and 3 occurs in `x`, into `counts`, which starts as zeros. "
    "Each element has a thread.",
    cases=lambda make: (
        [np.array([1, 1], np.int32)] + [make.ints(n, low=0, high=4) for n in (1, 7, 13)]
    ),
    expected=lambda x: np.bincount(x, minlength=4).astype(np.int32),
    hints=("Two threads may hold the same value.", "Use `cuda.atomic.add(counts, x[i], 1)`."),
    kernel="cuda.jit",
    launch=lambda answer, x: traced(answer, _blocks(x.size, 4), 4, x, np.zeros(4, np.int32)),
    demands=(compiles(1, 1), shares_the_work(2, 4, (8,), (4,), most=3)),
)
def atomic_histogram(x: Any, counts: Any) -> None:
    """`+=` is a read and then a write, and another thread can come between. An atomic is one step."""
    i = cuda.grid(1)
    if i < x.size:
        cuda.atomic.add(counts, x[i], 1)


@atomic_histogram.mistake(
    "Two threads with the same value both add to one count, and one can be lost."
)
def _plain_addition(x: Any, counts: Any) -> None:
    i = cuda.grid(1)
    if i < x.size:
        counts[x[i]] += 1


def _in_place(answer: Any, x: Any) -> Any:
    return traced(answer, 1, 8, x.copy())


@exercise(
    "reverse-in-place",
    task="Reverse `x` in place, with one block of 8 threads that share the work. `x` has at most "
    "8 elements.",
    cases=_vectors(2, 5, 8, 1),
    expected=lambda x: x[::-1],
    hints=(
        "Everyone must have read before anyone writes.",
        "Copy to shared memory under a guard, call `cuda.syncthreads()` outside it, then copy back.",
    ),
    kernel="cuda.jit",
    launch=_in_place,
    demands=(compiles(1), shares_the_work(1, 8, (8,), most=4)),
)
def reverse_in_place(x: Any) -> None:
    """The barrier parts all the reads of `x` from all the writes. Spare threads must reach it too."""
    copy = cuda.shared.array(8, x.dtype)
    i = cuda.threadIdx.x
    if i < x.size:
        copy[i] = x[i]
    cuda.syncthreads()
    if i < x.size:
        x[i] = copy[x.size - 1 - i]


@reverse_in_place.mistake("A thread reads a cell that another writes, with no barrier between.")
def _no_barrier(x: Any) -> None:
    i = cuda.threadIdx.x
    if i < x.size:
        x[i] = x[x.size - 1 - i]


@reverse_in_place.mistake("The barrier is inside the guard, so the spare threads never reach it.")
def _guarded_barrier(x: Any) -> None:
    i = cuda.threadIdx.x
    if i < x.size:
        value = x[i]
        cuda.syncthreads()
        x[x.size - 1 - i] = value


@exercise(
    "block-maxima",
    task="Put the largest of each block's 4 elements in `out[cuda.blockIdx.x]`. The last may have fewer.",
    cases=lambda make: [
        make.distinct(4),
        -1 - make.distinct(6),
        make.ints(1),
        make.ints(11),
        make.distinct(16) + 20 * np.eye(4, dtype=np.int32).ravel(),  # Each thread wins once.
        make.distinct(7) - 100_000,
    ],
    expected=lambda x: np.maximum.reduceat(x, range(0, x.size, 4)),
    hints=(
        "It is the tree that summed, with `max`. What can a spare thread offer that never wins wrongly?",
        "Let it offer the last element: `x[min(cuda.grid(1), x.size - 1)]`.",
    ),
    kernel="cuda.jit",
    launch=lambda answer, x: traced(
        answer, _blocks(x.size, 4), 4, x, _unwritten(_blocks(x.size, 4))
    ),
    demands=(compiles(1, 1),),
)
def block_maxima(x: Any, out: Any) -> None:
    """Each round halves the candidates. A spare thread repeats the last element, which changes no maximum."""
    best = cuda.shared.array(4, x.dtype)
    me = cuda.threadIdx.x
    best[me] = x[min(cuda.grid(1), x.size - 1)]
    for half in (2, 1):
        cuda.syncthreads()
        if me < half:
            best[me] = max(best[me], best[me + half])
    if me == 0:
        out[cuda.blockIdx.x] = best[0]


@block_maxima.mistake("The spare threads offer 0, which beats every negative element.")
def _padded_with_zero(x: Any, out: Any) -> None:
    best = cuda.shared.array(4, x.dtype)
    i = cuda.grid(1)
    best[cuda.threadIdx.x] = x[i] if i < x.size else 0
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = max(best[0], best[1], best[2], best[3])


def _tiled(answer: Any, x: Any) -> Any:
    blocks = (_blocks(x.shape[1], 4), _blocks(x.shape[0], 4))
    return traced(answer, blocks, (4, 4), x, _unwritten(x.shape[::-1]))


@exercise(
    "ragged-edge-transpose",
    task="Transpose `x` into `out` through 4 x 4 tiles of shared memory, when its sides are not "
    "multiples of 4.",
    cases=lambda make: [
        make.distinct(*shape) for shape in [(2, 3), (4, 4), (1, 1), (5, 7), (9, 2)]
    ],
    expected=lambda x: x.T,
    hints=(
        "The read and the write each need a guard, and they are not the same guard.",
        "Guard the read by `x.shape` and the write by `out.shape`. The barrier goes between, unguarded.",
    ),
    kernel="cuda.jit",
    launch=_tiled,
    demands=(compiles(2, 2), through_tiles(_tiled)),
)
def ragged_edge_transpose(x: Any, out: Any) -> None:
    """A thread with nothing to read may still have something to write, so nobody leaves early."""
    tile = cuda.shared.array((4, 4), x.dtype)
    i, j = cuda.threadIdx.y, cuda.threadIdx.x
    top, left = 4 * cuda.blockIdx.y, 4 * cuda.blockIdx.x
    if top + i < x.shape[0] and left + j < x.shape[1]:
        tile[i, j] = x[top + i, left + j]
    cuda.syncthreads()
    if left + i < out.shape[0] and top + j < out.shape[1]:
        out[left + i, top + j] = tile[j, i]


@ragged_edge_transpose.mistake("Threads beyond the edge leave early, and miss the barrier.")
def _early_return(x: Any, out: Any) -> None:
    tile = cuda.shared.array((4, 4), x.dtype)
    i, j = cuda.threadIdx.y, cuda.threadIdx.x
    top, left = 4 * cuda.blockIdx.y, 4 * cuda.blockIdx.x
    if top + i >= x.shape[0] or left + j >= x.shape[1]:
        return
    tile[i, j] = x[top + i, left + j]
    cuda.syncthreads()
    out[left + i, top + j] = tile[j, i]
