"""Random tensors. Each call sets the global seed first, so that it can be repeated."""

import numpy as np

from tests.cases import ANY, FLOATS, Call, Case
from tests.cases import _naive_random as naive

GLOBAL_SEED = 1234


def _seeded(name):
    def call(module, *args, **kwargs):
        module.random.set_seed(GLOBAL_SEED)
        return getattr(module.random, name)(*args, **kwargs)

    return call


def _seed(d):
    return d.choice(1, 0, 77, -3, 2**33)


def _parameter(d, shape, low, high):
    array = d.array(d.stretchable(shape), low=low, high=high, special=False)
    return d.choice(array, d.choice(low, high), (low + high) / 2)


def _floats(first, second):
    def draw(d):
        shape = d.shape()
        parameters = {first: _parameter(d, shape, -2, 0), second: _parameter(d, shape, 1, 3)}
        return Call(
            d.setting(list(shape)), **d.optional(**parameters), dtype=d.dtype, seed=_seed(d)
        )

    return draw


def _integers(d):
    limits = np.iinfo(d.dtype)
    low, high = d.choice((0, 6), (-5, -4), (-100, 1000), (limits.min, limits.max))
    ends = [d.choice(int(end), np.array(end, d.dtype)) for end in (low, high)]
    return Call(d.setting(list(d.shape())), *ends, d.dtype, _seed(d))


def _bad_integers(d):
    return Call([2], *d.choice((3, 3), (4, 1), (0, None), ([0, 1], 5), (0.5, 5)), d.dtype, 1)


def _bad_floats(d):
    return d.choice(
        Call([2, -1], dtype=d.dtype, seed=1),
        Call(3, dtype=d.dtype, seed=1),
        Call([2], [0.0, 0.0, 0.0], dtype=d.dtype, seed=1),
    )


def _standard(name, shape, dtype, seed):
    shape = tuple(np.ravel(shape).astype(int))
    return getattr(naive, name)((GLOBAL_SEED, seed), int(np.prod(shape)), dtype).reshape(shape)


def _uniform(shape, minval=0, maxval=1, dtype=None, seed=None):
    low, high = np.asarray(minval, dtype), np.asarray(maxval, dtype)
    if dtype.kind == "i":
        shape = tuple(np.ravel(shape).astype(int))
        draws = naive.integers((GLOBAL_SEED, seed), int(np.prod(shape)), dtype, int(low), int(high))
        return draws.reshape(shape)
    return np.asarray(_standard("uniform", shape, dtype, seed) * (high - low) + low)


def _bell(name):
    def reference(shape, mean=0, stddev=1, dtype=None, seed=None):
        draws = _standard(name, shape, dtype, seed)
        return np.asarray(draws * np.asarray(stddev, dtype) + np.asarray(mean, dtype))

    return reference


def _shuffled(value, seed):
    return value[naive.permutation((GLOBAL_SEED, seed), len(value))] if value.ndim else value


def _case(name, draw, reference, dtypes, bad=None, **options):
    function = _seeded(name.split()[0])
    return Case(f"random.{name}", draw, reference, dtypes, bad=bad, function=function, **options)


def _draw_after_seed(module, seed):
    module.random.set_seed(seed)
    return module.random.uniform([3], seed=5)


CASES = [
    _case(
        "uniform",
        _floats("minval", "maxval"),
        _uniform,
        FLOATS,
        _bad_floats,
        gradient=True,
        tolerance=0,
    ),
    _case("uniform integers", _integers, _uniform, ("int32", "int64"), _bad_integers),
    *(
        _case(name, _floats("mean", "stddev"), _bell(name), FLOATS, _bad_floats, gradient=True)
        for name in ("normal", "truncated_normal")
    ),
    _case(
        "shuffle", lambda d: Call(d.array(), _seed(d)), _shuffled, ANY, gradient=True, tolerance=0
    ),
    Case(
        "random.set_seed",
        lambda d: Call(_seed(d)),
        lambda seed: naive.uniform((seed, 5), 3, np.dtype("float32")),
        ("float32",),
        function=_draw_after_seed,
        tolerance=0,
    ),
]
