import inspect
import re
import subprocess
import sys
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab.compat.v1 import _networks, _signatures
from tests.cases import QUICK, all_cases, assert_same

M = [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: tf.mul([1, 4], [2, 5]), [2, 20]),
        (lambda: tf.neg(tf.sub([1, 4], [2, 2])), [1, -2]),
        (lambda: tf.pack(M, axis=1), [[1, 3], [2, 4]]),
        (lambda: tf.unpack(M)[1], [3, 4]),
        (lambda: tf.concat(0, M), [1, 2, 3, 4]),
        (lambda: tf.concat(1, values=[M, M]), [[1, 2, 1, 2], [3, 4, 3, 4]]),
        (lambda: tf.concat(concat_dim=0, values=M), [1, 2, 3, 4]),
        (lambda: tf.concat(tf.constant(0), M), [1, 2, 3, 4]),
        (lambda: tf.concat(M, 0), [1, 2, 3, 4]),
        (lambda: tf.split(1, 2, M)[0], [[1], [3]]),
        (lambda: tf.split(split_dim=0, num_split=2, value=M)[0], [[1, 2]]),
        (lambda: tf.split(M, 2, 1)[0], [[1], [3]]),
        (lambda: tf.reverse(M, [False, True]), [[2, 1], [4, 3]]),
        (lambda: tf.reverse(M, dims=tf.constant([True, False])), [[3, 4], [1, 2]]),
        (lambda: tf.reverse(M, [1]), [[2, 1], [4, 3]]),
        (lambda: tf.reduce_sum(M, reduction_indices=1, keep_dims=True), [[3], [7]]),
        (lambda: tf.argmax(M, dimension=1), [1, 1]),
        (lambda: tf.squeeze(tf.expand_dims([1], dim=0), squeeze_dims=[1]), [1]),
        (lambda: tf.constant([1, 2], shape=[2, 2]), [[1, 2], [2, 2]]),
        (lambda: tf.where([True, False], M, tf.zeros_like(M)), [[1, 2], [0, 0]]),
        (lambda: tf.matrix_inverse(tf.diag([2.0, 4.0])), [[0.5, 0], [0, 0.25]]),
        (lambda: tf.matrix_determinant(tf.diag([2.0, 4.0])), 8),
        (lambda: tf.log(tf.to_double([1])), [0]),
        (lambda: tf.div([-7, 7], 2), [-4, 3]),
        (lambda: tf.div(7, tf.constant(2.0)), 3.5),
        (lambda: tf.arg_min(M, 0) + tf.arg_max(M, dimension=1), [1, 1]),
        (lambda: tf.select([True, False], M, tf.neg(M)), [[1, 2], [-3, -4]]),
        (lambda: tf.batch_matmul([M], [M], adj_y=True), [[[5, 11], [11, 25]]]),
        (lambda: tf.multinomial([[0.0, 99.0]], 2), [[1, 1]]),
        (lambda: tf.nn.dropout([2.0], 1.0), [2]),
        (lambda: tf.nn.softmax_cross_entropy_with_logits([[-200.0, 0]], [[1, 0]]), [200]),
        (lambda: tf.nn.softmax_cross_entropy_with_logits([[-200.0, 0]], labels=[[1, 0]]), [200]),
        (lambda: tf.nn.sigmoid_cross_entropy_with_logits([200.0], [0.0]), [200]),
        (lambda: tf.nn.sigmoid_cross_entropy_with_logits([200.0], targets=[0.0]), [200]),
        (lambda: tf.nn.sparse_softmax_cross_entropy_with_logits([[-200.0, 0]], [0]), [200]),
        (lambda: tf.nn.sparse_softmax_cross_entropy_with_logits([0], [[-200.0, 0]]), [200]),
        (lambda: tf.cond(tf.constant(True), fn1=lambda: [tf.constant(1)], fn2=lambda: [2]), 1),
        (lambda: tf.while_loop(lambda i: i < 3, lambda i: i + 1, [tf.constant(0)]), 3),
    ],
)
def test_an_old_spelling_works_eagerly_and_in_a_graph(build, expected):
    assert build().numpy().tolist() == expected
    with tf.Graph().as_default(), tf.Session():
        assert build().eval().tolist() == expected


