import collections
import gc
import re
import threading
import tracemalloc
import weakref

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.target import CALLS_BEFORE_DIRECT


def test_gradients_come_in_the_structure_of_the_sources():
    Pair = collections.namedtuple("Pair", "first second")
    a, b, unused = tl.Variable(2.0), tl.Variable(5.0), tl.Variable([1.0, 1.0])
    with tl.GradientTape(persistent=True) as tape:
        y = a * b + a
    grads = tape.gradient(y, {"z": Pair(a, [b]), "a": unused})
    assert list(grads) == ["z", "a"]
    assert (float(grads["z"].first), float(grads["z"].second[0]), grads["a"]) == (6, 2, None)
    assert tape.gradient(y, unused, unconnected_gradients="zero").numpy().tolist() == [0, 0]


def test_several_targets_are_summed_with_their_weights():
    x = tl.Variable([1.0, 2.0])
    with tl.GradientTape() as tape:
        targets = [x * x, tl.reduce_sum(x)]
    grad = tape.gradient(targets, x, [tl.constant([10.0, 100.0]), None])
    assert grad.numpy().tolist() == [21, 401]


def test_a_value_on_the_way_can_be_a_source_too():
    x = tl.Variable(3.0)
    with tl.GradientTape() as tape:
        y = x * x
        z = y * y
    assert [float(grad) for grad in tape.gradient(z, [x, y, z])] == [108, 18, 1]


def test_nested_tapes_give_a_third_derivative():
    x = tl.Variable(2.0)
    with tl.GradientTape() as third:
        with tl.GradientTape() as second:
            with tl.GradientTape() as first:
                y = x**4
            slope = first.gradient(y, x)
        curve = second.gradient(slope, x)
    assert [float(each) for each in (slope, curve, third.gradient(curve, x))] == [32, 48, 48]


def test_a_persistent_tape_can_record_its_own_gradient():
    x = tl.Variable(2.0)
    with tl.GradientTape(persistent=True) as tape:
        slope = tape.gradient(x * x * x, x)
    assert float(tape.gradient(slope, x)) == 12


def test_the_gradient_uses_the_values_that_were_read():
    x = tl.Variable(3.0)
    with tl.GradientTape() as tape:
        y = x * x
        x.assign(10.0)
        y += x * x
    assert float(tape.gradient(y, x)) == 26


def test_a_variable_shares_no_history_with_its_initial_value_or_an_earlier_read():
    start = tl.constant(3.0)
    x = tl.Variable(start)
    earlier = x.read_value()
    with tl.GradientTape() as tape:
        y = x + start + earlier
    assert float(tape.gradient(y, x)) == 1


def test_a_slice_of_a_variable_has_a_gradient():
    x = tl.Variable([1.0, 2.0, 3.0])
    with tl.GradientTape() as tape:
        y = x[1] * x[-1]
    assert tape.gradient(y, x).numpy().tolist() == [0, 3, 2]


def test_watched_variables_are_listed_in_the_order_of_their_making():
    a, b, frozen = tl.Variable(1.0), tl.Variable(1.0), tl.Variable(1.0, trainable=False)
    with tl.GradientTape() as tape:
        y = b * a * frozen
    tape.gradient(y, a)
    assert list(map(id, tape.watched_variables())) == [id(a), id(b)]


def test_stop_recording_and_reset_leave_ops_out():
    x = tl.Variable(3.0)
    with tl.GradientTape() as tape:
        forgotten = x * 100
        tape.reset()
        with tape.stop_recording():
            unseen = x * 10
        y = forgotten + unseen + x
    assert float(tape.gradient(y, x)) == 1


def test_a_gradient_runs_on_the_device_of_its_op():
    a, b = tl.Variable([1.0]), tl.Variable([1.0])
    with tl.GradientTape() as tape:
        with tl.device("CPU:2"):
            there = a * 2
        y = there + b * 3
    assert [grad.device[-5:] for grad in tape.gradient(y, [a, b])] == ["CPU:2", "CPU:0"]
    assert tl.ones([]).device.endswith("CPU:0")


