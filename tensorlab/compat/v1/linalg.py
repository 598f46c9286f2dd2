"""TensorFlow 1's ``tf.linalg``."""

from tensorlab.linalg import (
    det,
    diag,
    diag_part,
    eye,
    inv,
    matmul,
    matvec,
    solve,
    tensor_diag,
    trace,
)

__all__ = [
    "det",
    "diag",
    "diag_part",
    "eye",
    "inv",
    "matmul",
    "matvec",
    "solve",
    "tensor_diag",
    "trace",
]
