import copy
import operator
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensorlab as tl


def test_assignments_change_the_variable_and_leave_earlier_reads_alone():
    v = tl.Variable([1.0, 2.0])
    before = v.read_value()
    assert v.assign([5, 6]) is v
    v.assign_add([1.0, 1.0]).assign_sub([0.5, 0.5])
    assert v.numpy().tolist() == [5.5, 6.5]
    assert before.numpy().tolist() == [1, 2]
    assert v.assign([0, 0], read_value=False) is None


def test_no_array_of_the_users_is_shared():
    array = np.zeros(2, np.float32)
    v = tl.Variable(array)
    array[0] = v.numpy()[1] = 9
    assert v.numpy().tolist() == [0, 0]


@pytest.mark.parametrize(
    "key",
    [
        np.s_[1],
        np.s_[:, -1],
        np.s_[::-1, 1::2],
        np.s_[..., 0],
        np.s_[None, 1:],
        np.s_[2, 3],
        np.s_[:0],
    ],
    ids=str,
)
def test_slice_assignment_matches_numpy(key):
    array = np.arange(12, dtype=np.float32).reshape(3, 4)
    v = tl.Variable(array)
    for value in (-array[key] - 1, np.float32(7)):
        array[key] = value
        assert v[key].assign(value) is v
        np.testing.assert_array_equal(v.numpy(), array)


def test_strings_can_be_assigned_in_part():
    v = tl.Variable(["a", "b"])
    assert v[1].assign("c").numpy().tolist() == [b"a", b"c"]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda v: v.assign([1.0]), ValueError, r"shape \(1,\).*shape \(2,\)"),
        (lambda v: v.assign_add(1.0), tl.errors.InvalidArgumentError, "does not broadcast"),
        (lambda v: v.assign(tl.constant([1, 2])), ValueError, "tl.cast"),
        (lambda v: v[:].assign([1.0, 2.0, 3.0]), tl.errors.InvalidArgumentError, "part of shape"),
        (lambda v: v[2].assign(1.0), tl.errors.InvalidArgumentError, "out of bounds"),
        (lambda v: operator.isub(v, 1), RuntimeError, "assign_sub"),
        (lambda v: operator.setitem(v, 0, 1), TypeError, r"v\[i\].assign"),
        (hash, TypeError, "unhashable"),
        (lambda v: v.eval(), RuntimeError, "disable_v2_behavior"),
        (lambda v: tl.Variable(), ValueError, "initial_value"),
        (lambda v: tl.Variable(v, shape=[3]), ValueError, "agree"),
        (lambda v: tl.Variable(v, aggregation="sum"), ValueError, "aggregation="),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(mistake, error, words):
    v = tl.Variable([1.0, 2.0])
    with pytest.raises(error, match=words):
        mistake(v)
    assert v.numpy().tolist() == [1, 2]


def test_an_open_shape_takes_values_of_any_size():
    v = tl.Variable([1], shape=[None])
    assert v.assign([1, 2, 3]).numpy().tolist() == [1, 2, 3]
    assert v.shape.as_list() == [None]
    with pytest.raises(tl.errors.InvalidArgumentError):
        v.assign_add([1])


def test_a_variable_stands_in_for_a_tensor():
    v = tl.Variable(lambda: tl.constant([[1.0, 2.0]]))
    assert (np.ones((1, 1), np.float32) @ v + v).numpy().tolist() == [[2, 4]]
    assert [row.shape for row in v] == [[2]]
    assert np.asarray(v).tolist() == [[1, 2]]
    assert f"{tl.Variable(0.5):.2f}" == "0.50"
    assert tl.is_tensor(v)


def test_a_variable_stays_on_the_device_where_it_was_made():
    with tl.device("CPU:1"):
        v = tl.Variable([1.0])
    assert v.assign_add([1.0]).device.endswith("CPU:1")


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda v: pickle.loads(pickle.dumps(v))])
def test_a_copy_is_equal_and_independent(clone):
    v = tl.Variable([1, 2], trainable=False, name="count", shape=[None])
    twin = clone(v)
    assert (repr(twin), twin.trainable) == (repr(v), False)
    twin.assign([9])
    assert v.numpy().tolist() == [1, 2]
    assert repr(clone(v[1:])) == repr(tl.constant([2]))


def test_a_pickle_names_no_private_module():
    v = tl.Variable([1.0])
    assert b"tensorlab._" not in pickle.dumps([v, v[0], tl.UnconnectedGradients.ZERO])


def test_threads_lose_no_update():
    v = tl.Variable(np.zeros(5000, np.float32))
    one = tl.ones([5000])
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: [v.assign_add(one) for _ in range(250)], range(4)))
    assert set(v.numpy()) == {1000}
