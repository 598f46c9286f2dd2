"""When a function is traced, what it takes and returns, and how it treats variables and seeds."""

import collections
import functools
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

Point = collections.namedtuple("Point", "x y")


def counting(tf, body=lambda *args, **kwargs: 0, **options):
    traces = []

    def function(x, y=1, *, z=2):
        traces.append(x)
        return body(x, y, z)

    return tf.function(function, **options), traces


@pytest.mark.filterwarnings("ignore:5 of the last")
def test_a_trace_serves_each_shape_dtype_and_python_value(tf):
    f, traces = counting(tf)
    one = tf.constant(1.0)
    calls = [
        (lambda: f(one), 1),
        (lambda: f(tf.constant(2.0)), 1),
        (lambda: f(np.float32(3)), 1),
        (lambda: f(x=one, y=1), 1),
        (lambda: f(one, 1, z=2), 1),
        (lambda: f(tf.constant(1)), 2),
        (lambda: f(tf.constant([1.0])), 3),
        (lambda: f(np.ones(1, np.float32)), 3),
        (lambda: f(one, 2), 4),
        (lambda: f(one, z="a"), 5),
        (lambda: f([one, one]), 6),
        (lambda: f({"a": one, "b": 2}), 7),
        (lambda: f({"b": 2, "a": one}), 7),
        (lambda: f(float("nan")), 8),
        (lambda: f(float("nan")), 8),
    ]
    for call, count in calls:
        call()
        assert len(traces) == count
    with pytest.raises(TypeError):
        f()


def test_arguments_reach_their_parameters(tf):
    ten = tf.constant(10)

    @tf.function
    def f(a, b=ten, *rest, c=3, **more):
        return [a, b, *rest, c, *(more[key] for key in sorted(more))]

    one, two = tf.constant(1), tf.constant(2)
    for _ in range(2):
        assert np.array(f(one)).tolist() == [1, 10, 3]
        assert np.array(f(b=one, a=two)).tolist() == [2, 1, 3]
        assert np.array(f(one, two, ten, y=one, x=two, c=one)).tolist() == [1, 2, 10, 1, 2, 1]
    assert tf.function(functools.partial(lambda a, b: a - b, b=one))(ten) == 9


def test_results_keep_their_structure_and_become_tensors(tf):
    v = tf.Variable(5)
    f = tf.function(lambda p: {"z": Point(p.y, [p.x, None]), "a": (1, 2.5, "s", v)})
    for _ in range(2):
        out = f(Point(tf.constant(1), tf.constant(2)))
        assert (out["z"].x, out["z"].y) == (2, [1, None])
        assert [each.numpy() for each in out["a"]] == [1, 2.5, b"s", 5]
        assert isinstance(out["a"][3], tf.Tensor)
    assert tf.function(lambda: None)() is None
    with pytest.raises(TypeError):
        tf.function(lambda: object())()


def test_sparse_and_ragged_arguments_of_any_length_share_a_trace(tf):
    f, traces = counting(tf, lambda x, y, z: x * 2)
    assert f(tf.ragged.constant([[1], [2, 3]])).to_list() == [[2], [4, 6]]
    assert f(tf.ragged.constant([[1, 2, 3], [4]])).to_list() == [[2, 4, 6], [8]]
    for dense in ([[0, 1], [0, 0]], [[2, 1], [0, 3]]):
        result = f(tf.sparse.from_dense(dense))
        assert result.shape == [2, 2]
        np.testing.assert_array_equal(tf.sparse.to_dense(result), np.multiply(dense, 2))
    assert len(traces) == 2


def test_an_input_signature_gives_one_trace(tf):
    signature = [tf.TensorSpec([None, 2], tf.float32)]
    body = lambda x, y, z: tf.reshape(x, [tf.shape(x)[0] * 2]) * y  # noqa: E731
    f, traces = counting(tf, body, input_signature=signature)
    assert f(tf.ones([3, 2])).shape == [6]
    assert f([[1, 2]]).numpy().tolist() == [1, 2]
    assert f(tf.Variable([[3.0, 4.0]])).numpy().tolist() == [3, 4]
    assert f.get_concrete_function()(tf.ones([4, 2])).shape == [8]
    assert [each.shape.as_list() for each in traces] == [[None, 2]]
    for bad in (tf.ones([2, 3]), tf.ones([2]), tf.ones([2, 2], tf.int32)):
        with pytest.raises(TypeError):
            f(bad)
    with pytest.raises(TypeError):
        tf.function(lambda x: x, input_signature=[3])


