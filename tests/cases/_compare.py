"""One assertion for results of every kind: structure, dtype, shape and values."""

import numpy as np

from tests.cases._call import Ragged, Sparse, mapped

_ROUNDING = {2: 4e-3, 4: 1e-5, 8: 1e-12}


def _plain(value):
    if hasattr(value, "dense_shape"):
        return Sparse(*map(_plain, (value.indices, value.values, value.dense_shape)))
    if hasattr(value, "row_splits"):
        return Ragged(_plain(value.values), _plain(value.row_splits))
    value = value.numpy() if hasattr(value, "numpy") else value
    return np.asarray(value, object if isinstance(value, bytes) else None)


def to_numpy(result):
    """Any module's result, or a session's, as an array, a Sparse, a Ragged or a list of them."""
    if isinstance(result, list | tuple) and not hasattr(result, "dense_shape"):
        return [to_numpy(each) for each in result]
    return _plain(result)


def leaves(result):
    """The dense tensors or arrays that a result is made of, in order."""
    if hasattr(result, "dense_shape"):
        return [result.indices, result.values, result.dense_shape]
    if hasattr(result, "row_splits"):
        return [*leaves(result.values), result.row_splits]
    if isinstance(result, list | tuple):
        return [leaf for each in result for leaf in leaves(each)]
    return [result]


def assert_same(actual, expected, tolerance=1):
    actual, expected = to_numpy(actual), to_numpy(expected)
    forms = [mapped(each, lambda a: f"{a.dtype}{a.shape}") for each in (actual, expected)]
    assert forms[0] == forms[1], f"got {forms[0]}, expected {forms[1]}"
    for got, wanted in zip(leaves(actual), leaves(expected), strict=True):
        if wanted.dtype.kind in "fc" and tolerance:
            allowed = tolerance * _ROUNDING[wanted.real.dtype.itemsize]
            wide = np.result_type(wanted, np.float64)
            np.testing.assert_allclose(got.astype(wide), wanted.astype(wide), allowed, allowed)
        else:
            np.testing.assert_array_equal(got, wanted)
