"""The nodes through which values enter a graph: placeholders and variables."""

from typing import Any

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
from tensorlab.compat.v1._modes import graph_for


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
