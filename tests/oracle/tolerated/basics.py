"""Constants, shapes, indexing, arithmetic and sparse tensors."""

import numpy as np

from tests.oracle.tolerated._outcomes import failed, says


def _loose_integers(op, call, ours, theirs):
    return says(ours, r"must be (one integer|a list of (lists of )?integers); got")


def _mixed_integers(op, call, ours, theirs):
    widths = {array.dtype.name for array in call.arrays}
    return (
        op == "eye"
        and widths == {"int32", "int64"}
        and not failed(ours)
        and says(theirs, "expected to be a int")
    )


def _boolean_product(op, call, ours, theirs):
    return op == "Tensor.__mul__" and says(ours, "bool") and not failed(theirs)


def _skipped_checks(op, call, ours, theirs):
    if op == "unstack":
        return call.kwargs.get("num") == 0 and failed(ours) and theirs == []
    return op == "add_n" and len(call.args[0]) == 1 and says(ours, "takes integers or floats")


def _split_into_the_rest(op, call, ours, theirs):
    return op == "split" and np.ravel(call.args[1]).tolist() == [-1] and not failed(ours)


def _stray_error(op, call, ours, theirs):
    stray = isinstance(theirs, AssertionError | AttributeError | IndexError) or says(
        theirs, "truth value of an array"
    )
    bool_indices = op == "scatter_nd" and says(theirs, "EagerTensor of dtype bool")
    internal = type(theirs).__name__ == "InternalError"
    return failed(ours) and (stray or bool_indices or internal)


def _flags_expected(op, call, ours, theirs):
    return op in ("reduce_any", "reduce_all") and failed(ours) and says(theirs, "dtype bool")


def _index_list(op, call, ours, theirs):
    return op == "Tensor.__getitem__" and says(ours, "tl.gather") and failed(theirs)


def _sparse_outside(op, call, ours, theirs):
    unnoticed = not failed(theirs) or says(theirs, "Expected nrows >= value_rowids")
    return says(ours, "out of bounds for dense_shape") and unnoticed


def _sparse_unknown_size(op, call, ours, theirs):
    return says(ours, r"SparseTensor got dense_shape .*-1")


def _sparse_empty_scaling(op, call, ours, theirs):
    empty = not failed(ours) and 0 in getattr(ours, "dense_shape", ())
    return empty and says(theirs, "broadcasts dense to sparse only")


def _is_untidy(sparse):
    rows = list(map(tuple, sparse.indices.tolist()))
    return rows != sorted(set(rows))


def _sparse_untidy_rows(op, call, ours, theirs):
    by_rows = op in ("sparse.softmax", "edit_distance", "nn.embedding_lookup_sparse")
    sparse = [each for each in call.args if hasattr(each, "indices")]
    return by_rows and not failed(ours) and any(map(_is_untidy, sparse))


def _sparse_untidy_sum(op, call, ours, theirs):
    both_sparse = op == "sparse.add" and all(hasattr(each, "indices") for each in (ours, theirs))
    return both_sparse and (any(map(_is_untidy, call.args[:2])) or np.isnan(ours.values).any())


def _sparse_bad_perm(op, call, ours, theirs):
    return says(ours, "sparse.transpose got perm") and not failed(theirs)


def _loose_seed(op, call, ours, theirs):
    return says(ours, "A seed is one integer")


def _ragged_broadcast_padding(op, call, ours, theirs):
    return (
        op == "RaggedTensor.to_tensor" and not failed(ours) and says(theirs, "default_value.shape")
    )


def _mask_at_the_end(op, call, ours, theirs):
    from_the_end = op == "boolean_mask" and np.all(np.less(call.kwargs.get("axis") or 0, 0))
    return from_the_end and not failed(ours) and says(theirs, r"Shapes \(\) and")


def _unchecked_batch(op, call, ours, theirs):
    misfit = op == "gather_nd" and says(ours, "must start with the same")
    return misfit and np.size(call.args[1]) == 0 and not failed(theirs)


def _cast_out_of_range(op, call, ours, theirs):
    if op != "cast" or not isinstance(ours, np.ndarray) or failed(theirs):
        return False
    x = np.real(call.args[0])
    if ours.dtype.kind not in "iu" or np.asarray(x).dtype.kind != "f":
        return False
    inside = (np.iinfo(ours.dtype).min <= np.trunc(x)) & (x < np.iinfo(ours.dtype).max + 1.0)
    return not np.all(inside) and np.array_equal(ours[inside], theirs[inside])


DIFFERENCES = {
    _cast_out_of_range: "Casting a float that is out of range",
    _mask_at_the_end: "`boolean_mask` with `axis=-1`",
    _unchecked_batch: "A bad call with nothing to compute",
    _ragged_broadcast_padding: "A sensible call that TensorFlow trips over",
    _sparse_outside: "A sparse index outside the shape",
    _sparse_unknown_size: "A `dense_shape` with -1 in it",
    _sparse_empty_scaling: "A sensible call that TensorFlow trips over",
    _sparse_untidy_sum: "`sparse.add` of entries that are out of order, repeated or NaN",
    _sparse_untidy_rows: (
        "`sparse.softmax`, `edit_distance` or `embedding_lookup_sparse` of entries out of order"
    ),
    _sparse_bad_perm: "`sparse.transpose` with an axis twice",
    _loose_seed: "A seed that is not an integer",
    _loose_integers: "A size, count or axis that is a float, or has an extra axis",
    _mixed_integers: "Sizes and indices of unusual or mixed integer dtypes",
    _boolean_product: "`x * mask`, where either is boolean",
    _skipped_checks: "A bad call with nothing to compute",
    _split_into_the_rest: "A sensible call that TensorFlow trips over",
    _stray_error: "A bad call that fails inside TensorFlow's own code",
    _flags_expected: "`reduce_any` or `reduce_all` of numbers",
    _index_list: "`t[[0, 2]]`",
}
