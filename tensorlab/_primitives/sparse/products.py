"""A sparse matrix times a dense one.

The sparse one is in compressed rows (CSR): row ``r`` owns entries ``pointers[r]:pointers[r + 1]``
of ``columns`` and ``values``.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import NUMBERS, check_kind, checked_sizes, common_dtype
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.folding import wide_zero
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import accumulating, widens_half
from tensorlab._primitives.sparse.entries import entry_count, outside

NAME = "sparse.sparse_dense_matmul"


MOST_COLUMNS = 2**32


def matrix_shape(role: str, shape: Shape) -> Shape:
    if shape is not None and len(shape) != 2:
        remedy = (
            "Make a vector a column with x[:, None]." if len(shape) == 1 else "Reshape it first."
        )
        raise invalid(f"{NAME} takes matrices, and the {role} one has shape {shape}. {remedy}")
    return shape or (None, None)


@lru_cache(maxsize=1024)
def _product_shape(sparse: Shape, dense: Shape, transposed: bool) -> Shape:
    left, right = (
        matrix_shape("sparse", sparse)[:: -1 if transposed else 1],
        matrix_shape("dense", dense),
    )
    if not compatible(left[1:], right[:1]):
        raise invalid(
            f"{NAME} cannot multiply shapes {left} and {right}: {left[1]} columns meet {right[0]} "
            "rows.\nTo use either one transposed, pass adjoint_a=True or adjoint_b=True."
        )
    return checked_sizes(NAME, (left[0], right[1]))


def product_spec(values: TensorBase, dense: TensorBase, sizes: Shape, transposed: bool) -> Spec:
    check_kind(NAME, common_dtype(NAME, values, dense), NUMBERS)
    return _product_shape(sizes, dense._shape, transposed), values._dtype


def _pointers_rule(indices: TensorBase, sizes: Shape) -> Spec:
    rows, _ = matrix_shape("sparse", sizes)
    return (None if rows is None else rows + 1,), dtypes.int64


def _columns_rule(indices: TensorBase, sizes: Shape) -> Spec:
    if (matrix_shape("sparse", sizes)[1] or 0) > MOST_COLUMNS:
        raise invalid(
            f"{NAME} got a sparse matrix of shape {sizes}, and takes at most 2**32 columns. "
            "Cut it up with tl.sparse.slice, and add the products."
        )
    return (entry_count(indices),), dtypes.uint32


def _check_fed(tensor: TensorBase, shape: Shape) -> None:
    if not compatible(tensor._shape, shape):
        raise invalid(f"{NAME} needs shape {shape} here, and was fed {tensor._shape}.")


def _product_rule(
    pointers: TensorBase,
    columns: TensorBase,
    values: TensorBase,
    dense: TensorBase,
    sizes: Shape,
    transposed: bool,
) -> Spec:
    _check_fed(values, columns._shape)
    return product_spec(values, dense, sizes, transposed)


def _sampled_rule(
    pointers: TensorBase, columns: TensorBase, left: TensorBase, right: TensorBase, sizes: Shape
) -> Spec:
    height, width = matrix_shape("sparse", sizes)
    _check_fed(left, (height, None))
    _check_fed(right, (width, matrix_shape("dense", left._shape)[1]))
    return columns._shape, common_dtype(NAME, left, right)


@CPU.plain("row_pointers")
@cached
@njit(nogil=True)
def row_pointers(indices: Array, out: Array) -> None:
    """For each row, count the sorted entries that come before it."""
    entry = 0
    for row in range(out.size):
        while entry < len(indices) and indices[entry, 0] < row:
            entry += 1
        out[row] = entry


@CPU.plain("narrow_columns")
@cached
@njit(nogil=True)
def narrow_columns(indices: Array, out: Array) -> None:
    """Four bytes an entry, where an index takes sixteen: the product is bound by memory."""
    for i in range(out.size):
        out[i] = indices[i, 1]


def _plan_pointers(on: Target, out: Layout, indices: Layout, sizes: Sizes) -> Run:
    return on.launcher(out, views=(indices.shape, out.shape))


def _plan_columns(on: Target, out: Layout, indices: Layout, sizes: Sizes) -> Run:
    launch = _plan_pointers(on, out, indices, sizes)

    def run(buffer: Array) -> Array:
        columns = launch(buffer)
        if columns.size and columns.max() >= sizes[1]:  # Only a graph's feed gets this far.
            raise outside(buffer.reshape(indices.shape), int(columns.argmax()), sizes)
        return columns

    return run


def _compressing(id: str, node: str, rule: Any, plan: Any) -> Op:
    why = "It is done once for each SparseTensor."
    return Op(id, node, Kind.SPARSE, rule, plan, name=NAME, on_host=why, trusted=True)


ROW_POINTERS = _compressing("row_pointers", "RowPointers", _pointers_rule, _plan_pointers)
COLUMNS = _compressing("narrow_columns", "Columns", _columns_rule, _plan_columns)


@CPU.plain("sparse_dense_matmul")
@cached
@njit(nogil=True)
def sparse_dense_matmul(
    pointers: Array, columns: Array, values: Array, x: Array, out: Array
) -> None:
    """Each stored value meets the row of ``x`` that its column names; zeros cost nothing.

    Row ``r`` of the sparse matrix owns the entries from ``pointers[r]`` up to ``pointers[r + 1]``.
    """
    rows, width = out.shape
    for row in range(rows):
        for j in range(width):
            total = out.dtype.type(0)
            for i in range(pointers[row], pointers[row + 1]):
                total += values[i] * x[columns[i], j]
            out[row, j] = total


def _transposed(on: Target, matrix: Sequence[Any], rows: int) -> list[Any]:
    """The compressed rows of a small matrix's transpose, which has this many."""
    pointers, columns, values = map(on.to_host, matrix)
    order = np.argsort(columns, kind="stable")
    own_rows = (np.searchsorted(pointers, order, side="right") - 1).astype(columns.dtype)
    new_pointers = np.searchsorted(columns[order], np.arange(rows + 1))
    return [on.from_host(each) for each in (new_pointers, own_rows, values[order])]


