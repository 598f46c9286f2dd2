"""What is fused, what is left alone, and what a kernel's source may hold."""

import ast
import tracemalloc

import numpy as np
import pytest

import tensorlab as tl
from benchmarks.libraries import like_tensorflow
from benchmarks.programs import PROGRAMS
from tensorlab import learn
from tensorlab._compiler import runner, schedule
from tensorlab._compiler.interpreter import Interpreter
from tensorlab._compiler.program import Step
from tensorlab._kernels.cpu import memory, threads
from tensorlab._learn.compiled import executable_of
from tensorlab.errors import InvalidArgumentError


def random(*shape):
    return tl.constant(np.random.default_rng(shape).random(shape, np.float32))


def calls(function, *shapes):
    """Those of a function of float32 tensors. Nothing is compiled."""
    trace = tl.function(function).get_concrete_function(*map(tl.TensorSpec, shapes))
    return executable_of(trace, "The test").calls()


def arrays_passed(call):
    return sorted(slot.size for slot in call.kernel.arguments)


def layer_norm(x, scale):
    centred = x - tl.reduce_mean(x, -1, keepdims=True)
    return centred / tl.sqrt(tl.reduce_mean(centred**2, -1, keepdims=True) + 1e-5) * scale


def descend(x, w, v):
    with tl.GradientTape() as tape:
        tape.watch([w, v])
        logits = tl.nn.relu(x @ w) @ v
        loss = tl.nn.sparse_softmax_cross_entropy_with_logits(tl.range(32) % 10, logits)
    return [p - 0.1 * g for p, g in zip([w, v], tape.gradient(loss, [w, v]), strict=True)]


@pytest.mark.parametrize(
    ("function", "shapes", "sizes"),
    [
        (layer_norm, [(1000, 700), (700,)], [700, 700_000, 700_000]),
        (lambda u: u[1:, :-1] - tl.transpose(u)[::-1][1:, 1:], [(1001, 1001)], [10**6, 1001**2]),
        (lambda x: tl.reduce_min(tl.abs(x[:, None] - x[::-1]), 1), [(2000,)], [2000, 2000]),
        (lambda x: (tl.exp(x) + 1, tl.exp(x) - 1), [(10**6,)], [10**6] * 3),
        (lambda x: tl.reshape(x * 2, [-1]) + 1, [(1000, 1000)], [10**6] * 2),
        (lambda x: tl.concat([x + 1, x * 2], 1), [(1000, 1000)], [10**6, 2 * 10**6]),
    ],
)
def test_one_kernel_touches_only_the_inputs_and_the_results(function, shapes, sizes):
    (call,) = calls(function, *shapes)
    assert call.threaded and arrays_passed(call) == sizes


def test_a_small_training_step_is_one_call():
    (call,) = calls(descend, (32, 20), (20, 16), (16, 10))
    assert not call.threaded


def test_large_products_and_lone_ops_run_as_they_do_eagerly():
    found = calls(lambda x: tl.nn.softmax(x @ tl.transpose(x)) @ x, (300, 300))
    assert [step.op.id for step in found] == ["matmul", "softmax", "matmul"]


def test_what_repeats_is_shared_and_what_is_unused_is_dropped():
    def function(x):
        tl.sin(x)
        return tl.tanh(x) * tl.tanh(x)

    (call,) = calls(function, (5,))
    assert [step.op.id for step in call.steps()] == ["tanh", "multiply"]


def test_a_value_with_many_users_is_computed_once():
    def cubic(x):
        for _ in range(20):
            x = x + 0.01 * x * x * x
        return x

    (call,) = calls(cubic, (10**6,))
    assert call.kernel.source.count("# multiply") == 60


def test_a_stencil_applied_again_and_again_does_not_multiply_its_work():
    def smooth(u):
        for _ in range(12):
            u = u[:-2] + u[1:-1] + u[2:]
        return u

    assert sum(call.kernel.source.count("# add") for call in calls(smooth, (10**6,))) < 4 * 24


def test_a_long_loop_is_cut_into_pieces_that_share_a_kernel():
    def long(x):
        for _ in range(2500):
            x = tl.tanh(x * 0.9 + 0.1) - x
        return x

    found = calls(long, (8,))
    assert len(found) >= 10_000 / schedule.LONGEST_PIECE
    assert len({call.kernel.source for call in found}) <= 3


