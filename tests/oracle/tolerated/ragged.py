"""Ragged tensors."""

from tests.oracle.tolerated._outcomes import failed, says


def _truth_of_numbers(op, call, ours, theirs):
    is_ragged = bool(call.args) and hasattr(call.args[0], "row_splits")
    return (
        op in ("reduce_any", "reduce_all")
        and is_ragged
        and says(ours, "takes booleans")
        and not failed(theirs)
    )


DIFFERENCES = {_truth_of_numbers: "`reduce_any` or `reduce_all` of ragged numbers"}
