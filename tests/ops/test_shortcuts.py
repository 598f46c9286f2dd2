"""A call that takes a shortcut gives what the long way round does."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.shortcuts import CALLS_WHEN_CROWDED, MOST_SHORTCUTS, with_shortcuts
from tensorlab._kernels import target
from tensorlab._kernels.interrupts import Override
from tensorlab._ops.seeds import fresh_streams
from tests.cases import QUICK, all_cases, assert_same, to_numpy
from tests.kernel_choice import either_kernel, kernels
from tests.ops.refusals import outcome


@pytest.fixture(autouse=True)
def no_plans_yet(monkeypatch):
    monkeypatch.setattr(target, "CALLS_BEFORE_DIRECT", 2)
    with Override(context, "plans", {}):
        yield


def _seeded_outcome(case, call):
    with fresh_streams():
        tl.random.set_seed(3)
        return outcome(case, call)


@pytest.mark.parametrize("case", all_cases(), ids=str)
@either_kernel
def test_other_values_of_the_same_shapes_give_what_a_first_call_does(case, choice):
    @settings(max_examples=6)
    @given(case.calls(QUICK), st.integers(1, 3))
    def compare(call, shift):
        others = call.with_arrays([np.roll(each, shift) for each in call.arrays])
        with kernels(choice):
            expected = _seeded_outcome(case, others)
        with kernels(choice):
            found = [_seeded_outcome(case, each) for each in (call, call, others)][-1]
        if isinstance(expected, Exception):
            assert (type(found), str(found)) == (type(expected), str(expected))
        else:
            assert_same(to_numpy(found), to_numpy(expected), 0)

    compare()


def counted(body):
    """The function with shortcuts, and a list that grows whenever its Python runs."""
    runs = []

    def function(*args, **kwargs):
        runs.append(None)
        return body(*args, **kwargs)

    return with_shortcuts(function), runs


def test_the_python_runs_twice_for_each_kind_of_call():
    function, runs = counted(lambda x, by: tl.reshape(x * by, [-1]) + tl.range(2))
    assert [function(tl.constant([[n, 1]]), 3).numpy().tolist() for n in range(4)] == [
        [3 * n, 4] for n in range(4)
    ]
    assert len(runs) == 2


def test_a_function_that_branches_on_a_value_has_no_shortcut():
    function, _ = counted(lambda x: x + 1 if x * 2 > 4 else -x)
    assert [int(function(tl.constant(n))) for n in range(5)] == [0, -1, -2, 4, 5]


def test_a_setting_given_as_a_tensor_is_read_each_time():
    x = tl.range(4)
    assert [int(tl.roll(x, tl.constant(n), 0)[0]) for n in range(4)] == [0, 3, 2, 1]


def test_one_tensor_given_twice_is_not_taken_for_a_rule():
    function, runs = counted(lambda x, y: x - y)
    x, y = tl.constant(5), tl.constant(2)
    assert [int(function(x, each)) for each in (x, x, x, y, y, x)] == [0, 0, 0, 3, 3, 0]
    assert len(runs) == 2


def test_a_last_step_may_take_its_size_from_the_values():
    last, runs = counted(lambda x: tl.where(x > 0))
    earlier, _ = counted(lambda x: tl.where(x > 0) + 1)
    for count in 1, 1, 3, 0, 2:
        x = tl.constant(np.arange(3) < count, tl.int32)
        assert last(x).shape == earlier(x).shape == (count, 1)
    assert len(runs) == 2


def test_a_view_has_a_shortcut_and_an_argument_comes_back_as_itself():
    function, runs = counted(lambda x, y: tl.reshape(y, [-1]))
    for n in range(4):
        x = tl.constant([[n]])
        assert function(tl.zeros([1]), x).numpy().tolist() == [n]
        assert tl.cast(x, tl.int32) is x
    assert len(runs) == 2


def test_slices_are_told_apart():
    array = np.arange(12).reshape(3, 4)
    x, s = tl.constant(array), np.s_
    for key in [1, s[1:], s[:1], s[::1], s[1, 1], s[:, 1], s[..., 1], s[None, 1], s[1:, None]] * 3:
        np.testing.assert_array_equal(x[key], array[key], strict=True)
    for wrong in s[1.0:], s[True:], [1, 1]:
        with pytest.raises(TypeError, match="Only integers"):
            x[wrong]


def test_keys_that_keep_changing_are_not_worth_recording():
    function, runs = counted(lambda x, i: x + i)
    x = tl.constant(0)
    for i in range(MOST_SHORTCUTS + 1):
        function(x, i)
    runs.clear()
    assert [int(function(x, -1)) for _ in range(100)] == [-1] * 100
    assert len(runs) == CALLS_WHEN_CROWDED


def test_equal_values_of_other_types_are_other_calls():
    for value in (0, 0.0, -0.0, False, 1, 1.0, True) * 3:
        expected = tl.constant([value] * 2).numpy()
        found = tl.fill([2], value).numpy()
        assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())


def test_keywords_are_told_apart_by_name():
    function, _ = counted(lambda x, plus=0, times=1: x * times + plus)
    for _ in range(3):
        assert int(function(tl.constant(5), plus=2)) == 7
        assert int(function(tl.constant(5), times=2)) == 10


def test_a_refusal_reads_the_same_after_good_calls():
    x = tl.constant([1, 2])
    for _ in range(3):
        tl.gather(x, tl.constant([1]))
    with pytest.raises(tl.errors.InvalidArgumentError, match=r"gather.*7"):
        tl.gather(x, tl.constant([7]))


def test_a_tape_hears_of_an_op_that_has_a_shortcut():
    x = tl.constant([3.0, 4.0])
    for _ in range(3):
        tl.norm(x)
    with tl.GradientTape() as tape:
        tape.watch(x)
        length = tl.norm(x)
    np.testing.assert_allclose(tape.gradient(length, x), [0.6, 0.8], 1e-6)


def test_no_two_results_share_a_constant():
    function, _ = counted(lambda x: [x + 1, tl.reshape([1, 2], [2, 1])])
    *_, third, fourth = (function(tl.constant(1))[1] for _ in range(4))
    assert not np.shares_memory(np.asarray(third), np.asarray(fourth))


def test_what_a_step_makes_is_freed_after_its_last_use():
    def chain(x):
        for _ in range(20):
            x = x + x
        return x

    (function, _), x = counted(chain), tl.zeros([100_000])
    function(x)
    tracemalloc.start()
    for _ in range(2):
        function(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * 400_000


def test_a_number_that_keeps_changing_fills_no_table():
    x = tl.zeros([2])
    for step in range(3 * MOST_SHORTCUTS):
        tl.clip_by_value(x, 0.0, 1.0 + step)
    tables = [each for each in context.plans.values() if type(each) is dict]
    assert len(context.plans) < 10
    assert 0 < max(map(len, tables)) <= MOST_SHORTCUTS


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda x, y: y - x, [2, 3]),
        (lambda x, y: [x - y], [[-2, -3]]),
        (lambda x, y: (y, x - y), [[3, 5], [-2, -3]]),
        (lambda x, y: tl.unstack(y)[::-1], [5, 3]),
        (lambda x, y: tl.unstack(x)[1], 2),
    ],
)
def test_one_step_keeps_the_order_of_its_arguments_and_results(body, expected):
    function, runs = counted(body)
    for _ in range(4):
        assert np.array(function(tl.constant([1, 2]), tl.constant([3, 5]))).tolist() == expected
    assert len(runs) == 2


@pytest.mark.parametrize("shape", [(40,), (40, 3), (40, 0), (40, 2, 2)])
@pytest.mark.parametrize("dtype", ["float32", "bool", "S"])
def test_a_loop_over_many_rows_stops_making_plans(shape, dtype):
    assert sum(map(int, tl.range(MOST_SHORTCUTS + 1))) == MOST_SHORTCUTS * (MOST_SHORTCUTS + 1) // 2
    count = len(context.plans)
    x = tl.constant(np.arange(np.prod(shape)).reshape(shape).astype(dtype))
    for key in [*range(-40, 40), *(slice(i, i + 7) for i in range(-50, 50, 3)), slice(5, 2**70)]:
        expected = np.asarray(x)[key, ...]
        np.testing.assert_array_equal(np.asarray(row := x[key]), expected, strict=True)
        assert not np.shares_memory(np.asarray(row), np.asarray(x))
    assert len(context.plans) == count
    with pytest.raises(tl.errors.InvalidArgumentError, match="out of bounds"):
        x[40]
