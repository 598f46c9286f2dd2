"""Wherever Ctrl-C strikes, the next op works, and no tape or device outlives its block."""

import itertools
import signal
import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab._core.context import HOST, context
from tensorlab._graph import defaults
from tensorlab._kernels.cpu import memory, threads
from tensorlab._kernels.cpu.workers import Worker


def interruptions(action, by_signal=False):
    """Run the action again and again, stopping it at each call, line and return of it in turn.

    Each error is yielded alive, since a notebook too keeps the last one and all its frames.
    """
    for turn in itertools.count():
        events = itertools.count()

        def trace(frame, event, argument, events=events, turn=turn):
            if frame.f_code.co_filename != __file__ and next(events) == turn:
                if not by_signal:
                    raise KeyboardInterrupt
                signal.raise_signal(signal.SIGINT)
            return trace

        tracer = sys.gettrace()
        try:
            sys.settrace(trace)
            action()
        except KeyboardInterrupt as error:
            sys.settrace(tracer)
            yield error
        else:
            sys.settrace(tracer)
            assert next(events) <= turn, "the Ctrl-C was swallowed"
            assert turn > 3
            return


def test_a_tape_stops_recording():
    x, tape = tl.Variable(3.0), tl.GradientTape()

    def record():
        with tape:
            with tape.stop_recording():
                pass
            tape.reset()

    for _ in interruptions(record):
        assert context.recorders == ()
        with tape:
            y = x * x
        assert tape.gradient(y, x) == 6


def test_a_paused_tape_records_again():
    def pause():
        with tape.stop_recording():
            pass

    x = tl.Variable(3.0)
    with tl.GradientTape(persistent=True) as tape:
        for _ in interruptions(pause):
            assert len(context.recorders) == 1
        assert tape.gradient(x * x, x) == 6


def test_a_device_block_ends():
    def place():
        with tl.device("CPU:1"), tl.device("CPU:2"):
            pass

    for _ in interruptions(place):
        assert context.device is HOST


def test_a_graph_a_session_and_a_name_scope_end():
    def build():
        with graph.as_default(), tl.name_scope("layer"), tf.Session(graph=graph):
            pass

    graph, handler = tl.Graph(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for _ in interruptions(build, by_signal=True):
            assert (context.graph, context.scope) == (None, "")
            assert defaults.thread.graphs == defaults.thread.sessions == []
    finally:
        signal.signal(signal.SIGINT, handler)


def test_a_block_is_not_ended_by_a_look_at_it_or_by_being_entered_by_hand():
    with tl.GradientTape() as tape:
        assert hasattr(tape, "__exit__") and context.recorders
        with pytest.raises(ValueError, match="still recording"), tape:
            pass
        assert context.recorders
    tape.__enter__()
    assert context.recorders
    tape.__exit__(None, None, None)
    with ExitStack() as stack:
        stack.enter_context(tape)
        stack.enter_context(tl.device("CPU:1"))
        assert context.recorders and context.device.number == 1
    assert context.recorders == () and context.device is HOST


def test_a_device_can_decorate_a_function_that_calls_itself():
    @tl.device("CPU:1")
    def devices(depth):
        return [*(devices(depth - 1) if depth else []), context.device.number]

    assert devices(2) == [1, 1, 1] and context.device is HOST


@pytest.mark.parametrize("started", [False, True], ids=["first offer", "later offer"])
def test_the_thread_pool_still_shares_work_and_stops(monkeypatch, started):
    def meet(start, stop):
        return meeting.wait()  # It passes only if two threads run at once.

    def share():
        threads.split(range, 2, 1 << 30)

    meeting = threading.Barrier(2, timeout=60)
    monkeypatch.setattr(threads, "THREADS", 2)
    monkeypatch.setattr(threads, "_workers", [Worker()])
    share()
    checked = 0
    for _ in interruptions(share) if started else first_offers(share):
        assert sorted(threads.split(meet, 2, 1 << 30)) == [0, 1]
        checked += 1
    threads._workers[0].stop()
    assert checked > 15


def first_offers(share):
    def renew():
        threads._workers[0].stop()
        threads._workers[0] = Worker()

    renew()
    for error in interruptions(share):
        yield error
        renew()


def test_the_buffer_pool_never_lends_a_buffer_twice():
    def allocate():
        memory.empty((1 << 20,), np.dtype(np.uint8))

    for error in interruptions(allocate):
        error.__traceback__ = None
        first, second = (memory.empty((1 << 20,), np.dtype(np.uint8)) for _ in range(2))
        assert not np.shares_memory(first, second)
        del first, second


@pytest.mark.parametrize("cache", ["cold", "warm"])
def test_the_first_op_survives_a_ctrl_c_in_each_module_that_numba_imports(run, tmp_path, cache):
    script = """
    import signal, sys
    signal.signal(signal.SIGINT, signal.default_int_handler)
    pressed = set()

    def press(event, arguments):
        if event == "import" and arguments[0] not in pressed:
            pressed.add(arguments[0])
            signal.raise_signal(signal.SIGINT)

    x, stopped = tl.constant([1, 2]), 0
    sys.addaudithook(press)
    while True:
        try:
            total, product = x + x, x * x
            break
        except KeyboardInterrupt:
            stopped += 1
    print(stopped > 0 and len(pressed) > 20, total._data, product._data)
    print(signal.getsignal(signal.SIGINT) is signal.default_int_handler)
    """
    if cache == "warm":
        run("tl.add(1, 2)", NUMBA_CACHE_DIR=tmp_path / "cache")
    assert run(script, NUMBA_CACHE_DIR=tmp_path / "cache") == "True [2 4] [1 4]\nTrue"
