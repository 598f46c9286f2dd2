"""Random programs as CUDA kernels. ``test_random_programs.py`` starts this in the simulator."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._compiler.interpreter import Interpreter
from tests.compiler.programs import random_program


@pytest.mark.parametrize("seed", range(3000, 3060))
def test_the_gpu_gives_what_the_cpu_does(seed, monkeypatch):
    program = random_program(seed, length=8, longest=4, may_fail=False)
    inputs, function = list(map(tl.constant, program.arrays)), program.function(tl)
    expected = function(*inputs)
    monkeypatch.delattr(Interpreter, "__call__")
    with tl.device("GPU:0"):
        got = tl.function(function, autograph=False)(*inputs)
    for found, eager in zip(got, expected, strict=True):
        is_handed_back = any(eager is x for x in inputs)  # As by a cast to its own dtype.
        assert ("CPU:0" if is_handed_back else "GPU:0") in found.device
    program.check(got, expected)


def test_a_check_holds_there_too():
    function = tl.function(lambda k: 12 // k + 1)
    with tl.device("GPU:0"):
        np.testing.assert_array_equal(function(tl.constant([1, 2])), [13, 7])
        with pytest.raises(tl.errors.InvalidArgumentError, match="division by zero"):
            function(tl.constant([1, 0]))


def test_a_function_may_use_both_devices():
    def function(x):
        with tl.device("GPU:0"):
            y = x * 2 + 1
        return y, y * y - x

    on_gpu, on_cpu = tl.function(function)(tl.constant([1.0, 2.0]))
    assert "GPU:0" in on_gpu.device and "CPU:0" in on_cpu.device
    np.testing.assert_array_equal(on_cpu, [8, 23])