def _is_adapted(case):
    if not case.in_tensorflow or case.function or not case.reference:
        return False
    try:
        old = attrgetter(case.op)(tf)
    except AttributeError:  # Such as Keras's losses.
        return False
    return getattr(old, "__module__", None) in (_signatures.__name__, _networks.__name__)


@pytest.mark.parametrize("case", list(filter(_is_adapted, all_cases())), ids=str)
@settings(max_examples=15)
@given(data=st.data())
def test_an_old_signature_hands_on_each_argument(case, data):
    call = data.draw(case.calls(QUICK))
    bound = call.bound(tl)
    named = inspect.signature(attrgetter(case.op)(tl)).bind(*bound.args, **bound.kwargs).arguments
    if case.op.startswith(
        "nn.embedding_lookup"
    ):  # What TensorFlow 2 always does was a choice in 1.
        named["partition_strategy"] = "div"
    assume(not named.pop("output_is_sparse", False))  # TensorFlow 1 had other ops for that.
    if case.op in ("nn.max_pool", "nn.avg_pool"):  # TensorFlow 1 took images unless told.
        named.setdefault("data_format", None)
    old = attrgetter(case.op)(tf)
    if case.op == "math.bincount":  # TensorFlow 1 counted only over all axes.
        assume(named.pop("axis", None) is None and not named.pop("binary_output", False))
    first = next(iter(named))
    renamed = [] if first in inspect.signature(old).parameters else [named.pop(first)]
    if "value" in inspect.signature(old).parameters and "input" in named:
        named["value"] = named.pop("input")
    assert_same(old(*renamed, **named), case.expected(call), case.tolerance)


def test_a_variable_is_one_under_either_name():
    assert isinstance(tl.Variable(1), tf.Variable) and isinstance(tf.Variable(1), tl.Variable)
    assert not isinstance(tl.constant(1), tf.Variable)


def test_assign_sub_subtracts_at_once_eagerly_and_on_each_run_in_a_graph():
    eager = tf.Variable([5, 9])
    tf.assign_sub(eager, [1, 2])
    assert eager.numpy().tolist() == [4, 7]
    with tf.Graph().as_default(), tf.Session() as session:
        v = tf.Variable([5, 9])
        step = tf.assign_sub(ref=v, value=[1, 2], use_locking=True, name="step")
        session.run(v.initializer)
        assert (step.op.name, step.op.type) == ("step", "AssignSub")
        seen = [session.run(fetch).tolist() for fetch in (v, step, step, v)]
    assert seen == [[5, 9], [4, 7], [3, 5], [3, 5]]


def test_old_random_names_give_tensorflows_numbers(session):
    tf.set_random_seed(1234)
    drawn = tf.random_uniform([3], seed=1).eval()
    np.testing.assert_allclose(drawn, [0.1689806, 0.9725481, 0.90036285], 1e-6)
    for draw in (tf.random_normal([2]), tf.truncated_normal([2]), tf.random_shuffle([1, 2])):
        assert draw.eval().shape == (2,)


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda: tf.reduce_sum(M, 0, reduction_indices=1), ValueError, "Give one"),
        (lambda: tf.reverse(M, [True]), ValueError, "one for each axis"),
        (lambda: tf.where([True, False], 1, 2), tf.errors.InvalidArgumentError, "not broadcast"),
        (lambda: tf.constant([1], shape=[2], verify_shape=True), TypeError, "shape"),
        (lambda: tf.assign_sub(tf.constant(1), 1), AttributeError, "changes a tf.Variable"),
        (lambda: tl.get_variable, AttributeError, "tl.Variable"),
        (lambda: tf.nn.dropout([1.0]), ValueError, "keep_prob"),
        (lambda: tf.sparse_split(0, 2), ValueError, "keywords only"),
        (lambda: tf.ConfigProto(log_placement=True), ValueError, "log_device_placement"),
        (lambda: setattr(tf.GPUOptions(), "grow", True), AttributeError, "allow_growth"),
        (lambda: tl.pack, AttributeError, r"(?s)tl\.stack.*compat\.v1"),
        (lambda: tl.concat(0, M), TypeError, r"(?s)concat\(values, axis=0\).*compat\.v1"),
    ],
)
def test_a_mistake_is_named(mistake, error, words):
    with pytest.raises(error, match=words):
        mistake()


