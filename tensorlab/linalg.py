"""Matrices and batches of them, as in ``tf.linalg``."""

from tensorlab._ops.diagonals import diag, diag_part, tensor_diag, trace
from tensorlab._ops.elimination import det, inv, solve
from tensorlab._ops.matmul import matmul, matvec
from tensorlab._ops.sequences import eye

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