def test_sparse_and_ragged_signatures(tf):
    double = lambda x, y, z: x * 2  # noqa: E731
    f, traces = counting(tf, double, input_signature=[tf.RaggedTensorSpec([None, None], tf.int32)])
    assert f(tf.ragged.constant([[1], [2, 3]])).to_list() == [[2], [4, 6]]
    assert f(tf.ragged.constant([[1], [], [4]])).to_list() == [[2], [], [8]]
    g, more = counting(tf, double, input_signature=[tf.SparseTensorSpec([None, None])])
    for size in (2, 3):
        assert np.array_equal(tf.sparse.to_dense(g(tf.sparse.eye(size))), 2 * np.eye(size))
    assert len(traces) == len(more) == 1
    concrete = tf.function(lambda x: x + 1).get_concrete_function(
        tf.RaggedTensorSpec([None, None], tf.int32)
    )
    assert concrete(tf.ragged.constant([[1], [2, 3]])).to_list() == [[2], [3, 4]]


def test_a_concrete_function_takes_its_tensors_alone(tf):
    model = tf.Module()
    model.w = tf.Variable(3.0)
    f = tf.function(lambda model, x, shift, y: model.w * x + shift - y)
    concrete = f.get_concrete_function(model, tf.TensorSpec([]), 10.0, tf.TensorSpec([]))
    assert concrete(tf.constant(2.0), tf.constant(1.0)) == 15
    with pytest.raises(tf.errors.InvalidArgumentError):
        concrete(tf.constant(2), tf.constant(1.0))


def test_concrete_functions(tf):
    f, traces = counting(tf, lambda x, y, z: x**y)
    square = f.get_concrete_function(tf.TensorSpec([None], tf.int32), 2)
    assert square(tf.constant([3])) == square(x=tf.constant([3]), y=2, z=2) == 9
    assert square.structured_input_signature[0] == (tf.TensorSpec([None], tf.int32, "x"), 2)
    assert square.structured_outputs.shape.as_list() == [None]
    assert f(tf.constant([1, 2]), 2).numpy().tolist() == [1, 4]
    assert len(traces) == f.experimental_get_tracing_count() == 1
    with pytest.raises(TypeError):
        square(tf.constant([3]), 3)
    with pytest.raises((TypeError, tf.errors.InvalidArgumentError)):
        square(tf.constant([3.0]))
    assert f.python_function(2, 3) == 8


def test_reduce_retracing(tf):
    f, traces = counting(tf, lambda x, y, z: tf.reduce_sum(x), reduce_retracing=True)
    assert [f(tf.ones([n, 2])) for n in (1, 2, 3, 4)] == [2, 4, 6, 8]
    assert [each.shape.as_list() for each in traces] == [[1, 2], [None, 2]]


def test_variables_are_read_and_assigned_in_order(tf):
    v, w = tf.Variable([1.0, 2.0]), tf.Variable(0.0)

    @tf.function
    def f(x, other):
        before = v + 0
        v.assign_add(x)
        other.assign(tf.reduce_sum(v))
        v[0].assign(other)
        v.scatter_nd_sub([[1]], [1.0])
        return before, v * 1

    assert np.array(f(tf.ones([2]), w)).tolist() == [[1, 2], [5, 2]]
    v.assign([0.0, 0.0])
    another = tf.Variable(7.0)
    assert np.array(f(tf.ones([2]), another)).tolist() == [[0, 0], [2, 0]]
    assert (v.numpy().tolist(), w.numpy(), another.numpy()) == ([2, 0], 5, 2)


def test_an_assignment_of_unknown_size_is_checked_when_it_runs(tf):
    v = tf.Variable([1.0, 2.0])
    add = tf.function(lambda x: v.assign_add(x), input_signature=[tf.TensorSpec([None])])
    assert add([1.0, 1.0]).numpy().tolist() == [2, 3]
    with pytest.raises(tf.errors.InvalidArgumentError):
        add([1.0])


