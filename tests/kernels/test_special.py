"""The further vectorised functions, against wider arithmetic."""

import itertools
import math

import numpy as np
import pytest
from numba import config

import tensorlab as tl
from tensorlab._kernels.cpu.elementwise import VECTORISED, each_of
from tests.kernel_choice import kernels
from tests.kernels.test_elementary import assert_within_4_ulp, edges, whole_range

NAMES = ["log1p", "expm1", "sinh", "cosh", "erf", "sin", "cos", "tan", "asin", "acos", "atan"]


@pytest.mark.parametrize("name", NAMES)
@np.errstate(all="ignore")
def test_functions_over_the_whole_range(name):
    # Near a multiple of pi / 2 nearly every digit cancels. The last is the nearest that a float32 gets.
    quarters = np.arange(300 if config.DISABLE_JIT else 43_000)
    hard = [*(quarters * np.pi / 2), 89.4, 89.5, 16367173 * 2.0**72]
    x = np.concatenate([whole_range("float32"), hard], dtype="float32")
    found, exact = np.empty_like(x), np.vectorize(math.erf) if name == "erf" else getattr(np, name)
    each_of(VECTORISED[name, "float32"])(0, x.size, x, found)
    assert_within_4_ulp(tl.constant(found), exact(x.astype(float)))
    if name in ("sin", "cos", "tan"):  # Their own kernels take a short cut for modest angles.
        with kernels("tuned"):
            assert_within_4_ulp(getattr(tl, name)(x), exact(x.astype(float)))


@np.errstate(all="ignore")
def test_atan2_over_the_whole_range_and_at_every_pair_of_edges():
    pairs = np.array(list(itertools.product(edges("float32"), repeat=2))).T
    for y, x in pairs, (whole_range("float32"), whole_range("float32", 1)):
        with kernels("tuned"):
            assert_within_4_ulp(tl.atan2(y, x), np.atan2(y.astype(float), x.astype(float)))


@pytest.mark.parametrize("name", ["asin", "acos", "atan", "tan", "sinh", "cosh", "log1p", "expm1"])
def test_complex_functions_in_each_quadrant(name):
    parts = [-30, -2, -0.3, -0.01, 0.01, 0.3, 2, 30]
    z = np.array([complex(*pair) for pair in itertools.product(parts, repeat=2)])
    np.testing.assert_allclose(getattr(tl.math, name)(z), getattr(np, name)(z), 1e-12)


@np.errstate(all="ignore")
def test_float16_converts_as_numpy_converts_it():
    halves = np.arange(0, 1 << 16, 97 if config.DISABLE_JIT else 1).astype("uint16").view("float16")
    singles = halves.astype("float32")
    ties = (singles.view("uint32") + 0x1000).view("float32")  # Halfway to the next normal one.
    near = [ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf), singles + np.float32(2**-25)]
    for x, to in (halves, "float32"), (np.concatenate([*near, whole_range("float32")]), "float16"):
        found, expected = tl.cast(x, to).numpy(), x.astype(to)
        np.testing.assert_array_equal(found, expected, strict=True)
        np.testing.assert_array_equal(np.signbit(found), np.signbit(expected))


def test_gelu_keeps_its_digits_far_into_the_tail():
    x = np.linspace(-9, 9, 2001, dtype="float32")
    exact = np.array([each * math.erfc(-each / math.sqrt(2)) / 2 for each in x.tolist()])
    np.testing.assert_allclose(tl.nn.gelu(x), exact, rtol=5e-5, atol=1e-8)
    np.testing.assert_allclose(tl.nn.gelu(x), exact, rtol=3e-7, atol=1e-7)
