"""Spreads, norms, running products, segments and counts."""

import numpy as np

from tests.cases import ANY, COMPLEX, FLOATS, INEXACT, NUMBERS, REALS, Call, Case
from tests.cases.reductions import _bad_axis, _reduction, _wide


def _axes(axis):
    return None if axis is None else tuple(np.ravel(axis).astype(int))


def _over(reduce, dtype=None):
    def reference(x, axis=None, keepdims=False):
        found = reduce(_wide(x), axis=_axes(axis), keepdims=keepdims)
        return np.asarray(found).astype(dtype or x.real.dtype)

    return reference


def _draw_spread(d):
    """The root of a variance of 0 has no gradient."""
    x = d.array([d.size(2) for _ in range(d.integer(1, 3))], special=False)
    return Call(x, **d.optional(axis=d.setting(d.axis(x.ndim)), keepdims=d.flag()))


def _draw_cumprod(d):
    x = d.array(d.shape(min_rank=1), low=-2, high=2, special=d.dtype.kind != "f")
    return Call(
        x, **d.optional(axis=d.setting(d.axis(x.ndim)), exclusive=d.flag(), reverse=d.flag())
    )


def _cumprod(x, axis=0, exclusive=False, reverse=False):
    layers = np.moveaxis(_wide(x), int(axis), 0)[:: -1 if reverse else 1]
    totals = np.cumprod(np.concatenate([np.ones_like(layers[:1]), layers]), 0)
    out = (totals[:-1] if exclusive else totals[1:])[:: -1 if reverse else 1]
    return np.moveaxis(out, 0, int(axis)).astype(x.dtype)


def _draw_norm(d):
    x = d.array(d.shape(min_rank=1, min_size=1), special=False)
    if x.ndim > 1 and d.flag():
        axis, ord = tuple(d.rng.permutation(x.ndim)[:2].tolist()), d.choice("fro", 1, np.inf)
    else:
        axis, ord = d.choice(None, d.axis(x.ndim)), d.choice("euclidean", 1, 2, 3, np.inf)
    return Call(x, ord, axis, **d.optional(keepdims=d.flag()))


def _norm(x, ord, axis, keepdims=False):
    is_length = ord in ("euclidean", "fro") or (ord == 2 and not isinstance(axis, tuple))
    wide = _wide(x).ravel() if axis is None else _wide(x)
    found = np.linalg.norm(wide, None if is_length else ord, axis, keepdims)
    found = np.reshape(found, [1] * x.ndim * keepdims) if axis is None else found
    return np.asarray(found).astype(x.dtype if is_length else x.real.dtype)


def _lengths(x, axis):
    return np.sqrt((abs(_wide(x)) ** 2).sum(_axes(axis), keepdims=True))


def _along(d):
    x = d.array(d.shape(min_rank=1), special=False)
    return x, d.choice(None, d.axis(x.ndim), d.axes(x.ndim))


def _draw_clip(d):
    x, axes = _along(d)
    return Call(x, d.choice(2.0, 50.0, d.array([], low=1, special=False)), axes)


def _some(d):
    return [d.array(special=False) for _ in range(d.integer(1, 3))]


def _global_norm(tensors):
    return np.asarray(np.sqrt(sum((_wide(x) ** 2).sum() for x in tensors)), tensors[0].dtype)


def _clip_globally(tensors, limit):
    length = _global_norm(tensors)
    return [*(np.asarray(x * limit / max(length, limit), x.dtype) for x in tensors), length]


def _flat_clip(module, tensors, limit):
    clipped, length = module.clip_by_global_norm(tensors, limit)
    return [*clipped, length]


def _segments(is_sorted, **elements):
    def draw(d):
        x, count = d.array(d.shape(min_rank=1), **elements), d.size(1)
        if is_sorted:
            return Call(x, np.sort(d.indices(x.shape[:1], count)))
        ids = d.indices(x.shape[: d.integer(1, x.ndim)], count + 1) - 1
        if d.smooth:  # An empty segment's lowest value would swamp a finite difference.
            used = np.unique(ids[ids >= 0])
            ids, count = np.where(ids < 0, ids, used.searchsorted(ids)), len(used)
        return Call(x, ids, d.setting(count))

    return draw


def _by_segment(reduce, empty=lambda dtype: 0):
    def reference(x, ids, count=None):
        count = ids.max(initial=-1) + 1 if count is None else count
        out = np.full((int(count), *x.shape[ids.ndim :]), empty(x.dtype), x.dtype)
        for n in np.unique(ids[ids >= 0]):
            out[n] = reduce(_wide(x)[ids == n], empty(x.dtype))
        return out

    return reference


def _limits(dtype):
    return np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)


def _segment_case(name, reduce, dtypes, *empty, **elements):
    is_sorted = not name.startswith("unsorted")

    def bad(d):
        return Call(d.array([3]), np.array([0, 2, 1]), *[2] * (not is_sorted))

    draw, reference = _segments(is_sorted, **elements), _by_segment(reduce, *empty)
    return Case(f"math.{name}", draw, reference, dtypes, True, bad, tolerance=4)


