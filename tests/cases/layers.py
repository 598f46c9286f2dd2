"""Activations, biases, dropout, normalisation and losses, by their definitions in float64."""

import math

import numpy as np

from tests.cases import FLOATS, NUMBERS, REALS, Call, Case


def _in_float64(function, like=0):
    """The result takes the dtype of argument ``like``."""

    def reference(*arguments, **keywords):
        wide = Call(*arguments, **keywords).map(
            lambda x: (
                x.astype(np.float64) if isinstance(x, np.ndarray) and x.dtype.kind == "f" else x
            )
        )
        out, dtype = function(*wide.args, **wide.kwargs), arguments[like].dtype
        return [np.asarray(x, dtype) for x in out] if type(out) is list else np.asarray(out, dtype)

    return reference


def _finite(d, shape=None, **range):
    return d.array(shape, special=False, **range)


def _gelu(x, approximate=False):
    if approximate:
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + np.float32(0.044715) * x**3))) / 2
    return x * np.vectorize(math.erfc, otypes=[float])(-x * np.float32(0.5**0.5)) / 2


def _draw_bias(d):
    x, order = d.array(d.shape(2, 4)), d.choice(None, "NHWC", "NCHW", "NC...", "N...C")
    return Call(x, d.array([x.shape[1 if order in ("NCHW", "NC...") else -1]]), order)


def _bias_add(x, bias, order):
    return x + (
        bias.reshape(len(bias), *[1] * (x.ndim - 2)) if order in ("NCHW", "NC...") else bias
    )


def _draw_dropout(d):
    x, rate = d.array(), d.choice(0.5, 0.25, 0.0, 0.75)
    noise = [d.choice(size, 1, None) for size in x.shape]
    return Call(x, d.choice(rate, np.array(rate, d.dtype)), **d.optional(noise_shape=noise))


def _seeded(name):
    def call(module, *arguments, **keywords):
        module.random.set_seed(5)
        try:
            return getattr(module.nn, name)(*arguments, **keywords)
        finally:
            module.random.set_seed(None)

    return call


def _draw_moments(d):
    x = _finite(d, d.shape(1, 4, min_size=1))
    return Call(x, d.axes(x.ndim) or [0], **d.optional(keepdims=d.flag()))


def _moments(x, axes, keepdims=False):
    return [each(tuple(axes), keepdims=keepdims) for each in (x.mean, x.var)]


def _draw_normalisation(d):
    x = _finite(d)
    shape = d.stretchable(x.shape)
    offset, scale = (d.choice(_finite(d, shape), None) for _ in "os")
    return Call(x, _finite(d, shape), _finite(d, shape, low=0.5), offset, scale, 0.125)


def _normalised(x, mean, variance, offset, scale, epsilon):
    scaled = (x - mean) / np.sqrt(variance + epsilon) * (1 if scale is None else scale)
    return scaled if offset is None else scaled + offset


def _draw_lrn(d):
    settings = {"depth_radius": d.integer(0, 3), "bias": 2.0, "alpha": 0.25, "beta": 0.75}
    return Call(_finite(d, d.shape(4, 4, min_size=1)), **d.optional(**settings))


def _lrn(x, depth_radius=5, bias=1, alpha=1, beta=0.5):
    near = [x[..., max(c - depth_radius, 0) : c + depth_radius + 1] for c in range(x.shape[3])]
    return x / (bias + alpha * np.stack([(each**2).sum(3) for each in near], 3)) ** beta


def _draw_softmax_loss(d):
    logits = _finite(d, d.shape(1, 3, min_size=1))
    axis, weights = d.integer(-1, logits.ndim - 1), d.rng.uniform(0.1, 1, logits.shape)
    return Call((weights / weights.sum(axis, keepdims=True)).astype(d.dtype), logits, axis)


def _softmax_loss(labels, logits, axis):
    return -(labels * np.log(np.exp(logits) / np.exp(logits).sum(axis, keepdims=True))).sum(axis)


def _draw_sigmoid_loss(d):
    logits = _finite(d)
    return Call(_finite(d, logits.shape, low=0, high=1), logits)


def _draw_weighted_loss(d):
    labels, logits = _draw_sigmoid_loss(d).args
    return Call(labels, logits, d.choice(3, _finite(d, d.stretchable(logits.shape), low=0, high=2)))


def _sigmoid_loss(labels, logits, pos_weight=1):
    p = 1 / (1 + np.exp(-logits))
    return -pos_weight * labels * np.log(p) - (1 - labels) * np.log(1 - p)


