"""The picture of a trace shows every thread's part, and each problem where it happened."""

from xml.etree import ElementTree

import numba
import numpy as np
import pytest
from numba import cuda

from tensorlab import learn
from tensorlab._learn.tracing.picture import colour_of


def saved(trace, folder):
    trace.save(folder / "trace.svg")
    return ElementTree.parse(folder / "trace.svg").getroot()


def fill(guarded, out):
    i = cuda.grid(1)
    if not guarded or i < out.size:
        out[i] = 1


def test_spare_threads_are_counted_and_have_no_colour(tmp_path):
    trace = learn.trace_cuda(fill, 2, 4, True, np.zeros(5))
    assert "threads (3 spare" in str(trace) and "\n0 1 2 3\n4 5 6 7\n" in str(trace)
    dotted = [each for each in saved(trace, tmp_path).iter() if each.get("stroke-dasharray")]
    assert len(dotted) == 3


def test_threads_that_pass_the_end_are_drawn_there():
    text = str(learn.trace_cuda(fill, 2, 3, False, np.zeros(4)))
    assert " 3 4* 5*\nout: written by\n 0  1  2  3 4* 5*\n" in text


@pytest.mark.parametrize("rounds", [3, 4, 9])
def test_a_race_is_drawn_after_any_number_of_barriers_and_only_there(rounds):
    def kernel():
        cells = cuda.shared.array(40, numba.int32)
        for _ in range(rounds):
            cells[20 + cuda.threadIdx.x] = 0
            cuda.syncthreads()
        cells[20 + cuda.threadIdx.x * (cuda.blockIdx.x < 2)] = 1

    lines = str(learn.trace_cuda(kernel, 3, 2)).splitlines()
    (marked,) = (k for k, line in enumerate(lines[:-1]) if "*" in line)
    assert lines[marked - 1] == f"cells: written by (shared, block 2, after barrier {rounds})"
    assert "4,5*" in lines[marked]
    assert any(line.startswith("Not drawn") for line in lines) == (rounds > 3)


def test_no_two_blocks_have_one_colour(tmp_path):
    assert len(set(map(colour_of, range(4096)))) == 4096
    picture = saved(learn.trace_cuda(fill, 9, 1, True, np.zeros(9)), tmp_path)
    assert {each.get("fill") for each in picture.iter()} >= set(map(colour_of, range(9)))
    assert "block 8" in picture.itertext()


def test_the_offending_line_is_in_the_picture_as_text(tmp_path):
    def kernel(x):
        x[0] = 1 < 2 & 3  # <b>

    words = list(saved(learn.trace_cuda(kernel, 1, 2, np.zeros(1)), tmp_path).itertext())
    assert "Race" in words and "x[0] = 1 < 2 & 3  # <b>" in words


@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (2, 3), (2, 2, 2), (500, 500)])
@pytest.mark.parametrize("threads", [3, (2, 2), (2, 1, 2)])
def test_any_array_and_any_block_can_be_drawn(shape, threads, tmp_path):
    def kernel(x):
        x[(cuda.threadIdx.x * 10**12,) * x.ndim] += 1

    trace = learn.trace_cuda(kernel, (2, 9), threads, np.zeros(shape))
    assert trace.problems[0].kind.capitalize() in saved(trace, tmp_path).itertext()
