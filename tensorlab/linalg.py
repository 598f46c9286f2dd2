"""Matrices and batches of them, as in ``tf.linalg``."""

from tensorlab._ops.contraction import einsum, tensordot
from tensorlab._ops.diagonals import diag, diag_part, tensor_diag, trace
from tensorlab._ops.elimination import det, inv, solve
from tensorlab._ops.factorising import cholesky, eig, eigh, eigvals, eigvalsh, lstsq, pinv, qr, svd
from tensorlab._ops.matmul import matmul, matvec
from tensorlab._ops.matrix_parts import band_part, cross, matrix_transpose, set_diag
from tensorlab._ops.norms import global_norm, l2_normalize, norm
from tensorlab._ops.sequences import eye

__all__ = [
    "band_part",
    "cholesky",
    "cross",
    "det",
    "diag",
    "diag_part",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "einsum",
    "eye",
    "global_norm",
    "inv",
    "l2_normalize",
    "lstsq",
    "matmul",
    "matrix_transpose",
    "matvec",
    "norm",
    "pinv",
    "qr",
    "set_diag",
    "solve",
    "svd",
    "tensor_diag",
    "tensordot",
    "trace",
]
