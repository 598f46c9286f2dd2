"""Ragged tensors."""

from tests.oracle.tolerated._outcomes import says


def _truth_of_numbers(op, call, ours, theirs):
    refused = op in ("reduce_any", "reduce_all") and says(ours, "takes booleans")
    return refused and hasattr(call.args[0], "row_splits")


DIFFERENCES = {_truth_of_numbers: "`reduce_any` or `reduce_all` of ragged numbers"}
