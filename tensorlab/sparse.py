"""Sparse tensors, as in ``tf.sparse``."""

from tensorlab._ops.sparse.converting import eye, from_dense, from_scipy, to_dense, to_scipy
from tensorlab._ops.sparse.maths import add, coalesce, map_values, maximum, minimum, softmax
from tensorlab._ops.sparse.moving import concat, reorder, reshape, retain, slice, transpose
from tensorlab._ops.sparse.products import sparse_dense_matmul
from tensorlab._ops.sparse.reductions import reduce_max, reduce_sum
from tensorlab._ops.sparse.resizing import expand_dims, reset_shape, split
from tensorlab._ops.sparse.rows import fill_empty_rows, to_indicator
from tensorlab._ops.sparse.tensor import SparseTensor

__all__ = [
    "SparseTensor",
    "add",
    "coalesce",
    "concat",
    "expand_dims",
    "eye",
    "fill_empty_rows",
    "from_dense",
    "from_scipy",
    "map_values",
    "maximum",
    "minimum",
    "reduce_max",
    "reduce_sum",
    "reorder",
    "reset_shape",
    "reshape",
    "retain",
    "slice",
    "softmax",
    "sparse_dense_matmul",
    "split",
    "to_dense",
    "to_indicator",
    "to_scipy",
    "transpose",
]
