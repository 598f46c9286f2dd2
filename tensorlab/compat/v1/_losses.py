"""Losses that weigh their terms, reduce them to one number, and note that in a collection."""

from typing import Any

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.shape import compatible
from tensorlab._graph.graph import Graph
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab.compat.v1._collections import GraphKeys, add_to_collection, get_collection


class Reduction:
    """What the weighted terms' sum is divided by. ``NONE`` keeps the terms apart."""

    __module__ = "tensorlab.compat.v1.losses"
    NONE = "none"
    SUM = "weighted_sum"
    MEAN = "weighted_mean"
    SUM_OVER_BATCH_SIZE = "weighted_sum_over_batch_size"
    SUM_BY_NONZERO_WEIGHTS = SUM_OVER_NONZERO_WEIGHTS = "weighted_sum_by_nonzero_weights"


_USUAL, _LOSSES = Reduction.SUM_BY_NONZERO_WEIGHTS, GraphKeys.LOSSES


def weights_for(values: Tensor, weights: Any) -> Tensor:
    """One float32 weight for each of the values."""
    given = tl.cast(weights, tl.float32)
    if given._shape and values._shape is not None:
        sizes = tuple(None if size == 1 else size for size in given._shape)
        if not compatible(sizes, values._shape):
            raise ValueError(
                f"Weights of shape {given.shape} do not fit values of shape {values.shape}. Give a "
                "scalar, or as many axes as the values have, each of their size or of size 1."
            )
    return given * tl.ones_like(values, tl.float32)


def squeezed(x: Any, rank: int | None) -> Tensor:
    """``x`` without a last axis of size 1, if that is one axis too many."""
    x = convert(x)
    is_extra = rank is not None and x.ndim == rank + 1 and x._shape[-1] in (1, None)
    return tl.squeeze(x, -1) if is_extra else x


def _paired(labels: Any, outputs: Any, dtype: Any = None) -> tuple[Tensor, Tensor]:
    if labels is None or outputs is None:
        raise ValueError("A loss needs both labels and predictions, and one of them is None.")
    outputs = convert(outputs) if dtype is None else tl.cast(outputs, dtype)
    labels = tl.cast(labels, outputs.dtype)
    if not compatible(labels._shape, outputs._shape):
        raise ValueError(
            f"The labels have shape {labels.shape} and the predictions {outputs.shape}. A loss "
            "does not broadcast them: use tf.reshape to make them agree."
        )
    return labels, outputs


def _reduced(terms: Tensor, weights: Any, collection: str | None, reduction: str) -> Tensor:
    weights = weights_for(terms, weights)
    loss = tl.cast(terms, tl.float32) * weights
    if reduction == Reduction.MEAN:
        loss = tl.math.divide_no_nan(tl.reduce_sum(loss), tl.reduce_sum(weights))
    elif reduction in (_USUAL, Reduction.SUM_OVER_BATCH_SIZE):
        counted = tl.not_equal(weights, 0) if reduction == _USUAL else tl.ones_like(weights)
        count = tl.reduce_sum(tl.cast(counted, tl.float32))
        loss = tl.math.divide_no_nan(tl.reduce_sum(loss), count, name="value")
    elif reduction == Reduction.SUM:
        loss = tl.reduce_sum(loss)
    elif reduction != Reduction.NONE:
        raise ValueError(f"reduction must be one of tf.losses.Reduction's; got {reduction!r}.")
    loss = tl.cast(loss, terms.dtype)
    add_loss(loss, collection)
    return loss


