"""Today's ops under TensorFlow 1's signatures. Each only rearranges its arguments."""

from collections.abc import Callable
from typing import Any

import tensorlab as tl
from tensorlab._core import dtypes
from tensorlab._core.op import applies
from tensorlab._kernels.cache import named
from tensorlab._primitives.constants import CAST
from tensorlab._tensor.tensor import Tensor
from tensorlab.compat.v1._adapting import adapts, either, like


class name_scope(tl.name_scope):
    __doc__ = tl.name_scope.__doc__
    __module__ = "tensorlab.compat.v1"

    def __init__(
        self, name: str | None, default_name: str | None = None, values: Any = None
    ) -> None:
        super().__init__((default_name or "") if name is None else name)


@adapts(tl.convert_to_tensor)
def convert_to_tensor(
    value: Any,
    dtype: Any = None,
    name: str | None = None,
    preferred_dtype: Any = None,
    dtype_hint: Any = None,
) -> Tensor:
    hint = either("convert_to_tensor", dtype_hint=dtype_hint, preferred_dtype=preferred_dtype)
    return tl.convert_to_tensor(value, dtype, hint, name)


@adapts(tl.zeros_like)
def zeros_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    return tl.zeros_like(tensor, dtype, name)


@adapts(tl.ones_like)
def ones_like(
    tensor: Any, dtype: Any = None, name: str | None = None, optimize: bool = True
) -> Tensor:
    return tl.ones_like(tensor, dtype, name)


@adapts(tl.shape)
def shape(input: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    return tl.shape(input, out_type, name)


@adapts(tl.size)
def size(input: Any, name: str | None = None, out_type: Any = None) -> Tensor:
    return tl.size(input, out_type, name)


@adapts(tl.expand_dims)
def expand_dims(input: Any, axis: Any = None, name: str | None = None, dim: Any = None) -> Tensor:
    axis = either("expand_dims", axis=axis, dim=dim)
    if axis is None:
        raise ValueError("expand_dims needs an axis, as in expand_dims(x, 0).")
    return tl.expand_dims(input, axis, name)


@adapts(tl.squeeze)
def squeeze(
    input: Any, axis: Any = None, name: str | None = None, squeeze_dims: Any = None
) -> Tensor:
    return tl.squeeze(input, either("squeeze", axis=axis, squeeze_dims=squeeze_dims), name)


@adapts(tl.transpose)
def transpose(
    a: Any, perm: Any = None, name: str | None = "transpose", conjugate: bool = False
) -> Tensor:
    return tl.transpose(a, perm, conjugate, name)


@adapts(tl.pad)
def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    name: str | None = None,
    constant_values: Any = 0,
) -> Tensor:
    return tl.pad(tensor, paddings, mode, constant_values, name)


@adapts(tl.gather)
def gather(
    params: Any,
    indices: Any,
    validate_indices: bool | None = None,
    name: str | None = None,
    axis: Any = None,
    batch_dims: int = 0,
) -> Tensor:
    return tl.gather(params, indices, validate_indices, axis, batch_dims, name)


@adapts(tl.gather_nd)
def gather_nd(
    params: Any,
    indices: Any,
    name: str | None = None,
    batch_dims: int = 0,
    bad_indices_policy: str = "",
) -> Tensor:
    return tl.gather_nd(params, indices, batch_dims, name, bad_indices_policy)


@adapts(tl.boolean_mask)
def boolean_mask(
    tensor: Any, mask: Any, name: str | None = "boolean_mask", axis: Any = None
) -> Tensor:
    return tl.boolean_mask(tensor, mask, axis, name)


def _reduction(today: Any) -> Callable[..., Tensor]:
    def reduce(
        input_tensor: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        name: str | None = None,
        reduction_indices: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = either(today.__name__, axis=axis, reduction_indices=reduction_indices)
        keep = either(today.__name__, keepdims=keepdims, keep_dims=keep_dims)
        return today(input_tensor, axis, bool(keep), name)

    return adapts(today)(named(today.__name__)(reduce))


reduce_sum, reduce_mean = _reduction(tl.reduce_sum), _reduction(tl.reduce_mean)
reduce_max, reduce_min = _reduction(tl.reduce_max), _reduction(tl.reduce_min)
reduce_any, reduce_all = _reduction(tl.reduce_any), _reduction(tl.reduce_all)
reduce_prod, reduce_logsumexp = _reduction(tl.reduce_prod), _reduction(tl.reduce_logsumexp)


@adapts(tl.math.count_nonzero)
def count_nonzero(
    input_tensor: Any = None,
    axis: Any = None,
    keepdims: bool | None = None,
    dtype: Any = dtypes.int64,
    name: str | None = None,
    reduction_indices: Any = None,
    keep_dims: bool | None = None,
    input: Any = None,
) -> Tensor:
    x = either("count_nonzero", input=input, input_tensor=input_tensor)
    axis = either("count_nonzero", axis=axis, reduction_indices=reduction_indices)
    keep = either("count_nonzero", keepdims=keepdims, keep_dims=keep_dims)
    return tl.math.count_nonzero(x, axis, keep, dtype, name)


@adapts(tl.norm)
def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
    keep_dims: bool | None = None,
) -> Tensor:
    return tl.norm(tensor, ord, axis, either("norm", keepdims=keepdims, keep_dims=keep_dims), name)


@adapts(tl.math.bincount)
def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
) -> Tensor:
    return tl.math.bincount(arr, weights, minlength, maxlength, dtype)


