"""A remembered plan saves work, and never changes an answer."""

import os
import subprocess
import sys

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.shortcuts import NO_SHORTCUT
from tensorlab._kernels.interrupts import Override
from tensorlab._primitives import plans
from tests.cases import all_cases, assert_same
from tests.cases._samples import samples


def test_a_call_like_an_earlier_one_adds_no_plan():
    tl.transpose([[1, 2]])
    remembered = dict(context.plans)
    assert tl.transpose([[3, 4]]).numpy().tolist() == [[3], [4]]
    assert remembered and context.plans == remembered


def test_the_table_is_bounded(monkeypatch):
    monkeypatch.setattr(plans, "MOST_PLANS", 16)
    for size in range(100):
        assert tl.zeros([size]).shape == [size] and 0 < len(context.plans) <= 16


def test_numbers_that_are_equal_in_python_stay_apart():
    found = [tl.constant(each) for each in (0, 0.0, -0.0, False, [0], [0.0], [False]) * 2]
    assert [str(each.numpy()) for each in found] == [
        "0",
        "0.0",
        "-0.0",
        "False",
        "[0]",
        "[0.]",
        "[False]",
    ] * 2
    assert not np.shares_memory(found[0], found[7]) and not np.shares_memory(found[4], found[11])


def test_a_call_with_many_tensors_is_not_remembered():
    pieces = [tl.constant(1)] * (plans.MOST_RESULTS + 1)
    context.plans.clear()
    for _ in range(3):
        tl.unstack(tl.stack(pieces))
    # All that is left is unstack's note not to look for a shortcut again.
    assert [list(table.values()) for table in context.plans.values()] == [[NO_SHORTCUT]]


@pytest.mark.parametrize("case", all_cases(), ids=str)
def test_a_shared_table_gives_what_a_new_plan_does(case):
    drawn = samples(case)
    for sample in drawn + drawn:
        with Override(context, "plans", {}):
            expected = sample.result()
        assert_same(sample.result(), expected, tolerance=0)


# Python takes these settings for equal, or the calls differ in one setting or dtype alone.
LOOKALIKES = [
    (lambda value: tl.fill([2], value), [0, 0.0, -0.0, False, 1, 1.0, True]),
    (lambda value: tl.pad([1.0], [[1, 0]], constant_values=value), [0.0, -0.0, 1]),
    (lambda start: tl.range(start, 3), [0, 0.0, -0.0, 1, 1.0]),
    (lambda on: tl.one_hot([0], 2, on, on), [0, 0.0, -0.0, False]),
    (lambda dtype: tl.ones([2], dtype) + 1, ["int32", "uint32", "float32", "float16"]),
    (lambda key: tl.constant([[1, 2], [3, 4]])[key], [1, 0, None, ..., slice(1)]),
    (lambda axis: tl.reduce_sum([[1, 2], [3, 4]], axis), [0, 1, None, [], [0], [0, 1]]),
    (lambda cut: tl.split([1, 2], cut)[0], [1, 2, [2], [1, 1]]),
]


@pytest.mark.parametrize(("call", "arguments"), LOOKALIKES)
def test_calls_that_look_alike_are_told_apart(call, arguments):
    for argument in arguments * 2:
        with Override(context, "plans", {}):
            expected = repr(call(argument))
        assert repr(call(argument)) == expected


def test_values_are_checked_on_every_call():
    assert int(tl.gather([7, 8], 1)) == 8 and int(tl.constant(4) // 2) == 2
    for call in (lambda: tl.gather([7, 8], 2), lambda: tl.constant(4) // 0):
        with pytest.raises(tl.errors.InvalidArgumentError):
            call()
    masks = ([True, True], [False, True])
    assert [np.shape(tl.where(mask)) for mask in masks] == [(2, 1), (1, 1)]


def test_a_plan_serves_only_its_own_devices():
    script = """if True:
    import itertools, tensorlab as tl
    for first, second, where in list(itertools.product(["CPU:0", "GPU:0"], repeat=3)) * 2:
        with tl.device(first):
            x = tl.range(3)
        with tl.device(second):
            y = tl.range(3)
        with tl.device(where):
            total = x + y
        assert total.device.endswith(where) and total.numpy().tolist() == [0, 2, 4]
    """
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
