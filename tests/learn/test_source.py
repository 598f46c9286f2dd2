import ast
import builtins
import inspect
import re
import symtable
from operator import attrgetter

import numba
import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn
from tensorlab._core.context import context
from tensorlab._core.op import MAKEUPS, OPS
from tensorlab._kernels.cpu import ternary
from tensorlab._learn.makeup import spelling
from tests.cases import all_cases
from tests.cases._samples import samples
from tests.learn.pasted import WITH_KERNELS, handle, run_cell

compiled = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="There are no loops to watch.")
each_device = pytest.mark.parametrize("device", ["cpu", "cuda"])


def text_of(*arguments, **keywords):
    return str(learn.source(*arguments, **keywords))


def words_of(text):
    return " ".join(re.findall(r"(?m)^# (.*)", text))


def defined(text):
    return re.findall(r"(?m)^def (\w+)", text)


def undefined(text):
    """Paste the text, and give the names that its functions would not find."""
    tables, known = [symtable.symtable(text, "cell", "exec")], {*run_cell(text), *vars(builtins)}
    for table in tables:
        tables += table.get_children()
    used = (name for table in tables for name in table.get_symbols() if name.is_global())
    return {name.get_name() for name in used} - known


def assert_pasteable(text):
    assert len(text.splitlines()) <= 40, text
    assert not undefined(text), text


def test_a_missing_helper_is_noticed():
    assert undefined("import numpy as np\ndef f(x):\n    return np.abs(place(len(x)))") == {"place"}


@each_device
@pytest.mark.parametrize("id", WITH_KERNELS)
def test_a_primitive_shows_a_short_loop_that_can_be_pasted(id, device):
    text = text_of(handle(id), device)
    if device == "cuda" and OPS[id].on_host:
        assert OPS[id].on_host in words_of(text) and not defined(text)
        return
    assert_pasteable(text)
    kernel = ast.parse(text).body[-1]
    assert ast.unparse(kernel.decorator_list[0]).startswith("njit" if device == "cpu" else "cuda.")
    assert not vars(builtins).keys() & defined(text)
    assert kernel.args.args[-1].arg == "out"
    assert re.search(r"(?m)^ +(for|while) ", text), text


@each_device
@pytest.mark.parametrize("id", WITH_KERNELS)
def test_each_tuned_variant_that_is_named_can_be_shown(id, device):
    found = re.search(r"large inputs: ((?:\w+, )*\w+)[;.]", words_of(text_of(handle(id), device)))
    for name in found[1].split(", ") if found else []:
        text = text_of(handle(id), device, name)
        assert defined(text)[-1] == name and not undefined(text), text


@each_device
def test_an_op_with_no_kernel_says_why(device):
    for op in [op for op in OPS.values() if op.no_kernel]:
        text = text_of(handle(op.id), device)
        reason = op.on_host if device == "cuda" and op.on_host else op.no_kernel
        assert reason in words_of(text) and not defined(text)


def test_every_public_op_has_a_record():
    modules = (tl, tl.math, tl.linalg, tl.nn, tl.random, tl.sparse, tl.ragged, tl.image)
    functions = {getattr(module, name) for module in modules for name in module.__all__}
    others = set(filter(inspect.isfunction, functions)) - MAKEUPS.keys()
    settings = {tl.device, tl.random.get_global_generator, tl.random.set_global_generator}
    questions = {tl.as_dtype, tl.is_tensor, tl.executing_eagerly}
    take_functions = {tl.function, tl.custom_gradient, tl.cond, tl.case, tl.while_loop}
    take_functions |= {tl.map_fn, tl.scan, tl.foldl, tl.foldr}
    assert others == {*settings, *questions, *take_functions, tl.print}


def test_a_composed_op_shows_its_python_and_names_its_primitives():
    for function in [function for function, makeup in MAKEUPS.items() if makeup.own is None]:
        text = text_of(function)
        assert_pasteable(text)
        assert defined(text)[-1] == function.__name__
        assert all(spelling(op) in words_of(text) for op in MAKEUPS[function].others)


def test_a_composed_op_runs_when_pasted():
    trace = run_cell(text_of(tl.linalg.trace))["trace"]
    assert int(trace([[1, 5], [9, 2]])) == 3
    total = run_cell(text_of(tf.sparse_reduce_sum))["sparse_reduce_sum"]
    assert float(total(tl.sparse.eye(3))) == 3


def _functions_with_cases():
    cases = {}
    for case in all_cases():
        if not case.op.endswith("__") and (function := attrgetter(case.op)(tl)) in MAKEUPS:
            cases.setdefault(function, []).append(case)
    return [pytest.param(*pair, id=pair[1][0].op) for pair in cases.items()]


@pytest.mark.parametrize(("function", "cases"), _functions_with_cases())
def test_the_primitives_that_an_op_names_do_run(function, cases):
    ran = {id for case in cases for sample in samples(case) for id in sample.ops}
    own, others = MAKEUPS[function]
    assert {op.id for op in filter(None, [own, *others]) if not op.no_kernel} <= ran


