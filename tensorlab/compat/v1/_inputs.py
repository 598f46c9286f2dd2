"""The nodes through which values enter a graph: placeholders and variables."""

import re
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.errors import public
from tensorlab._core.shape import TensorShape, compatible, is_known
from tensorlab._graph import actions
from tensorlab._graph.nodes import plain_shape
from tensorlab._ops import constants
from tensorlab._ops.sparse.tensor import SparseTensor
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab.compat.v1._modes import get_default_graph, graph_for


@public
def placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> Tensor:
    """A tensor whose values each run must feed. None stands for a size, or a shape, that may vary.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.placeholder(tf.float32, [None, 2], name="x")
    <tl.Tensor 'x:0' shape=(None, 2) dtype=float32>
    """
    graph, spec = graph_for("tf.placeholder()"), (plain_shape(shape), as_dtype(dtype))
    return graph._add(graph._unique(name or "Placeholder"), "Placeholder", spec)._result


@public
def placeholder_with_default(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A placeholder that takes the values of ``input`` when it is not fed.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     rate = tf.placeholder_with_default(0.5, shape=[])
    ...     print(rate.eval(), rate.eval({rate: 2.0}))
    0.5 2.0
    """
    default, sizes = convert(input), plain_shape(shape)
    if not compatible(default._shape, sizes):
        raise ValueError(
            f"placeholder_with_default got a default of shape {default.shape} for shape "
            f"{TensorShape(sizes)}. Write None for the sizes that vary."
        )
    graph: Any = default.graph if default._data is None else context.graph  # type: ignore[attr-defined]
    if graph is None:
        return constants.identity(default)
    name = graph._unique(name or "PlaceholderWithDefault")
    inputs = (graph._captured(default, name, "input"),)
    spec = (sizes, default._dtype)
    output = graph._add(
        name, "PlaceholderWithDefault", spec, inputs, action=actions.default
    )._result
    output._declared = True
    return output


@public
def sparse_placeholder(dtype: Any, shape: Any = None, name: str | None = None) -> SparseTensor:
    """A sparse tensor that each run must feed, with a tuple ``(indices, values, dense_shape)``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     s = tf.sparse_placeholder(tf.int32, [None])
    ...     tf.sparse_tensor_to_dense(s).eval({s: ([[1]], [7], [3])})
    array([0, 7, 0], dtype=int32)
    """
    graph_for("tf.sparse_placeholder()")
    if shape is not None and not isinstance(shape, Tensor | TensorShape):
        shape = [None if size == -1 else size for size in shape]
    if isinstance(shape, Tensor) and shape._data is None:
        shape = shape._constant()  # type: ignore[attr-defined]
    sizes = plain_shape(shape)
    rank = None if sizes is None else len(sizes)
    indices, values, extent = (name and f"{name}/{part}" for part in ("indices", "values", "shape"))
    sparse = SparseTensor(
        placeholder(dtypes.int64, [None, rank], indices),
        placeholder(dtype, [None], values),
        placeholder_with_default(convert(sizes, dtypes.int64), [rank], extent)
        if is_known(sizes)
        else placeholder(dtypes.int64, [rank], extent),
    )
    sparse._shape = sizes
    return sparse


def global_variables(scope: str | None = None) -> list[Variable]:
    """The default graph's variables; with ``scope``, those whose names start with that pattern.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     step = tf.Variable(0, trainable=False, name="step")
    ...     tf.global_variables(), tf.trainable_variables()
    ([<tl.Variable 'step:0' shape=() dtype=int32>], [])
    """
    return [each for each in get_default_graph()._variables if re.match(scope or "", each.name)]


def trainable_variables(scope: str | None = None) -> list[Variable]:
    """Those of ``global_variables`` that an optimiser changes by default.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     w = tf.Variable([0.0], name="w")
    ...     tf.trainable_variables()
    [<tl.Variable 'w:0' shape=(1,) dtype=float32>]
    """
    return [each for each in global_variables(scope) if each.trainable]


def global_variables_initializer() -> Any:
    """An operation that gives each variable made so far its initial value. In eager mode, None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     w = tf.Variable([1, 2])
    ...     session.run(tf.global_variables_initializer())
    ...     session.run(w)
    array([1, 2], dtype=int32)
    """
    if context.graph is None:
        return None
    return get_default_graph()._add_group("init", [each.initializer for each in global_variables()])


def _variable(ref: Any, op: str) -> Any:
    if not hasattr(ref, op):
        raise AttributeError(f"{op} changes a tf.Variable, and got {ref!r}. A tensor is immutable.")
    return ref


@public
def assign(
    ref: Any,
    value: Any,
    validate_shape: bool | None = None,
    use_locking: Any = None,
    name: str | None = None,
) -> Any:
    """``ref.assign(value)``. In a graph nothing changes until the result is run.

    A variable that is to change shape must be made with ``validate_shape=False``.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     v = tf.Variable(1)
    ...     print(tf.assign(v, 5).eval(), v.eval())
    5 5
    """
    return _variable(ref, "assign").assign(value, name=name)


@public
def assign_add(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """``ref.assign_add(value)``. In a graph it adds each time that the result is run.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     count = tf.Variable(0)
    ...     count.initializer.run()
    ...     tick = tf.assign_add(count, 1)
    ...     print(tick.eval(), tick.eval())
    1 2
    """
    return _variable(ref, "assign_add").assign_add(value, name=name)


@public
def assign_sub(ref: Any, value: Any, use_locking: Any = None, name: str | None = None) -> Any:
    """``ref.assign_sub(value)``. In a graph it subtracts each time that the result is run.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     left = tf.Variable(10)
    ...     left.initializer.run()
    ...     spend = tf.assign_sub(left, 3)
    ...     print(spend.eval(), spend.eval())
    7 4
    """
    return _variable(ref, "assign_sub").assign_sub(value, name=name)
