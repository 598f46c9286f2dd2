"""Where tl.function goes its own way: what it accepts besides, its warnings and its bounds."""

import copy
import gc
import itertools
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._function import function as functions

pytestmark = [pytest.mark.usefixtures("tf"), pytest.mark.filterwarnings("error::RuntimeWarning")]


def returning_from_a_loop(n):
    for x in tl.constant([1, 3, 5]):
        if x > n:
            return x
    return tl.constant(-1)


def breaking_a_python_loop(n):
    total = 0
    for x in [1, 2, 3]:
        if n < x:
            break
        total += x
    return total


def breaking_a_long_range(n):
    total = 0
    for i in range(1, 10**6):
        total += i
        if total > n * 100:
            break
    return total


def endless_until_a_break(n):
    while True:
        n += 4
        if n > 10:
            break
    return n


def a_number_as_a_condition(n):
    return max(n, 1) if n else 0


def unpacking(n):
    a, b = tl.stack([n, n + 1])
    return a * b


def ragged_rows(n):
    total = n
    for row in tl.ragged.constant([[1, 2], [], [3]]):
        total += tl.reduce_sum(row)
    return total


@pytest.mark.parametrize(
    "function",
    [
        returning_from_a_loop,
        breaking_a_python_loop,
        breaking_a_long_range,
        endless_until_a_break,
        a_number_as_a_condition,
        unpacking,
        ragged_rows,
    ],
)
def test_more_python_is_traced_than_tensorflow_allows(function):
    traced = tl.function(function)
    for n in map(tl.constant, (-3, 0, 2, 6)):
        assert traced(n).numpy() == np.array(function(n))
    assert traced.experimental_get_tracing_count() == 1


def with_else(n):
    while n > 0:
        n -= 2
    else:
        n -= 100
    return n


def endless(n):
    for i in itertools.count():
        if i > n:
            break
    return tl.constant(i)


def without_source():
    names = {}
    exec("def f(n):\n    return n if n > 0 else -n", names)
    return names["f"]


@pytest.mark.parametrize(
    ("function", "why"),
    [
        (with_else, "with_else was not converted: while/else"),
        (without_source(), "its source cannot be found"),
        (lambda n: tl.constant([5, 6, 7, 8][n]), "convert to an index"),
        (endless, "true or false"),
    ],
)
def test_what_cannot_be_converted_runs_eagerly_with_one_warning(function, why):
    traced, three = tl.function(function), tl.constant(3)
    with pytest.warns(RuntimeWarning, match=f"runs eagerly.*{why}") as caught:
        assert traced(three) == function(three)
    assert caught[0].filename == __file__
    assert traced(tl.constant(2)) == function(tl.constant(2))
    with pytest.raises(TypeError):
        traced.get_concrete_function(three)


def test_a_path_with_no_value_gives_an_error_and_never_zeros():
    @tl.function  # noqa: RET503
    def sometimes(x):
        if x > 0:
            return x

    @tl.function
    def last(n):
        for i in tl.range(n):
            found = i
        return found

    for function in (sometimes, last):
        assert function(tl.constant(2)) > 0
        with pytest.raises(tl.errors.InvalidArgumentError):
            function(tl.constant(0))


def test_an_error_in_converted_code_quotes_the_users_line():
    @tl.function
    def f(x):
        if x[0] > 0:
            x = x + tl.ones([3])
        return x

    with pytest.raises(tl.errors.InvalidArgumentError, match="add") as caught:
        f(tl.ones([2]))
    assert isinstance(caught.value, ValueError)
    assert caught.value.__notes__[0].endswith("x = x + tl.ones([3])")


CELLS = """
import sys
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
shell.run_cell('''
import tensorlab as tl
from tensorlab._compiler import runner
runner.EAGER_SHAPES = 0
weights = [tl.Variable(1.0), tl.Variable(2.0)]
@tl.function
def step(x, training=True):
    with tl.GradientTape() as tape:
        for w in weights:
            x = x * w if training and x.shape[0] > 0 else x
    for grad in tape.gradient(x, weights):
        if grad is not None:
            x += grad
    return x
print(step(tl.ones([1])).numpy())
''')
print("malt" in sys.modules)
shell.run_cell('''
@tl.function
def magnitude(x):
    print("tracing")
    if x < 0:
        x = -x
    return x
print(magnitude(tl.constant(-2)).numpy(), magnitude(tl.constant(3)).numpy())
''')
"""


