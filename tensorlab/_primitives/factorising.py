"""Factorising matrices. LAPACK does the work, in double precision, through NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlab._core.dtypes import as_dtype
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import INEXACT, broadcast_shape, check_kind
from tensorlab._core.shape import Shape, compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.folding import wide
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.elimination import square_shape

BY_LAPACK = "No loop of ours runs: LAPACK factorises each matrix, through NumPy."


def _by_lapack(id: str, node: str, rule: Callable[..., Any], factorise: Callable[..., Any]) -> Op:
    def plan(on: Target, out: Any, /, *inputs: Layout, **settings: Any) -> Run:
        @np.errstate(all="ignore")
        def run(*buffers: Array) -> Any:
            pairs = zip(buffers, inputs, strict=True)
            arrays = (each.reshape(x.shape).astype(wide(x.dtype)) for each, x in pairs)
            try:
                found = factorise(*arrays, **settings)
            except np.linalg.LinAlgError as error:
                raise Refusal(
                    f"failed: {error}. Look for NaN or infinities in the input."
                ) from None
            if type(out) is not list:
                return found.astype(out.dtype).ravel()
            return [part.astype(to.dtype).ravel() for part, to in zip(found, out, strict=True)]

        return run

    why = "LAPACK runs on the host."
    return Op(id, node, Kind.OTHER, rule, plan, no_kernel=BY_LAPACK, on_host=why)


def _sides(op: str, x: TensorBase) -> tuple[Callable[..., Shape], Any, Any, Any]:
    """A function that puts the batch before some sizes; the rows, the columns, and the lesser."""
    check_kind(op, x._dtype, INEXACT)
    if x.ndim in (0, 1):
        raise invalid(f"{op} takes matrices, and got shape {x._shape}. A matrix has two axes.")
    shape: Shape = x._shape or (None, None)
    m, n = shape[-2:]
    least = 0 if 0 in (m, n) else None if None in (m, n) else min(m, n)
    return (lambda *sizes: x._shape and (*x._shape[:-2], *sizes)), m, n, least


def _turns(vectors: Array) -> Array:
    """For each column, the factor of size 1 that makes its largest element real and positive.

    A vector's sign is arbitrary, and LAPACK's choice depends on its build. Near ties go to the first.
    """
    if not vectors.size:
        return np.ones((1, vectors.shape[-1]))
    sizes = abs(vectors)
    first = (sizes > sizes.max(-2, keepdims=True) - 1e-9).argmax(-2, keepdims=True)
    return np.sign(np.take_along_axis(vectors, first, -2)).conj()


def _finite_part(a: Array) -> tuple[Array, Any]:
    """LAPACK gives up on a whole batch for one NaN. So: zeros for such matrices, and which they are."""
    spoilt = ~np.isfinite(a).all((-2, -1))
    a[spoilt] = 0
    return a, spoilt


def _cholesky(a: Array) -> Array:
    try:
        return np.linalg.cholesky(a)
    except np.linalg.LinAlgError:
        return np.stack([*map(_cholesky, a)]) if a.ndim > 2 else np.tril(np.full_like(a, np.nan))


def _qr_rule(x: TensorBase, full_matrices: bool) -> list[Spec]:
    batched, m, n, least = _sides("qr", x)
    inner = m if full_matrices else least
    return [(batched(m, inner), x._dtype), (batched(inner, n), x._dtype)]


def _qr(a: Array, full_matrices: bool) -> Any:
    return np.linalg.qr(a, "complete" if full_matrices else "reduced")


def _svd_rule(x: TensorBase, full_matrices: bool, compute_uv: bool) -> list[Spec]:
    batched, m, n, least = _sides("svd", x)
    vectors = [(batched(side, side if full_matrices else least), x._dtype) for side in (m, n)]
    return [(batched(least), x._dtype.real_dtype), *vectors * compute_uv]


def _svd(a: Array, full_matrices: bool, compute_uv: bool) -> list[Array]:
    a, spoilt = _finite_part(a)
    if compute_uv:
        u, s, adjoint = np.linalg.svd(a, full_matrices)
        turns, count = _turns(adjoint.mT.conj()), s.shape[-1]
        u[..., :count] *= turns[..., :count]
        parts = [s, u, adjoint.mT.conj() * turns]
    else:
        parts = [np.linalg.svd(a, compute_uv=False)]
    for part in parts:
        part[spoilt] = np.nan
    return parts


def _eigen_rule(op: str, least_dtype: Any) -> Callable[..., list[Spec]]:
    def rule(x: TensorBase, compute_v: bool) -> list[Spec]:
        shape = square_shape(op, x)
        dtype = as_dtype(np.promote_types(x._dtype._numpy, least_dtype))
        return [(shape and shape[:-1], dtype), *[(shape, dtype)] * compute_v]

    return rule


def _eigh(a: Array, compute_v: bool) -> list[Array]:
    if not np.isfinite(np.tril(a)).all():
        raise np.linalg.LinAlgError("the matrix is not finite")
    if not compute_v:
        return [np.linalg.eigvalsh(a)]
    values, vectors = np.linalg.eigh(a)
    return [values, vectors * _turns(vectors)]


def _eig(a: Array, compute_v: bool) -> list[Array]:
    values, *vectors = np.linalg.eig(a) if compute_v else [np.linalg.eigvals(a)]
    if a.dtype.kind == "c":  # Only these does TensorFlow put in order.
        order = abs(values).argsort(kind="stable")
        values = np.take_along_axis(values, order, -1)
        vectors = [np.take_along_axis(each, order[..., None, :], -1) for each in vectors]
    return [values, *vectors]


def _pinv_rule(x: TensorBase, rcond: TensorBase) -> Spec:
    batched, m, n, _ = _sides("pinv", x)
    if not compatible(batched(), broadcast_shape("pinv", batched(), rcond._shape)):
        raise invalid(f"pinv got rcond of shape {rcond._shape}. Give one, or one for each matrix.")
    return batched(n, m), x._dtype


def _pinv(a: Array, rcond: Array) -> Array:
    a, spoilt = _finite_part(a)
    inverse = np.linalg.pinv(a, rcond)
    inverse[spoilt] = np.nan
    return inverse


CHOLESKY = _by_lapack(
    "cholesky", "Cholesky", lambda x: (square_shape("cholesky", x), x._dtype), _cholesky
)
QR = _by_lapack("qr", "Qr", _qr_rule, _qr)
SVD = _by_lapack("svd", "Svd", _svd_rule, _svd)
EIGH = _by_lapack("eigh", "SelfAdjointEigV2", _eigen_rule("eigh", np.float16), _eigh)
EIG = _by_lapack("eig", "Eig", _eigen_rule("eig", np.complex64), _eig)
PINV = _by_lapack("pinv", "pinv", _pinv_rule, _pinv)