def _draw_nce(d):
    classes, features, batch, true = d.integer(3, 9), d.size(1), d.size(1), d.integer(1, 2)
    weights, biases, inputs = (
        _finite(d, shape, low=-1, high=1)
        for shape in [(classes, features), (classes,), (batch, features)]
    )
    labels, count = d.indices((batch, true), classes), d.integer(1, classes)
    return Call(weights, biases, labels, inputs, count, classes, true)


def _draw_sampled_nce(d):
    call = _draw_nce(d)
    labels, _, count, classes, _ = call.args[2:]
    of_true, of_sampled = (2.0 ** d.rng.integers(-3, 1, shape) for shape in (labels.shape, count))
    sample = d.rng.permutation(classes)[:count], of_true.tolist(), of_sampled.tolist()
    return Call(*call.args, sample, d.flag())


def _call_nce(module, *arguments):
    """The expected counts are drawn as lists, since no gradient passes through them."""
    *others, (sampled, *counts), removes_hits = arguments
    counts = [module.constant(each, others[3].dtype) for each in counts]
    return module.nn.nce_loss(*others, (sampled, *counts), removes_hits)


def _nce(weights, biases, labels, inputs, count, classes, true, sample, removes_hits):
    (sampled, of_true, of_sampled), logits = sample, inputs @ weights.T + biases
    found = _sigmoid_loss(1 / true, np.take_along_axis(logits, labels, 1) - np.log(of_true))
    noise = _sigmoid_loss(0, logits[:, sampled] - np.log(of_sampled))
    hits = np.array([np.isin(sampled, row) for row in labels]) & removes_hits
    return found.sum(1) + np.where(hits, 0, noise).sum(1)


def _smooth(name, draw, function, like=0, tolerance=4, **fields):
    reference = _in_float64(function, like)
    return Case(f"nn.{name}", draw, reference, FLOATS, True, tolerance=tolerance, **fields)


CASES = [
    Case(
        "nn.relu6",
        lambda d: Call(d.array(low=-3, high=9)),
        lambda x: np.asarray(np.clip(x, 0, 6)),
        REALS,
        gradient=True,
        tolerance=0,
    ),
    _smooth("elu", lambda d: Call(d.array()), lambda x: np.where(x < 0, np.expm1(x), x)),
    _smooth("softsign", lambda d: Call(d.array()), lambda x: x / (1 + abs(x))),
    _smooth(
        "leaky_relu",
        lambda d: Call(d.array(), **d.optional(alpha=d.choice(0.25, 2.0))),
        lambda x, alpha=0.2: np.where(x > 0, x, x * np.float32(alpha)),
    ),
    _smooth("gelu", lambda d: Call(_finite(d), **d.optional(approximate=d.flag())), _gelu),
    Case(
        "nn.bias_add",
        _draw_bias,
        _bias_add,
        NUMBERS,
        gradient=True,
        bad=lambda d: Call(d.array((2, 3)), d.array(d.choice((1,), (2,), (), (1, 3)))),
    ),
    Case("nn.dropout", _draw_dropout, None, FLOATS, function=_seeded("dropout")),
    _smooth("moments", _draw_moments, _moments),
    _smooth("batch_normalization", _draw_normalisation, _normalised, tolerance=10),
    _smooth("lrn", _draw_lrn, _lrn, bad=lambda d: Call(d.array((2, 3)))),
    _smooth("l2_loss", lambda d: Call(_finite(d)), lambda x: (x * x).sum() / 2),
    _smooth(
        "softmax_cross_entropy_with_logits",
        _draw_softmax_loss,
        _softmax_loss,
        bad=lambda d: Call(d.array(d.choice((2,), (2, 4), (4, 3))), d.array((2, 3))),
    ),
    _smooth("sigmoid_cross_entropy_with_logits", _draw_sigmoid_loss, _sigmoid_loss),
    _smooth("weighted_cross_entropy_with_logits", _draw_weighted_loss, _sigmoid_loss),
    Case(
        "nn.nce_loss",
        _draw_sampled_nce,
        _in_float64(_nce),
        FLOATS[:2],
        True,
        function=_call_nce,
        tolerance=4,
    ),
    Case(
        "nn.nce_loss drawing",
        _draw_nce,
        None,
        FLOATS[:1],
        function=_seeded("nce_loss"),
        tolerance=4,
    ),
]