@widens_half
def _plan_product(on: Target, out: Layout, *inputs: Layout, sizes: Sizes, transposed: bool) -> Run:
    *_, values, dense = inputs
    work, views = (
        max(values.size * out.shape[1], out.size),
        (None, None, None, dense.shape, out.shape),
    )
    launch = accumulating(on, out, views=views, work=work, transposed=transposed)
    if not transposed or not out.size or on.is_tuned(out.dtype, work):
        return launch
    return lambda *buffers: launch(*_transposed(on, buffers[:3], out.shape[0]), buffers[3])


PRODUCT = Op(
    "sparse_dense_matmul",
    "SparseTensorDenseMatMul",
    Kind.SPARSE,
    _product_rule,
    _plan_product,
    name=NAME,
)


@CPU.plain("sampled_product")
@cached
@njit(nogil=True)
def sampled_product(
    pointers: Array, columns: Array, left: Array, right: Array, zero: Any, out: Array
) -> None:
    """The stored values' gradient: ``left @ right.T``, only where the matrix has an entry."""
    for row in range(len(left)):
        for i in range(pointers[row], pointers[row + 1]):
            total = zero
            for j in range(left.shape[1]):
                total += left[row, j] * right[columns[i], j]
            out[i] = total


@widens_half
def _plan_sampled(on: Target, out: Layout, *inputs: Layout, sizes: Sizes) -> Run:
    *_, left, right = inputs
    views = None, None, left.shape, right.shape, out.shape
    return on.launcher(out, wide_zero(out.dtype), views=views, work=out.size * left.shape[1])


SAMPLED = Op(
    "sampled_product", "SampledMatMul", Kind.SPARSE, _sampled_rule, _plan_sampled, name=NAME
)
