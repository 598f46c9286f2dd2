"""Statistics, segments and linear algebra."""

import numpy as np

from tests.oracle.tolerated._outcomes import failed, says


def _mixed_bounds(op, call, ours, theirs):
    return op == "linalg.band_part" and not failed(ours) and says(theirs, "expected to be a int")


def _broadcast_equations(op, call, ours, theirs):
    exact = op == "linalg.lstsq" and call.kwargs.get("fast") is False
    return exact and not failed(ours) and call.args[0].shape[:-2] != call.args[1].shape[:-2]


def _erf_of_infinity(op, call, ours, theirs):
    if op != "math.erf" or failed(ours) or failed(theirs):
        return False
    x, ours, theirs = (getattr(each, "values", each) for each in (call.args[0], ours, theirs))
    fixed = np.where(np.isinf(x), np.sign(x), theirs)
    return (
        x.dtype == np.float64 and np.isinf(x).any() and np.allclose(ours, fixed, 1e-12, 1e-12, True)
    )


def _unwritten_triangle(op, call, ours, theirs):
    if op != "linalg.cholesky" or failed(ours) or failed(theirs):
        return False
    return np.isnan(ours).any() and np.allclose(ours, np.tril(theirs), 1e-4, 1e-4, equal_nan=True)


def _singular_within_rounding(op, call, ours, theirs):
    if op != "linalg.cholesky" or failed(ours) or failed(theirs) or not ours.size:
        return False
    x = call.args[0].astype(complex)
    return (abs(np.linalg.eigvalsh(x + x.mT.conj())[..., 0]) < 1e-6 * abs(x).max()).any()


def _unpaired_sizes(op, call, ours, theirs):
    return op == "tensordot" and says(ours, "cannot sum sizes") and not failed(theirs)


def _free_columns(op, call, ours, theirs):
    if op != "linalg.qr" or failed(ours) or failed(theirs) or not call.args[0].size:
        return False
    x, (q, r) = call.args[0], ours
    is_right = np.allclose(q @ r, x, atol=1e-4) and np.array_equal(r, np.triu(r))
    is_right &= np.allclose(q.mT.conj() @ q, np.eye(q.shape[-1]), atol=1e-4)
    return is_right and np.any(np.linalg.matrix_rank(x) < min(x.shape[-2:]))


def _rounded_through_floats(op, call, ours, theirs):
    if op != "Tensor.__round__" or failed(ours) or failed(theirs) or ours.dtype.kind not in "iu":
        return False
    exact = abs(ours.astype(float)) < 2**53
    return not exact.all() and np.array_equal(ours[exact], theirs[exact])


DIFFERENCES = {
    _rounded_through_floats: "Python's `round` of integers past 2**53",
    _unpaired_sizes: "`tensordot` over axes of unequal sizes, whose products agree",
    _free_columns: "`qr` with columns that depend on one another",
    _singular_within_rounding: "`cholesky` of a matrix that is singular within rounding",
    _unwritten_triangle: "`cholesky` of a matrix that is not positive definite",
    _erf_of_infinity: "`erf` of an infinite float64",
    _mixed_bounds: "Sizes and indices of unusual or mixed integer dtypes",
    _broadcast_equations: "Batch axes in `einsum` without `->`, and in `lstsq` with `fast=False`",
}
