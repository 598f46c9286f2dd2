"""Convolution and pooling beyond the table's small calls: blocks, threads, memory and odd arguments."""

import tracemalloc

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab import learn
from tensorlab._kernels.cpu import threads
from tensorlab.errors import InvalidArgumentError, UnimplementedError
from tests.cases import assert_same
from tests.cases.convolution import convolved, largest, mean, patches, transposed
from tests.kernel_choice import either_kernel, kernels


def whole(*shape):
    """Small whole numbers, whose sums are exact in any order."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(np.float32)


def with_gradients(function, *arrays):
    inputs = [tl.constant(each) for each in arrays]
    with tl.GradientTape() as tape:
        tape.watch(inputs)
        out = function(*inputs)
    return [out, *tape.gradient(out, inputs, whole(*out.shape))]


@pytest.mark.parametrize(
    ("images", "filters", "strides", "padding", "dilations"),
    [
        ((3, 19, 23, 9), (3, 3, 9, 37), 1, "SAME", 1),
        ((5, 31, 17, 1), (5, 4, 1, 32), [2, 1], "SAME", 1),
        ((1, 40, 211, 3), (2, 3, 3, 1), 1, "VALID", [3, 2]),
        ((2, 9, 11, 70), (1, 1, 70, 65), 3, [[0, 0], [4, 0], [1, 7], [0, 0]], 1),
        ((2, 3, 2, 8), (5, 7, 8, 5), 1, "SAME", 2),
        ((2, 3, 1100, 1), (2, 5, 1, 1), 1, "SAME", 1),
        ((2, 7, 150, 1), (3, 4, 1, 4), 2, "SAME", 1),
        ((2, 5, 70, 4), (3, 2, 4, 3), 1, [[0, 0], [4, 0], [1, 7], [0, 0]], [1, 3]),
    ],
)
def test_blocks_and_tiles_with_ragged_edges(images, filters, strides, padding, dilations):
    x, w, sliding = whole(*images), whole(*filters), (strides, padding, "NHWC", dilations)

    def run():
        return with_gradients(lambda x, w: tl.nn.conv2d(x, w, *sliding), x, w)

    out, of_x, of_w = run()
    assert_same(out, convolved(x, w, *sliding), 0)
    assert_same(of_x, transposed(whole(*out.shape), w, images, *sliding), 0)
    with kernels("plain"):
        assert_same(of_w, run()[2], 0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, w: tl.nn.conv2d(x, w, 1, "SAME"),
        lambda x, w: tl.nn.max_pool(x, 3, 2, "SAME") + w[0, 0, 0, 0],
        lambda x, w: tl.nn.avg_pool(x, 3, 2, "SAME") + w[0, 0, 0, 0],
    ],
)
@pytest.mark.parametrize(
    "shapes", [[(7, 61, 59, 17), (3, 3, 17, 5)], [(2, 101, 211, 2), (3, 3, 2, 3)]]
)
def test_no_digit_depends_on_the_number_of_threads(monkeypatch, function, shapes):
    rng, results = np.random.default_rng(0), []
    arrays = [rng.standard_normal(shape, np.float32) for shape in shapes]
    for count in (1, 3):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append(with_gradients(function, *arrays))
    assert_same(*results, tolerance=0)


@pytest.mark.parametrize("channels", [1, 19])
def test_large_pools_and_patches(channels):
    x, sliding = whole(3, 67, 71, channels), ([3, 2], [2, 3], "SAME")
    assert_same(tl.nn.max_pool(x, *sliding), largest(x, *sliding), 0)
    assert_same(tl.nn.avg_pool(x, *sliding), mean(x, *sliding))
    cuts = [1, 3, 2, 1], [1, 2, 1, 1], [1, 1, 3, 1], "SAME"
    assert_same(tl.image.extract_patches(x, *cuts), patches(x, *cuts), 0)
    for pool in (tl.nn.max_pool, tl.nn.avg_pool):
        tuned = with_gradients(lambda x, pool=pool: pool(x, *sliding), x)
        with kernels("plain"):
            assert_same(tuned, with_gradients(lambda x, pool=pool: pool(x, *sliding), x))


def test_the_matrix_of_all_windows_is_never_made(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 2)
    x, w = whole(1, 200, 200, 4), whole(9, 9, 4, 4)

    def run():
        return with_gradients(lambda x, w: tl.nn.conv2d(x, w, 1, "SAME"), x, w)

    run()
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 81 * x.nbytes / 8


@either_kernel
def test_a_batch_of_no_images_gives_the_filters_no_gradient(choice):
    with kernels(choice):
        found = with_gradients(
            lambda x, w: tl.nn.conv2d(x, w, 1, "SAME"), whole(0, 4, 4, 2), whole(3, 3, 2, 5)
        )
    assert_same(found[2], np.zeros((3, 3, 2, 5), np.float32))


@either_kernel
@pytest.mark.parametrize("width", [4, 64])
def test_vast_windows_and_gaps_cost_nothing(choice, width):
    x, most = whole(1, 3, width, 1), 2**31 - 1
    with kernels(choice):
        assert_same(tl.nn.conv2d(x, tl.ones([3, 3, 1, 1]), 1, "SAME", dilations=most), x)
        assert_same(tl.nn.max_pool(x, most, most, "SAME"), x.max(keepdims=True))
        assert_same(tl.nn.avg_pool(x, most, most, "SAME"), x.mean(keepdims=True))


def test_each_group_of_filters_sees_its_own_channels():
    x, w = whole(2, 5, 4, 6), whole(3, 2, 2, 9)
    pairs = zip(np.split(x, 3, 3), np.split(w, 3, 3), strict=True)
    expected = np.concatenate([convolved(*pair, 1, "SAME") for pair in pairs], 3)
    assert_same(tl.nn.conv2d(x, w, 1, "SAME"), expected, 0)


def test_leading_axes_are_all_batch_axes():
    x, w = whole(2, 3, 5, 4, 2), whole(3, 2, 2, 3)
    expected = np.stack([convolved(each, w, 2, "SAME") for each in x])
    assert_same(tl.nn.conv2d(x, w, 2, "SAME"), expected, 0)
    with tf.Graph().as_default(), tf.Session() as session:
        images = tf.placeholder(tl.float32, [None, 3, 5, 4, 2])
        out = tl.nn.conv2d(images, w, 2, "SAME")
        assert out.shape.as_list() == [None, 3, 3, 2, 3]
        assert_same(session.run(out, {images: x}), expected, 0)


def test_max_pool_over_channels():
    x, fours = whole(2, 3, 2, 8), [1, 1, 1, 4]
    assert_same(tl.nn.max_pool(x, fours, fours, "VALID"), x.reshape(2, 3, 2, 2, 4).max(4))
    with pytest.raises(UnimplementedError, match="divides"):
        tl.nn.max_pool(x, fours, 1, "VALID")


@either_kernel
def test_the_first_of_a_tie_gets_the_gradient(choice):
    x = tl.Variable(np.float32([0, 1, 1, 1]).reshape(1, 2, 2, 1))
    with kernels(choice):
        with tl.GradientTape() as tape:
            out = tl.nn.max_pool(x, 2, 2, "VALID")
        assert np.ravel(tape.gradient(out, x)).tolist() == [0, 1, 0, 0]


@either_kernel
def test_max_pool_keeps_nan_and_minus_infinity(choice):
    x = np.float32([np.nan, 1, 1, np.nan, -np.inf, -np.inf]).reshape(1, 6, 1)
    with kernels(choice):
        out = tl.nn.max_pool(x, 2, 2, "VALID")
    np.testing.assert_array_equal(np.ravel(out), [np.nan, np.nan, -np.inf])


def test_a_window_of_nothing_but_padding_is_refused():
    for height, top in [(4, 2), (0, 1)]:
        with pytest.raises(InvalidArgumentError, match="nothing but padding"):
            tl.nn.max_pool(tl.ones([1, height, 4, 1]), 2, 1, [[0, 0], [top, 1], [0, 0], [0, 0]])


def test_a_transposed_convolution_takes_its_batch_size_from_the_graph():
    y, w = whole(3, 2, 2, 4), whole(3, 3, 5, 4)
    with tf.Graph().as_default(), tf.Session() as session:
        cells = tf.placeholder(tl.float32, [None, 2, 2, 4])
        out = tl.nn.conv2d_transpose(cells, w, tl.stack([tl.shape(cells)[0], 4, 4, 5]), 2)
        assert out.shape.as_list() == [None, 4, 4, 5]
        assert_same(session.run(out, {cells: y}), transposed(y, w, [3, 4, 4, 5], 2), 0)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: tl.nn.conv2d(x, tl.ones([2, 2, 1, 1]), 1, "VALID"),
        lambda x: tl.nn.max_pool(x, 2, 1, "VALID"),
        lambda x: tl.nn.avg_pool(x, 2, 1, "VALID"),
    ],
)
def test_explain_finds_the_window(function):
    picture = learn.explain(function, tl.constant(whole(1, 3, 3, 1)), pick=(0, 1, 0, 0))
    assert "(offsets 3, 4, 6, 7)" in str(picture)


def test_a_stride_beyond_the_window_starts_at_the_first_cell_of_a_volume():
    volume = tl.reshape([1.0, 2.0, 3.0], [1, 1, 1, 3, 1])
    assert np.ravel(tl.nn.avg_pool(volume, 1, 3, "SAME")).tolist() == [1]


def test_arguments_for_the_wrong_axes_are_named():
    line = tl.ones([2, 4, 1])
    with pytest.raises(UnimplementedError, match="stride of 2 for the batch"):
        tl.nn.conv1d(line, tl.ones([1, 1, 1]), [2, 1, 1], "SAME")
    with pytest.raises(InvalidArgumentError, match='"NWC"'):
        tl.nn.max_pool(line, 2, 2, "SAME", "NHWC")
    with pytest.raises(tl.errors.OutOfRangeError, match="rates"):
        tl.image.extract_patches(line[None], [1] * 4, [1] * 4, [1, 0, 1, 1], "SAME")
