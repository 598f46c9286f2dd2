"""Layers as functions. Each opens a variable scope, gets its weights there, and applies a few ops."""

import math
from collections.abc import Callable
from typing import Any

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._graph.graph import Graph
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab.compat.v1._collections import GraphKeys, add_to_collection
from tensorlab.compat.v1._initializers import Ones, Zeros
from tensorlab.compat.v1._variable_scopes import get_variable, variable_scope

_ZEROS, _ONES = Zeros(), Ones()
_LAST = "channels_last"


def _scope(kind: str, name: str | None, reuse: Any = None) -> variable_scope:
    """Unnamed layers are numbered, as "dense" and "dense_1". One that reuses means the first."""
    return variable_scope(name or (kind if reuse else None), kind, reuse=reuse)


def _collect(key: str, value: Any) -> None:
    if isinstance(context.graph, Graph):
        add_to_collection(key, value)


def _flag(training: Any) -> Tensor:
    """As a scalar, since a placeholder of unknown rank would cost the result its shape."""
    return tl.reshape(tl.cast(training, tl.bool), [])


def _size(x: Tensor, axis: int) -> int:
    if not x._shape or x._shape[axis] is None:
        raise ValueError(
            f"A layer makes weights for axis {axis} of its input, whose size must be known; got "
            f"shape {x.shape}. Give the placeholder a shape, or use set_shape."
        )
    return x._shape[axis]


def _each_axis(value: Any, count: int, what: str) -> list[int]:
    values = list(value) if isinstance(value, list | tuple) else [value] * count
    if len(values) != count:
        raise ValueError(f"{what} is one integer, or {count}; got {value!r}.")
    return list(map(int, values))


def _channels_last(inputs: Any, axes: int, data_format: str) -> Tensor:
    x = convert(inputs)
    if data_format not in (_LAST, "channels_first"):
        raise ValueError(f'data_format is "{_LAST}" or "channels_first"; got {data_format!r}.')
    if x.ndim != axes + 2:
        raise ValueError(
            f"This layer takes {axes + 2} axes: the batch, {axes} of positions, and the channels. "
            f"Got shape {x.shape}; use tf.reshape."
        )
    return x if data_format == _LAST else tl.transpose(x, [0, *range(2, axes + 2), 1])


def _as_given(y: Any, data_format: str) -> Tensor:
    return y if data_format == _LAST else tl.transpose(y, [0, y.ndim - 1, *range(1, y.ndim - 1)])


def _affine(
    kind: str,
    x: Tensor,
    shape: list[int],
    units: int,
    multiply: Callable[[Any], Tensor],
    given: dict[str, Any],
) -> Tensor:
    """``activation(multiply(kernel) + bias)``. ``given`` has the arguments that such layers share."""

    def weights(part: str, sizes: list[int]) -> Any:
        options = {
            key: given[f"{part}_{key}"] for key in ("initializer", "regularizer", "constraint")
        }
        return get_variable(part, sizes, x.dtype, trainable=given["trainable"], **options)

    with _scope(kind, given["name"], given["reuse"]):
        y = multiply(weights("kernel", shape))
        if given["use_bias"]:
            y = tl.nn.bias_add(y, weights("bias", [units]))
        y = _as_given(y, given.get("data_format", _LAST))
        if activation := given["activation"]:
            y = _activation(activation)(y)
        if regularizer := given["activity_regularizer"]:
            penalty = regularizer(y) / tl.cast(tl.shape(y)[0], y.dtype)
            _collect(GraphKeys.REGULARIZATION_LOSSES, penalty)
        return y


def _activation(function: Any) -> Callable[[Tensor], Tensor]:
    if function == "linear":
        return convert
    found = getattr(tl.nn, function, None) if isinstance(function, str) else function
    if not callable(found):
        raise ValueError(f"activation is a function such as tf.nn.relu, or None; got {function!r}.")
    return found


