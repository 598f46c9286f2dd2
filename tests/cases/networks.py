"""Activations, embeddings and the loss. The references follow the definitions, in float64."""

import numpy as np

from tests.cases import ANY, FLOATS, REALS, Call, Case


def _draw_softmax(d):
    x = d.array(d.shape(min_rank=1, max_rank=4))
    return Call(x, **d.optional(axis=d.axis(x.ndim)))


def _bad_softmax(d):
    x = d.array(d.shape(min_size=1))
    return Call(x, axis=d.choice(x.ndim, -x.ndim - 2))


def _log_probabilities(x, axis=-1):
    x = x.astype(np.float64)
    total = np.exp(x).sum(axis, keepdims=True)
    # A score of +inf leaves inf / inf, which spoils its whole row.
    return np.where(np.isinf(total), np.nan, x - np.log(total))


def _draw_loss(d):
    logits = d.array((*d.shape(max_rank=2), d.size(1)))
    return Call(labels=d.indices(logits.shape[:-1], logits.shape[-1]), logits=logits)


def _bad_loss(d):
    labels = d.choice([0, 3], [-1, 0], [0], [[0, 1, 0], [1, 0, 0]])
    return Call(labels=np.array(labels, np.int32), logits=d.array((2, 3)))


def _loss(labels, logits):
    picked = np.take_along_axis(_log_probabilities(logits), labels[..., None], -1)
    return np.asarray(-picked[..., 0], logits.dtype)


def _lookup_parts(d, **elements):
    table = d.array((d.size(1), *d.shape(max_rank=2)), **elements)
    return table, d.indices(d.shape(max_rank=2), len(table))


def _draw_clipped(d):
    return Call(*_lookup_parts(d, special=False), max_norm=d.choice(1, 3, 20))


def _draw_parts(d):
    table, ids = _lookup_parts(d)
    return Call(np.array_split(table, d.integer(1, len(table))), ids)


def _lookup(table, ids, max_norm=None):
    rows = (np.concatenate(table) if isinstance(table, list) else table)[ids, ...]
    if max_norm is None:
        return rows
    axes = tuple(range(ids.ndim, rows.ndim))
    lengths = np.sqrt(np.sum(rows.astype(np.float64) ** 2, axes, keepdims=True))
    return np.asarray(rows * np.minimum(1, max_norm / lengths), rows.dtype)


def _bad_lookup(d):
    return Call(d.array((3, 2)), np.array([0, d.choice(3, -1)]))


CASES = [
    Case(
        "nn.relu",
        lambda d: Call(d.array()),
        lambda x: np.where(x < 0, x.dtype.type(0), x),
        REALS,
        gradient=True,
        tolerance=0,
    ),
    Case(
        "nn.softplus",
        lambda d: Call(d.array(low=-30, high=30)),
        lambda x: np.asarray(np.log1p(np.exp(x.astype(np.float64))), x.dtype),
        FLOATS,
        gradient=True,
        tolerance=4,
    ),
    Case(
        "nn.softmax",
        _draw_softmax,
        lambda x, axis=-1: np.exp(_log_probabilities(x, axis)).astype(x.dtype),
        FLOATS,
        gradient=True,
        bad=_bad_softmax,
        tolerance=4,
    ),
    Case(
        "nn.log_softmax",
        _draw_softmax,
        lambda x, axis=-1: _log_probabilities(x, axis).astype(x.dtype),
        FLOATS,
        gradient=True,
        bad=_bad_softmax,
        tolerance=4,
    ),
    Case(
        "nn.sparse_softmax_cross_entropy_with_logits",
        _draw_loss,
        _loss,
        FLOATS,
        gradient=True,
        bad=_bad_loss,
        tolerance=4,
    ),
    Case(
        "nn.embedding_lookup",
        lambda d: Call(*_lookup_parts(d)),
        _lookup,
        ANY,
        gradient=True,
        bad=_bad_lookup,
        tolerance=0,
    ),
    Case("nn.embedding_lookup clipped", _draw_clipped, _lookup, FLOATS, True, tolerance=4),
    Case("nn.embedding_lookup parts", _draw_parts, _lookup, ANY, gradient=True, tolerance=0),
]
