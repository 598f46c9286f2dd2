"""A sparse matrix times a dense one."""

from functools import lru_cache
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.convert import convert
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import NUMBERS, check_kind, checked_sizes, common_dtype
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import sparse_products as kernels
from tensorlab._ops import rearranging
from tensorlab._ops.arithmetic import conjugate
from tensorlab._ops.sparse import entries
from tensorlab._ops.sparse.tensor import SparseTensor, as_sparse, is_sparse

NAME = "sparse.sparse_dense_matmul"
MOST_COLUMNS = 2**32


def _matrix(role: str, shape: Shape) -> Shape:
    if shape is not None and len(shape) != 2:
        remedy = (
            "Make a vector a column with x[:, None]." if len(shape) == 1 else "Reshape it first."
        )
        raise invalid(f"{NAME} takes matrices, and the {role} one has shape {shape}. {remedy}")
    return shape or (None, None)


@lru_cache(maxsize=1024)
def _product_shape(sparse: Shape, dense: Shape, transposed: bool) -> Shape:
    left, right = _matrix("sparse", sparse)[:: -1 if transposed else 1], _matrix("dense", dense)
    if not compatible(left[1:], right[:1]):
        raise invalid(
            f"{NAME} cannot multiply shapes {left} and {right}: {left[1]} columns meet {right[0]} "
            "rows.\nTo use either one transposed, pass adjoint_a=True or adjoint_b=True."
        )
    return checked_sizes(NAME, (left[0], right[1]))


def _product_spec(values: Tensor, dense: Tensor, sizes: Shape, transposed: bool) -> Spec:
    check_kind(NAME, common_dtype(NAME, values, dense), NUMBERS)
    return _product_shape(sizes, dense._shape, transposed), values._dtype


def _pointers_rule(indices: Tensor, sizes: Shape) -> Spec:
    rows, _ = _matrix("sparse", sizes)
    return (None if rows is None else rows + 1,), dtypes.uint64


def _columns_rule(indices: Tensor, sizes: Shape) -> Spec:
    if (_matrix("sparse", sizes)[1] or 0) > MOST_COLUMNS:
        raise invalid(
            f"{NAME} got a sparse matrix of shape {sizes}, and takes at most 2**32 columns. "
            "Cut it up with tl.sparse.slice, and add the products."
        )
    return (entries.entry_count(indices),), dtypes.uint32


def _check_fed(tensor: Tensor, shape: Shape) -> None:
    if not compatible(tensor._shape, shape):
        raise invalid(f"{NAME} needs shape {shape} here, and was fed {tensor._shape}.")


def _product_rule(
    pointers: Tensor, columns: Tensor, values: Tensor, dense: Tensor, sizes: Shape, transposed: bool
) -> Spec:
    _check_fed(values, columns._shape)
    return _product_spec(values, dense, sizes, transposed)


def _sampled_rule(
    pointers: Tensor, columns: Tensor, left: Tensor, right: Tensor, sizes: Shape
) -> Spec:
    height, width = _matrix("sparse", sizes)
    _check_fed(left, (height, None))
    _check_fed(right, (width, _matrix("dense", left._shape)[1]))
    return columns._shape, common_dtype(NAME, left, right)


def _times(layout: Any, values: Tensor, dense: Tensor, sizes: Any, transposed: bool) -> Tensor:
    return apply(
        PRODUCT, (*layout, values, dense), None, {"sizes": sizes, "transposed": transposed}
    )


def _values_gradient(
    grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any, transposed: bool
) -> Tensor:
    *layout, _, dense = inputs
    pair = (conjugate(dense), grad) if transposed else (grad, conjugate(dense))
    return apply(SAMPLED, (*layout, *pair), None, {"sizes": sizes})


def _dense_gradient(
    grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any, transposed: bool
) -> Tensor:
    *layout, values, _ = inputs
    return _times(layout, conjugate(values), grad, sizes, not transposed)


def _left_gradient(grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any) -> Tensor:
    *layout, _, right = inputs
    return _times(layout, grad, conjugate(right), sizes, False)