def test_a_long_program_that_never_repeats_waits_until_compiling_pays(monkeypatch):
    def long(x):
        for step in range(runner.EAGER_LINES):
            x = x * 0.5 + float(step)
        return x

    monkeypatch.delattr("tensorlab._compiler.launching.compiled")
    np.testing.assert_array_equal(tl.function(long)(random(3)), long(random(3)))


def test_sizes_that_keep_changing_are_not_each_compiled():
    function = tl.function(lambda x: x * 2 + 1, input_signature=[tl.TensorSpec([None])])
    for size in range(1, 2 * runner.MOST_SHAPES):
        np.testing.assert_array_equal(function(tl.ones([size])), np.full(size, 3, "f"))
        assert len(function._last_runner.compiled) <= runner.EAGER_SHAPES
    assert len(function._last_runner.inputs) <= runner.MOST_SHAPES


def test_a_session_compiles_a_fetch_that_is_run_often(monkeypatch):
    tf = tl.compat.v1
    monkeypatch.setattr(runner, "COMPILING", 0)
    monkeypatch.setattr(runner, "COMPILING_A_STEP", 10 * runner.RUNNING_A_STEP)
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None])
        y = x * 2 + 1
        with monkeypatch.context() as patch:
            patch.delattr("tensorlab._compiler.launching.compiled")
            assert session.run(y, {x: [1, 2]}).tolist() == [3, 5]
        for _ in range(10):
            session.run(y, {x: [1, 2]})
        monkeypatch.delattr(Interpreter, "__call__")
        assert session.run(y, {x: [3, 4]}).tolist() == [7, 9]


@pytest.mark.parametrize("name", ["batch_norm", "logistic", "nearest"])
def test_peak_memory_is_the_results(name):
    _, program, arrays = PROGRAMS[name]
    inputs, m = list(map(tl.constant, arrays())), like_tensorflow(tl)
    function = tl.function(lambda *inputs: program(m, *inputs), autograph=False)
    function(*inputs)
    memory.release_spare_blocks()
    tracemalloc.start()
    result = np.asarray(function(*inputs)[0] if name == "logistic" else function(*inputs))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < result.nbytes + 100_000
    np.testing.assert_allclose(result.ravel(), np.ravel(program(m, *inputs)), atol=1e-4, rtol=1e-4)


def test_totals_do_not_depend_on_the_threads(monkeypatch):
    function = tl.function(lambda x: (tl.reduce_sum(x * x), tl.reduce_max(-x, 0)))
    x, results = tl.cast(random(3001, 700), tl.float64), []
    for count in (1, 2, 3):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append([np.asarray(each).tobytes() for each in function(x)])
    assert results[0] == results[1] == results[2]


def test_a_later_call_overwrites_no_result():
    function, x = tl.function(lambda x: (x * 2 + 1, x, x[0] + 0)), random(600, 600)
    first = function(x)
    copies = [each.numpy() for each in first]
    for _ in range(6):
        function(x + 1)
    for tensor, copy in zip(first, copies, strict=True):
        np.testing.assert_array_equal(tensor, copy)


def test_scalars_that_are_stacked_and_taken_apart_stay_apart(as_python):
    def function(x):
        pair = tl.stack([x + 1, x * 5])
        return pair[1] - pair[0]

    assert float(tl.function(function)(tl.constant(2.0))) == 7


def test_integers_wrap_as_they_do_eagerly():
    def function(small, large):
        return small * small // 3, large + 1 > large, tl.cast(-small, tl.int64)

    inputs = tl.constant([-128, 100], tl.int8), tl.constant([2**63 - 1, 0], tl.int64)
    for got, expected in zip(tl.function(function)(*inputs), function(*inputs), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda k: (7 // k + 1)[0], "floordiv met an integer division by zero at y[2]"),
        (lambda k: 2 ** (k - 1) + 1, "pow cannot raise integers to the negative power -1"),
        (lambda k: tl.gather(k + 1, k * 9), "gather"),
        (lambda k: (k + 1)[k[1] * 5] * 2, "Index 10 is out of bounds"),
    ],
)
def test_a_check_holds_in_fused_code_and_effects_happen_once(function, words, capsys):
    def noisy(k):
        tl.print("once")
        return function(k)

    with pytest.raises(InvalidArgumentError) as raised:
        tl.function(noisy)(tl.constant([1, 2, 0]))
    assert words in str(raised.value)
    assert "".join(capsys.readouterr()).count("once") == 1


