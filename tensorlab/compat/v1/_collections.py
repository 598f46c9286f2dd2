"""The default graph's named lists, such as that of its trainable variables."""

from collections.abc import Callable
from typing import Any

from tensorlab._core.context import context
from tensorlab._graph.control import group
from tensorlab._kernels.cache import named
from tensorlab.compat.v1._modes import get_default_graph


class GraphKeys:
    """The names of the usual collections."""

    __module__ = "tensorlab.compat.v1"
    GLOBAL_VARIABLES = VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    REGULARIZATION_LOSSES = "regularization_losses"
    LOSSES = "losses"
    UPDATE_OPS = "update_ops"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    GLOBAL_STEP = "global_step"
    INIT_OP = "init_op"
    TRAIN_OP = "train_op"
    SAVERS = "savers"


def add_to_collection(name: Any, value: Any) -> None:
    """Keep any value in the default graph's list of that name.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.add_to_collection("penalties", tf.constant(0.5, name="small"))
    ...     tf.get_collection("penalties")
    [<tl.Tensor 'small:0' shape=() dtype=float32>]
    """
    get_default_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    """``add_to_collection``, for each of several names.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.add_to_collections(["a", "b"], 1)
    ...     tf.get_collection("b")
    [1]
    """
    get_default_graph().add_to_collections(names, value)


def get_collection(key: Any, scope: str | None = None) -> list[Any]:
    """A copy of a collection; with ``scope``, the items whose names start with that pattern.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     w, b = tf.Variable(1.0, name="w"), tf.Variable(0.0, name="b")
    ...     tf.get_collection(tf.GraphKeys.TRAINABLE_VARIABLES, scope="b")
    [<tl.Variable 'b:0' shape=() dtype=float32>]
    """
    return get_default_graph().get_collection(key, scope)


def get_collection_ref(key: Any) -> list[Any]:
    """The graph's own list, so that changing it changes the collection.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.get_collection_ref("notes").append("kept")
    ...     tf.get_collection("notes")
    ['kept']
    """
    return get_default_graph().get_collection_ref(key)


def _listing(name: str, key: str, which: str) -> Callable[..., list[Any]]:
    def variables(scope: str | None = None) -> list[Any]:
        return get_collection(key, scope)

    variables.__doc__ = f"""{which}

    With ``scope``, only those whose names start with that pattern.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     w = tf.Variable(1.0, name="w", collections=["{key}"])
    ...     tf.{name}()
    [<tl.Variable 'w:0' shape=() dtype=float32>]
    """
    return named(name)(variables)


global_variables = _listing(
    "global_variables", GraphKeys.GLOBAL_VARIABLES, "The variables that a checkpoint holds."
)
trainable_variables = _listing(
    "trainable_variables", GraphKeys.TRAINABLE_VARIABLES, "The variables that optimisers change."
)
local_variables = _listing(
    "local_variables", GraphKeys.LOCAL_VARIABLES, "The variables that are not saved, as a metric's."
)
model_variables = _listing(
    "model_variables", GraphKeys.MODEL_VARIABLES, "The variables that were marked as a model's."
)
moving_average_variables = _listing(
    "moving_average_variables",
    GraphKeys.MOVING_AVERAGE_VARIABLES,
    "The variables whose moving averages are kept.",
)


def all_variables() -> list[Any]:
    """TensorFlow 0.x's name for ``global_variables``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.all_variables()
    []
    """
    return global_variables()


def variables_initializer(var_list: Any, name: str = "init") -> Any:
    """An operation that gives these variables their initial values. In eager mode, None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     w = tf.Variable(5)
    ...     tf.variables_initializer([w]).run()
    ...     print(w.eval())
    5
    """
    if context.graph is None:
        return None
    return group([each.initializer for each in var_list], name=name)


def global_variables_initializer() -> Any:
    """An operation that gives each variable made so far its initial value. In eager mode, None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     w = tf.Variable([1, 2])
    ...     session.run(tf.global_variables_initializer())
    ...     session.run(w)
    array([1, 2], dtype=int32)
    """
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    """The same for the local variables. Running it again starts the metrics afresh.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     mean, update = tf.metrics.mean([1.0, 2.0])
    ...     tf.local_variables_initializer().run()
    ...     print(update.eval())
    1.5
    """
    return variables_initializer(local_variables())
