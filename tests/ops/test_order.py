"""The tuned sorts on long rows and awkward values."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu import threads
from tests.cases import assert_same
from tests.cases import order as naive
from tests.kernel_choice import either_kernel, kernels

RNG = np.random.default_rng(0)
ODD = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.0, -1.0]
ROWS = {
    "float32": RNG.choice([*ODD, *RNG.normal(size=99)], (3, 700)).astype("f"),
    # Neighbours that differ only in the bits that make way for the position.
    "float64": RNG.choice([*ODD, *(1 + np.arange(99) * 2.0**-52)], (3, 700)),
    "int64": RNG.choice([-(2**63), 2**63 - 1, *range(-9, 9)], (3, 700)),
    "uint64": RNG.choice(np.array([0, 1, 2**63, 2**64 - 2, 2**64 - 1], np.uint64), (3, 700)),
}


@pytest.mark.parametrize("dtype", ROWS)
@pytest.mark.parametrize("direction", ["ASCENDING", "DESCENDING"])
def test_long_rows_sort_stably_to_the_bit(dtype, direction):
    x = ROWS[dtype]
    assert_same(tl.argsort(x, -1, direction), naive.argsort(x, -1, direction))
    found, expected = tl.sort(x, -1, direction).numpy(), naive.sort(x, -1, direction)
    assert_same(found, expected, 0)
    assert (np.signbit(found) == np.signbit(expected))[expected == 0].all()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("k", [1, 16, 100, 700])
def test_the_largest_of_a_long_row(dtype, k):
    assert_same(tl.math.top_k(ROWS[dtype], k), naive.top_k(ROWS[dtype], k), 0)


def test_threads_share_rows_and_searches(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 3)
    x = RNG.integers(999, size=(301, 503)).astype("f")
    ordered = np.sort(x)
    assert_same(tl.sort(x, 0), np.sort(x, 0), 0)
    assert_same(tl.argsort(x), np.argsort(x, kind="stable").astype("i"))
    places = [np.searchsorted(*rows, "right") for rows in zip(ordered, x, strict=True)]
    assert_same(tl.searchsorted(ordered, x, "right"), np.array(places, "i"))
    places = [np.searchsorted(row[::3], row) for row in ordered]  # Rising values search less.
    assert_same(tl.searchsorted(ordered[:, ::3], ordered), np.array(places, "i"))


@either_kernel
def test_nan_is_the_largest(choice):
    with kernels(choice):
        assert tl.argsort([1.0, np.nan, np.inf, 0.0]).numpy().tolist() == [3, 0, 2, 1]
        assert tl.math.top_k([1.0, np.nan, 3.0]).indices.numpy().tolist() == [1]


def test_top_k_is_sorted_even_unasked():
    assert tl.math.top_k([1, 5, 3, 2, 7], 3, sorted=False).values.numpy().tolist() == [7, 5, 3]


def test_unique_passes_a_gradient_to_each_first_appearance():
    x = tl.Variable([4.0, 4.0, 2.0])
    with tl.GradientTape() as tape:
        y = tl.unique(x).y
    assert tape.gradient(y, x).numpy().tolist() == [1, 0, 1]


def test_strided_slice_assigns_through_its_variable():
    v = tl.Variable([1, 2, 3, 4])
    tl.strided_slice(v, [0], [4], [2], var=v).assign([8, 9])
    assert v.numpy().tolist() == [8, 2, 9, 4]


def test_searching_nothing_counts_rows_as_at_any_size():
    assert tl.searchsorted(tl.zeros([4, 0, 9]), tl.zeros([4, 0, 0])).shape == (4, 0, 0)
    with pytest.raises(tl.errors.InvalidArgumentError, match="same number of rows"):
        tl.searchsorted(tl.zeros([2, 0]), tl.zeros([3, 0]))


def test_a_graph_knows_the_size_of_a_repeat():
    with tl.Graph().as_default():
        assert tl.repeat(tl.zeros([300, 2]), 3, 0).shape == (900, 2)