def test_variables_are_made_on_the_first_call_only(tf):
    class Dense(tf.Module):
        w = None

        @tf.function
        def __call__(self, x):
            if self.w is None:
                self.w = tf.Variable(tf.ones_like(x) * 2)
                self.b = tf.Variable(tf.random.uniform([]))
            self.w.assign_add(x)
            return self.w + 0, self.b + 0

    first, second = Dense(), Dense()
    (w1, b1), (w2, b2) = first(tf.ones([2])), first(tf.ones([2]))
    assert (w1.numpy().tolist(), w2.numpy().tolist()) == ([3, 3], [4, 4])
    assert b1 == b2 == first.b
    assert second(tf.ones([3]))[0].numpy().tolist() == [3, 3, 3]
    with pytest.raises(ValueError):
        tf.function(lambda: tf.Variable(1.0) + 1)()


def test_methods(tf):
    class Base:
        @tf.function(input_signature=[tf.TensorSpec([None])])
        def f(self, x):
            return x * self.factor

    class Child(Base):
        factor = 3.0

        @tf.function
        def f(self, x):
            return super().f(x) + 1

    assert Child().f(tf.ones([1])) == 4
    child = Child()
    assert child.f.get_concrete_function(tf.TensorSpec([1]))(tf.ones([1])) == 4


def test_nested_functions_and_closures(tf):
    inner, traces = counting(tf, lambda x, y, z: x + 1)

    @tf.function
    def outer(x):
        y = inner(inner(x))
        return tf.function(lambda z: z * y)(x)

    assert (outer(tf.constant(3)), inner(tf.constant(1)), len(traces)) == (15, 2, 1)


def test_equality_is_elementwise(tf):
    v, c = tf.Variable([1, 2]), tf.constant([1, 3])
    f = tf.function(lambda x: (x == 1, x != c, c == x, v == x))
    assert np.array(f(tf.constant([1, 2]))).tolist() == [[1, 0], [0, 1], [1, 0], [1, 1]]


def test_a_traced_tensor_has_no_values_inside_or_out(tf):
    f, traces = counting(tf)
    f(tf.constant(1))
    for use in (lambda: traces[0] + 1, tf.function(lambda: traces[0] + 1)):
        with pytest.raises(TypeError, match="out of scope"):
            use()
    with pytest.raises(AttributeError):
        tf.function(lambda x: x.numpy())(tf.constant(1))
    v = tf.Variable(1)
    with pytest.raises(NotImplementedError):
        tf.function(lambda: v.numpy())()
    with pytest.raises(ValueError):
        tf.function(lambda: tf.ones([2]) + tf.ones([3]))()
    assert tf.executing_eagerly()


def test_random_numbers_are_fresh_and_follow_the_seed(tf):
    tf.random.set_seed(1234)
    f = tf.function(lambda: [tf.random.uniform([]), tf.random.uniform([], seed=1)])
    first, second = np.array(f()), np.array(f())
    np.testing.assert_allclose(first, [0.13047123, 0.1689806], rtol=1e-6)
    assert (first != second).all()
    tf.random.set_seed(1234)
    assert np.array_equal(f(), first)
    tf.random.set_seed(None)


def test_running_eagerly(tf):
    f, traces = counting(tf, lambda x, y, z: tf.executing_eagerly())
    assert not f(1)
    tf.config.run_functions_eagerly(True)
    try:
        assert f(1) is f(1) is tf.config.functions_run_eagerly() is True
    finally:
        tf.config.run_functions_eagerly(False)
    assert not f(1) and len(traces) == 3


def test_threads_lose_no_update(tf):
    v = tf.Variable(0)
    f, _ = counting(tf, lambda x, y, z: v.assign_add(x))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(f, [tf.constant(1)] * 400))
    assert v.numpy() == 400


def test_a_tape_around_gives_any_order(tf):
    w, captured, x = tf.Variable(2.0), tf.constant(5.0), tf.constant(3.0)
    f = tf.function(lambda x: w * x**3 * captured)
    f(x)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape() as inner:
            inner.watch([x, captured])
            y = f(x)
        first = inner.gradient(y, [x, w, captured])
    assert first == [270, 135, 54] and outer.gradient(first[0], x) == 180