def test_the_converter_is_loaded_only_when_needed_and_reads_notebook_cells(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    done = subprocess.run([sys.executable, "-c", CELLS], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["[5.]", "False", "tracing", "2 3"]


def test_retracing_warns_once_and_traces_are_bounded(monkeypatch):
    monkeypatch.setattr(functions, "MOST_TRACES", 6)
    f = tl.function(lambda n: tl.constant(n))
    for n in range(4):
        f(n)
    with pytest.warns(RuntimeWarning, match="5 of the last 5 calls") as caught:
        f(4)
    assert caught[0].filename == __file__
    assert [f(n) for n in range(20)] == list(range(20)) and len(f._traces) == 6


def test_values_that_are_equal_in_python_have_their_own_traces():
    f = tl.function(lambda n: tl.constant(n))
    assert [f(n).dtype for n in (1, 1.0, True)] == [tl.int32, tl.float32, tl.bool]
    g = tl.function(lambda n: 1 / tl.constant(n))
    assert (g(0.0), g(-0.0)) == (np.inf, -np.inf)


class Scale(tl.Module):
    def __init__(self):
        self.factor = tl.Variable(2.0)
        self.double = tl.function(tl.add)

    @tl.function
    def __call__(self, x):
        return x * self.factor


@tl.function
def called(model, x):
    return model(x)


def test_traces_keep_no_model_alive():
    model, x = Scale(), tl.constant(1.0)
    assert called(model, x) == called.get_concrete_function(model, x)(x=x) == 2
    gone, variable = weakref.ref(model), weakref.ref(model.factor)
    del model
    gc.collect()
    called(Scale(), x)
    gc.collect()
    assert gone() is None and variable() is None


def test_a_copied_model_has_its_own_traces():
    model, x = Scale(), tl.constant(1.0)
    model(x)
    for other in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        other.factor.assign(5.0)
        assert (other(x), model(x), other.double(x, x)) == (5, 2, 2)
    assert pickle.loads(pickle.dumps(called)) is called


def test_each_variable_argument_has_its_own_trace():
    f = tl.function(lambda v: v.assign_add(1))
    assert [f(tl.Variable(n)) for n in (1, 2)] == [2, 3]
    assert f.experimental_get_tracing_count() == 2


def test_a_call_that_fails_assigns_nothing():
    v = tl.Variable(0)

    @tl.function
    def f(at):
        v.assign_add(1)
        return tl.gather([1, 2], at)

    with pytest.raises(tl.errors.InvalidArgumentError, match="gather"):
        f(tl.constant(2))
    assert v.numpy() == 0 and f(tl.constant(1)) == 2 and v.numpy() == 1


def test_a_branch_draws_other_numbers_than_its_function():
    tl.random.set_seed(1)
    draw = lambda: tl.random.uniform([])  # noqa: E731
    outside, inside = tl.function(lambda p: (draw(), tl.cond(p, draw, draw)))(tl.constant(True))
    tl.random.set_seed(None)
    assert outside != inside


def test_a_nested_function_that_reads_an_outer_tensor_is_traced_once_for_each_outer_trace():
    held = {}
    inner = tl.function(lambda y: y + held["x"])

    @tl.function
    def outer(x):
        held["x"] = y = x
        for _ in range(6):
            y = inner(y)
        return y

    assert (outer(tl.constant(1)), outer(tl.constant(2.0))) == (7, 14)
    assert inner.experimental_get_tracing_count() == 2


def test_a_checkpoint_fills_a_variable_that_a_trace_makes(tmp_path):
    class Late(tl.Module):
        w = None

        @tl.function
        def __call__(self):
            if self.w is None:
                self.w = tl.Variable(0.0)
            return self.w.assign_add(1.0)

    saved, restored = Late(), Late()
    saved(), saved()
    path = tl.train.Checkpoint(model=saved).save(str(tmp_path / "model"))
    tl.train.Checkpoint(model=restored).restore(path)
    assert (restored(), restored()) == (3, 4)


def test_a_function_is_traced_for_each_device():
    f, x = tl.function(lambda x: x + 1), tl.constant(1)
    with tl.device("CPU:1"):
        assert f(x).device.endswith("CPU:1")
    assert f(x).device.endswith("CPU:0")


def test_control_flow_and_variables_when_compiled(monkeypatch):
    monkeypatch.undo()
    v = tl.Variable([1.0, 2.0])

    @tl.function
    def f(n):
        for i in tl.range(n):
            if i % 2 == 0:
                v.assign(v * 2)
        return tl.map_fn(tl.square, v)

    assert f(tl.constant(3)).numpy().tolist() == [16, 64]
    assert f(tl.constant(1)).numpy().tolist() == [64, 256]
    assert f._last_runner.compiled


def test_an_error_while_tracing_shows_only_the_users_lines():
    with pytest.raises(AttributeError) as raised:
        tl.function(lambda x: x.numpy())(tl.constant(1))
    assert {str(entry.path) for entry in raised.traceback} == {__file__}
