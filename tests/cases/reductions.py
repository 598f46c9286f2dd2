"""Reductions, running totals, and where the extreme is."""

import numpy as np

from tests.cases import BOOL, NUMBERS, REALS, Call, Case


def _reduction(**elements):
    def draw(d):
        x = d.array(d.shape(max_rank=4), **elements)
        axis = d.axis(x.ndim) if x.ndim and d.flag() else d.axes(x.ndim)
        return Call(x, **d.optional(axis=d.setting(axis), keepdims=d.flag()))

    return draw


def _bad_axis(d):
    x = d.array(d.shape(min_rank=1, min_size=2))
    return Call(x, d.choice(x.ndim, -x.ndim - 1))


def _wide(x):
    return x.astype(np.result_type(x, np.float64)) if x.dtype.kind in "fc" else x


def _reference(reduce):
    def reference(x, axis=None, keepdims=False):
        axes = None if axis is None else tuple(np.ravel(axis).astype(int))
        return np.asarray(reduce(_wide(x), axis=axes, keepdims=keepdims)).astype(x.dtype)

    return reference


def _mean(x, **where):
    total, count = np.sum(x, **where), np.sum(np.ones(x.shape, np.int64), **where)
    # The mean of nothing is NaN for floats, and 0 in TensorFlow's other dtypes.
    mean = total / (count if x.dtype.kind == "f" else np.maximum(count, 1))
    return mean if x.dtype.kind in "fc" else np.trunc(mean)


def _max(x, **where):
    return np.max(x, **where, initial=-np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min)


def _min(x, **where):
    return np.min(x, **where, initial=np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).max)


def _draw_cumsum(d):
    x = d.array(d.shape(min_rank=1))
    return Call(
        x, **d.optional(axis=d.setting(d.axis(x.ndim)), exclusive=d.flag(), reverse=d.flag())
    )


def _cumsum(x, axis=0, exclusive=False, reverse=False):
    layers = np.moveaxis(_wide(x), int(axis), 0)[:: -1 if reverse else 1]
    totals = np.cumsum(np.concatenate([np.zeros_like(layers[:1]), layers]), 0)
    out = (totals[:-1] if exclusive else totals[1:])[:: -1 if reverse else 1]
    return np.moveaxis(out, 0, int(axis)).astype(x.dtype)


def _draw_arg(d):
    shape = list(d.shape(min_rank=1))
    axis = d.axis(len(shape))
    shape[0], shape[axis] = max(shape[0], 1), max(shape[axis], 1)
    output_type = np.dtype(d.choice("int32", "int64"))
    return Call(d.array(shape), **d.optional(axis=d.setting(axis), output_type=output_type))


def _arg(find, worst):
    def reference(x, axis=0, output_type=np.int64):
        if x.dtype.kind == "f":  # NaN never wins.
            x = np.where(np.isnan(x), worst, x)
        return np.asarray(find(x, int(axis)), output_type)

    return reference


def _case(name, reduce, dtypes, tolerance=1, **elements):
    draw, reference = _reduction(**elements), _reference(reduce)
    return Case(name, draw, reference, dtypes, dtypes != BOOL, _bad_axis, tolerance=tolerance)


CASES = [
    _case("reduce_sum", np.sum, NUMBERS, 20),
    _case("reduce_mean", _mean, NUMBERS, 4, special=False),
    _case("reduce_prod", np.prod, NUMBERS, 20, low=-1.5, high=1.5),
    _case("reduce_max", _max, REALS, 0),
    _case("reduce_min", _min, REALS, 0),
    _case("reduce_any", np.any, BOOL),
    _case("reduce_all", np.all, BOOL),
    Case("cumsum", _draw_cumsum, _cumsum, NUMBERS, gradient=True, bad=_bad_axis, tolerance=4),
    Case("argmax", _draw_arg, _arg(np.argmax, -np.inf), REALS + BOOL, bad=_bad_axis),
    Case("argmin", _draw_arg, _arg(np.argmin, np.inf), REALS + BOOL, bad=_bad_axis),
]
