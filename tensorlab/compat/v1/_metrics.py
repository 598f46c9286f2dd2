"""Metrics that add up over many batches, in local variables."""

from typing import Any

import tensorlab as tl
from tensorlab._core.errors import public
from tensorlab._core.shape import compatible
from tensorlab._tensor.tensor import Tensor
from tensorlab.compat.v1._collections import GraphKeys, add_to_collections
from tensorlab.compat.v1._losses import squeezed, weights_for
from tensorlab.compat.v1._modes import graph_for
from tensorlab.compat.v1._variable_scopes import variable_scope
from tensorlab.compat.v1._variables import Variable


@public
def mean(
    values: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The mean of all values so far, and a tensor that takes in a batch and gives the new mean.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     x = tf.placeholder(tf.float32, [None])
    ...     so_far, update = tf.metrics.mean(x)
    ...     tf.local_variables_initializer().run()
    ...     print(update.eval({x: [1]}), update.eval({x: [3, 5]}), so_far.eval())
    1.0 3.0 3.0
    """
    graph_for("A function of tf.metrics")
    with variable_scope(name, "mean"):
        values = tl.cast(values, tl.float32)
        weights = weights_for(values, 1.0 if weights is None else squeezed(weights, values.ndim))
        kept_in = [GraphKeys.LOCAL_VARIABLES, GraphKeys.METRIC_VARIABLES]
        total, count = (Variable(0.0, False, kept_in, name=part) for part in ("total", "count"))
        so_far = tl.math.divide_no_nan(total, count, name="value")
        update = tl.math.divide_no_nan(
            total.assign_add(tl.reduce_sum(values * weights)),
            count.assign_add(tl.reduce_sum(weights)),
            name="update_op",
        )
    add_to_collections(metrics_collections or [], so_far)
    add_to_collections(updates_collections or [], update)
    return so_far, update


@public
def accuracy(
    labels: Any,
    predictions: Any,
    weights: Any = None,
    metrics_collections: Any = None,
    updates_collections: Any = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """``mean``, of whether each prediction equals its label.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     so_far, update = tf.metrics.accuracy([1, 0, 2, 2], [1, 0, 2, 1])
    ...     tf.local_variables_initializer().run()
    ...     print(update.eval())
    0.75
    """
    labels = tl.convert_to_tensor(labels)
    predictions = squeezed(predictions, labels.ndim)
    labels = squeezed(labels, predictions.ndim)
    if not compatible(labels._shape, predictions._shape):
        raise ValueError(
            f"accuracy got labels of shape {labels.shape} and predictions of shape "
            f"{predictions.shape}. For rows of scores, pass tf.argmax(scores, 1)."
        )
    right = tl.equal(tl.cast(predictions, labels.dtype), labels)
    return mean(right, weights, metrics_collections, updates_collections, name or "accuracy")
