"""Results that are large enough to be streamed past the cache, at every width and alignment."""

import numba
import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.shared import runs

WORDS = ["uint8", "int16", "float32", "int64", "complex128"]


@pytest.fixture(autouse=True)
def _smaller_when_not_compiled(monkeypatch):
    if numba.config.DISABLE_JIT:
        monkeypatch.setattr(runs, "SMALLEST_STREAMED", 1 << 14)


def large(dtype, *row):
    """An array with these last axes, and just enough of them to be streamed."""
    count = runs.SMALLEST_STREAMED // (np.dtype(dtype).itemsize * np.prod(row)) + 65
    return np.random.default_rng(row).integers(1, 250, (count, *row), np.uint8).astype(dtype)


@numba.njit
def copy_run(source, read, target, write, count):
    runs.copy_run(source, read, target, write, count, count)


@pytest.mark.parametrize("dtype", WORDS)
@pytest.mark.parametrize("skew", [0, 1], ids=["aligned", "half an element off"])
def test_a_run_writes_its_own_elements_and_no_others(dtype, skew):
    size = np.dtype(dtype).itemsize
    # NumPy aligns a complex number only to its parts, so one may straddle two lines.
    offset = 8 * skew * (size == 16)
    target = np.zeros(runs.SMALLEST_STREAMED + offset, np.uint8)[offset:].view(dtype)
    source, line = (np.arange(400) % 200 + 1).astype(dtype), 64 // size
    for write in range(line + 1):
        for count in (0, 1, 2 * line - 1, 2 * line, 2 * line + 1, 4 * line + 3):
            target[:400] = 0
            copy_run(source, 3, target, write, count)
            expected = np.pad(source[3 : 3 + count], (write, 400 - write - count))
            np.testing.assert_array_equal(target[:400], expected)


@pytest.mark.skipif(not numba.config.BOUNDSCHECK, reason="needs NUMBA_BOUNDSCHECK=1")
@pytest.mark.parametrize(("read", "write"), [(7, 0), (0, 7), (-1, 0), (0, -1)])
def test_bounds_checks_see_the_whole_run(read, write):
    with pytest.raises(IndexError):
        copy_run(np.ones(10), read, np.ones(10), write, 4)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "complex128"])
@pytest.mark.parametrize("width", [128, 131])
def test_ops_with_a_streamed_result(dtype, width):
    array = large(dtype, width)
    x, picks = tl.constant(array), np.random.default_rng(0).permutation(len(array))
    assert np.array_equal(tl.transpose(x), array.T)
    assert np.array_equal(tl.gather(x, picks), array[picks])
    assert np.array_equal(tl.concat([x, x[:, 1:]], 1), np.hstack([array, array[:, 1:]]))


@pytest.mark.parametrize("length", [64, 101])
def test_padding_into_a_streamed_result(length):
    first, second = large("float32", 3, 60), large("float32", 5, 33)[:9]
    box = (len(first), 5, length)
    padded = [
        np.pad(x, np.stack([(0, 0, 0), np.subtract(box, x.shape)], 1)) for x in (first, second)
    ]
    assert np.array_equal(tl.padded_concat([first, second], box), np.concatenate(padded))


@pytest.mark.parametrize(("dtype", "width"), [("float32", 4099), ("uint8", 4096), ("int64", 300)])
def test_elementwise_ops_with_a_streamed_result(dtype, width):
    array = np.vstack([large(dtype, width)] * 2)
    x, row, column = tl.constant(array), array[1], array[:, :1]
    assert np.array_equal(tl.square(x), array * array)
    assert np.array_equal(x - row, array - row)
    assert np.array_equal(x - column, array - column)
    assert np.array_equal(7 - x, 7 - array)
    assert np.array_equal(x < x[::-1], array < array[::-1])


def test_channels_and_draws_with_a_streamed_result():
    images = large("float32", 1001, 3)
    assert np.array_equal(tl.transpose(images, [0, 2, 1]), images.mT)
    draws = tl.random.stateless_uniform([images.size + 1], [1, 2]).numpy()
    assert np.array_equal(draws[:3000], tl.random.stateless_uniform([3000], [1, 2]))
    assert len(np.unique(draws[-3000:])) > 2990


def test_a_large_constant_starts_on_a_cache_line():
    array = np.ones((600, 500), "float32")
    for x in tl.constant(array), tl.constant(array.T, tl.float64):
        assert np.asarray(x).ctypes.data % 64 == 0
