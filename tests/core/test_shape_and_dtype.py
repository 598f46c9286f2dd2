import pickle

import numpy as np
import pytest

import tensorlab as tl
from tests.cases import ANY


def test_a_shape_acts_as_a_tuple():
    shape = tl.TensorShape([2, 3])
    assert shape == (2, 3) and shape == [2, 3] and shape != [2] and shape != "ab"
    assert (len(shape), shape[-1], list(shape), hash(shape)) == (2, 3, [2, 3], hash((2, 3)))
    assert repr(shape[:0] + 1 + shape[::-1] + shape) == "TensorShape([1, 3, 2, 2, 3])"
    assert pickle.loads(pickle.dumps(shape)) == shape


def test_a_partly_known_shape():
    shape = tl.TensorShape([None, 3])
    assert (shape.rank, shape.num_elements(), shape.is_fully_defined()) == (2, None, False)
    assert shape.merge_with([2, None]) == (2, 3)
    assert shape.is_compatible_with([5, 3]) and not shape.is_compatible_with([5, 4])
    with pytest.raises(ValueError, match="incompatible"):
        shape.merge_with([3])
    with pytest.raises(ValueError, match="rank 3"):
        shape.with_rank(3)


def test_a_shape_of_unknown_rank():
    shape = tl.TensorShape(None)
    assert (shape.rank, shape[0], str(shape), bool(shape)) == (None, None, "<unknown>", False)
    assert shape.with_rank(2) == [None, None]
    with pytest.raises(ValueError, match="unknown"):
        shape.as_list()


@pytest.mark.parametrize(("dims", "error"), [([-1], ValueError), ([1.5], TypeError)])
def test_what_is_not_a_size(dims, error):
    with pytest.raises(error):
        tl.TensorShape(dims)


@pytest.mark.parametrize("numpy", [np.dtype(name) for name in ANY], ids=str)
def test_each_spelling_of_a_dtype_gives_one_object(numpy):
    dtype = tl.as_dtype(numpy)
    assert dtype is getattr(tl, dtype.name) is tl.as_dtype(dtype.name)
    assert dtype is pickle.loads(pickle.dumps(dtype))
    assert np.dtype(dtype.as_numpy_dtype) == numpy
    assert dtype.is_integer == np.issubdtype(numpy, np.integer)
    assert dtype.is_floating == np.issubdtype(numpy, np.floating)


def test_the_limits_of_a_dtype():
    assert (tl.int8.min, tl.uint16.max, tl.float16.max) == (-128, 65535, 65504)
    assert tl.complex64.real_dtype is tl.float32
    with pytest.raises(TypeError, match="no smallest"):
        tl.string.max  # noqa: B018