@pytest.mark.parametrize("name", sorted({*tf.__all__, "app", "flags"} - set(tl.__all__)))
def test_each_old_name_fails_at_the_top_level_with_directions(name):
    with pytest.raises(AttributeError, match=r"tensorlab\.compat\.v1") as caught:
        getattr(tl, name)
    _, *suggested = re.findall(r"\btl\.([\w.]*\w)", str(caught.value))
    assert all(attrgetter(today)(tl) is not None for today in suggested)


@pytest.mark.parametrize(
    "part", ["", "math", "linalg", "nn", "random", "sparse", "ragged", "image"]
)
def test_every_name_of_today_is_there(part):
    today, old = (getattr(module, part) if part else module for module in (tl, tf))
    assert set(today.__all__) - set(old.__all__) <= {"compat", "learn", "optimizers", "text"}


@pytest.mark.parametrize("library", [tl, tf], ids=["today", "v1"])
@pytest.mark.parametrize(
    "name",
    [
        "keras",
        "data",
        "contrib",
        "estimator",
        "summary",
        "FIFOQueue",
        "saved_model",
        "strings",
        "gfile",
        "image.resize",
        "nn.rnn_cell",
        "nn.dynamic_rnn",
        "train.Coordinator",
        "train.shuffle_batch",
    ],
)
def test_what_is_out_of_scope_says_so_in_one_line(library, name):
    with pytest.raises(AttributeError, match=rf"^tf.{name} is out of tensorlab's scope .*\. .*\.$"):
        attrgetter(name)(library)


def test_a_misspelt_name_is_not_called_out_of_scope():
    with pytest.raises(AttributeError, match="has no attribute 'rleu'"):
        _ = tf.nn.rleu


@pytest.mark.parametrize("page", ["notebooks/10_tensorflow1.ipynb", "docs/tensorflow1.md"])
def test_every_old_name_that_is_taught_exists(page):
    taught = re.findall(r"\btf\.([\w.]*\w)", (Path(__file__).parents[2] / page).read_text("utf-8"))
    assert "placeholder" in taught
    assert all(attrgetter(name)(tf) is not None for name in taught)


OLD_SCRIPT = """
import threading
import numpy as np
import tensorlab.compat.v1 as tf

print(tf.constant(1))
tf.disable_v2_behavior()

x = tf.placeholder("float", [None, 1], name="x")
y = tf.placeholder(tf.float32, [x.get_shape()[0], 1])
width = x.get_shape()[1].value
print(x, x.shape[0].value, int(x.shape[1]))
W = tf.Variable(tf.random_uniform([width, 1], -1.0, 1.0))
b = tf.Variable(tf.zeros([x.shape[1]]))
loss = tf.reduce_mean(tf.square(tf.sub(tf.matmul(x, W) + b, y)))
train = tf.train.GradientDescentOptimizer(0.5).minimize(loss)

sess = tf.InteractiveSession()
rows = tf.RaggedTensor.from_row_splits(x, tf.placeholder(tf.int64, [None]))
assert rows.with_values(y).to_tensor().shape.as_list() == [None, None, 1]
tf.initialize_all_variables().run()
data = np.linspace(0, 1, 20)[:, None]
for step in range(300):
    sess.run(train, feed_dict={x: data, y: data * 0.1 + 0.3})
print("%.3f %.3f" % (W.eval()[0, 0], b.eval()[0]))
sess.close()

tf.reset_default_graph()
thread = threading.Thread(target=lambda: tf.constant(1, name="from_a_thread"))
thread.start()
thread.join()
with tf.Graph().as_default():
    tf.constant(2)
print([op.name for op in tf.constant(3).graph.get_operations()], tf.global_variables())
"""


def test_an_old_tutorial_runs_as_a_plain_script(tmp_path):
    script = tmp_path / "tutorial.py"
    script.write_text(OLD_SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=300)
    assert (done.stderr, done.stdout.splitlines()) == (
        "",
        [
            "tl.Tensor(1, shape=(), dtype=int32)",
            'Tensor("x:0", shape=(?, 1), dtype=float32) None 1',
            "0.100 0.300",
            "['from_a_thread', 'Const'] []",
        ],
    )
