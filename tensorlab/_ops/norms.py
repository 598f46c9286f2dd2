"""The lengths of vectors and matrices, and scaling by them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from tensorlab._core.op import OPS, composed_of
from tensorlab._core.rules import FLOATS, INEXACT, check_kind, checked_axes
from tensorlab._core.shape import compatible
from tensorlab._ops import (
    arithmetic,
    complex_parts,
    constants,
    factorising,
    functions,
    logic,
    rearranging,
    shapes,
)
from tensorlab._ops.reductions import reduce_max, reduce_sum, reduced
from tensorlab._primitives.arithmetic import MAXIMUM, MULTIPLY
from tensorlab._primitives.reductions import SUM_SQUARES
from tensorlab._tensor.tensor import Tensor, apply, convert


def _length_slope(length: Tensor, squared: Tensor) -> Tensor:
    """The root's slope at 0 is infinite, and that of a length is taken to be 0 there."""
    return arithmetic.divide_no_nan(constants.one(length._dtype), 2 * length)


_LENGTH = replace(OPS["sqrt"], slopes=(_length_slope,))


def squared_length(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    if x._dtype.is_complex:
        return reduce_sum(complex_parts.real(x * arithmetic.conjugate(x)), axis, keepdims)
    return reduced(SUM_SQUARES, x, axis, keepdims, None)


def _length(x: Tensor, axis: Any, keepdims: bool) -> Tensor:
    return apply(_LENGTH, (squared_length(x, axis, keepdims),))


def _vector_norm(x: Tensor, ord: Any, axis: Any, keepdims: bool) -> Tensor:
    if ord == math.inf:
        return reduce_max(abs(x), axis, keepdims)
    if ord == 1:
        return reduce_sum(abs(x), axis, keepdims)
    return reduce_sum(abs(x) ** ord, axis, keepdims) ** (1 / ord)


def _matrix_norm(x: Tensor, ord: Any, axes: Sequence[int], keepdims: bool) -> Tensor:
    if ord != 2:  # The largest sum of a column, or of a row.
        return reduce_max(reduce_sum(abs(x), axes[ord != 1], keepdims=True), axes, keepdims)
    if x.ndim is None:
        raise ValueError("norm needs to know the rank for ord=2. Give the placeholder a shape.")
    pair = checked_axes("norm", axes, x._shape)
    matrices = rearranging.transpose(x, [n for n in range(x.ndim) if n not in pair] + pair)
    largest = reduce_max(factorising.svd(matrices, compute_uv=False), -1)
    for axis in sorted(pair) * keepdims:
        largest = shapes.expand_dims(largest, axis)
    return largest


def _is_matrix_norm(ord: Any, axis: Any) -> bool:
    """Refuses what is neither a matrix's norm nor a vector's."""
    is_pair = isinstance(axis, list | tuple) and [*map(type, axis)] == [int, int]
    if not (axis is None or type(axis) is int or (is_pair and axis[0] != axis[1])):
        raise ValueError(f"norm's axis is None, a Python integer, or two that differ; got {axis}.")
    if is_pair and ord not in ("euclidean", "fro", 1, 2, math.inf):
        raise ValueError(
            f'norm of a matrix takes ord="euclidean", "fro", 1, 2 or inf, not {ord!r}.'
        )
    if not is_pair and ord != "euclidean" and not (isinstance(ord, Real) and float(ord) > 0):
        raise ValueError(
            f'norm of a vector takes ord="euclidean" or a number above 0, not {ord!r}.'
        )
    return is_pair


@composed_of(SUM_SQUARES)
def norm(
    tensor: Any,
    ord: Any = "euclidean",
    axis: Any = None,
    keepdims: bool | None = None,
    name: str | None = None,
) -> Tensor:
    """The length of all the elements as one vector, of the vectors along an axis, or of matrices.

    For vectors, ``ord=p`` is ``reduce_sum(abs(x) ** p) ** (1 / p)``. With two axes, 1 and ``np.inf``
    give the largest sum of a column and of a row, and 2 the largest singular value.

    >>> print(tl.norm([3.0, 4.0]))
    tl.Tensor(5.0, shape=(), dtype=float32)
    """
    is_matrix, x = _is_matrix_norm(ord, axis), convert(tensor)
    if not x._dtype.is_numeric:
        raise TypeError(f"norm takes numbers, and got {x._dtype.name}. Convert it with tl.cast.")
    if x._dtype.is_integer and ord not in (1, math.inf):
        raise ValueError("norm of integers would need a root. Convert with tl.cast(x, tl.float32).")
    if ord in ("euclidean", "fro") or (ord == 2 and not is_matrix):
        result = constants.cast(_length(x, axis, bool(keepdims)), x._dtype)
    else:
        result = (_matrix_norm if is_matrix else _vector_norm)(x, ord, axis, bool(keepdims))
    return constants.identity(result, name) if name else result


@composed_of(SUM_SQUARES, MAXIMUM)
def l2_normalize(
    x: Any, axis: Any = None, epsilon: Any = 1e-12, name: str | None = None, dim: Any = None
) -> Tensor:
    """The vectors along ``axis`` scaled to length 1. ``epsilon`` is the least that a squared one counts as.

    >>> print(tl.math.l2_normalize([0.0, -4.0]))
    tl.Tensor([ 0. -1.], shape=(2,), dtype=float32)
    """
    if axis is not None and dim is not None:
        raise ValueError("l2_normalize got both axis and dim, its old name. Pass only axis.")
    x = convert(x)
    if x._dtype.is_integer:
        raise TypeError("l2_normalize takes no integers. Convert with tl.cast(x, tl.float32).")
    check_kind("l2_normalize", x._dtype, INEXACT)
    squared = squared_length(x, dim if axis is None else axis, keepdims=True)
    scale = functions.rsqrt(logic.maximum(squared, epsilon))
    return arithmetic.multiply(x, constants.cast(scale, x._dtype), name)


@composed_of(SUM_SQUARES, MAXIMUM)
def clip_by_norm(t: Any, clip_norm: Any, axes: Any = None, name: str | None = None) -> Tensor:
    """``t`` scaled down to length ``clip_norm``, if it is longer. With ``axes``, each vector along them.

    >>> print(tl.clip_by_norm([6.0, 8.0], 5.0))
    tl.Tensor([3. 4.], shape=(2,), dtype=float32)
    """
    x = convert(t)
    if not x._dtype.is_numeric:
        raise TypeError(f"clip_by_norm takes floats, and got {x._dtype.name}. Use tl.cast.")
    check_kind("clip_by_norm", x._dtype, FLOATS)
    limit = logic.maximum(constants.cast(convert(clip_norm, hint=x._dtype), x._dtype), 0)
    scale = limit / logic.maximum(_length(x, axes, keepdims=True), limit)
    clipped = arithmetic.multiply(x, scale, name or "clip_by_norm")
    if not compatible(x._shape, clipped._shape):
        raise ValueError(f"clip_by_norm's limit would stretch shape {x.shape} to {clipped.shape}.")
    return clipped


def _listed(op: str, t_list: Any) -> list[Tensor | None]:
    if not isinstance(t_list, Sequence) or isinstance(t_list, str):
        raise TypeError(f"{op} takes a list of tensors, and got a {type(t_list).__name__}.")
    return [None if each is None else convert(each) for each in t_list]


@composed_of(SUM_SQUARES)
def global_norm(t_list: Any, name: str | None = None) -> Tensor:
    """The length of all the tensors' elements as one vector. ``None`` is passed over.

    >>> print(tl.linalg.global_norm([[3.0], None, [[4.0]]]))
    tl.Tensor(5.0, shape=(), dtype=float32)
    """
    tensors = [each for each in _listed("global_norm", t_list) if each is not None]
    for x in tensors:
        check_kind("global_norm", x._dtype, FLOATS)
    squares = [squared_length(x, None, keepdims=False) for x in tensors]
    return functions.sqrt(arithmetic.add_n(squares or [0.0]), name or "global_norm")


@composed_of(SUM_SQUARES, MULTIPLY)
def clip_by_global_norm(
    t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None
) -> tuple[list[Tensor | None], Tensor]:
    """The tensors scaled down alike, to a ``global_norm`` of at most ``clip_norm``; and their old norm.

    Pass that as ``use_norm`` if you have it. If it is not finite, every element becomes NaN.

    >>> clipped, norm = tl.clip_by_global_norm([[6.0], [8.0]], 5.0)
    >>> [each.numpy().tolist() for each in clipped], float(norm)
    ([[3.0], [4.0]], 10.0)
    """
    tensors = _listed("clip_by_global_norm", t_list)
    length = global_norm(tensors) if use_norm is None else convert(use_norm)
    limit = constants.cast(convert(clip_norm, hint=length._dtype), length._dtype)
    is_long = length > limit
    scale = logic.select(is_long, limit / logic.select(is_long, length, 1), 1) + (length - length)
    return [None if x is None else arithmetic.multiply(x, scale, name) for x in tensors], length
