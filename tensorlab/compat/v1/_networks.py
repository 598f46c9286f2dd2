"""Today's ``tl.nn`` under TensorFlow 1's signatures."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import tensorlab as tl
from tensorlab._core.op import composed_of
from tensorlab._kernels.cache import named
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab.compat.v1._adapting import adapts, either, like


def _check_one_table(op: str, params: Any, strategy: str) -> None:
    if isinstance(params, list | tuple) and len(params) > 1 and strategy != "div":
        raise ValueError(
            f"{op} takes a list as the shards of a table, and partition_strategy="
            f"{strategy!r} belongs to sharding that tensorlab lacks. Pass one tensor."
        )


@adapts(tl.nn.softmax)
def softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return tl.nn.softmax(logits, either("softmax", axis=axis, dim=dim), name)


@adapts(tl.nn.log_softmax)
def log_softmax(logits: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    return tl.nn.log_softmax(logits, either("log_softmax", axis=axis, dim=dim), name)


@adapts(tl.nn.embedding_lookup)
def embedding_lookup(
    params: Any,
    ids: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    validate_indices: bool = True,
    max_norm: Any = None,
) -> Tensor:
    _check_one_table("embedding_lookup", params, partition_strategy)
    return tl.nn.embedding_lookup(params, ids, max_norm, name)


@adapts(tl.nn.embedding_lookup_sparse)
def embedding_lookup_sparse(
    params: Any,
    sp_ids: Any,
    sp_weights: Any,
    partition_strategy: str = "mod",
    name: str | None = None,
    combiner: str | None = None,
    max_norm: Any = None,
    allow_fast_lookup: bool = False,
) -> Tensor:
    _check_one_table("embedding_lookup_sparse", params, partition_strategy)
    return tl.nn.embedding_lookup_sparse(
        params, sp_ids, sp_weights, combiner, max_norm, name, allow_fast_lookup
    )


@adapts(tl.nn.nce_loss)
def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    partition_strategy: str = "mod",
    name: str = "nce_loss",
) -> Tensor:
    _check_one_table("nce_loss", weights, partition_strategy)
    if convert(labels).dtype.is_floating:  # TensorFlow 0.x had the inputs first.
        labels, inputs = inputs, labels
    sampling = num_sampled, num_classes, num_true, sampled_values, remove_accidental_hits
    return tl.nn.nce_loss(weights, biases, labels, inputs, *sampling, name)


def _logits_first(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Take TensorFlow 0.x's ``(logits, labels)``. In 1.x the two had to be given by keyword."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Tensor:
        if "targets" in kwargs:
            kwargs["labels"] = kwargs.pop("targets")
        if len(args) > 1:
            args = (args[1], args[0], *args[2:])
        elif args and "logits" not in kwargs:
            kwargs["logits"], args = args[0], ()
        return function(*args, **kwargs)

    return call


def _check_both(labels: Any, logits: Any) -> None:
    if labels is None or logits is None:
        raise ValueError("Both labels= and logits= must be given.")


@adapts(tl.nn.softmax_cross_entropy_with_logits)
@_logits_first
def softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, dim: Any = -1, name: str | None = None, axis: Any = None
) -> Tensor:
    _check_both(labels, logits)
    labels = tl.stop_gradient(tl.cast(labels, convert(logits).dtype))
    return tl.nn.softmax_cross_entropy_with_logits(
        labels, logits, dim if axis is None else axis, name
    )


@like(tl.nn.softmax_cross_entropy_with_logits)
def softmax_cross_entropy_with_logits_v2(
    labels: Any, logits: Any, axis: Any = None, name: str | None = None, dim: Any = None
) -> Tensor:
    axis = either("softmax_cross_entropy_with_logits_v2", axis=axis, dim=dim)
    return tl.nn.softmax_cross_entropy_with_logits(
        labels, logits, -1 if axis is None else axis, name
    )


@adapts(tl.nn.sigmoid_cross_entropy_with_logits)
@_logits_first
def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    _check_both(labels, logits)
    return tl.nn.sigmoid_cross_entropy_with_logits(labels, logits, name)


@adapts(tl.nn.sparse_softmax_cross_entropy_with_logits)
def sparse_softmax_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    _check_both(labels, logits)
    labels, logits = convert(labels), convert(logits)
    if labels.dtype.is_floating and logits.dtype.is_integer:  # TensorFlow 0.x's order.
        labels, logits = logits, labels
    return tl.nn.sparse_softmax_cross_entropy_with_logits(labels, logits, name)


@adapts(tl.nn.weighted_cross_entropy_with_logits)
def weighted_cross_entropy_with_logits(
    labels: Any = None,
    logits: Any = None,
    pos_weight: Any = None,
    name: str | None = None,
    targets: Any = None,
) -> Tensor:
    labels = either("weighted_cross_entropy_with_logits", labels=labels, targets=targets)
    _check_both(labels, logits)
    return tl.nn.weighted_cross_entropy_with_logits(labels, logits, pos_weight, name)


@adapts(tl.nn.conv1d)
def conv1d(
    value: Any = None,
    filters: Any = None,
    stride: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool | None = None,
    data_format: str | None = None,
    name: str | None = None,
    input: Any = None,
    dilations: Any = None,
) -> Tensor:
    x = either("conv1d", value=value, input=input)
    layout: Any = {None: "NWC", "NHWC": "NWC", "NCHW": "NCW"}.get(data_format, data_format)
    return tl.nn.conv1d(x, filters, stride, padding, layout, dilations, name)


@adapts(tl.nn.conv2d)
def conv2d(
    input: Any,
    filter: Any = None,
    strides: Any = None,
    padding: Any = None,
    use_cudnn_on_gpu: bool = True,
    data_format: str = "NHWC",
    dilations: Any = [1, 1, 1, 1],  # noqa: B006 (TensorFlow's)
    name: str | None = None,
    filters: Any = None,
) -> Tensor:
    filters = either("conv2d", filter=filter, filters=filters)
    return tl.nn.conv2d(input, filters, strides, padding, data_format, dilations, name)


@adapts(tl.nn.conv2d_transpose)
def conv2d_transpose(
    value: Any = None,
    filter: Any = None,
    output_shape: Any = None,
    strides: Any = None,
    padding: Any = "SAME",
    data_format: str = "NHWC",
    name: str | None = None,
    input: Any = None,
    filters: Any = None,
    dilations: Any = None,
) -> Tensor:
    x = either("conv2d_transpose", value=value, input=input)
    filters = either("conv2d_transpose", filter=filter, filters=filters)
    return tl.nn.conv2d_transpose(
        x, filters, output_shape, strides, padding, data_format, dilations, name
    )


def _pooling(op: str, today: Any) -> Callable[..., Tensor]:
    def pool(
        value: Any,
        ksize: Any,
        strides: Any,
        padding: Any,
        data_format: str = "NHWC",
        name: str | None = None,
        input: Any = None,
    ) -> Tensor:
        return today(
            either(op, value=value, input=input), ksize, strides, padding, data_format, name
        )

    return like(today)(named(op)(pool))


max_pool, avg_pool = _pooling("max_pool", tl.nn.max_pool), _pooling("avg_pool", tl.nn.avg_pool)


@adapts(tl.nn.dropout)
def dropout(
    x: Any,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    name: str | None = None,
    rate: Any = None,
) -> Tensor:
    """Keep each element with probability ``keep_prob``, and divide it by that. Zero the others.

    The second argument of today's ``tl.nn.dropout`` is ``rate``, which is ``1 - keep_prob``.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.nn.dropout([1.0, 2.0], keep_prob=1.0).numpy()
    array([1., 2.], dtype=float32)
    """
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout takes one of keep_prob and rate, which is 1 - keep_prob.")
    return tl.nn.dropout(x, 1.0 - keep_prob if rate is None else rate, noise_shape, seed, name)


@adapts(tl.nn.moments)
def moments(
    x: Any,
    axes: Any,
    shift: Any = None,
    name: str | None = None,
    keep_dims: bool | None = None,
    keepdims: bool | None = None,
) -> Any:
    keep = either("moments", keepdims=keepdims, keep_dims=keep_dims)
    return tl.nn.moments(x, axes, shift, bool(keep), name)


def _regrouping(today: Any) -> Callable[..., Tensor]:
    def regroup(
        input: Any, block_size: int, name: str | None = None, data_format: str = "NHWC"
    ) -> Tensor:
        return today(input, block_size, data_format, name)

    return adapts(today)(named(today.__name__)(regroup))


space_to_depth, depth_to_space = (
    _regrouping(tl.nn.space_to_depth),
    _regrouping(tl.nn.depth_to_space),
)


@like(tl.image.extract_patches)
def extract_image_patches(
    images: Any,
    ksizes: Any = None,
    strides: Any = None,
    rates: Any = None,
    padding: Any = None,
    name: str | None = None,
    sizes: Any = None,
) -> Tensor:
    sizes = either("extract_image_patches", sizes=sizes, ksizes=ksizes)
    return tl.image.extract_patches(images, sizes, strides, rates, padding, name)


@composed_of()
def xw_plus_b(x: Any, weights: Any, biases: Any, name: str | None = None) -> Tensor:
    """``x @ weights + biases``.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.nn.xw_plus_b([[1, 2]], [[3], [4]], [100]).numpy()
    array([[111]], dtype=int32)
    """
    return tl.nn.bias_add(tl.matmul(x, weights), biases, name=name or "xw_plus_b")