@public
def dense(
    inputs: Any,
    units: int,
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """``activation(inputs @ kernel + bias)``, along the last axis.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     y = tf.layers.dense(tf.ones([5, 3]), 2, tf.nn.relu)
    ...     print(y.shape, [each.name for each in tf.trainable_variables()])
    (5, 2) ['dense/kernel:0', 'dense/bias:0']
    """
    given, x = dict(locals()), convert(inputs)
    if x.ndim in (0, 1):
        raise ValueError(f"dense takes a batch of rows; got shape {x.shape}. Use x[None] for one.")
    if not (x.dtype.is_floating or x.dtype.is_complex):
        raise TypeError(f"dense takes floats; got {x.dtype.name}. Use tf.cast(x, tf.float32).")
    shape = [_size(x, -1), int(units)]
    return _affine("dense", x, shape, int(units), lambda kernel: tl.matmul(x, kernel), given)


def _convolution(kind: str, axes: int, op: Callable[..., Tensor], given: dict[str, Any]) -> Tensor:
    x = _channels_last(given["inputs"], axes, given["data_format"])
    window, strides, dilations = (
        _each_axis(given[key], axes, key) for key in ("kernel_size", "strides", "dilation_rate")
    )
    padding, filters = given["padding"].upper(), int(given["filters"])

    def multiply(kernel: Any) -> Tensor:
        return op(x, kernel, strides, padding, dilations=dilations)

    return _affine(kind, x, [*window, _size(x, -1), filters], filters, multiply, given)


@public
def conv1d(
    inputs: Any,
    filters: int,
    kernel_size: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str = _LAST,
    dilation_rate: Any = 1,
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """``tl.nn.conv1d`` with ``filters`` channels out, then a bias and an activation.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.conv1d(tf.ones([1, 8, 3]), filters=4, kernel_size=3).shape
    TensorShape([1, 6, 4])
    """
    return _convolution("conv1d", 1, tl.nn.conv1d, dict(locals()))


@public
def conv2d(
    inputs: Any,
    filters: int,
    kernel_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str = _LAST,
    dilation_rate: Any = (1, 1),
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """``tl.nn.conv2d`` with ``filters`` channels out, then a bias and an activation.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.conv2d(tf.ones([1, 8, 8, 3]), filters=4, kernel_size=3).shape
    TensorShape([1, 6, 6, 4])
    """
    return _convolution("conv2d", 2, tl.nn.conv2d, dict(locals()))


@public
def conv2d_transpose(
    inputs: Any,
    filters: int,
    kernel_size: Any,
    strides: Any = (1, 1),
    padding: str = "valid",
    data_format: str = _LAST,
    activation: Any = None,
    use_bias: bool = True,
    kernel_initializer: Any = None,
    bias_initializer: Any = _ZEROS,
    kernel_regularizer: Any = None,
    bias_regularizer: Any = None,
    activity_regularizer: Any = None,
    kernel_constraint: Any = None,
    bias_constraint: Any = None,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
) -> Tensor:
    """``tl.nn.conv2d_transpose``, which makes images ``strides`` times as large, and a bias.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.conv2d_transpose(tf.ones([1, 4, 4, 3]), 2, 3, strides=2, padding="same").shape
    TensorShape([1, 8, 8, 2])
    """
    given, x = dict(locals()), _channels_last(inputs, 2, data_format)
    window, strides = _each_axis(kernel_size, 2, "kernel_size"), _each_axis(strides, 2, "strides")
    filters, padding = int(filters), padding.upper()

    def multiply(kernel: Any) -> Tensor:
        batch, *sizes = (tl.shape(x)[i] if n is None else n for i, n in enumerate(x._shape[:3]))
        grown = [
            size * stride + (max(width - stride, 0) if padding == "VALID" else 0)
            for size, stride, width in zip(sizes, strides, window, strict=True)
        ]
        return tl.nn.conv2d_transpose(x, kernel, [batch, *grown, filters], strides, padding)

    shape = [*window, filters, _size(x, -1)]
    return _affine("conv2d_transpose", x, shape, filters, multiply, given)


def _pooling(kind: str, axes: int, op: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def pool(
        inputs: Any,
        pool_size: Any,
        strides: Any,
        padding: str = "valid",
        data_format: str = _LAST,
        name: str | None = None,
    ) -> Tensor:
        window, strides = (
            _each_axis(pool_size, axes, "pool_size"),
            _each_axis(strides, axes, "strides"),
        )
        with _scope(kind, name):
            x = _channels_last(inputs, axes, data_format)
            return _as_given(op(x, window, strides, padding.upper()), data_format)

    pool.__name__ = pool.__qualname__ = kind
    pool.__doc__ = f"""``tl.nn.{op.__name__}`` over windows of ``pool_size``.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.{kind}(tf.ones({[1, *[8] * axes, 3]}), pool_size=2, strides=2).shape
    TensorShape({[1, *[4] * axes, 3]})
    """
    return public(pool)


max_pooling1d = _pooling("max_pooling1d", 1, tl.nn.max_pool)
max_pooling2d = _pooling("max_pooling2d", 2, tl.nn.max_pool)
average_pooling2d = _pooling("average_pooling2d", 2, tl.nn.avg_pool)


@public
def flatten(inputs: Any, name: str | None = None, data_format: str = _LAST) -> Tensor:
    """One row for each example.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.flatten(tf.ones([5, 2, 3])).shape
    TensorShape([5, 6])
    """
    x = convert(inputs)
    with _scope("flatten", name):
        if x._shape is not None and len(x._shape) > 1:
            x = _channels_last(x, len(x._shape) - 2, data_format)
        if x._shape is None or None in x._shape[1:]:
            return tl.reshape(x, [tl.shape(x)[0], -1])
        return tl.reshape(x, [-1, math.prod(x._shape[1:])])


@public
def dropout(
    inputs: Any,
    rate: Any = 0.5,
    noise_shape: Any = None,
    seed: int | None = None,
    training: Any = False,
    name: str | None = None,
) -> Tensor:
    """``tl.nn.dropout`` while ``training``, which may be a placeholder; otherwise the input.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.dropout(tf.ones([3]), 0.5, training=False).numpy()
    array([1., 1., 1.], dtype=float32)
    """
    x = convert(inputs)
    with _scope("dropout", name):
        if not tl.is_tensor(training):
            return tl.nn.dropout(x, rate, noise_shape, seed) if training else tl.identity(x)
        if noise_shape is not None or not x.ndim:
            rate = tl.cast(rate, x.dtype) * tl.cast(_flag(training), x.dtype)
            return tl.nn.dropout(x, rate, noise_shape, seed)
        # All of the rows or none, so that a run that does not train draws no random numbers.
        rows = tl.shape(x)[0] * tl.cast(_flag(training), tl.int32)
        parts = [tl.nn.dropout(x[:rows], rate, None, seed), x[rows:]]
        return tl.ensure_shape(tl.concat(parts, 0), x.shape)


@public
def batch_normalization(
    inputs: Any,
    axis: Any = -1,
    momentum: Any = 0.99,
    epsilon: float = 0.001,
    center: bool = True,
    scale: bool = True,
    beta_initializer: Any = _ZEROS,
    gamma_initializer: Any = _ONES,
    moving_mean_initializer: Any = _ZEROS,
    moving_variance_initializer: Any = _ONES,
    beta_regularizer: Any = None,
    gamma_regularizer: Any = None,
    beta_constraint: Any = None,
    gamma_constraint: Any = None,
    training: Any = False,
    trainable: bool = True,
    name: str | None = None,
    reuse: Any = None,
    renorm: bool = False,
    renorm_clipping: None = None,
    renorm_momentum: float = 0.99,
    fused: bool | None = None,
    virtual_batch_size: None = None,
    adjustment: None = None,
) -> Tensor:
    """Give each channel mean ``beta`` and standard deviation ``gamma``.

    While ``training`` it goes by the batch's own statistics, and otherwise by their moving averages.
    Those move when the collection ``GraphKeys.UPDATE_OPS`` is run.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.layers.batch_normalization([[1.0], [3.0]], epsilon=0.0, training=True).numpy().tolist()
    [[-1.0], [1.0]]
    """
    if renorm or virtual_batch_size is not None or adjustment is not None:
        raise ValueError(
            "batch_normalization's renorm=, virtual_batch_size= and adjustment= are out of "
            "tensorlab's scope. Leave them out, or build on tf.nn.moments and tf.nn.batch_normalization."
        )
    x, axes = convert(inputs), list(axis) if isinstance(axis, list | tuple) else [axis]
    rank = x.ndim or 0
    if not all(-rank <= each < rank for each in axes):
        raise ValueError(f"batch_normalization got axis={axis} for an input of shape {x.shape}.")
    axes = [each % rank for each in axes]
    others = [each for each in range(rank) if each not in axes]
    spread = [1 if each in others else _size(x, each) for each in range(rank)]
    shape = spread if len(axes) > 1 else [spread[axes[0]]]
    # TensorFlow has one kernel for images, which keeps the unbiased variance and limits epsilon.
    fused = fused is not False and rank == 4 and axes in ([1], [3])

    def weights(part: str, initializer: Any, learns: bool = False, **options: Any) -> Any:
        return get_variable(part, shape, x.dtype, initializer, trainable=learns, **options)

    with _scope("batch_normalization", name, reuse):
        gamma = beta = None
        if scale:
            options = {"regularizer": gamma_regularizer, "constraint": gamma_constraint}
            gamma = weights("gamma", gamma_initializer, trainable, **options)
        if center:
            options = {"regularizer": beta_regularizer, "constraint": beta_constraint}
            beta = weights("beta", beta_initializer, trainable, **options)
        moving = (
            weights("moving_mean", moving_mean_initializer),
            weights("moving_variance", moving_variance_initializer),
        )

        def if_training(batch: list[Tensor]) -> list[Tensor]:
            if not tl.is_tensor(training):
                return batch
            flag = _flag(training)
            return [tl.where(flag, *pair) for pair in zip(batch, moving, strict=True)]

        used: Any = moving
        if tl.is_tensor(training) or training:
            mean, variance = tl.nn.moments(x, others, keepdims=len(axes) > 1)
            used = if_training([mean, variance])
            if fused:
                count = tl.cast(tl.size(x) // shape[0], x.dtype)
                variance = variance * (count / tl.maximum(count - 1, 1))
            decay = tl.cast(1 - momentum, x.dtype)
            for average, new in zip(moving, if_training([mean, variance]), strict=True):
                if trainable:
                    _collect(GraphKeys.UPDATE_OPS, average.assign_sub((average - new) * decay))
        used_mean, used_variance, shift, gain = (
            each if each is None or axes == [rank - 1] else tl.reshape(each, spread)
            for each in (*used, beta, gamma)
        )
        epsilon = max(epsilon, 1.001e-5) if fused else epsilon
        return tl.nn.batch_normalization(x, used_mean, used_variance, shift, gain, epsilon)
