"""A compiled function gives what its ops give eagerly, values and errors alike."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._compiler.interpreter import Interpreter
from tests.compiler.programs import random_program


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
