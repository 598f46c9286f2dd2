"""No kernel keeps trace_cuda busy for long, whatever its work is made of."""

import time
from itertools import count

import numpy as np
import pytest
from numba import cuda

from tensorlab import learn
from tensorlab._learn.tracing import grid


def accesses(a):
    while True:
        a[0] += a[-1]


def strays(a):
    while True:
        a[9] = a[9]


def slices(a):
    while True:
        a[:] = a[::-1]


def waits_for_another_thread(a):
    while cuda.atomic.compare_and_swap(a, 1, 0) == 0:
        pass


def barriers(a):
    while True:
        cuda.syncthreads()


def prints(a):
    while True:
        print(1)


def squares(a):
    n = 3
    while True:
        n *= n


def computes(a):
    value = a[0]
    while True:
        value = value * value + value * 3 - value // 2


# fmt: off
def spins(a):
    while True: pass  # noqa: E701
# fmt: on


def catches_everything(a):
    while True:
        try:  # noqa: SIM105
            a[0] += 1
        except:  # noqa: E722
            pass


def catches_and_touches_nothing(a):
    n = 0
    while True:
        try:
            while True:
                n += 1
        except:  # noqa: E722
            pass


@pytest.mark.parametrize(
    ("kernel", "limit"),
    [
        (accesses, "reads and writes"),
        (strays, "reads and writes"),
        (slices, "reads and writes"),
        (waits_for_another_thread, "operations"),
        (barriers, "waits at a barrier"),
        (prints, "calls of print"),
        (squares, "lines"),
        (computes, "operations"),
        (spins, "lines"),
        (catches_everything, "reads and writes"),
        (catches_and_touches_nothing, "lines"),
        (lambda a: sum(range(10**15)), "lines"),
        (lambda a: [i for i in count() if i < 0], "lines"),
    ],
)
def test_endless_work_of_any_kind_is_stopped(kernel, limit, monkeypatch):
    monkeypatch.setattr(grid, "MOST_LINES", 2000)
    with pytest.raises(RuntimeError, match=rf"at most [\d,]+ {limit}.*never ends") as caught:
        learn.trace_cuda(kernel, 1, 2, np.zeros(4, int))
    assert caught.value.__notes__[0].startswith("In thread ")


def clears(a):
    a[:] = 0


def copies(a):
    a[::-1] = a


@pytest.mark.parametrize(
    "kernel",
    [
        clears,
        copies,
        lambda a: a.fill(0),
        lambda a: np.negative(a, a),
        lambda a: cuda.shared.array((10**6, 10**6), np.float32),
        lambda a: cuda.local.array(10**12, np.float32),
    ],
)
def test_one_line_that_is_too_much_is_refused_before_it_starts(kernel):
    a = np.ones(1 << 20)
    with pytest.raises(RuntimeError, match="smaller arrays"):
        learn.trace_cuda(kernel, 1, 1, a)
    assert (a == 1).all()


def test_slow_library_calls_meet_a_limit_on_time(monkeypatch):
    def kernel(a):
        while True:
            np.zeros(3).sum()

    monkeypatch.setattr(time, "process_time", count().__next__)
    with pytest.raises(RuntimeError, match="10 seconds"):
        learn.trace_cuda(kernel, 1, 1, np.zeros(1))


def test_a_few_cells_of_the_largest_array_can_be_traced():
    def kernel(a):
        for i in range(10**15):
            if i == 2:
                break
            a[-1 - i] = 1

    a = np.zeros(1 << 20)
    (problem,) = learn.trace_cuda(kernel, 1, 2, a).problems
    assert "a[1048575]" in problem and a.sum() == 2
