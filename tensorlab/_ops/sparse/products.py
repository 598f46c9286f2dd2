"""A sparse matrix times a dense one."""

from typing import Any

from tensorlab._core.context import context
from tensorlab._core.op import applies
from tensorlab._ops import rearranging
from tensorlab._ops.arithmetic import conjugate
from tensorlab._ops.sparse import entries
from tensorlab._ops.sparse.tensor import (
    SparseTensor,
    as_sparse,
    checked_indices,
    is_eager,
    is_sparse,
    sizes_of,
)
from tensorlab._primitives.sparse.products import (
    COLUMNS,
    NAME,
    PRODUCT,
    ROW_POINTERS,
    matrix_shape,
    product_spec,
)
from tensorlab._primitives.sparse.sorting import SORTED_VALUES
from tensorlab._tensor.tensor import Tensor, apply, convert


def _compressed_rows(sparse: SparseTensor, sizes: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Row pointers, columns and values. The first two are worked out once for each device."""
    known = sparse._known if is_eager(sparse) else {}
    if context.device not in known:
        indices, keys = entries.sorted_with_keys(checked_indices(NAME, sparse), sizes)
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
        values = apply(SORTED_VALUES, (sparse._values, keys))
        known[context.device, "values"] = sparse._values, values
    return pointers, columns, values


def _multiplied(
    sparse: SparseTensor, dense: Tensor, adjoint_a: bool, adjoint_b: bool, name: str | None
) -> Tensor:
    if adjoint_b:
        matrix_shape("dense", dense._shape)
        dense = rearranging.transpose(dense, [1, 0], conjugate=True)
    sizes = sizes_of(sparse)
    if context.device not in sparse._known and is_eager(sparse):
        product_spec(sparse._values, dense, sizes, adjoint_a)  # Before any work is done.
    pointers, columns, values = _compressed_rows(sparse, sizes)
    inputs = pointers, columns, conjugate(values) if adjoint_a else values, dense
    return apply(PRODUCT, inputs, name, {"sizes": sizes, "transposed": adjoint_a})


@applies(PRODUCT, ROW_POINTERS, COLUMNS)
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