@pytest.mark.parametrize(
    ("op", "name", "work"),
    [
        (tl.fill, "fill", "out[i] = value"),
        (tl.range, "count_up", "* delta"),
        (tl.linspace, "linspace", "start[n] + delta"),
        (tl.transpose, "transpose", "out[offset] = x[source]"),
        (tl.concat, "concat", "= part[i, j]"),
        (tl.pad, "pad", "if inside else value"),
        (tl.gather, "gather", "indices[batch, i]"),
        (tl.add, "add", "return x + y"),
        (tl.exp, "exp", "np.exp(x)"),
        (tl.reduce_sum, "reduce_sum", "total += x["),
        (tl.matmul, "matmul", "total += a[n, i, k] * b[n, k, j]"),
        (tl.sparse.to_dense, "to_dense", "out[offset] = values[i]"),
        (tl.sparse.sparse_dense_matmul, "sparse_dense_matmul", "+= values["),
    ],
)
def test_the_first_ops_of_the_course_show_one_whole_kernel(op, name, work):
    text = text_of(op)
    assert name in defined(text)[-1] and work in text
    assert all(helper.startswith("scalar_") for helper in defined(text)[:-1])
    assert "from tensorlab" not in text and "raise" not in text


def test_a_call_credits_each_kernel_to_the_op_that_ran_it():
    x = tl.constant([[1.0, 2.0]])
    text = text_of(lambda: tl.stack([tl.exp(x), tl.reshape(x, [1, 2])]))
    assert re.findall(r"(?m)^# (\w+) runs (\w+)", text) == [("exp", "exp"), ("stack", "concat")]
    assert "# reshape: No loop runs" in text and not undefined(text)
    assert text_of(lambda: 1) == "# No op ran in that call."


@compiled
def test_a_large_call_shows_the_tuned_loop_that_ran_and_no_other():
    x, row, column = tl.ones([64, 64]), tl.ones([64]), tl.ones([64, 1])
    assert defined(text_of(lambda: row * row))[-1] == "multiply"
    assert defined(text_of(lambda: x * x)) == ["multiply", "multiply_pairs"]
    # These share a name, and differ in a constant.
    for other, strides in [(row, "(1, 1, 1)"), (column, "(1, 1, 0)")]:
        text = text_of(lambda other=other: x * other)
        assert defined(text).count("multiply_broadcast") == 1 and not undefined(text)
        assert re.findall(r"(?m)^strides = (.*)", text) == [strides]
    assert "strides = (0, 0, 0)" in text_of(tl.multiply, kernel="multiply_broadcast")


def test_numpy_and_blas_get_their_credit():
    x = tl.ones([128, 128])
    assert "NumPy" in text_of(lambda: tl.sin(tl.cast(x, tl.float64)))
    assert "NumPy" in words_of(text_of(tl.sort))
    assert "exp_each" in text_of(lambda: tl.exp(x))
    assert "BLAS" in words_of(text_of(tl.matmul)) and "BLAS" in text_of(lambda: x @ x)
    assert "LAPACK" in words_of(text_of(tl.linalg.inv))


@pytest.mark.parametrize(
    ("op", "device", "name"),
    [
        (tl.random.shuffle, "cpu", "shuffle_positions"),
        (tl.transpose, "cpu", "transpose_tiles"),
        (tl.transpose, "cuda", "transpose_tiles"),
        (tl.sparse.sparse_dense_matmul, "cpu", "times_column"),
    ],
)
def test_the_kernels_that_released_chapters_name_are_still_there(op, device, name):
    assert defined(text_of(op, device, name))[-1] == name


def test_a_call_in_a_graph_shows_what_a_session_would_run():
    with tl.Graph().as_default():
        x = tf.placeholder(tl.float32, [None, 2])
        assert defined(text_of(lambda: tl.transpose(x))) == ["transpose"]


def test_trying_a_call_draws_random_numbers_once():
    tl.random.set_seed(1)
    second = [tl.random.uniform([2], seed=2).numpy() for _ in range(2)][1]
    tl.random.set_seed(1)
    learn.source(lambda: tl.random.uniform([2], seed=2))
    assert (tl.random.uniform([2], seed=2).numpy() == second).all()


def test_looking_changes_nothing():
    (kind,) = set(map(type, ternary.CHOOSER.loops))
    tl.random.set_seed(1)
    first = tl.random.uniform([2]).numpy()
    tl.random.set_seed(1)
    learn.source(tl.random.uniform)
    learn.source(lambda: tl.where(np.ones(4096, bool), 1, 2))
    assert (tl.random.uniform([2]).numpy() == first).all()
    assert set(map(type, ternary.CHOOSER.loops)) == {kind} and context.recorders == ()


def test_bad_requests_name_the_way_out():
    with pytest.raises(ValueError, match="add_pairs"):
        learn.source(tl.add, kernel="nope")
    with pytest.raises(ValueError, match='"cuda"'):
        learn.source(tl.add, "gpu")
    for wrong in ("add", 3, np.add, max, tl.ones([2]), lambda x: x, tl.Variable):
        with pytest.raises(TypeError, match="needs an op"):
            learn.source(wrong)
