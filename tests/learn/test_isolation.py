"""No answer may cost the learner their kernel, and what an answer uses must reach the checker."""

import _thread
import ctypes
import functools
import importlib
import itertools
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest
from numba import njit

import tensorlab as tl
from tensorlab import learn
from tensorlab._learn.exercises import isolation

LAST, COUNT = learn.exercise("last-element"), learn.exercise("count-above-kernel")


def right(x):
    return x[-1, -1]


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(isolation, "SECONDS", 1.0)


@pytest.mark.parametrize(
    ("answer", "line"),
    [(lambda x: os.abort(), "os.abort()"), (lambda x: os._exit(0), "")]
    + [(lambda x: ctypes.string_at(0), "string_at")] * (sys.platform != "win32"),
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_crash_is_a_verdict_and_the_next_check_works(answer, line):
    text = str(LAST.check(answer))
    assert text.startswith("Not yet. Your function crashed") and line in text
    assert "x = int32 of shape (2, 3)" in text
    assert LAST.check(right).passed


def spinning(x):
    while True:
        pass


@njit
def spinning_compiled(n):
    while n > 0:
        n = n % 7 + 1
    return n


@pytest.mark.parametrize(
    ("answer", "place"),
    [
        (spinning, "in spinning"),
        (lambda x: spinning_compiled(3), "spinning_compiled(3)"),
        (lambda x: sum(itertools.repeat(0)), "itertools.repeat"),
    ],
    ids=["Python", "compiled", "C"],
)
def test_an_endless_loop_is_stopped(answer, place, impatient):
    text = str(LAST.check(answer))
    assert "stopped after 1 seconds" in text and place in text


def test_compiling_does_not_count_against_the_time(impatient):
    def answer(x):
        from numba.extending import overload

        def slow_to_compile(): ...

        @overload(slow_to_compile)
        def _():
            time.sleep(1.5 * (len(x) == 5))
            return lambda: 0

        njit(lambda: slow_to_compile())()
        return x[-1, -1]

    assert LAST.check(answer).passed


def test_filling_memory_is_stopped(monkeypatch):
    def hoarding(x):
        return [np.ones(1 << 20) for _ in range(100)], time.sleep(60)

    monkeypatch.setattr(isolation, "MEMORY", 100 << 20)
    assert "100 MB of memory" in str(LAST.check(hoarding))


def test_an_impossible_allocation_is_an_error():
    assert "MemoryError" in str(LAST.check(lambda x: np.ones(2**55)))


def test_a_vast_result_is_described_and_not_drawn():
    result = LAST.check(lambda x: np.broadcast_to(1, (10**6, 10**6)))
    assert "(1000000, 1000000)" in result._repr_html_()


def test_an_interrupt_stops_the_answer_and_reaches_the_learner(request):
    # A shell starts background jobs with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    assert LAST.check(right).passed
    process = isolation._worker._process
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        LAST.check(lambda x: spinning_compiled(3))
    assert process.poll() is not None and LAST.check(right).passed


@njit
def straying(values, i):
    values[i * 10**9, 0] = 1
    return 0


def test_a_helper_cannot_step_out_of_bounds():
    @njit
    def kernel(heights, level):
        return straying(heights, level)

    text = str(COUNT.check(kernel))
    assert "IndexError" in text and "in straying: values[i * 10**9, 0] = 1" in text
    assert "IndexError" in str(LAST.check(lambda x: straying(x.numpy(), 1)))


def test_a_float_for_a_count_is_an_error_with_its_line():
    @njit
    def kernel(heights, level):
        for _ in range(np.ceil(len(heights) / 2)):
            level += 1
        return level

    text = str(COUNT.check(kernel))
    assert "cannot be interpreted as an integer" in text and "range(np.ceil(" in text


def test_reading_and_writing_do_not_disturb_the_checker():
    assert LAST.check(lambda x: (os.write(1, b"noise"), right(x))[1]).passed
    assert "EOFError" in str(LAST.check(lambda x: input()))


def test_an_answer_takes_along_whatever_it_uses(tmp_path):
    class Corner:
        place = tl.Variable([-1, -1])

        def of(self, x):
            return x[tuple(map(int, self.place.numpy()))]

    @functools.cache
    def last():
        return -1

    lock, numbers = threading.Lock(), (n for n in itertools.repeat(-1))
    with (tmp_path / "log").open("w") as log:

        def logging(x):
            with lock:
                print("called", file=log)
                return x[next(numbers), -1]

        for answer in (Corner().of, lambda x: x[last(), last()], logging):
            assert LAST.check(answer).passed
    assert "called" in (tmp_path / "log").read_text()


def test_what_an_answer_saves_for_the_learner_is_there_afterwards():
    seen = []
    assert LAST.check(lambda x: seen.append(tuple(x.shape)) or right(x)).passed
    assert (1, 7) in seen


def test_a_learners_module_is_checked_as_it_is_in_memory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    path = tmp_path / "my_answers.py"
    path.write_text("def last(x):\n    return x[0, 0]\n")
    module = importlib.import_module("my_answers")
    try:
        assert not LAST.check(module.last).passed
        path.write_text("def last(x):\n    return x[-1, -1]\n")
        assert not LAST.check(lambda x: module.last(x)).passed
        assert LAST.check(importlib.reload(module).last).passed
    finally:
        del sys.modules["my_answers"]


def test_a_process_that_has_gone_idle_and_left_is_replaced():
    assert LAST.check(right).passed
    isolation._worker._process.kill()
    assert LAST.check(right).passed


def test_a_notebooks_exit_is_not_called_and_no_process_is_left_behind():
    script = """
import os
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.ask_exit = lambda: os._exit(1)
shell.run_cell('''
from tensorlab import learn
from tensorlab._learn.exercises import isolation
def answer(x):
    display(x)
    exit()
print(learn.exercise("last-element").check(answer))
print(isolation._worker._process.pid, flush=True)
''')
os._exit(0)
"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert "raised SystemExit" in output and "in answer: exit()" in output
    deadline = time.monotonic() + 60
    with pytest.raises(psutil.NoSuchProcess):
        process = psutil.Process(int(output.split()[-1]))
        while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
            time.sleep(0.05)
        if process.status() == psutil.STATUS_ZOMBIE:
            raise psutil.ZombieProcess(process.pid)
