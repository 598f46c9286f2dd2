"""Stateless draws, a generator's, and drawing classes."""

import numpy as np

from tests.cases import FLOATS, Call, Case
from tests.cases import _naive_random as naive

INDICES, WHOLE = ("int32", "int64"), ("int32", "int64", "uint32", "uint64")
INT64 = np.dtype("int64")
GLOBAL_SEED = 1234
PARAMETERS = {
    "uniform": ("minval", "maxval"),
    "normal": ("mean", "stddev"),
    "truncated_normal": ("mean", "stddev"),
}


def _pair(d):
    pair = d.choice([1, 2], [0, 0], [-3, 77], [2**31 - 1, -1])
    return d.setting(pair)


def _floats(name):
    def options(d, shape):
        ranges = (-2, 0), (1, 3)
        arrays = [d.array(d.stretchable(shape), None, *ends, special=False) for ends in ranges]
        values = [d.choice(array, ends[1]) for array, ends in zip(arrays, ranges, strict=True)]
        return d.optional(**dict(zip(PARAMETERS[name], values, strict=True)))

    return options


def _in_range(d, shape):
    low, high = d.choice((0, 6), (-100, 1000), (np.iinfo(d.dtype).min, np.iinfo(d.dtype).max))
    return {"minval": np.array(low, d.dtype), "maxval": int(high)}


def _no_ends(d, shape):
    return {"minval": None, "maxval": None}


def _draws(name, start, shape, dtype, **given):
    shape = tuple(np.ravel(shape).astype(int))
    size = int(np.prod(shape))
    first, second = map(given.get, PARAMETERS[name], (0, 1))
    if first is None:
        return naive.whole_range(start, size, dtype).reshape(shape)
    if dtype.kind == "i":
        return naive.integers(start, size, dtype, int(first), int(second)).reshape(shape)
    first, second = np.asarray(first, dtype), np.asarray(second, dtype)
    draws = getattr(naive, name)(start, size, dtype).reshape(shape)
    return np.asarray(draws * (second - first if name == "uniform" else second) + first)


def _both(label, options, dtypes, **more):
    """A stateless op, and the second draw of a generator's method."""
    name = label.split()[0]

    def call(d, seed):
        shape = d.shape()
        return Call(d.setting(list(shape)), seed, dtype=d.dtype, **options(d, shape))

    def drawn_twice(module, shape, seed, **kwargs):
        generator = module.random.Generator.from_seed(seed)
        generator.normal([3])
        return getattr(generator, name)(shape, **kwargs)

    def second_draw(shape, seed, **kwargs):
        start = naive.State(seed >> 128, seed % 2**128 + 3 * 256)
        return _draws(name, start, shape, **kwargs)

    def bad(d):
        return Call(*d.choice(([2], 1), ([2], [1, 2, 3]), ([-1], [1, 2]), (2, [1, 2])))

    yield Case(
        f"random.stateless_{label}",
        lambda d: call(d, _pair(d)),
        lambda shape, seed, **kwargs: _draws(name, naive.scrambled(seed), shape, **kwargs),
        dtypes,
        bad=bad if dtypes == FLOATS else None,
        **more,
    )
    yield Case(
        f"random.Generator.{label}",
        lambda d: call(d, d.choice(1, 0, -1, 2**64 - 770, 3**100)),
        second_draw,
        dtypes,
        function=drawn_twice,
        in_graph=False,  # There its variable would need initialising.
        **more,
    )


def _classes(seed):
    def draw(d):
        logits = d.array((d.size(), d.size(1)))
        count = d.choice(d.size(), np.array(d.size(), "int32"))
        return Call(logits, count, seed=seed(d), **d.optional(dtype=np.dtype(d.choice(*INDICES))))

    return draw


def _bad_classes(seed):
    def draw(d):
        shape, count = d.choice(((3,), 1), ((2, 0), 1), ((2, 3), -1))
        return Call(d.array(shape), count, seed=seed)

    return draw


def _picked(start, logits, count, dtype):
    out = np.empty((len(logits), int(count)), dtype)
    fractions = naive.uniform(start, out.size, np.dtype("float64")).reshape(out.shape)
    for i, row in enumerate(logits.astype(float)):
        totals = np.cumsum(np.where(np.isfinite(row), np.exp(row), 0))
        out[i] = [(totals <= fraction * totals[-1]).sum() for fraction in fractions[i]]
    return out


def _categorical(module, *args, **kwargs):
    module.random.set_seed(GLOBAL_SEED)
    return module.random.categorical(*args, **kwargs)


def _split(seed, num=2):
    dtype = getattr(seed, "dtype", np.dtype("int32"))
    return naive.whole_range(naive.scrambled(seed), 2 * num, dtype).reshape(num, 2)


def _fold_in(seed, data):
    return np.append(naive.whole_range(naive.scrambled(seed), 1, data.dtype), data)


CASES = [
    *_both("uniform", _floats("uniform"), FLOATS, gradient=True, tolerance=0),
    *_both("uniform integers", _in_range, INDICES),
    *_both("uniform bits", _no_ends, WHOLE),
    *_both("normal", _floats("normal"), FLOATS, gradient=True),
    *_both("truncated_normal", _floats("truncated_normal"), FLOATS, gradient=True),
    Case(
        "random.categorical",
        _classes(lambda d: d.choice(1, 77)),
        lambda logits, count, seed, dtype=INT64: _picked((GLOBAL_SEED, seed), logits, count, dtype),
        FLOATS,
        bad=_bad_classes(1),
        function=_categorical,
    ),
    Case(
        "random.stateless_categorical",
        _classes(_pair),
        lambda logits, n, seed, dtype=INT64: _picked(naive.scrambled(seed), logits, n, dtype),
        FLOATS,
        bad=_bad_classes([1, 2]),
    ),
    Case("random.split", lambda d: Call(_pair(d), **d.optional(num=d.size())), _split, ("int32",)),
    Case("random.fold_in", lambda d: Call(_pair(d), d.array(())), _fold_in, INDICES),
]
