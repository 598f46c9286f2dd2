import inspect

import numba
import pytest

import tensorlab as tl
from tensorlab import learn
from tensorlab._core.context import context
from tensorlab._kernels.cpu import copying, elementwise

OPS = {
    function
    for module in (tl, tl.math, tl.linalg, tl.nn, tl.random, tl.sparse)
    for function in map(vars(module).get, module.__all__)
    if inspect.isfunction(function) and function.__module__.startswith("tensorlab._ops")
}
compiled = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="There are no kernels to find.")


@pytest.mark.parametrize(
    "op", sorted(OPS, key=lambda op: (op.__module__, op.__name__)), ids=lambda op: op.__name__
)
def test_every_op_shows_a_loop_or_says_why_there_is_none(op):
    for device in ("cpu", "cuda"):
        text = str(learn.source(op, device))
        assert any(
            words in text for words in ("def ", "No loop", "NumPy", "runs on the host", "kernel=")
        )
        assert text.count("\n") < 300


@compiled
def test_a_call_shows_the_kernel_that_ran_and_no_other():
    x = tl.ones([2, 3])
    same, stretched = str(learn.source(lambda: x * x)), str(learn.source(lambda: x * 2))
    assert "multiply_pairs" in same and "multiply_broadcast" not in same
    assert "multiply_broadcast" in stretched and "multiply_pairs" not in stretched
    assert "return x * y" in same


@compiled
def test_the_text_is_that_of_the_kernel_that_runs(monkeypatch):
    loop = inspect.getsource(copying.copy_tiles.py_func).removeprefix("@cached\n").rstrip()
    assert loop in str(learn.source(tl.reverse))
    ran = []
    monkeypatch.setattr(copying, "copy_tiles", lambda *arguments: ran.append(arguments))
    tl.reverse([1, 2], [0])
    assert ran


@compiled
def test_composed_ops_and_operators_inside_them_are_followed():
    assert "gather" in str(learn.source(tl.boolean_mask))
    assert "multiply_pairs" in str(learn.source(tl.linspace))


def test_numpy_and_blas_get_their_credit():
    assert "np.exp" in str(learn.source(tl.exp))
    assert "BLAS" in str(learn.source(tl.matmul))
    assert "LAPACK" in str(learn.source(tl.linalg.inv))


def test_cuda_shows_its_own_kernel():
    text = str(learn.source(tl.add, "cuda"))
    assert "@cuda.jit" in text and "@njit" not in text and "return x + y" in text


def test_trying_a_call_draws_random_numbers_once():
    tl.random.set_seed(1)
    second = [tl.random.uniform([2], seed=2).numpy() for _ in range(2)][1]
    tl.random.set_seed(1)
    learn.source(lambda: tl.random.uniform([2], seed=2))
    assert (tl.random.uniform([2], seed=2).numpy() == second).all()


def test_looking_changes_nothing():
    kind = type(elementwise.choose)
    tl.random.set_seed(1)
    first = tl.random.uniform([2]).numpy()
    tl.random.set_seed(1)
    learn.source(tl.random.uniform)
    learn.source(lambda: tl.where([True], 1, 2))
    assert (tl.random.uniform([2]).numpy() == first).all()
    assert type(elementwise.choose) is kind and context.recorders == ()


@compiled
def test_bad_requests_name_the_way_out():
    with pytest.raises(ValueError, match="add_pairs"):
        learn.source(tl.add, kernel="nope")
    with pytest.raises(ValueError, match='"cuda"'):
        learn.source(tl.add, "gpu")
    with pytest.raises(TypeError, match="needs an op"):
        learn.source("add")


def test_a_kernel_comes_with_the_kernels_that_it_calls():
    assert "def eliminate(" in str(learn.source(tl.linalg.solve))