@public
def compute_weighted_loss(
    losses: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """The weighted mean of any terms, over those whose weight is not zero.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.compute_weighted_loss([1.0, 2.0, 9.0], [1, 1, 0])), 3)
    1.5
    """
    with tl.name_scope(scope or "weighted_loss"):
        return _reduced(convert(losses), weights, loss_collection, reduction)


@public
def mean_squared_error(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """The mean of the squared differences.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.mean_squared_error([1, 2], [1, 4])), 3)
    2.0
    """
    with tl.name_scope(scope or "mean_squared_error"):
        labels, predictions = _paired(labels, predictions, tl.float32)
        return _reduced(tl.square(predictions - labels), weights, loss_collection, reduction)


@public
def absolute_difference(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """The mean of the absolute differences.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.absolute_difference([1, 2], [1, 4])), 3)
    1.0
    """
    with tl.name_scope(scope or "absolute_difference"):
        labels, predictions = _paired(labels, predictions, tl.float32)
        return _reduced(tl.abs(predictions - labels), weights, loss_collection, reduction)


@public
def huber_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    delta: float = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """Half the squared difference up to ``delta``, and a straight line from there.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.huber_loss([0], [3])), 3)
    2.5
    """
    with tl.name_scope(scope or "huber_loss"):
        labels, predictions = _paired(labels, predictions, tl.float32)
        error = tl.abs(predictions - labels)
        near = tl.minimum(error, delta)
        terms = 0.5 * near * near + delta * (error - near)
        return _reduced(terms, weights, loss_collection, reduction)


@public
def log_loss(
    labels: Any,
    predictions: Any,
    weights: Any = 1.0,
    epsilon: float = 1e-7,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """Cross-entropy, from the probabilities that each label is 1.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.log_loss([1], [0.5])), 3)
    0.693
    """
    with tl.name_scope(scope or "log_loss"):
        labels, p = _paired(labels, predictions, tl.float32)
        terms = -labels * tl.math.log(p + epsilon) - (1 - labels) * tl.math.log(1 - p + epsilon)
        return _reduced(terms, weights, loss_collection, reduction)


@public
def hinge_loss(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """How far each logit falls short of 1, for a label of 1, or of -1, for a label of 0.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.hinge_loss([1, 0], [0.5, -2.0])), 3)
    0.25
    """
    with tl.name_scope(scope or "hinge_loss"):
        labels, logits = _paired(labels, logits, tl.float32)
        terms = tl.nn.relu(1 - (2 * labels - 1) * logits)
        return _reduced(terms, weights, loss_collection, reduction)


@public
def sigmoid_cross_entropy(
    multi_class_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """Cross-entropy for labels of 0 or 1, each with a logit of its own.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.sigmoid_cross_entropy([1], [0.0])), 3)
    0.693
    """
    with tl.name_scope(scope or "sigmoid_cross_entropy_loss"):
        labels, logits = _paired(multi_class_labels, logits)
        if label_smoothing:
            labels = labels * (1 - label_smoothing) + label_smoothing / 2
        terms = tl.nn.sigmoid_cross_entropy_with_logits(labels, logits)
        return _reduced(terms, weights, loss_collection, reduction)


@public
def softmax_cross_entropy(
    onehot_labels: Any,
    logits: Any,
    weights: Any = 1.0,
    label_smoothing: float = 0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """Cross-entropy for one-hot rows. ``weights`` has one for each row.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.softmax_cross_entropy([[0, 1]], [[0.0, 0.0]])), 3)
    0.693
    """
    with tl.name_scope(scope or "softmax_cross_entropy_loss"):
        labels, logits = _paired(onehot_labels, logits)
        if label_smoothing:
            classes = tl.cast(tl.shape(labels)[-1], labels.dtype)
            labels = labels * (1 - label_smoothing) + label_smoothing / classes
        terms = tl.nn.softmax_cross_entropy_with_logits(tl.stop_gradient(labels), logits)
        return _reduced(terms, weights, loss_collection, reduction)


@public
def sparse_softmax_cross_entropy(
    labels: Any,
    logits: Any,
    weights: Any = 1.0,
    scope: str | None = None,
    loss_collection: str | None = _LOSSES,
    reduction: str = _USUAL,
) -> Tensor:
    """Cross-entropy for labels that are class numbers.

    >>> import tensorlab.compat.v1 as tf
    >>> round(float(tf.losses.sparse_softmax_cross_entropy([1], [[0.0, 0.0]])), 3)
    0.693
    """
    with tl.name_scope(scope or "sparse_softmax_cross_entropy_loss"):
        logits = convert(logits)
        labels = squeezed(labels, logits.ndim and logits.ndim - 1)
        terms = tl.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
        weights = squeezed(weights, terms.ndim)
        return _reduced(terms, weights, loss_collection, reduction)


def add_loss(loss: Any, loss_collection: str | None = _LOSSES) -> None:
    """Count a loss of your own in ``get_total_loss``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     tf.losses.add_loss(tf.constant(2.0))
    ...     print(tf.losses.get_total_loss().eval())
    2.0
    """
    if loss_collection and isinstance(context.graph, Graph):
        add_to_collection(loss_collection, loss)


def get_losses(scope: str | None = None, loss_collection: str = _LOSSES) -> list[Tensor]:
    """The losses that the default graph has so far.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     loss = tf.losses.mean_squared_error([1], [2])
    ...     tf.losses.get_losses() == [loss]
    True
    """
    return get_collection(loss_collection, scope)


def get_regularization_losses(scope: str | None = None) -> list[Tensor]:
    """What each variable's ``regularizer`` gave.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     w = tf.get_variable("w", initializer=3.0, regularizer=tf.square)
    ...     len(tf.losses.get_regularization_losses())
    1
    """
    return get_collection(GraphKeys.REGULARIZATION_LOSSES, scope)


def get_regularization_loss(
    scope: str | None = None, name: str = "total_regularization_loss"
) -> Tensor:
    """The sum of ``get_regularization_losses``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     w = tf.get_variable("w", initializer=3.0, regularizer=tf.square)
    ...     w.initializer.run()
    ...     print(tf.losses.get_regularization_loss().eval())
    9.0
    """
    penalties = get_regularization_losses(scope)
    return tl.add_n(penalties, name) if penalties else tl.constant(0.0)


def get_total_loss(
    add_regularization_losses: bool = True, name: str = "total_loss", scope: str | None = None
) -> Tensor:
    """The sum of the graph's losses, and of its variables' penalties.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     loss = tf.losses.mean_squared_error([1], [3])
    ...     print(tf.losses.get_total_loss().eval())
    4.0
    """
    penalties = get_regularization_losses(scope) if add_regularization_losses else []
    return tl.add_n(get_losses(scope) + penalties, name)
