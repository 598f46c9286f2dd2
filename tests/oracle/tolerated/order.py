"""Sorting, repeating and shifting."""

import numpy as np

from tests.oracle.tolerated._outcomes import failed, says


def _sorting_nan(op, call, ours, theirs):
    is_sort = op in ("sort", "argsort", "math.top_k") and not failed(ours) and not failed(theirs)
    return is_sort and bool(np.isnan(call.args[0]).any())


def _negative_repeats(op, call, ours, theirs):
    return op == "repeat" and says(ours, r"repeats\[\d+\] = -") and not failed(theirs)


def _grid_of_no_numbers(op, call, ours, theirs):
    is_odd = op == "meshgrid" and call.args[0].dtype.kind in "bO"
    return is_odd and failed(theirs) and not failed(ours)


DIFFERENCES = {
    _sorting_nan: "`sort`, `argsort` and `top_k` with NaN",
    _negative_repeats: "A negative count in `repeat`'s vector",
    _grid_of_no_numbers: "A dtype or rank that TensorFlow has no kernel for",
}