def _draw_bincount(d):
    values = d.indices(d.shape(min_rank=1, max_rank=2, min_size=1), 6)
    how = d.choice({}, {"weights": d.array(values.shape, special=False)}, {"binary_output": True})
    limits = d.optional(minlength=d.integer(0, 3), maxlength=d.integer(3, 8), axis=d.choice(0, -1))
    return Call(values, **how, **limits)


def _bincount(values, weights=None, minlength=0, maxlength=99, axis=0, binary_output=False):
    count = min(max(values.max() + 1, minlength), maxlength)
    weights = np.ones(values.shape, np.int32) if weights is None else weights
    shares = (values[..., None] == np.arange(count)) * weights[..., None]
    sums = shares.sum(-2 if axis else tuple(range(values.ndim)))
    return (sums > 0 if binary_output else sums).astype(weights.dtype)


def _draw_confusion(d):
    labels, predictions = (d.indices([count], 4) for count in [d.size(1)] * 2)
    weights = d.array(labels.shape, special=False)
    return Call(labels, predictions, dtype=d.dtype, **d.optional(num_classes=5, weights=weights))


def _confusion(labels, predictions, dtype, num_classes=None, weights=1):
    out = np.zeros([num_classes or max(*labels, *predictions) + 1] * 2, dtype)
    np.add.at(out, (labels, predictions), weights)
    return out


_COUNTS = ("float32", "float64", "int32", "int64")
CASES = [
    Case(
        "math.reduce_variance", _draw_spread, _over(np.var), INEXACT, True, _bad_axis, tolerance=4
    ),
    Case("math.reduce_std", _draw_spread, _over(np.std), INEXACT, True, _bad_axis, tolerance=4),
    Case(
        "reduce_logsumexp",
        _reduction(),
        _over(lambda x, **where: np.log(np.exp(x).sum(**where))),
        FLOATS,
        True,
        _bad_axis,
        tolerance=4,
    ),
    Case("math.count_nonzero", _reduction(), _over(np.count_nonzero, "int64"), ANY, bad=_bad_axis),
    Case("math.cumprod", _draw_cumprod, _cumprod, REALS, True, _bad_axis, tolerance=4),
    Case("math.cumprod complex", _draw_cumprod, _cumprod, COMPLEX, tolerance=4),
    Case("norm", _draw_norm, _norm, INEXACT, True, tolerance=4),
    Case(
        "norm spectral",
        lambda d: Call(d.array([2, 3, 2], special=False), 2, d.choice((0, 1), (-1, 0)), d.flag()),
        _norm,
        FLOATS[:2],
        tolerance=4,
        in_graph=False,  # It needs the rank.
    ),
    Case(
        "math.l2_normalize",
        lambda d: Call(*_along(d)),
        lambda x, axis: (x / np.maximum(_lengths(x, axis), 1e-6)).astype(x.dtype),
        tuple(each for each in INEXACT if each != "float16"),  # In which epsilon is 0.
        True,
        tolerance=4,
    ),
    Case(
        "clip_by_norm",
        _draw_clip,
        lambda x, limit, axes: (x * limit / np.maximum(_lengths(x, axes), limit)).astype(x.dtype),
        FLOATS,
        True,
        tolerance=4,
    ),
    Case("linalg.global_norm", lambda d: Call(_some(d)), _global_norm, FLOATS, tolerance=4),
    Case(
        "clip_by_global_norm",
        lambda d: Call([d.array([2], special=False), *_some(d)], d.choice(2.0, 50.0)),
        _clip_globally,
        FLOATS,
        True,
        function=_flat_clip,
        tolerance=4,
    ),
    _segment_case("segment_sum", lambda x, _: x.sum(0), NUMBERS, special=False),
    _segment_case("segment_mean", lambda x, _: x.mean(0), NUMBERS, special=False),
    _segment_case("segment_max", lambda x, _: x.max(0), REALS),
    _segment_case("segment_min", lambda x, _: x.min(0), REALS),
    _segment_case("unsorted_segment_mean", lambda x, _: x.mean(0), INEXACT, special=False),
    _segment_case(
        "unsorted_segment_max", lambda x, e: x.max(0, initial=e), REALS, lambda t: _limits(t).min
    ),
    _segment_case(
        "unsorted_segment_min", lambda x, e: x.min(0, initial=e), REALS, lambda t: _limits(t).max
    ),
    Case(
        "math.bincount",
        _draw_bincount,
        _bincount,
        _COUNTS,
        bad=lambda d: Call([1, -1]),
        tolerance=4,
    ),
    Case(
        "math.confusion_matrix",
        _draw_confusion,
        _confusion,
        _COUNTS,
        bad=lambda d: d.choice(Call([0, -1], [0, 1]), Call([0, 1], [0, 2], 2), Call([0], [0, 1])),
    ),
]
