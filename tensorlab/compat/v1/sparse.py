"""TensorFlow 1's ``tf.sparse``."""

from tensorlab.compat.v1._inputs import sparse_placeholder as placeholder
from tensorlab.compat.v1._signatures import sparse_add as add
from tensorlab.compat.v1._signatures import sparse_concat as concat
from tensorlab.compat.v1._signatures import sparse_reduce_max as reduce_max
from tensorlab.compat.v1._signatures import sparse_reduce_sum as reduce_sum
from tensorlab.sparse import (
    SparseTensor,
    coalesce,
    eye,
    from_dense,
    from_scipy,
    map_values,
    reorder,
    reshape,
    retain,
    slice,
    sparse_dense_matmul,
    to_dense,
    to_scipy,
    transpose,
)

matmul = sparse_dense_matmul

__all__ = [
    "SparseTensor",
    "add",
    "coalesce",
    "concat",
    "eye",
    "from_dense",
    "from_scipy",
    "map_values",
    "matmul",
    "placeholder",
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
