"""Sparse tensors, as in ``tf.sparse``."""

from tensorlab._ops.sparse.converting import eye, from_dense, from_scipy, to_dense, to_scipy
from tensorlab._ops.sparse.maths import add, coalesce, map_values
from tensorlab._ops.sparse.moving import concat, reorder, reshape, retain, slice, transpose
from tensorlab._ops.sparse.products import sparse_dense_matmul
from tensorlab._ops.sparse.reductions import reduce_max, reduce_sum
from tensorlab._ops.sparse.tensor import SparseTensor

__all__ = [
    "SparseTensor",
    "add",
    "coalesce",
    "concat",
    "eye",
    "from_dense",
    "from_scipy",
    "map_values",
    "reduce_max",
    "reduce_sum",
    "reorder",
    "reshape",
    "retain",
    "slice",
    "sparse_dense_matmul",
    "to_dense",
    "to_scipy",
    "transpose",
]
