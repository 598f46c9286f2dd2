"""The real compiler agrees with the checker on which answers could run on a GPU."""

from importlib.util import find_spec
from inspect import getclosurevars
from types import FunctionType, SimpleNamespace

import pytest

from tensorlab import learn
from tests.learn.cuda_answers import COMPILES, DOES_NOT_COMPILE, kernel

if find_spec("numba_cuda") is None:
    pytest.skip("no CUDA toolkit for Numba here: run `make cuda-check`", allow_module_level=True)

from numba import cuda, types

SPECS = [each._spec for each in learn.exercises() if each._spec.kernel == "cuda.jit"]


@pytest.fixture(autouse=True)
def _a_device_to_compile_for(monkeypatch):
    device = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)


def ptx(function, ranks=None):
    ranks = ranks or [1] * function.__code__.co_argcount
    arrays = tuple(types.Array(types.int32, rank, "C") for rank in ranks)
    return cuda.compile_ptx(function, arrays, cc=(9, 0))[0]


@pytest.mark.parametrize("spec", SPECS, ids=lambda spec: spec.id)
def test_each_solution_compiles(spec):
    solution = FunctionType(spec.solution.__code__, {"cuda": cuda, "__name__": "__main__"})
    (compiles,) = (each for each in spec.demands if each.__qualname__.startswith("compiles."))
    assert ".entry" in ptx(solution, getclosurevars(compiles).nonlocals["ranks"])


@pytest.mark.parametrize("body", COMPILES, ids=range(len(COMPILES)))
def test_what_the_checker_accepts_compiles(body):
    assert ".entry" in ptx(kernel(body).py_func)


@pytest.mark.parametrize(("body", "_"), DOES_NOT_COMPILE, ids=range(len(DOES_NOT_COMPILE)))
def test_what_the_checker_refuses_does_not(body, _):
    function = kernel(body).py_func
    with pytest.raises(Exception, match=r"void return|No implementation|Failed in cuda mode|ufunc"):
        ptx(function)
