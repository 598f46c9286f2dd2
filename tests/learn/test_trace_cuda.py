"""trace_cuda judges a kernel by what it guarantees, whatever this run happened to give."""

import threading
from itertools import combinations
from xml.etree import ElementTree

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import cuda

import tensorlab as tl
from tensorlab import learn
from tensorlab._learn.tracing import faults, grid
from tensorlab._learn.tracing.memory import Access, Who


def kinds(kernel, blocks, threads, *arguments):
    return [each.kind for each in learn.trace_cuda(kernel, blocks, threads, *arguments).problems]


@cuda.jit
def shift(x, wait, out):
    row = cuda.shared.array(4, numba.float64)
    me = cuda.threadIdx.x
    row[me] = x[cuda.grid(1)]
    if wait:
        cuda.syncthreads()
    out[cuda.grid(1)] = row[max(me - 1, 0)]


@pytest.mark.parametrize("wait", [True, False])
def test_a_missing_barrier_is_found_though_the_answer_is_right(wait):
    out = np.zeros(8)
    trace = learn.trace_cuda(shift, 2, 4, tl.range(8.0), wait, out)
    assert out.tolist() == [0, 0, 1, 2, 4, 4, 5, 6]
    assert len(trace.problems) == (not wait)
    if not wait:
        assert trace.problems[0].startswith("missing barrier: thread 0 writes row[0] on line")
        assert "thread 1 reads it" in trace.problems[0] and "5 more" in trace.problems[0]


def test_a_barrier_does_not_reach_across_blocks():
    @cuda.jit
    def swap(x):
        mine = x[cuda.grid(1)]
        cuda.syncthreads()
        x[1 - cuda.grid(1)] = mine

    assert kinds(swap, 1, 2, np.zeros(2)) == []
    assert kinds(swap, 2, 1, np.zeros(2)) == ["race"]


def test_atomics_race_with_plain_accesses_and_not_with_one_another():
    @cuda.jit
    def count(total, peek):
        cuda.atomic.add(total, 0, 2)
        if peek and cuda.grid(1) == 0:
            total[1] = total[0]

    total = np.zeros(2)
    assert kinds(count, 2, 3, total, False) == [] and total[0] == 12
    assert kinds(count, 1, 3, total, True) == ["missing barrier"]


def test_strays_are_reported_and_touch_nothing():
    @cuda.jit
    def neighbour(x, step, out):
        out[0][cuda.grid(1)] = x[cuda.grid(1) + step] + x[-1]

    x, out = np.arange(3.0), np.zeros((1, 3))
    assert [kinds(neighbour, 1, 3, x, step, out) for step in (0, 1, -1)] == [
        [],
        *[["out of bounds"]] * 2,
    ]
    assert "thread 3 reads x[3]" in learn.trace_cuda(neighbour, 1, 4, x, 0, out).problems[0]


def test_threads_that_end_or_wait_elsewhere_diverge():
    @cuda.jit
    def part(elsewhere):
        if cuda.threadIdx.x:
            cuda.syncthreads()
            return
        if elsewhere:
            cuda.syncthreads()

    assert kinds(part, 1, 2, True) == kinds(part, 1, 2, False) == ["divergent barrier"]


def test_shared_memory_must_be_written_before_it_is_read():
    @cuda.jit
    def total(out):
        cell = cuda.shared.array(1, np.int32)
        cuda.atomic.add(cell, 0, 1)
        out[cuda.grid(1)] = cuda.syncthreads_count(cuda.grid(1) > 0)

    out = np.zeros(3)
    assert kinds(total, 1, 3, out) == ["unset memory"] and out.tolist() == [2, 2, 2]


def test_device_functions_see_the_grid_and_one_array_may_be_passed_twice():
    @cuda.jit(device=True)
    def place():
        return numba.cuda.grid(2)

    @cuda.jit
    def transpose(x, out):
        i, j = place()
        out[j, i] = x[i, j]

    x, out = np.arange(16).reshape(4, 4), np.zeros((4, 4), int)
    assert kinds(transpose, (2, 1), (2, 4), x, out) == [] and (out == x.T).all()
    assert kinds(transpose, (2, 1), (2, 4), x, x) != []


@given(
    st.lists(
        st.tuples(
            st.integers(0, 5), st.integers(0, 2), st.sampled_from(["reads", "writes", "updates"])
        )
    )
)
def test_the_quick_search_for_a_clash_agrees_with_trying_every_pair(steps):
    accesses = [Access(Who(thread, thread // 3, phase), verb, 1) for thread, phase, verb in steps]
    expected = any(faults._clash(*pair) for pair in combinations(accesses, 2))
    assert (faults._clashing_pair(accesses) is not None) == expected


def test_an_error_or_an_endless_loop_is_reported_with_its_thread_and_leaves_no_thread(monkeypatch):
    @cuda.jit
    def fail(forever):
        while forever:
            forever += 1
        if cuda.grid(1) == 2:
            raise KeyError
        cuda.syncthreads()

    monkeypatch.setattr(grid, "MOST_LINES", 500)
    with pytest.raises(RuntimeError, match="never ends"):
        learn.trace_cuda(fail, 1, 4, 1)
    with pytest.raises(KeyError, match=r"In thread 2, at line \d+: raise KeyError"):
        learn.trace_cuda(fail, 1, 4, 0)
    for thread in threading.enumerate():
        if isinstance(thread, grid._Thread):
            thread.join(30)
            assert not thread.is_alive()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((shift, 0, 4), "blocks=0"),
        ((shift, 1, 2048), "at most 1,024"),
        ((shift, 10**9, 4), "4,096 in all"),
        ((shift, 1, 4, np.zeros(4)), "cannot call shift"),
        ((shift, 1, 4, [1], True, np.zeros(4)), "list for x"),
        ((shift, 1, 4, np.zeros(4), True, tl.zeros([4])), "read-only"),
        ((3, 1, 4), "needs a @cuda.jit kernel"),
    ],
)
def test_a_bad_call_is_refused(arguments, words):
    with pytest.raises((TypeError, ValueError), match=words):
        learn.trace_cuda(*arguments)


def test_the_picture_is_the_same_every_time_and_names_the_threads(tmp_path):
    first, second = (learn.trace_cuda(shift, 2, 4, np.ones(8), False, np.ones(8)) for _ in range(2))
    assert first._repr_html_() == second._repr_html_()
    assert "x: read by\n0 1 2 3 4 5 6 7\n" in str(first)
    first.save(tmp_path / "trace.svg")
    assert "missing barrier" in "".join(
        ElementTree.parse(tmp_path / "trace.svg").getroot().itertext()
    )
