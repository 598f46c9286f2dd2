"""The vectorised scalar functions and the cheap forms, against wider arithmetic."""

import itertools

import numpy as np
import pytest
from numba import config

import tensorlab as tl
from tests.kernel_choice import kernels

COUNT = 300 if config.DISABLE_JIT else 200_000


@pytest.fixture(autouse=True)
def _tuned():
    with kernels("tuned"), np.errstate(all="ignore"):
        yield


def edges(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny / 2, limits.tiny, 0.5, 1, 2, 2.5, 3]
    sizes += [87.5, 88.72, 88.73, 103.9, 104, 709.7, 709.8, 745, 746, 2**24 - 1, limits.max, np.inf]
    return np.array([*sizes, *np.negative(sizes), np.nan, -np.nan], dtype)


def whole_range(dtype, seed=0):
    """Every exponent and sign alike, the range in which results vary most, and the edges."""
    rng = np.random.default_rng(seed)
    any_bits = rng.integers(0, 256, COUNT * np.dtype(dtype).itemsize, np.uint8).view(dtype)
    reach = 1.2 * np.log(np.finfo(dtype).max)
    usual = [rng.uniform(-reach, reach, COUNT), rng.normal(size=COUNT), rng.normal(1, 0.01, COUNT)]
    return np.concatenate([any_bits, *usual, edges(dtype)], dtype=dtype)


def assert_within_4_ulp(found, exact):
    found = found.numpy()
    rounded = exact.astype(found.dtype)
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(found[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(found[exact == 0]), np.signbit(exact[exact == 0]))
    assert (found[exact == 0] == 0).all()
    unit = np.spacing(np.minimum(abs(rounded), np.finfo(found.dtype).max / 1.5))
    assert (abs(found - exact) / unit)[finite].max() <= 4


FUNCTIONS = {
    "exp": (tl.exp, np.exp),
    "log": (tl.math.log, np.log),
    "tanh": (tl.tanh, np.tanh),
    "sigmoid": (tl.sigmoid, lambda x: np.exp(np.minimum(x, 0)) / (1 + np.exp(-abs(x)))),
    "softplus": (tl.nn.softplus, lambda x: np.logaddexp(x, 0)),
}


@pytest.mark.parametrize(("dtype", "wider"), [("float32", "float64"), ("float64", "longdouble")])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_over_the_whole_range(name, dtype, wider):
    x, (ours, exact) = whole_range(dtype), FUNCTIONS[name]
    assert_within_4_ulp(ours(x), exact(x.astype(wider)))


def test_power_over_the_whole_range():
    x, rng = whole_range("float32"), np.random.default_rng(1)
    # The third exponent spreads the results over every binade, whatever the base.
    spreading = rng.uniform(-110, 95, x.size) / np.log(abs(x))
    for y in whole_range("float32", 2), rng.integers(-9, 9, x.size), spreading:
        y = y.astype("float32")
        assert_within_4_ulp(tl.pow(x, y), x.astype(float) ** y)


def test_power_at_every_pair_of_edges():
    x, y = np.array(list(itertools.product(edges("float32"), repeat=2))).T
    assert_within_4_ulp(tl.pow(x, y), x.astype(float) ** y)


@pytest.mark.parametrize("exponent", [0, 1, 2, 3, 8, 9, 0.5, 1.5, -0.5, -1, -2, -7.5, 0.3])
def test_one_exponent_for_all(exponent):
    x = whole_range("float32")
    each = np.full(x.size, np.float32(exponent), float)  # NumPy has short cuts of its own for one.
    assert_within_4_ulp(tl.constant(x) ** exponent, x.astype(float) ** each)


def test_one_plan_serves_every_exponent():
    k = np.arange(-150, 150, dtype="int32")
    for exponent in 2, 0, 5, 11, 2:
        np.testing.assert_array_equal(tl.constant(k) ** exponent, k**exponent)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "int32", "uint32", "int64", "uint64"])
def test_integer_division_is_exact(dtype):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    ends = [limits.min, limits.min + 1, limits.max - 1, limits.max, 1, 3, 7, 49]
    ends = np.array(ends + [-1, -7] * (limits.min < 0), dtype)
    x, y = rng.integers(limits.min, limits.max, (2, COUNT), dtype)
    y >>= rng.integers(0, limits.bits, COUNT).astype(dtype)
    y[y == 0] = 5
    x = np.concatenate([x, x // y * y, x // y * y - 1, ends])
    for divisor in np.resize(y, x.size), *ends[ends != 0]:
        # The lowest int64 over -1 has no answer, and the two kernels give different ones.
        top = np.where((divisor == -1) & (x == -(2**63)), 0, x) if dtype == "int64" else x
        np.testing.assert_array_equal(tl.math.floordiv(top, divisor), top // divisor)
        np.testing.assert_array_equal(tl.math.floormod(top, divisor), top % divisor)


@pytest.mark.parametrize("scale", [1e-30, 1e-3, 1, 1e6, 1e7, 1e12, np.inf])
def test_float_remainders_are_exact(scale):
    rng = np.random.default_rng(0)
    y = (rng.uniform(0.5, 2, COUNT) * rng.choice([-1, 1], COUNT)).astype("float32")
    for x in rng.normal(size=COUNT) * scale, y * rng.integers(-9, 9, COUNT):
        found, expected = tl.math.floormod(x.astype("f"), y).numpy(), x.astype("f") % y
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
@pytest.mark.parametrize("name", ["argmax", "argmin"])
def test_the_first_extreme_of_long_rows(name, dtype):
    x = np.random.default_rng(0).integers(-400, 400, (6, 1300)).astype(dtype)
    x[1] = 0
    if dtype != "int16":
        x[1, ::2], x[2, ::7], x[3, 600:], x[4, 5] = -0.0, np.nan, -np.nan, np.inf
    np.testing.assert_array_equal(getattr(tl, name)(x, 1), getattr(np, f"nan{name}")(x, 1))


@pytest.mark.parametrize("place", [None, 0, 63, 64, 191, 192, 999])
def test_one_flag_decides_anywhere(place):
    flags = np.arange(1000) == place
    assert bool(tl.reduce_any(flags)) == (place is not None) != bool(tl.reduce_all(~flags))


@pytest.mark.parametrize("choice", ["plain", "tuned"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "sin", "cos", "tanh"])
def test_complex_functions_at_the_edges(name, dtype, choice):
    limits = np.finfo(dtype)
    parts = [0, 1, 2.5, 89, 100, 710, 1e30, limits.max, limits.smallest_subnormal]
    z = np.array([complex(*pair) for pair in itertools.product(parts, repeat=2)], dtype)
    z = np.concatenate([z, -z, z.conj()])
    with kernels(choice):
        found = getattr(tl.math, name)(z).numpy()
    expected = getattr(np, name)(z.astype("complex128")).astype(dtype)
    np.testing.assert_allclose(
        found.view(limits.dtype), expected.view(limits.dtype), 50 * limits.eps, limits.tiny
    )
