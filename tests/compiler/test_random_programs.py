"""A compiled function gives what its ops give eagerly, values and errors alike."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._compiler.interpreter import Interpreter
from tests.compiler.programs import every_elementwise_op, random_program
from tests.cuda.test_simulator import python


def agrees_with_eager(program, monkeypatch):
    inputs, function = list(map(tl.constant, program.arrays)), program.function(tl)
    try:
        expected = function(*inputs)
    except tl.errors.InvalidArgumentError as error:
        with pytest.raises(type(error)) as raised:
            tl.function(function, autograph=False)(*inputs)
        assert str(raised.value).partition(": ")[2] in str(error) or str(raised.value) in str(error)
    else:
        with monkeypatch.context() as patch:  # Falling back to the ops would prove nothing.
            patch.delattr(Interpreter, "__call__")
            program.check(tl.function(function, autograph=False)(*inputs), expected)
    for tensor, array in zip(inputs, program.arrays, strict=True):
        np.testing.assert_array_equal(tensor, array)


@pytest.mark.parametrize("seed", range(150))
def test_small_programs(seed, as_python, monkeypatch):
    agrees_with_eager(random_program(seed), monkeypatch)


@pytest.mark.parametrize("seed", range(1000, 1250))
def test_programs_treated_as_large(seed, as_python, monkeypatch, request):
    program = random_program(seed, length=16)
    request.getfixturevalue("as_if_large")
    agrees_with_eager(program, monkeypatch)


@pytest.mark.parametrize("seed", range(2000, 2016))
def test_programs_in_machine_code(seed, monkeypatch):
    agrees_with_eager(random_program(seed, longest=[5, 17, 67][seed % 3]), monkeypatch)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "uint64", "complex64"])
def test_every_elementwise_op_in_machine_code(dtype):
    if np.dtype(dtype).kind in "iu":
        ends = np.iinfo(dtype)
        x, y = np.array([ends.min, ends.max, 0, 1, 100], dtype), np.array([1, 2, 3, 7, 127], dtype)
    else:
        x = np.array([0.5, -0.75, 2.5, 0, 300, np.nan, np.inf, -np.inf], dtype)
        x = x[:5] * (1 + 0.5j) if x.dtype.kind == "c" else x
        y = x[::-1].copy()
    function, inputs = every_elementwise_op(dtype), tuple(map(tl.constant, (x, y)))
    for got, expected in zip(tl.function(function)(*inputs), function(*inputs), strict=True):
        error = 8 * np.finfo(got.dtype.name).eps if got.numpy().dtype.kind in "fc" else 0
        if error:
            np.testing.assert_allclose(got, expected, rtol=error, atol=1e-37, strict=True)
        else:
            np.testing.assert_array_equal(got, expected, strict=True)


def test_programs_on_the_simulated_gpu():
    options = ["-q", "--tb=short", "--maxfail=5", "-p", "no:cacheprovider"]
    status, output = python("-m", "pytest", *options, "tests/compiler/on_device.py", simulated=True)
    assert status == 0, output
