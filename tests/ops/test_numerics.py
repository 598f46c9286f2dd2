"""Results at the edges of arithmetic, whose right value is known."""

import numpy as np
import pytest

import tensorlab as tl
from tests.cases import assert_same


def test_a_float32_sum_loses_no_small_term():
    assert tl.reduce_sum([16777216.0, 1.0, 1.0]).numpy() == 16777218


def test_linspace_hits_both_ends_exactly():
    assert tl.linspace(0.0, 1.0, 42).numpy()[[0, -1]].tolist() == [0, 1]
    assert_same(tl.linspace(0, 1, 3), np.float64([0, 0.5, 1]), tolerance=0)


@pytest.mark.parametrize(("ends", "length"), [((0, 1, 0.1), 10), ((1, 1.3, 0.1), 3), ((5.0,), 5)])
def test_the_length_of_a_float_range(ends, length):
    assert tl.range(*ends).shape == (length,)


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (tl.reduce_sum, 0),
        (tl.reduce_prod, 1),
        (tl.reduce_mean, np.nan),
        (tl.reduce_max, -np.inf),
        (tl.reduce_min, np.inf),
    ],
)
def test_reducing_an_empty_axis(op, expected):
    assert_same(op(tl.zeros([0, 2]), 0), np.float32([expected] * 2))


@pytest.mark.parametrize("at", [0, 17, 99])
def test_nan_wins_a_maximum_and_loses_an_argmax(at):
    x = np.where(np.arange(100) == at, np.nan, 1).astype(np.float32)
    assert np.isnan([tl.reduce_max(x).numpy(), tl.reduce_min(x).numpy()]).all()
    assert tl.argmax(x).numpy() == (at == 0)


def test_floats_divide_by_zero_without_an_error():
    assert_same(tl.constant([1.0, -1.0, 0.0]) / 0, np.float32([np.inf, -np.inf, np.nan]))


def test_the_lowest_integer_over_minus_one_does_not_trap():
    assert (tl.constant(tl.int64.min) % -1).numpy() == 0
    assert (tl.constant(tl.int32.min) // -1).numpy() == tl.int32.min


def test_an_integer_mean_rounds_towards_zero():
    assert_same(tl.reduce_mean([[-1, -2], [1, 2]], 1), np.int32([-1, 1]))


@pytest.mark.parametrize(
    ("last", "dtype"),
    [(7, "int32"), (2**31, "int64"), (0.5, "float32"), (np.float64(1), "float64")],
)
def test_the_last_item_of_a_long_list_counts_towards_its_dtype(last, dtype):
    values = [*range(20), last]
    for each in values, [float(n) for n in range(20)] * (type(last) is not int) + [last]:
        np.testing.assert_array_equal(tl.constant(each), np.array(each, dtype), strict=True)


def test_a_float_in_a_long_list_may_be_too_large_for_float32():
    with pytest.raises(ValueError, match="too large for float32"):
        tl.constant([0.5] * 20 + [1e39])
