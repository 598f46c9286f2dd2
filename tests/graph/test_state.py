"""What a run reads and assigns, the programs that sessions keep, and a script's surroundings."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensorlab.compat.v1 as tf
from tensorlab._compiler import runner
from tensorlab.compat.v1._session import MOST_REQUESTS


@pytest.mark.parametrize(("use_resource", "fetched"), [(False, 1.5), (True, 3)])
def test_only_an_old_variable_shows_the_step_that_is_fetched_beside_it(
    session, use_resource, fetched
):
    w = tf.Variable(3.0, use_resource=use_resource)
    loss = w * w
    step = tf.train.GradientDescentOptimizer(0.25).minimize(loss)
    w.initializer.run()
    assert session.run([step, w, loss, w * 1]) == [None, fetched, 9, 3]


def test_control_dependencies_nest_lift_and_spare_new_variables(session):
    a, b = tf.Variable(0), tf.Variable(0)
    with tf.control_dependencies([a.assign_add(1)]):
        late = tf.get_variable("late", [], tf.int32)
        with tf.control_dependencies([b.assign_add(10)]):
            both = a + b
            with tf.control_dependencies(None):
                neither = a + b
    tf.global_variables_initializer().run()
    assert [session.run(each) for each in (neither, both, late, neither)] == [0, 11, 0, 11]


def test_a_gradient_is_taken_where_the_variable_was_read(session):
    w = tf.Variable(1.0)
    with tf.control_dependencies([w.assign_add(2)]):
        y = w * w
    w.initializer.run()
    assert session.run([y, tf.gradients(y, w)[0]]) == [9, 6]


def test_a_branch_that_waits_for_an_outer_node_has_it_run(session):
    count, flag = tf.Variable(0), tf.placeholder(tf.bool, [])
    tick = count.assign_add(1)

    def waiting():
        with tf.control_dependencies([tick]):
            return count * 10

    y = tf.cond(flag, waiting, lambda: -count)
    count.initializer.run()
    assert [y.eval({flag: True}), y.eval({flag: False})] == [10, -2]


def test_a_layer_in_a_branch_makes_its_variables_outside(session):
    ones = tf.ones_initializer()
    y = tf.cond(
        tf.placeholder_with_default(True, []),
        lambda: tf.layers.dense(tf.ones([1, 3]), 1, kernel_initializer=ones),
        lambda: tf.zeros([1, 1]),
    )
    tf.global_variables_initializer().run()
    assert [each.name for each in tf.global_variables()] == ["dense/kernel:0", "dense/bias:0"]
    assert y.eval().tolist() == [[3]]


def test_two_optimisers_in_one_run_both_move_a_variable(session):
    w = tf.Variable(0.0)
    with tf.control_dependencies([tf.no_op()]):
        steps = [tf.train.GradientDescentOptimizer(1).minimize(w * k) for k in (1, 10)]
        steps += [w.assign(w - 100), w.assign(w - 1000)]
    w.initializer.run()
    session.run(steps)
    assert w.eval() == -1111


def test_a_run_that_fails_changes_no_variable(session):
    count, x = tf.Variable(0), tf.placeholder(tf.int32)
    fetches = [count.assign_add(1), (1 // x).op]
    count.initializer.run()
    with pytest.raises(tf.errors.InvalidArgumentError, match="In node 'floordiv'"):
        session.run(fetches, {x: 0})
    with pytest.raises(tf.errors.InvalidArgumentError, match="does not broadcast"):
        session.run(count.assign_add(x), {x: [1, 2]})
    assert count.eval() == 0


def test_a_metric_names_its_own_initialiser(session):
    with pytest.raises(tf.errors.FailedPreconditionError, match="local_variables_initializer"):
        session.run(tf.metrics.mean([1.0]))


def test_a_list_of_fetches_is_read_afresh_and_requests_are_bounded(session):
    x = tf.placeholder(tf.int32, name="x")
    inner = [x + 1]
    fetches = [inner, x]
    for k in range(3 * MOST_REQUESTS):
        inner[0] = x + k
        assert session.run(fetches, {"x:" + str(0): 1}) == [[1 + k], 1]
    assert len(session._requests) <= MOST_REQUESTS >= len(session._programs)
    assert session.run((x,), {x: 1, "x:0": 2}) == (2,)


def test_a_shape_that_is_declared_after_a_run_is_checked(session):
    x = tf.placeholder(tf.int32)
    y = x + 1
    y.eval({x: [1]})
    y.set_shape([2])
    with pytest.raises(tf.errors.InvalidArgumentError, match="declared"):
        y.eval({x: [1]})


def test_a_loop_gives_the_same_once_it_is_compiled(session, monkeypatch):
    x, w = tf.placeholder(tf.int32, [None]), tf.Variable([1, 2], use_resource=False)
    fetches = [w.assign_add(12 // x), w]
    w.initializer.run()
    assert session.run(fetches, {x: [3, 4]})[1].tolist() == [5, 5]
    kept = [each[0] for each in session._programs.values()]
    assert not any(each.compiled for each in kept)
    monkeypatch.setattr(runner, "COMPILING", -1e9)
    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(lambda _: session.run(fetches, {x: [12, 6]})[1], range(100)))
    assert kept[-1].compiled
    assert sorted(each.tolist() for each in seen) == [[5 + k, 5 + 2 * k] for k in range(1, 101)]
    with pytest.raises(tf.errors.InvalidArgumentError, match="In node 'floordiv'"):
        session.run(fetches, {x: [0, 1]})


def test_nested_ragged_tensors_are_fetched_and_fed(session):
    rows = [[[1], [2, 3]], [], [[4]]]
    value = session.run(tf.ragged.constant(rows))
    splits = [tf.placeholder(tf.int64, [None]) for _ in range(2)]
    x = tf.RaggedTensor.from_nested_row_splits(tf.placeholder(tf.int32, [None]), splits)
    assert value.to_list() == session.run(x, {x: value}).to_list() == rows


def test_print_shows_its_data_as_the_tensor_passes(session, capsys):
    x = tf.constant([[1.5, 2.0], [3.0, 4.0]])
    y = tf.Print(x, [x, "hi", True], "x is ", first_n=2)
    assert tf.gradients(y * y, x)[0].eval().tolist() == [[3, 4], [6, 8]]
    y.eval(), y.eval()
    assert capsys.readouterr().err == "x is [[1.5 2][3]...][hi][1]\n" * 2


def test_a_config_is_only_a_hint():
    config = tf.ConfigProto(device_count={"GPU": 0}, gpu_options=tf.GPUOptions(allow_growth=True))
    with tf.Graph().as_default(), tf.Session(config=config) as session:
        assert session.run(tf.constant(1)) == 1
    assert not tf.ConfigProto().gpu_options.allow_growth


def test_eager_mode_needs_no_order_and_keeps_no_variables():
    with tf.control_dependencies([tf.group(tf.constant(1)), tf.no_op()]), tf.variable_scope("a"):
        made = [tf.get_variable("w", initializer=np.ones(2)) for _ in range(2)]
    assert made[0] is not made[1] and made[0].name == "a/w:0" and not tf.global_variables()


SCRIPT = """
import sys
import tensorlab.compat.v1 as tf
assert "absl" not in sys.modules
tf.disable_v2_behavior()
tf.enable_eager_execution()
assert tf.executing_eagerly()
tf.disable_v2_behavior()
tf.app.flags.DEFINE_float("rate", 0.5, "The learning rate.")
tf.flags.DEFINE_integer(flag_name="steps", default_value=1, docstring="How many.")
FLAGS = tf.app.flags.FLAGS
print(FLAGS.rate, FLAGS["steps"].value, "rate" in FLAGS)

def main(argv):
    w = tf.get_variable("w", initializer=4.0)
    step = tf.train.GradientDescentOptimizer(FLAGS.rate).minimize(w * w)
    with tf.Session() as session:
        session.run(w.initializer)
        print(session.run([step, w]) == [None, 2], argv[1:])
    tf.logging.set_verbosity(tf.logging.INFO)
    tf.logging.info("done in %d", FLAGS.steps)
    try:
        tf.enable_eager_execution()
    except ValueError:
        return 3

tf.app.run()
"""


def test_a_script_has_flags_a_main_and_old_variables(tmp_path):
    (tmp_path / "train.py").write_text(SCRIPT)
    command = [sys.executable, tmp_path / "train.py", "--rate=0.25", "--other", "data.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.stdout.splitlines() == ["0.25 1 True", "True ['--other', 'data.csv']"], done.stderr
    assert (done.returncode, done.stderr.count("done in 1")) == (3, 1)
