"""Gathers, scatters and masks at sizes that reach every kernel, and what their errors say."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tensorlab as tl
from tensorlab._kernels.cpu import threads

Invalid = tl.errors.InvalidArgumentError


@pytest.fixture
def rng():
    return np.random.default_rng(5)


@pytest.fixture(params=[1, 3, 7])
def any_thread_count(request, monkeypatch):
    monkeypatch.setattr(threads, "THREADS", request.param)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 64)


@pytest.mark.usefixtures("any_thread_count")
class TestSharedAmongThreads:
    @pytest.mark.parametrize("width", [1, 3, 8, 67, 300])
    def test_gather_rows(self, rng, width):
        table, picks = rng.random((50, width), np.float32), rng.integers(50, size=(31, 13))
        assert_array_equal(tl.gather(table, picks), table[picks])

    @pytest.mark.parametrize("width", [1, 5])
    def test_gather_in_batches_along_a_later_axis(self, rng, width):
        x, picks = rng.random((5, 4, 9, width), np.float32), rng.integers(9, size=(5, 23))
        expected = np.take_along_axis(x, picks[:, None, :, None], 2)
        assert_array_equal(tl.gather(x, picks, axis=2, batch_dims=1), expected)

    def test_gather_nd_in_batches(self, rng):
        x, picks = rng.random((5, 6, 7), np.float32), rng.integers([6, 7], size=(5, 101, 2))
        expected = x[np.arange(5)[:, None], picks[..., 0], picks[..., 1]]
        assert_array_equal(tl.gather_nd(x, picks, batch_dims=1), expected)

    def test_repeats_add_up_in_the_order_given(self, rng):
        picks, updates = rng.integers(11, size=500), rng.random((500, 20), np.float32)
        expected = np.ones((11, 20))
        np.add.at(expected, picks, updates)
        found = tl.tensor_scatter_nd_add(tl.ones([11, 20]), picks[:, None], updates)
        assert_array_equal(found, expected.astype(np.float32))

    def test_the_last_repeat_wins(self, rng):
        picks, updates = np.arange(500) % 10, rng.random((500, 20), np.float32)
        found = tl.tensor_scatter_nd_update(tl.ones([10, 20]), picks[:, None], updates)
        assert_array_equal(found, updates[-10:])

    @pytest.mark.parametrize("share", [0, 0.002, 0.5, 1])
    def test_masks(self, rng, share):
        x, mask = rng.random((13, 17, 19), np.float32), rng.random((13, 17, 19)) < share
        assert_array_equal(tl.where(mask), np.argwhere(mask))
        assert_array_equal(tl.constant(x)[mask], x[mask])

    def test_a_fault_in_the_last_part_is_found(self):
        picks = np.zeros((1000, 1), np.int64)
        picks[-1] = 3
        with pytest.raises(Invalid, match=r"indices\[999\] = \[3\]"):
            tl.gather_nd(tl.ones([3]), picks)


def test_a_long_segment_sum_does_not_drift():
    data = tl.fill([1_000_000], 0.1)
    total = tl.math.unsorted_segment_sum(data, tl.zeros([1_000_000], tl.int32), 1)
    assert_allclose(total, [100_000], rtol=1e-7)


@pytest.mark.parametrize("ids", [[7, 8, 9], [9, 9, 9], [0, 9, -1]])
def test_terms_that_meet_only_at_the_end_are_still_summed_widely(ids):
    data, ids = np.float32([*range(1, 1001), 1e9, 1, -1e9]), np.array([*range(10, 1010), *ids])
    expected = np.bincount(ids[ids >= 0], data[ids >= 0], 2000)
    assert_array_equal(tl.math.unsorted_segment_sum(data, ids, 2000), expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda x: tl.gather(x, [[0, 1], [3, 0]], axis=1),
            r"gather got indices\[1, 0\] = 3.*0 to 2",
        ),
        (lambda x: tl.gather(x, -1), "indices = -1.*does not count from the end"),
        (lambda x: tl.gather(x, [True, False]), "got bool.*boolean_mask"),
        (lambda x: tl.gather(x, [0.0]), "got float32.*tl.cast"),
        (lambda x: tl.gather(x, [0, 0, 0], batch_dims=1), r"\(2, 3\).*\(3,\).*batch_dims=1"),
        (lambda x: tl.gather_nd(x, [[0, 0], [0, 3]]), r"indices\[1\] = \[0, 3\].*\(2, 3\)"),
        (lambda x: tl.gather_nd(x, [0, 1, 1]), "3 coordinates.*tl.gather"),
        (lambda x: tl.gather_nd(x, [0], bad_indices_policy="skip"), "'skip'.*IGNORE"),
        (lambda x: tl.scatter_nd([[1], [-1]], x, [4, 3]), r"indices\[1\] = \[-1\]"),
        (lambda x: tl.tensor_scatter_nd_add(x, [[0]], [1.0]), r"updates of shape \(1, 3\)"),
        (lambda x: tl.tensor_scatter_nd_update(x, [0, 1], x), r"indices\[:, None\]"),
        (
            lambda x: tl.math.unsorted_segment_sum(x, [0, 2], 2),
            r"segment_ids\[1\] = 2.*num_segments",
        ),
    ],
)
def test_errors_name_the_fault_and_the_way_out(call, message):
    with pytest.raises(Invalid, match="(?s)" + message):
        call(tl.ones([2, 3]))


@pytest.mark.parametrize("index", [2**32, 2**62, -(2**63)])
def test_a_huge_coordinate_cannot_wrap_into_range(index):
    picks = np.array([[index, 0]], np.int64)
    with pytest.raises(Invalid, match=str(index)):
        tl.gather_nd(tl.ones([4, 4]), picks)
    assert not np.any(tl.scatter_nd(picks, [1.0], [4, 4], bad_indices_policy="IGNORE"))


def test_a_scatter_leaves_its_input_alone():
    x = tl.constant([1, 2, 3])
    assert_array_equal(tl.tensor_scatter_nd_sub(x, [[0]], [5]), [-4, 2, 3])
    assert_array_equal(x, [1, 2, 3])


def test_a_mask_can_cover_the_last_axis_counted_from_the_end():
    found = tl.boolean_mask([[1, 2, 3], [4, 5, 6]], [True, False, True], axis=-1)
    assert_array_equal(found, [[1, 3], [4, 6]])


def test_a_length_beyond_int32_does_not_wrap():
    assert_array_equal(tl.sequence_mask(np.array([2**32]), 2), [[True, True]])


def test_a_graph_checks_a_mask_when_it_runs():
    import tensorlab.compat.v1 as tf

    with tf.Graph().as_default(), tf.Session() as session:
        x, mask = tf.placeholder(tl.float32, [None]), tf.placeholder(tl.bool, [None])
        with pytest.raises(Invalid, match=r"mask of shape \(2,\) for shape \(3,\)"):
            session.run(tl.boolean_mask(x, mask), {x: [1, 2, 3], mask: [True, False]})


def test_ties_in_a_scattered_maximum_share_the_gradient():
    x, updates = tl.constant([2.0, 5.0]), tl.constant([2.0, 2.0, 1.0])
    with tl.GradientTape() as tape:
        tape.watch([x, updates])
        y = tl.tensor_scatter_nd_max(x, [[0], [0], [1]], updates)
    of_x, of_updates = tape.gradient(y, [x, updates])
    assert_allclose(of_x, [1 / 3, 1])
    assert_allclose(of_updates, [1 / 3, 1 / 3, 0])


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda x: tl.gather_nd(x, [[1], [7], [1]], bad_indices_policy="IGNORE"), [0, 2]),
        (lambda x: tl.scatter_nd([[7], [0]], x, [3], "IGNORE"), [0, 1]),
        (lambda x: tl.tensor_scatter_nd_sub([0.0], [[0], [7]], x, "IGNORE"), [-1, 0]),
        (lambda x: tl.tensor_scatter_nd_max([0.0], [[0], [7]], x, "IGNORE"), [1, 0]),
        (lambda x: tl.gather_nd(x, tl.zeros([3, 0], tl.int32)), [3, 3]),
        (lambda x: tl.math.unsorted_segment_sum(x, [-1, -1], 0), [0, 0]),
        (lambda x: tl.gather(x[None], tl.zeros([2, 0], tl.int32), axis=1), [0, 0]),
    ],
)
def test_gradients_pass_over_what_the_op_passed_over(function, expected):
    x = tl.constant([1.0, 2.0])
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    assert_array_equal(tape.gradient(y, x), expected)


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_a_negative_index_is_refused_on_an_axis_longer_than_its_dtype_counts(dtype):
    table = tl.range(70_000)
    assert tl.gather(table, np.array([32767], dtype)).numpy().tolist() == [32767]
    for index in (-1, -32768):
        with pytest.raises(tl.errors.InvalidArgumentError, match=str(index)):
            tl.gather(table, np.array([0, index], dtype))