@pytest.mark.parametrize(
    "name",
    ["x):\n import os #", "range", "i", "float32", "exp", "start", "for", "名字", "", "1", "a b"],
)
def test_a_name_becomes_only_an_identifier(name, as_python):
    def function(inputs):
        return tl.exp(inputs[name], name="'''evil") + 1

    function.__name__ = name
    traced = tl.function(function)
    np.testing.assert_allclose(traced({name: tl.zeros([3])}), [2, 2, 2])
    source = str(learn.source(traced))
    assert source.isascii() and "evil" not in source
    assert sum(isinstance(node, ast.Import) for node in ast.walk(ast.parse(source))) == 0
    assert "<script" not in learn.draw(traced)._repr_html_()


def test_the_source_has_the_users_names_and_runs_when_pasted():
    @tl.function
    def shade(heights, sun):
        return tl.maximum(heights[1:] - heights[:-1], 0) * sun

    heights, sun = random(5), random(4)
    expected, namespace = shade(heights, sun), {}
    exec(str(learn.source(shade)), namespace)
    out = np.empty(4, np.float32)
    namespace["shade"](heights=heights.numpy(), sun=sun.numpy(), out=out)
    np.testing.assert_array_equal(out, expected)
    assert "@cuda.jit" in str(learn.source(shade, "cuda"))
    assert "maximum: (4,) with 0 <- subtract [call 1]" in str(learn.draw(shade))


@pytest.mark.parametrize("show", [learn.source, learn.draw])
def test_a_function_that_was_never_called_has_nothing_to_show(show):
    with pytest.raises(ValueError, match="Call it once first"):
        show(tl.function(lambda x: x))


def test_a_learners_kernel_runs_in_a_compiled_function():
    def doubling(x, out):
        out[:] = 2 * x

    function, x = tl.function(lambda x: tl.exp(x) + 1), tl.constant([0.0, 0.0])
    assert function(x).numpy().tolist() == [2, 2]
    with learn.use_kernel(tl.exp, doubling):
        assert function(x).numpy().tolist() == [1, 1]
    assert function(x).numpy().tolist() == [2, 2]


def fibonacci(limit):
    a, b, turns = tl.constant(0), tl.constant(1), 0
    while turns < limit:
        a, b, turns = b, a + b if turns % 3 else a, turns + 1
    return a, b


@pytest.mark.parametrize("limit", [0, 1, 20, 10_000])
def test_a_loop_of_small_tensors_is_one_kernel(limit):
    function = tl.function(fibonacci)
    a, b = 0, 1
    for turns in range(limit):
        a, b = b, (a + b + 2**31) % 2**32 - 2**31 if turns % 3 else a
    assert list(map(int, function(tl.constant(limit)))) == [a, b]
    assert Step not in map(type, executable_of(function, "The test").calls())


@pytest.mark.parametrize("first", [0, 3])
def test_a_loop_may_take_no_turn_at_one_call_and_several_at_the_next(first):
    def doubled(x, limit):
        return tl.while_loop(lambda n, x: n < limit, lambda n, x: (n + 1, x * 2), (first, x))[1]

    given, fixed = tl.function(doubled), tl.function(lambda x: doubled(x, 2))
    for x, limit in enumerate([5, 0, 4, 3, 6], 1):
        assert int(given(tl.constant(x), tl.constant(limit))) == x << max(limit - first, 0)
        assert int(fixed(tl.constant(x))) == x << max(2 - first, 0)


def test_a_branch_that_would_fail_is_not_taken():
    function = tl.function(lambda k, n: tl.cond(n > 0, lambda: k // n + 1, lambda: k * 2))
    assert [int(function(tl.constant(6), tl.constant(n))) for n in (0, 2)] == [12, 4]


def test_a_compiled_loop_raises_the_ops_error():
    @tl.function
    def total(x, count):
        found = 0.0
        for i in tl.range(count):
            found += x[i]
        return found

    assert float(total(tl.ones([3]), tl.constant(3))) == 3
    with pytest.raises(InvalidArgumentError, match="Index 3 is out of bounds"):
        total(tl.ones([3]), tl.constant(4))
