"""How a job's parts reach other threads, and come back."""

import threading
import time
import weakref

import numpy as np
import pytest

from tensorlab._kernels.cpu import threads
from tensorlab._kernels.cpu.workers import Worker

HEAVY = 1 << 30


@pytest.fixture(autouse=True)
def _two_threads(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 2)


def together(function):
    """A kernel whose two parts wait for each other, so that one thread cannot do both."""
    meeting = threading.Barrier(2, timeout=60)

    def kernel(start, stop, *arguments):
        meeting.wait()
        return function(start, stop)

    return kernel


@pytest.mark.parametrize("count", [1, 2, 7, 100])
def test_the_parts_cover_the_range_once_and_in_order(monkeypatch, count):
    monkeypatch.setattr(threads, "THREADS", 5)
    for _ in range(200):
        parts = threads.split(range, count, HEAVY)
        assert len(parts) == min(count, 5)
        assert [i for part in parts for i in part] == list(range(count))


@pytest.mark.parametrize("count", [1, 3, 100])
def test_dealt_pieces_cover_the_range_once(count):
    for _ in range(200):
        seen = []
        threads.deal(lambda start, stop, to: to.extend(range(start, stop)), count, HEAVY, seen)
        assert sorted(seen) == list(range(count))


def test_a_slow_thread_is_dealt_fewer_pieces():
    rest_done, takers = threading.Event(), {}

    def kernel(start, stop):
        takers[start] = threading.get_ident()
        if start == 0:
            assert rest_done.wait(60)
        elif stop == 16:
            rest_done.set()

    threads.deal(kernel, 16, HEAVY)
    assert len(takers) == 16
    assert list(takers.values()).count(takers[0]) == 1


@pytest.mark.parametrize("pause", [0, 1e-4, 1e-2], ids=["watching", "dozing off", "asleep"])
def test_a_worker_takes_its_part(pause):
    for _ in range(20):
        first, second = threads.split(together(lambda *_: threading.get_ident()), 2, HEAVY)
        assert first == threading.get_ident() != second
        time.sleep(pause)


def test_a_workers_error_reaches_the_caller_and_the_worker_carries_on():
    with pytest.raises(ZeroDivisionError):
        threads.split(together(lambda start, stop: 1 / (stop - 2)), 2, HEAVY)
    assert threads.split(together(range), 2, HEAVY) == [range(1), range(1, 2)]


def test_a_worker_keeps_no_array_and_goes_to_sleep():
    array = np.ones(3)
    held = weakref.ref(array)
    threads.split(together(range), 2, HEAVY, array)
    del array
    assert held() is None
    start = time.monotonic()
    while True:  # A thread that spun for good would use the processor through every pause.
        used = time.process_time()
        time.sleep(0.05)
        if time.process_time() - used < 0.002:
            break
        assert time.monotonic() - start < 60


def test_with_no_thread_to_be_had_the_caller_does_it_all(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threads, "_workers", [Worker()])
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert threads.split(range, 2, HEAVY) == [range(1), range(1, 2)]
