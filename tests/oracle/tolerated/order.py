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


def _searching_nothing(op, call, ours, theirs):
    is_empty = op == "searchsorted" and any(each.size == 0 for each in call.arrays)
    return is_empty and failed(ours) != failed(theirs)


def _grid_of_flags_and_numbers(op, call, ours, theirs):
    return op == "meshgrid" and says(ours, "got bool and|and bool, ")


def _range_for_no_draws(op, call, ours, theirs):
    return says(ours, "integers from one range") and not failed(theirs) and theirs.size == 0


DIFFERENCES = {
    _grid_of_flags_and_numbers: "`x * mask`, where either is boolean",
    _range_for_no_draws: "A bad call with nothing to compute",
    _searching_nothing: "`searchsorted` of empty tensors",
    _sorting_nan: "`sort`, `argsort` and `top_k` with NaN",
    _negative_repeats: "A negative count in `repeat`'s vector",
    _grid_of_no_numbers: "A dtype or rank that TensorFlow has no kernel for",
}
