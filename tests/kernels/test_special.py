"""The further vectorised functions, against wider arithmetic."""

import itertools
import math

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu.elementwise import VECTORISED, each_of
from tests.kernel_choice import kernels
from tests.kernels.test_elementary import assert_within_4_ulp, edges, whole_range

NAMES = ["log1p", "expm1", "sinh", "cosh", "erf", "sin", "cos", "tan", "asin", "acos", "atan"]


@pytest.mark.parametrize("name", NAMES)
@np.errstate(all="ignore")
def test_functions_over_the_whole_range(name):
    # Near a multiple of pi / 2 nearly every digit cancels. The last is the nearest that a float32 gets.
    hard = [*(np.arange(300) * np.pi / 2), 89.4, 89.5, 16367173 * 2.0**72]
    x = np.concatenate([whole_range("float32"), hard], dtype="float32")
    found, exact = np.empty_like(x), np.vectorize(math.erf) if name == "erf" else getattr(np, name)
    each_of(VECTORISED[name, "float32"])(0, x.size, x, found)
    assert_within_4_ulp(tl.constant(found), exact(x.astype(float)))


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
