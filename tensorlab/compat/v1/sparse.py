"""TensorFlow 1's ``tf.sparse``."""

# ruff: noqa: F401
from tensorlab.compat.v1._inputs import sparse_placeholder as placeholder
from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals(), {"matmul": "sparse.sparse_dense_matmul"})