def test_no_gradient_passes_through_an_assignment(tf):
    v, x = tf.Variable(1.0), tf.constant(3.0)

    def body(x):
        v.assign(x * 2)
        return v * v

    def gradients(f):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = f(x)
        return tape.gradient(y, [v, x], unconnected_gradients="zero")

    traced = tf.function(body)
    for f in (body, traced):
        assert gradients(f) == tf.function(gradients)(f) == [12, 0]


def test_a_custom_gradient_under_a_tape_outside(tf):
    @tf.custom_gradient
    def square(x):
        twice = 2 * x
        return x * x, lambda upstream: upstream * twice * 10

    x, f = tf.Variable(3.0), tf.function(lambda x: square(x + 1))
    for g in (f, tf.function(lambda x: f(x))):
        with tf.GradientTape() as tape:
            y = g(x)
        assert tape.gradient(y, x) == 80


def test_modules_list_their_variables(tf):
    class MyHTTPLayer(tf.Module):
        @tf.Module.with_name_scope
        def build(self):
            self.z = tf.Variable(1.0, name="z")

    model, layer = tf.Module("model"), MyHTTPLayer()
    layer.build()
    model.a = [layer, {"y": tf.Variable(1, name="y"), "x": tf.Variable(1, False, name="x")}]
    model.b = model.c = tf.Variable(2.0, name="b")
    layer.parent = model
    assert [v.name for v in model.variables] == ["x:0", "y:0", "b:0", "my_http_layer/z:0"]
    assert len(model.trainable_variables) == 3 and len(model.non_trainable_variables) == 1
    assert model.submodules == (layer,)
    with pytest.raises(ValueError):
        tf.Module("not valid")


PRINTED = [
    (lambda tf: ["x:", tf.range(10), 2.5, None], "x: [0 1 2 ... 7 8 9] 2.5 None"),
    (lambda tf: [tf.constant([0.1, 1 / 3, 1e10, 2.0])], "[0.1 0.333333343 1e+10 2]"),
    (lambda tf: [tf.constant(1 / 3, tf.float64), tf.constant([True, False])], "0.33333333333333331 [1 0]"),
    (lambda tf: [tf.constant("a b"), tf.constant(["a", 'b"'])], '"a b" ["a" "b\\""]'),
    (lambda tf: [tf.constant("a b")], "a b"),
    (lambda tf: [tf.reshape(tf.range(4), [2, 1, 2])], "[[[0 1]]\n\n [[2 3]]]"),
    (lambda tf: [tf.ones([7, 1])], "[[1]\n [1]\n [1]\n ...\n [1]\n [1]\n [1]]"),
    (lambda tf: [{"a": tf.range(2), "b": ["c", tf.constant(1)]}], "{'a': [0 1], 'b': ['c', 1]}"),
    (lambda tf: [tf.ragged.constant([[1, 2], []])], "[[1, 2], []]"),
    (lambda tf: [tf.zeros([0]), np.arange(2), np.float32(2)], "[] array([0, 1]) np.float32(2.0)"),
]  # fmt: skip


@pytest.mark.parametrize(("inputs", "text"), PRINTED)
def test_print_runs_on_every_call(tf, inputs, text, tmp_path):
    path = tmp_path / "out.txt"

    def show():
        tf.print(*inputs(tf), output_stream=f"file://{path}")

    traced = tf.function(show)
    show(), traced(), traced()
    assert path.read_text() == f"{text}\n" * 3


def test_print_keeps_its_turn(tf, capfd):
    v = tf.Variable(0)

    @tf.function
    def f():
        tf.print(v, end=";")
        v.assign_add(1)
        tf.print(v, tf.range(4), sep="|", summarize=1, output_stream=sys.stdout)

    f(), f()
    out, err = capfd.readouterr()
    assert out == "1|[0 ... 3]\n2|[0 ... 3]\n" and "0;1;" in err


def test_a_variable_s_reference_is_a_key(tf):
    v, w = tf.Variable(1), tf.Variable(1)
    assert {v.ref(): "v", w.ref(): "w"}[v.ref()] == "v" and v.ref().deref() is v
