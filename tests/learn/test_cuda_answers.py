"""What the checker demands of a CUDA kernel, beyond the right result."""

import os
import subprocess
import sys

import pytest
from numba import cuda
from numba.cuda import grid, shared

from tensorlab import learn
from tests.learn.cuda_answers import COMPILES, DOES_NOT_COMPILE, SQUARE, kernel

GUARDED, TILED = learn.exercise("guarded-square"), learn.exercise("ragged-edge-transpose")


@pytest.mark.parametrize("body", COMPILES, ids=range(len(COMPILES)))
def test_a_kernel_that_numba_compiles_passes(body):
    result = GUARDED.check(kernel(body))
    assert result.passed, result


@pytest.mark.parametrize(("body", "words"), DOES_NOT_COMPILE, ids=range(len(DOES_NOT_COMPILE)))
def test_a_kernel_that_numba_could_not_compile_fails(body, words):
    text = str(GUARDED.check(kernel(body)))
    assert "could not compile" in text and words in text, text


def test_the_simulators_kernels_are_judged_alike():
    script = """
from numba import cuda
from tensorlab import learn
from tests.learn.cuda_answers import *
good, bad = kernel(COMPILES[3]), kernel(SQUARE + "return out")
for answer in (good, bad, cuda.jit(device=True)(good.py_func)):
    print(learn.exercise("guarded-square").check(answer))
"""
    environment = os.environ | {
        "NUMBA_ENABLE_CUDASIM": "1",
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    output = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert output.startswith("Passed") and "cannot return" in output and "device function" in output


def test_one_thread_may_not_do_all_the_work():
    body = "if i == 0:\n    for k in range(x.size):\n        out[k] = x[k] * x[k]"
    assert "thread 0 alone writes 7 of the 7" in str(GUARDED.check(kernel(body)))


def test_the_output_does_not_start_as_zeros():
    assert not GUARDED.check(kernel(SQUARE.replace("out[i] =", "out[i] +="))).passed


def no_tile(x, out):
    j, i = cuda.grid(2)
    if i < x.shape[0] and j < x.shape[1]:
        out[j, i] = x[i, j]


def tile_for_show(x, out):
    tile = cuda.shared.array((4, 4), x.dtype)
    j, i = cuda.grid(2)
    inside = i < x.shape[0] and j < x.shape[1]
    if inside:
        tile[i % 4, j % 4] = x[i, j]
    cuda.syncthreads()
    if inside:
        out[j, i] = x[i, j]


def padded_tile(x, out):
    shared = cuda.shared.array((4, 5), x.dtype)
    j, i = cuda.grid(2)
    shared[j % 4, i % 4] = x[min(i, x.shape[0] - 1), min(j, x.shape[1] - 1)]
    cuda.syncthreads()
    row, column = j - j % 4 + i % 4, i - i % 4 + j % 4
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = shared[i % 4, j % 4]


def imported_by_name(x, out):
    i = grid(1)
    room = shared.array(4, x.dtype)
    room[i % 4] = x[i] if i < x.size else 0
    if i < x.size:
        out[i] = room[i % 4] ** 2


def test_names_may_be_imported_from_cuda():
    result = GUARDED.check(cuda.jit(imported_by_name))
    assert result.passed, result


def test_the_elements_must_pass_through_a_tile():
    for answer in (no_tile, tile_for_show):
        assert "do not pass through a tile" in str(TILED.check(cuda.jit(answer)))
    assert TILED.check(cuda.jit(padded_tile)).passed


def counted_in_shared_memory(x, counts):
    ours = cuda.shared.array(4, x.dtype)
    ours[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    if cuda.grid(1) < x.size:
        cuda.atomic.add(ours, x[cuda.grid(1)], 1)
    cuda.syncthreads()
    if cuda.threadIdx.x == 0:
        for value in range(4):
            cuda.atomic.add(counts, value, ours[value])


def swapped_in_pairs(x):
    i = cuda.grid(1)
    if i < x.size // 2:
        x[i], x[-1 - i] = x[-1 - i], x[i]


def added_in_runs(x, y, out):
    run = (x.size + cuda.gridsize(1) - 1) // cuda.gridsize(1)
    for i in range(cuda.grid(1) * run, min(cuda.grid(1) * run + run, x.size)):
        out[i] = x[i] + y[i]


def first_thread_looks(x, out):
    i = cuda.grid(1)
    if cuda.threadIdx.x == 0:
        out[cuda.blockIdx.x] = max(x[i : i + 4])


@pytest.mark.parametrize(
    ("id", "answer"),
    [
        ("atomic-histogram", counted_in_shared_memory),
        ("reverse-in-place", swapped_in_pairs),
        ("grid-stride-add", added_in_runs),
        ("block-maxima", first_thread_looks),
    ],
)
def test_work_may_be_shared_in_other_ways(id, answer):
    result = learn.exercise(id).check(cuda.jit(answer))
    assert result.passed, result