def _right_gradient(grad: Tensor, out: Tensor, *inputs: Tensor, sizes: Any) -> Tensor:
    *layout, left, _ = inputs
    return _times(layout, grad, conjugate(left), sizes, True)


ROW_POINTERS = Op(NAME, "RowPointers", _pointers_rule, kernels.row_pointers)
COLUMNS = Op(NAME, "Columns", _columns_rule, kernels.narrow_columns)
PRODUCT = Op(
    NAME,
    "SparseTensorDenseMatMul",
    _product_rule,
    kernels.product,
    (None, None, _values_gradient, _dense_gradient),
)
# left @ right.T, at the entries alone.
SAMPLED = Op(
    NAME,
    "SampledMatMul",
    _sampled_rule,
    kernels.sampled_product,
    (None, None, _left_gradient, _right_gradient),
)

# Kernels index memory by what these give, so a session must not let a feed replace it.
UNFEEDABLE = (ROW_POINTERS, COLUMNS, entries.SORT_KEYS, entries.RUN_STARTS)


def _compressed_rows(sparse: SparseTensor, sizes: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Row pointers, columns and values. The first two are worked out once for each device."""
    known = sparse._known if entries.is_eager(sparse) else {}
    if context.device not in known:
        indices, keys = entries.sorted_with_keys(entries.checked_indices(NAME, sparse), sizes)
        columns = apply(COLUMNS, (indices,), None, {"sizes": sizes})
        known[context.device] = (
            apply(ROW_POINTERS, (indices,), None, {"sizes": sizes}),
            columns,
            keys,
        )
    pointers, columns, keys = known[context.device]
    if keys._shape == (0,):
        return pointers, columns, sparse._values
    # The last values that were sorted are remembered too, unless a tape has to see them move.
    source, values = known.get((context.device, "values"), (None, None))
    if source is not sparse._values or context.recorders:
        values = apply(entries.SORTED_VALUES, (sparse._values, keys))
        known[context.device, "values"] = sparse._values, values
    return pointers, columns, values


def _multiplied(
    sparse: SparseTensor, dense: Tensor, adjoint_a: bool, adjoint_b: bool, name: str | None
) -> Tensor:
    if adjoint_b:
        _matrix("dense", dense._shape)
        dense = rearranging.transpose(dense, [1, 0], conjugate=True)
    sizes = entries.sizes_of(sparse)
    if context.device not in sparse._known and entries.is_eager(sparse):
        _product_spec(sparse._values, dense, sizes, adjoint_a)  # Before any work is done.
    pointers, columns, values = _compressed_rows(sparse, sizes)
    inputs = pointers, columns, conjugate(values) if adjoint_a else values, dense
    return apply(PRODUCT, inputs, name, {"sizes": sizes, "transposed": adjoint_a})


@public
def sparse_dense_matmul(
    sp_a: Any, b: Any, adjoint_a: bool = False, adjoint_b: bool = False, name: str | None = None
) -> Tensor:
    """The matrix product of a sparse and a dense matrix, in either order. The result is dense.

    ``adjoint_a`` and ``adjoint_b`` transpose and conjugate an operand first. Entries may be in any
    order, and repeats add up. The first product with a sparse tensor works out its compressed rows,
    which it then keeps, so later ones are quicker.

    >>> s = tl.SparseTensor([[0, 1], [1, 2]], [2.0, 3.0], [2, 3])
    >>> tl.sparse.sparse_dense_matmul(s, [[1.0], [10.0], [100.0]]).numpy().tolist()
    [[20.0], [300.0]]
    """
    if not is_sparse(b):
        return _multiplied(
            as_sparse(NAME, sp_a), convert(b), bool(adjoint_a), bool(adjoint_b), name
        )
    if is_sparse(sp_a):
        raise TypeError(
            f"{NAME} got two sparse matrices. Make the smaller dense with tl.sparse.to_dense."
        )
    # a @ b is the adjoint of adjoint(b) @ adjoint(a).
    flipped = _multiplied(as_sparse(NAME, b), convert(sp_a), not adjoint_b, not adjoint_a, None)
    return rearranging.transpose(flipped, [1, 0], conjugate=True, name=name)