def test_a_sparse_source_gets_a_sparse_gradient():
    s = tl.SparseTensor([[0, 1], [1, 0]], [1.0, 2.0], [2, 2])
    with tl.GradientTape() as tape:
        tape.watch(s)
        y = tl.sparse.sparse_dense_matmul(s, [[10.0], [20.0]])
    assert tl.sparse.to_dense(tape.gradient(y, s)).numpy().tolist() == [[0, 20], [10, 0]]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda t, y, x: [t.gradient(y, x) for _ in "12"], RuntimeError, "persistent=True"),
        (lambda t, y, x: t.gradient(y.numpy(), x), ValueError, "ndarray"),
        (lambda t, y, x: t.gradient(None, x), TypeError, "target"),
        (lambda t, y, x: t.watch(1.0), ValueError, "tl.constant"),
        (lambda t, y, x: t.gradient(y, x, [1.0, 2.0]), ValueError, "2 starting gradients"),
        (lambda t, y, x: t.gradient(y, x, tl.ones([3])), tl.errors.InvalidArgumentError, "fit"),
        (lambda t, y, x: t.gradient(y, x, None, "zeros"), ValueError, '"zero"'),
        (lambda t, y, x: t.stop_recording().__enter__(), RuntimeError, "inside"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    x = tl.Variable([1.0, 2.0])
    with tl.GradientTape() as tape:
        y = x * x
    with pytest.raises(error, match=words):
        mistake(tape, y, x)


def test_a_tape_cannot_be_entered_twice_at_once():
    with tl.GradientTape() as tape, pytest.raises(ValueError, match="still recording"):
        tape.__enter__()


def _through_a_variable(x):
    return tl.Variable(0.0).assign(x * 2) * 1


@pytest.mark.parametrize(
    ("source", "compute", "words"),
    [
        (lambda: tl.constant(3.0), lambda x: x * x, "plain tensor.*tape.watch"),
        (lambda: tl.Variable(3), lambda x: x * x, "dtype int32"),
        (lambda: tl.Variable(3.0, trainable=False), lambda x: x * x, "trainable=False"),
        (lambda: tl.Variable(3.0), lambda x: tl.constant(x.numpy()), "no op read"),
        (lambda: tl.Variable(3.0), lambda x: tl.sin((x * x).numpy()), "NumPy.*multiply"),
        (lambda: tl.Variable(3.0), lambda x: tl.stop_gradient(x) * 2, "through stop_gradient"),
        (
            lambda: tl.Variable(3.0),
            lambda x: tl.cast(x > 0, tl.float32),
            "greater, which gives bool",
        ),
        (lambda: tl.Variable([3.0]), tl.argmax, "argmax, which gives int64"),
        (lambda: tl.Variable(3.0), lambda x: x // 2, "floordiv.*no gradient"),
        (lambda: tl.Variable(3.0), _through_a_variable, "assigned to variable"),
        (
            lambda: tl.Variable(3.0),
            lambda x: [x * 2, tl.Variable(1.0) * 2][1],
            "not from the source",
        ),
    ],
)
def test_explain_says_why_a_gradient_is_none(source, compute, words):
    x = source()
    with tl.GradientTape() as tape:
        y = compute(x)
    before = tape.explain(y, x)
    assert tape.gradient(y, x) is None
    assert tape.explain(y, x) == before
    assert before.startswith("The gradient is None")
    assert re.search(words, before, re.S)


def test_explain_notices_a_late_watch_and_a_tape_that_ignores_variables():
    x, v = tl.constant(3.0), tl.Variable(3.0)
    with tl.GradientTape(watch_accessed_variables=False) as tape:
        y = x * v
        tape.watch(x)
    assert "Call watch first" in tape.explain(y, x)
    assert "watch_accessed_variables=False" in tape.explain(y, v)


def test_explain_shows_the_path_that_is_open_when_another_is_blocked():
    x = tl.Variable(3.0)
    with tl.GradientTape() as tape:
        y = tl.stop_gradient(x) + tl.sin(x)
    assert tape.explain(y, x) == "The gradient exists.\nPath: source -> sin -> add -> target"


def test_a_chain_of_100_000_ops():
    x = tl.Variable(0.0)
    with tl.GradientTape() as tape:
        y = x
        for _ in range(100_000):
            y = y + x
    assert "(99,988 more)" in tape.explain(y, x)
    assert float(tape.gradient(y, x)) == 100_001


def test_shared_values_are_not_walked_once_for_each_path():
    x = tl.Variable(1.0)
    with tl.GradientTape() as tape:
        y = x
        for _ in range(100):
            y = y + y
    assert float(tape.gradient(y, x)) == 2.0**100


def test_a_tape_lets_go_of_its_tensors_once_it_has_answered():
    x = tl.Variable(1.0)
    with tl.GradientTape() as tape:
        inner = x * x
        y = inner + 1
    inner = weakref.ref(inner)
    assert inner() is not None
    tape.gradient(y, x)
    assert inner() is None


def test_a_training_loop_converges_in_flat_memory_without_the_collector():
    x = tl.constant(np.linspace(-1, 1, 2000, dtype=np.float32)[:, None])
    w = tl.Variable([[0.0]])

    def memory_after(steps):
        for _ in range(steps):
            with tl.GradientTape() as tape:
                loss = tl.reduce_mean(tl.square(x @ w - 3 * x))
            w.assign_sub(0.5 * tape.gradient(loss, w))
        return np.array([tracemalloc.get_traced_memory()[0], len(gc.get_objects())])

    memory_after(CALLS_BEFORE_DIRECT)  # Until then, each op has things to set up.
    gc.disable()
    tracemalloc.start()
    try:
        early, late = memory_after(100), memory_after(500)
    finally:
        tracemalloc.stop()
        gc.enable()
    more_bytes, more_objects = late - early
    assert more_bytes < 500 * 400  # A tensor of x's size, leaked on each step, would take 8,000.
    assert more_objects < 50
    assert w.numpy().item() == pytest.approx(3)


def test_a_tape_hears_only_its_own_thread():
    x, results = tl.Variable(3.0), []

    def elsewhere():
        with tl.GradientTape() as own:
            y = x * x * x
        results.extend([y, own.gradient(y, x)])

    with tl.GradientTape() as tape:
        thread = threading.Thread(target=elsewhere)
        thread.start()
        thread.join()
        y = results[0] + x
    assert (float(tape.gradient(y, x)), float(results[1])) == (1, 27)
