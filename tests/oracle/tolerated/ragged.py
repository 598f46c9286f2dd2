"""Ragged tensors."""

from tests.oracle.tolerated._outcomes import failed, says


def _truth_of_numbers(op, call, ours, theirs):
    refused = op in ("reduce_any", "reduce_all") and says(ours, "takes booleans")
    return refused and hasattr(call.args[0], "row_splits")


def _ids_for_ragged_values(op, call, ours, theirs):
    misfit = op == "RaggedTensor.from_value_rowids" and says(ours, "Give one each")
    return misfit and hasattr(call.args[0], "row_splits") and failed(theirs)


def _equal_sizes_called_unequal(op, call, ours, theirs):
    is_ragged = op == "where" and any(hasattr(each, "row_splits") for each in call.args)
    return is_ragged and not failed(ours) and says(theirs, r"lengths='\s(\d+)\sb'dim_size='\s\1$")


DIFFERENCES = {
    _truth_of_numbers: "`reduce_any` or `reduce_all` of ragged numbers",
    _ids_for_ragged_values: "`from_value_rowids` with too many or too few ids for ragged values",
    _equal_sizes_called_unequal: "A sensible call that TensorFlow trips over",
}