@adapts(tl.math.confusion_matrix)
def confusion_matrix(
    labels: Any,
    predictions: Any,
    num_classes: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    weights: Any = None,
) -> Tensor:
    return tl.math.confusion_matrix(labels, predictions, num_classes, weights, dtype, name)


def _search(today: Any) -> Callable[..., Tensor]:
    def find(
        input: Any,
        axis: Any = None,
        name: str | None = None,
        dimension: Any = None,
        output_type: Any = dtypes.int64,
    ) -> Tensor:
        return today(
            input, either(today.__name__, axis=axis, dimension=dimension), output_type, name
        )

    return adapts(today)(named(today.__name__)(find))


argmax, argmin = _search(tl.argmax), _search(tl.argmin)


def _conversion(function: str, node: str, dtype: dtypes.DType) -> Callable[..., Tensor]:
    def to_dtype(x: Any, name: str | None = node) -> Tensor:
        return tl.cast(x, dtype, name)

    to_dtype.__doc__ = f"""``tl.cast(x, {dtype!r})``.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.{function}([True]).dtype
    {dtype!r}
    """
    return applies(CAST)(named(function)(to_dtype))


to_float = _conversion("to_float", "ToFloat", dtypes.float32)
to_double = _conversion("to_double", "ToDouble", dtypes.float64)
to_int32 = _conversion("to_int32", "ToInt32", dtypes.int32)
to_int64 = _conversion("to_int64", "ToInt64", dtypes.int64)


@like(tl.argmax)
def arg_max(
    input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    return tl.argmax(input, dimension, output_type, name)


@like(tl.argmin)
def arg_min(
    input: Any, dimension: Any, output_type: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    return tl.argmin(input, dimension, output_type, name)


@adapts(tl.reverse_sequence)
def reverse_sequence(
    input: Any,
    seq_lengths: Any,
    seq_axis: Any = None,
    batch_axis: Any = None,
    name: str | None = None,
    seq_dim: Any = None,
    batch_dim: Any = None,
) -> Tensor:
    seq_axis = either("reverse_sequence", seq_axis=seq_axis, seq_dim=seq_dim)
    batch_axis = either("reverse_sequence", batch_axis=batch_axis, batch_dim=batch_dim)
    return tl.reverse_sequence(input, seq_lengths, seq_axis, batch_axis, name)


@like(tl.random.categorical)
def multinomial(
    logits: Any,
    num_samples: Any,
    seed: Any = None,
    name: str | None = None,
    output_dtype: Any = None,
) -> Tensor:
    return tl.random.categorical(logits, num_samples, output_dtype, seed, name)


@adapts(tl.cond)
def cond(
    pred: Any,
    true_fn: Any = None,
    false_fn: Any = None,
    strict: bool = False,
    name: str | None = None,
    fn1: Any = None,
    fn2: Any = None,
) -> Any:
    true_fn = either("cond", true_fn=true_fn, fn1=fn1)
    result = tl.cond(pred, true_fn, either("cond", false_fn=false_fn, fn2=fn2), name)
    return result if strict else _alone(result)


@adapts(tl.while_loop)
def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    options = shape_invariants, parallel_iterations, back_prop, swap_memory
    result = tl.while_loop(cond, body, loop_vars, *options, maximum_iterations, name)
    return result if return_same_structure else _alone(result)


def _alone(results: Any) -> Any:
    return results[0] if isinstance(results, list | tuple) and len(results) == 1 else results


@adapts(tl.sparse.split)
def sparse_split(
    keyword_required: Any = None,
    sp_input: Any = None,
    num_split: Any = None,
    axis: Any = None,
    name: str | None = None,
    split_dim: Any = None,
) -> Any:
    if keyword_required is not None:
        raise ValueError("sparse_split takes keywords only: sp_input=, num_split= and axis=.")
    axis = either("sparse_split", axis=axis, split_dim=split_dim)
    return tl.sparse.split(sp_input, num_split, axis, name)


@adapts(tl.sparse.add)
def sparse_add(a: Any, b: Any, threshold: Any = None, thresh: Any = None) -> Any:
    threshold = either("sparse_add", threshold=threshold, thresh=thresh)
    return tl.sparse.add(a, b, 0 if threshold is None else threshold)


@adapts(tl.sparse.concat)
def sparse_concat(
    axis: Any,
    sp_inputs: Any,
    name: str | None = None,
    expand_nonconcat_dim: bool = False,
    concat_dim: Any = None,
    expand_nonconcat_dims: bool | None = None,
) -> Any:
    axis = either("sparse_concat", axis=axis, concat_dim=concat_dim)
    return tl.sparse.concat(
        axis, sp_inputs, bool(expand_nonconcat_dim or expand_nonconcat_dims), name
    )


def _sparse_reduction(today: Any) -> Callable[..., Tensor]:
    op = f"sparse_{today.__name__}"

    def reduce(
        sp_input: Any,
        axis: Any = None,
        keepdims: bool | None = None,
        reduction_axes: Any = None,
        keep_dims: bool | None = None,
    ) -> Tensor:
        axis = either(op, axis=axis, reduction_axes=reduction_axes)
        return today(sp_input, axis, either(op, keepdims=keepdims, keep_dims=keep_dims))

    return adapts(today)(named(op)(reduce))


sparse_reduce_sum = _sparse_reduction(tl.sparse.reduce_sum)
sparse_reduce_max = _sparse_reduction(tl.sparse.reduce_max)
