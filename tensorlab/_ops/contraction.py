"""Sums of products over any axes. Each is rearranged until it is a matrix product."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.rules import NUMBERS, check_kind, checked_axes, common_dtype
from tensorlab._core.shape import MAX_RANK, is_known
from tensorlab._ops import (
    constants,
    diagonals,
    equations,
    gathering,
    joining,
    logic,
    masking,
    rearranging,
    reductions,
    sequences,
    shapes,
)
from tensorlab._primitives.matmul import MATMUL
from tensorlab._primitives.rearranging import TRANSPOSE
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import computable, fixed_integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert

Labelled = tuple[Tensor, str]  # A tensor, and a letter for each of its axes.


def _arranged(x: Tensor, labels: str, order: str) -> Tensor:
    return x if labels == order else rearranging.transpose(x, [*map(labels.index, order)])


def _resized(x: Tensor, sizes: list[Any]) -> Tensor:
    same = all(type(size) is int for size in sizes) and tuple(sizes) == x._shape
    return x if same else shapes.reshape(x, sizes)


def _sizes(x: Tensor, labels: str) -> dict[str, Any]:
    return {label: shapes.size_along(x, axis) for axis, label in enumerate(labels)}


def _simplified(x: Tensor, labels: str, needed: str) -> Labelled:
    """Take the diagonal where a letter repeats, and sum the axes that nothing else needs."""
    for label in dict.fromkeys(labels):
        while labels.count(label) > 1:
            pair = labels.index(label), labels.rindex(label)
            order = [*(axis for axis in range(len(labels)) if axis not in pair), *pair]
            x = diagonals.diag_part(
                x if order == sorted(order) else rearranging.transpose(x, order)
            )
            labels = "".join(labels[axis] for axis in order[:-1])
    if spare := [axis for axis, label in enumerate(labels) if label not in needed]:
        x = reductions.reduce_sum(x, spare)
    return x, "".join(label for label in labels if label in needed)


def _as_matrices(x: Tensor, labels: str, batch: str, rows: str, columns: str) -> tuple[Any, bool]:
    """And whether they are transposed, which matmul undoes without a copy."""
    if is_transposed := labels == batch + columns + rows != batch + rows + columns:
        rows, columns = columns, rows
    size = _sizes(x, labels)
    sizes = [math.prod(size[label] for label in group) for group in (*batch, rows, columns)]
    return _resized(_arranged(x, labels, batch + rows + columns), sizes), is_transposed


def _contracted(first: Labelled, second: Labelled, needed: str) -> Labelled:
    """A letter of both is a batch axis if it is still needed. If not, it is summed over."""
    (x, xs), (y, ys) = (
        _simplified(*first, needed + second[1]),
        _simplified(*second, needed + first[1]),
    )
    batch = "".join(label for label in xs if label in ys and label in needed)
    inner = "".join(label for label in xs if label in ys and label not in needed)
    rows = "".join(label for label in xs if label not in ys)
    columns = "".join(label for label in ys if label not in xs)
    (a, flips_a), (b, flips_b) = (
        _as_matrices(x, xs, batch, rows, inner),
        _as_matrices(y, ys, batch, inner, columns),
    )
    if inner:
        product = apply(MATMUL, (a, b), None, {"transpose_a": flips_a, "transpose_b": flips_b})
    else:  # Columns times rows: broadcasting does that.
        product = a * b
    size = _sizes(x, xs) | _sizes(y, ys) | _sizes(product, batch)
    labels = batch + rows + columns
    return _resized(product, [size[label] for label in labels]), labels


def _with_one_batch_axis(tensors: Sequence[Tensor], terms: Sequence[str]) -> tuple[list[Any], Any]:
    """For a graph that does not know how many axes ``...`` stands for: join them into one.

    Also gives the shape that they broadcast to.
    """
    cuts = {}
    for n, (x, term) in enumerate(zip(tensors, terms, strict=True)):
        if "." in term:
            sizes, before, after = shapes.shape(x, dtypes.int64), *map(len, term.split("."))
            cuts[n] = (
                sizes[:before],
                sizes[before : -after or None],
                sizes[shapes.rank(x) - after :],
            )
    batch = reduce(shapes.broadcast_dynamic_shape, [middle for _, middle, _ in cuts.values()])
    joined = list(tensors)
    for n, (head, middle, tail) in cuts.items():
        ones = constants.ones_like(batch)[shapes.size(middle) :]
        x = shapes.reshape(tensors[n], joining.concat([head, ones, middle, tail], 0))
        x = rearranging.broadcast_to(x, joining.concat([head, batch, tail], 0))
        x = shapes.reshape(x, joining.concat([head, [reductions.reduce_prod(batch)], tail], 0))
        joined[n] = shapes.ensure_shape(x, [None] * len(terms[n]))
    return joined, batch


def _checked(operands: list[Labelled]) -> list[Labelled]:
    """What a graph cannot tell yet, it checks when it runs: that a letter has one size."""
    size: dict[str, Any] = {}
    for x, labels in operands:
        size |= {k: v for k, v in _sizes(x, labels).items() if k not in size or type(v) is int}
    complaint = "einsum got shape {got}, where the sizes of its letters call for {wanted}."
    checked = []
    for x, labels in operands:
        wanted = [size[k] if k.isascii() else shapes.size_along(x, n) for n, k in enumerate(labels)]
        checked.append((shapes.ensured(x, integers(wanted, "A shape"), complaint), labels))
    return checked


def _evaluated(tensors: Sequence[Tensor], equation: str, optimize: str) -> Tensor:
    terms, result = equations.parsed(equation, len(tensors))
    if any(x.ndim is None and "." in term for x, term in zip(tensors, terms, strict=True)):
        joined, batch = _with_one_batch_axis(tensors, terms)
        x, at = _evaluated(joined, equation, optimize), result.index(".")
        sizes = shapes.shape(x, dtypes.int64)
        return shapes.reshape(x, joining.concat([sizes[:at], batch, sizes[at + 1 :]], 0))
    tensors = [
        shapes.ensure_shape(x, [None] * len(term)) if x.ndim is None else x
        for x, term in zip(tensors, terms, strict=True)
    ]
    terms, result, pairs = equations.planned(equation, tuple(x._shape for x in tensors), optimize)
    operands = list(zip(tensors, terms, strict=True))
    if not all(is_known(x._shape) for x in tensors):
        operands = _checked(operands)
    for i, j in pairs:
        second, first = operands.pop(j), operands.pop(i)
        needed = result + "".join(labels for _, labels in operands)
        operands.append(_contracted(first, second, needed))
    return _arranged(*_simplified(*operands[0], result), result)


@composed_of(TRANSPOSE, MATMUL)
def einsum(equation: str, *inputs: Any, **kwargs: Any) -> Tensor:
    """Name each axis by a letter, multiply the inputs, and sum over the letters that ``->`` drops.

    ``...`` stands for any other axes, which broadcast. Without ``->``, the result has the letters
    that appear once, in alphabetical order. ``optimize="optimal"`` searches harder for the cheapest
    order of products.

    >>> print(tl.einsum("ij,j->i", [[1, 2], [3, 4]], [10, 1]))
    tl.Tensor([12 34], shape=(2,), dtype=int32)
    """
    name, optimize = kwargs.pop("name", None), kwargs.pop("optimize", "greedy")
    if kwargs or not isinstance(equation, str) or not isinstance(optimize, str):
        raise TypeError('einsum takes an equation such as "ij,jk", tensors, name= and optimize=.')
    equations.parsed(equation, len(inputs))
    tensors = convert_all(inputs)
    check_kind("einsum", common_dtype("einsum", *tensors), NUMBERS)
    result = _evaluated(tensors, equation, optimize)
    return constants.identity(result, name) if name else result


def _axis_pairs(axes: Any, a: Tensor) -> list[Any]:
    """The axes to sum of ``a`` and of ``b``: tuples, or tensors that a graph computes."""
    if isinstance(axes, list | tuple) or getattr(axes, "ndim", 0) != 0:
        if isinstance(axes, list | tuple) and len(axes) != 2:
            raise ValueError(
                f"tensordot's axes are a count, or a list for each tensor; got {axes}."
            )
        pair = [computable(integers(axes[n], "tensordot's axes", or_scalar=True)) for n in (0, 1)]
        if type(pair[0]) is type(pair[1]) is tuple and len(pair[0]) != len(pair[1]):
            raise ValueError(f"tensordot got axes {pair}. Give as many of b's as of a's.")
        return pair
    count = fixed_integer(axes, "tensordot's axes")
    if not 0 <= count <= (MAX_RANK if a.ndim is None else a.ndim):
        raise ValueError(f"tensordot cannot sum the last {count} axes of shape {a.shape}.")
    return [tuple(range(-count, 0)), tuple(range(count))]


def _summed_and_free(x: Tensor, axes: Any) -> tuple[Any, Any, Any]:
    """``x`` as a matrix whose columns are ``axes``, the sizes of those, and the other sizes."""
    if x.ndim is not None and type(axes) is tuple:
        summed = checked_axes("tensordot", axes, x._shape)
        order = [axis for axis in range(x.ndim) if axis not in summed] + summed
        sizes: Any = [shapes.size_along(x, axis) for axis in order]
        free, inner = sizes[: x.ndim - len(axes)], sizes[x.ndim - len(axes) :]
        x = x if order == sorted(order) else rearranging.transpose(x, order)
        return _resized(x, [math.prod(free), math.prod(inner)]), inner, free
    every, sizes = sequences.range(shapes.rank(x)), shapes.shape(x, dtypes.int64)
    picks = constants.cast(shapes.reshape(convert(axes, hint=dtypes.int32), [-1]), dtypes.int32)
    picks = masking.where(picks < 0, picks + shapes.rank(x), picks)
    others = masking.where(reductions.reduce_all(logic.not_equal(every[:, None], picks), 1))[:, 0]
    x = rearranging.transpose(x, joining.concat([constants.cast(others, dtypes.int32), picks], 0))
    free, inner = gathering.gather(sizes, others), gathering.gather(sizes, picks)
    return shapes.reshape(x, [*map(reductions.reduce_prod, (free, inner))]), inner, free


@composed_of(TRANSPOSE, MATMUL)
def tensordot(a: Any, b: Any, axes: Any, name: str | None = None) -> Tensor:
    """Multiply, and sum ``a``'s axes ``axes[0]`` against ``b``'s axes ``axes[1]``.

    A count ``n`` means the last ``n`` of ``a`` and the first ``n`` of ``b``: 1 is the dot or matrix
    product, and 0 the outer product. The result has ``a``'s other axes, and then ``b``'s.

    >>> print(tl.tensordot([1, 2], [10, 1], 1))
    tl.Tensor(12, shape=(), dtype=int32)
    """
    x, y = convert_all([a, b])
    check_kind("tensordot", common_dtype("tensordot", x, y), NUMBERS)
    of_x, of_y = _axis_pairs(axes, x)
    left, inner, rows = _summed_and_free(x, of_x)
    right, others, columns = _summed_and_free(y, of_y)
    are_known = all(type(each) is list and {*map(type, each)} <= {int} for each in (inner, others))
    if are_known and inner != others:
        raise invalid(
            f"tensordot got shapes {x.shape} and {y.shape}, and cannot sum sizes {inner} "
            f"against {others}. Pair axes of equal size."
        )
    product = apply(MATMUL, (left, right), None, {"transpose_a": False, "transpose_b": True})
    if type(rows) is type(columns) is list:
        return shapes.reshape(product, rows + columns, name or "Tensordot")
    sizes = joining.concat([convert(each, dtypes.int64) for each in (rows, columns)], 0)
    return shapes.reshape(product, sizes, name or "Tensordot")
