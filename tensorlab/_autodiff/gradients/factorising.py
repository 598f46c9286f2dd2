"""The gradients of factorisations. Each comes from differentiating the equation that defines it."""

from typing import Any

from tensorlab._ops import constants, factorising, joining, shapes
from tensorlab._ops.arithmetic import conjugate, divide_no_nan
from tensorlab._ops.diagonals import diag, diag_part
from tensorlab._ops.elimination import solve
from tensorlab._ops.matmul import matmul
from tensorlab._ops.matrix_parts import band_part, matrix_transpose
from tensorlab._primitives.factorising import CHOLESKY, EIG, EIGH, PINV, QR, SVD
from tensorlab._tensor.tensor import Tensor


def _adjoint(x: Tensor) -> Tensor:
    return matrix_transpose(x, conjugate=True)


def _inner(a: Tensor, b: Tensor) -> Tensor:
    return matmul(a, b, adjoint_a=True)


def _outer(a: Tensor, b: Tensor) -> Tensor:
    return matmul(a, b, adjoint_b=True)


def _lower_half(x: Tensor) -> Tensor:
    """The lower triangle with half the diagonal: with its adjoint, that makes a symmetric matrix."""
    return band_part(x, -1, 0) - diag(diag_part(x) * 0.5)


def _over_gaps(x: Tensor, values: Tensor) -> Tensor:
    """Cell ``(i, j)`` over ``values[j] - values[i]``, or 0 where those are equal."""
    return divide_no_nan(x, values[..., None, :] - values[..., None])


def _thin(q: Tensor, grad: Tensor, count: Any) -> tuple[Tensor, Tensor]:
    """The first columns and their gradient. The others must turn to stay at right angles to them."""
    first = q[..., :count]
    return first, grad[..., :count] - q[..., count:] @ _inner(grad[..., count:], first)


def _cholesky_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """As in TensorFlow it is symmetric, as if both triangles were read."""
    left = solve(out, _lower_half(_inner(out, grad)), adjoint=True)
    both = solve(out, _adjoint(left), adjoint=True)
    return (both + _adjoint(both)) * 0.5


def _qr_gradient(grads: Any, out: Any, x: Tensor, full_matrices: bool) -> Tensor:
    """A wide matrix's first columns decide ``q``. The rest of ``r`` follows from that."""
    count = shapes.size_along(diag_part(x), -1)
    q, of_q = _thin(out[0], grads[0], count)
    square = out[1][..., :count, :count]
    of_square, of_rest = grads[1][..., :count, :count], grads[1][..., :count, count:]
    of_q = of_q + _outer(x[..., count:], of_rest)
    half = _lower_half(_outer(square, of_square) - _inner(of_q, q))
    first = _adjoint(solve(square, _adjoint(of_q + q @ (half + _adjoint(half)))))
    return joining.concat([first, q @ of_rest], -1)


def _svd_gradient(grads: Any, out: Any, x: Tensor, full_matrices: bool, compute_uv: bool) -> Tensor:
    of_s = constants.cast(grads[0], x._dtype)
    if not compute_uv:
        _, u, v = factorising.svd(x)
        return _outer(u * of_s[..., None, :], v)
    s = constants.cast(out[0], x._dtype)
    (u, of_u), (v, of_v) = (_thin(out[n], grads[n], shapes.size_along(s, -1)) for n in (1, 2))
    left, right, row = _inner(u, of_u), _inner(v, of_v), s[..., None, :]
    turning = (left - _adjoint(left)) * row + s[..., None] * (right - _adjoint(right))
    phases = divide_no_nan(diag_part(left - _adjoint(left)), 2 * s)  # Zeros, for real matrices.
    within = u @ (_over_gaps(turning, s * s) + diag(of_s + phases))
    # A vector can also turn out of the space that its kind spans.
    beyond_u, beyond_v = divide_no_nan(of_u - u @ left, row), divide_no_nan(of_v - v @ right, row)
    return _outer(within + beyond_u, v) + _outer(u, beyond_v)


def _eigh_gradient(grads: Any, out: Any, x: Tensor, compute_v: bool) -> Tensor:
    values, vectors = out if compute_v else factorising.eigh(x)
    middle = diag(grads[0])
    if compute_v:
        middle = middle + _over_gaps(_inner(vectors, grads[1]), values)
    both = _outer(vectors @ middle, vectors)
    return _lower_half(both + _adjoint(both))


def _eig_gradient(grads: Any, out: Any, x: Tensor, compute_v: bool) -> Tensor:
    values, vectors = out if compute_v else factorising.eig(x)
    middle = diag(grads[0])
    if compute_v:
        turning = _inner(vectors, grads[1])
        stretch = (diag_part(turning) + conjugate(diag_part(turning))) * 0.5  # Lengths stay 1.
        turning = turning - _inner(vectors, vectors) * stretch[..., None, :]
        middle = middle + _over_gaps(turning, conjugate(values))
    return constants.cast(solve(vectors, _outer(middle, vectors), adjoint=True), x._dtype)


def _pinv_gradient(grad: Tensor, out: Tensor, x: Tensor, rcond: Tensor) -> Tensor:
    """An inverse's gradient, and a term each for what the columns and the rows do not span."""
    mixed = _outer(out, grad)
    columns, rows = _inner(grad, _outer(out, out)), _inner(out, mixed)
    inverse = _inner(out, _adjoint(mixed))
    return columns - x @ (out @ columns) + rows - rows @ (out @ x) - inverse


RULES: dict[Any, Any] = {
    CHOLESKY: (_cholesky_gradient,),
    QR: (_qr_gradient,),
    SVD: (_svd_gradient,),
    EIGH: (_eigh_gradient,),
    EIG: (_eig_gradient,),
    PINV: (_pinv_gradient, None),
}
