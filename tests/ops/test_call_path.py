"""The machine code between a call and its kernel: it notices all that matters, and leaks nothing."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba import njit

import tensorlab as tl
from tensorlab._core import lookup
from tensorlab._core.context import share_graph
from tensorlab._kernels import target
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu import direct
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.cpu.target import CpuTarget
from tensorlab._kernels.registry import Flat
from tensorlab._kernels.target import Layout
from tensorlab._primitives.arithmetic import ADD

CALLS = {
    "one kernel": lambda x: x + x,
    "a constant first": lambda x: 2.0 - x,
    "keywords": lambda x: tl.reduce_sum(axis=0, input_tensor=x),
    "a kernel for each part": lambda x: tl.concat([x, x, x], 1),
    "a slice": lambda x: x[1:, ::2],
    "a view": lambda x: tl.reshape(x, [-1]),
    "its argument": lambda x: tl.cast(x, tl.float32),
    "several steps": lambda x: tl.math.reduce_std(x, 1),
    "several results": lambda x: tl.unstack(x),
    "a size from the values": lambda x: tl.where(x > 0),
}


@pytest.fixture(autouse=True)
def _direct_at_once(monkeypatch):
    monkeypatch.setattr(target, "CALLS_BEFORE_DIRECT", 2)


def warm(call, *arguments):
    return [call(*arguments) for _ in range(3)][-1]


def python_frames(call, *arguments):
    names, previous = [], sys.getprofile()
    sys.setprofile(lambda frame, event, _: event == "call" and names.append(frame.f_code.co_name))
    try:
        call(*arguments)
    finally:
        sys.setprofile(previous)
    return names


@pytest.mark.parametrize("side", [3, 40])
@pytest.mark.parametrize("name", list(CALLS)[:5])
def test_a_call_of_one_kernel_runs_no_python_but_its_wrapper(name, side):
    x = tl.ones([side, side])
    warm(CALLS[name], x)
    assert python_frames(CALLS[name], x)[1:] in (["called"], ["operator"])


@pytest.mark.parametrize("name", CALLS)
def test_calls_leave_every_count_of_references_as_it_was(name):
    x, call = tl.ones([9, 9]), CALLS[name]
    result = warm(call, x)
    result = result[0] if type(result) is list else result
    watched = x, x._data, x._signature, result._signature, result._shape, tl.float32, tl.Tensor

    def counts():
        gc.collect()
        return list(map(sys.getrefcount, watched)), sys.getallocatedblocks()

    references, blocks = counts()
    for _ in range(2000):
        call(x)
    assert counts()[0] == references
    assert counts()[1] < blocks + 500


def test_a_refused_call_leaks_nothing_either():
    x, good, bad = tl.ones([5]), tl.constant([1]), tl.constant([7])
    warm(tl.gather, x, good)
    gone = [weakref.ref(each) for each in (x, x._data, bad, bad._data)]
    with pytest.raises(tl.errors.InvalidArgumentError, match="7"):
        tl.gather(x, bad)
    del x, bad
    gc.collect()
    assert [each() for each in gone] == [None] * 4


def test_a_result_owns_its_buffer():
    result = warm(tl.negative, tl.ones([5]))
    gone = weakref.ref(result), weakref.ref(result._data)
    del result
    assert [each() for each in gone] == [None, None]


def test_a_tape_or_a_graph_is_noticed_after_a_run_of_shortcuts():
    x = tl.constant(3.0)
    warm(tl.square, x)
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = tl.square(x)
    assert float(tape.gradient(y, x)) == 6
    warm(tl.square, x)
    with tl.Graph().as_default() as graph:
        assert tl.square(x).graph is graph
    warm(tl.square, x)
    traced = []
    tl.function(lambda: traced.append(tl.square(x)))()
    assert traced[0].name.startswith("Square")
    warm(tl.square, x)
    share_graph(graph)
    try:
        with ThreadPoolExecutor() as pool:
            assert pool.submit(tl.square, x).result().graph is graph
    finally:
        share_graph(None)


def test_one_threads_shortcuts_do_not_hide_ops_from_anothers_tape():
    x, stop = tl.constant(3.0), threading.Event()

    def without_a_tape():
        while not stop.is_set():
            assert float(tl.square(x)) == 9

    def under_a_tape():
        with tl.GradientTape() as tape:
            tape.watch(x)
            total = tl.add_n([tl.square(x) for _ in range(2000)])
        return float(tape.gradient(total, x))

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(without_a_tape) for _ in range(2)]
        try:
            assert under_a_tape() == 6 * 2000
        finally:
            stop.set()
            sys.setswitchinterval(interval)
        assert [each.result() for each in others] == [None, None]


def test_a_string_that_takes_an_old_ones_address_is_read_afresh():
    x = tl.reshape(tl.range(4.0), [2, 2])
    for turn in range(60):
        letters = "ij" if turn % 5 else "ji"
        expected = x.numpy() if turn % 5 else x.numpy().T
        np.testing.assert_array_equal(tl.einsum("ij->" + letters, x), expected)


@pytest.mark.parametrize("count", range(lookup.MOST_VALUES - 5, lookup.MOST_VALUES + 2))
def test_as_many_arguments_as_a_key_holds(count):
    parts = [tl.constant([n]) for n in range(count)]
    assert warm(tl.concat, parts, 0).numpy().tolist() == list(range(count))


def test_arguments_that_no_key_can_hold():
    endless = []
    endless.append(endless)
    x = tl.range(3)
    for _ in range(3):
        assert x[: 2**64 + 1].shape == (3,) and x[: -(2**64) + 1].shape == (0,)
        with pytest.raises(ValueError, match="nest"):
            tl.add(x, endless)
        with pytest.raises(TypeError, match="unexpected keyword"):
            tl.add(x, x, **{f"k{n}": n for n in range(300)})


def test_keywords_that_hold_tensors_keep_their_places():
    for n in range(4):
        found = tl.where(y=tl.constant(-n), condition=tl.constant([True, False]), x=tl.constant(n))
        assert found.numpy().tolist() == [n, -n]


@cached
@njit
def _every_kind(x, flag, small, single, pair, number, out):
    for i in range(out.size):
        out[i] = x[i] // pair[0] + flag + small + single + pair[1][1] + number.imag


def direct_launcher():
    constants = True, np.int8(-3), np.float32(0.5), (2, np.array([0, 100])), np.complex64(1000j)
    x, out = np.zeros(3), np.zeros(3)
    kernel = entry_point(_every_kind, (x, *constants, out))
    flat = Flat(kernel, 1, lambda x, out: (x, *constants, out))
    return direct.launcher(flat, (x, out), 3, lambda *buffers: "left to Python")


def test_a_direct_launcher_passes_constants_of_every_kind():
    assert direct_launcher()(np.array([2.0, 4.0, 6.0])).tolist() == [1099.5, 1100.5, 1101.5]


def test_a_direct_launcher_leaves_other_buffers_to_python():
    launch, x = direct_launcher(), np.zeros(3)
    unlike = [np.zeros(4), np.zeros(6)[::2], x[:, None], x.astype("f"), 0.0]
    assert {launch(each) for each in unlike} | {launch(), launch(x, x)} == {"left to Python"}


def test_an_error_in_a_kernel_reaches_the_caller():
    out, divisor = Layout((3,), np.dtype(float)), np.ones(1)

    @njit
    def divide(x, y, out):
        out[:] = x[0] / y[0]

    run = CpuTarget(ADD).launcher_of(divide, lambda *buffers: buffers, out, 3)
    assert warm(run, divisor, divisor).tolist() == [1, 1, 1]
    with pytest.raises(ZeroDivisionError):
        run.func(divisor, np.zeros(1))
