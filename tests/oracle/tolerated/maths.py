"""Statistics, segments and linear algebra."""

from tests.oracle.tolerated._outcomes import failed, says


def _mixed_bounds(op, call, ours, theirs):
    return op == "linalg.band_part" and not failed(ours) and says(theirs, "expected to be a int")


def _broadcast_equations(op, call, ours, theirs):
    exact = op == "linalg.lstsq" and call.kwargs.get("fast") is False
    return exact and not failed(ours) and call.args[0].shape[:-2] != call.args[1].shape[:-2]


DIFFERENCES = {
    _mixed_bounds: "Sizes and indices of unusual or mixed integer dtypes",
    _broadcast_equations: "Batch axes in `einsum` without `->`, and in `lstsq` with `fast=False`",
}
