"""The straight way from an operator to its kernel is invisible but for its speed."""

import operator

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._core.dtypes import BY_NUMPY
from tensorlab._core.operand import Operand
from tensorlab._ops.operators import _WITH_SHORTCUTS


def outcome(method, x, y):
    try:
        result = method(x, y)
    except tl.errors.OpError as error:
        return str(error)
    return type(result), result.device, repr(result)


@pytest.mark.parametrize("name", _WITH_SHORTCUTS)
@pytest.mark.parametrize("kind", ["?", "u1", "i4", "f2", "f4", "c8", "O"])
def test_it_answers_and_refuses_as_the_long_way_does(name, kind):
    for shape in [(), (0, 2), (2, 3)]:
        numbers = np.random.default_rng(0).integers(3, size=(2, *shape))
        x, y = tl.unstack(numbers.astype("S" if kind == "O" else kind))
        assert x.dtype is BY_NUMPY[np.dtype(kind)]
        short, long = (getattr(owner, f"__{name}__") for owner in (tl.Tensor, Operand))
        assert outcome(short, x, y) == outcome(long, x, y)


def test_tapes_graphs_and_devices_still_hear_of_the_op():
    x = tl.constant([3.0])
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = x * x
    assert tape.gradient(y, x).numpy().tolist() == [6]
    with tl.Graph().as_default():
        assert (x + x).name == "add:0"
    with tl.device("CPU:1"):
        elsewhere = x + x
    assert elsewhere.device.endswith("CPU:1") and (elsewhere + elsewhere).device.endswith("CPU:0")


def test_tensors_stay_unhashable():
    with pytest.raises(TypeError, match="unhashable"):
        operator.contains({1}, tl.constant(1))
