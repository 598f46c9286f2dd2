"""Tensors pass to and from PyTorch, by DLPack."""

import numpy as np
import pytest
import torch

import tensorlab as tl

DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES += ["float16", "float32", "float64", "complex64", "complex128"]


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (600, 700)])
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_round_trip_keeps_dtype_shape_and_values(dtype, shape):
    values = np.array(np.random.default_rng(0).integers(2, size=shape), dtype)
    theirs = torch.from_dlpack(tl.constant(values))
    assert theirs.dtype == getattr(torch, dtype)
    np.testing.assert_array_equal(theirs.numpy(), values, strict=True)
    np.testing.assert_array_equal(tl.constant(theirs).numpy(), values, strict=True)


def test_a_strided_tensor_arrives_in_order_and_ops_take_it():
    theirs = torch.arange(6.0).reshape(2, 3).T
    assert tl.constant(theirs).numpy().tolist() == [[0, 3], [1, 4], [2, 5]]
    assert (tl.ones([3, 2]) + theirs).numpy().tolist() == [[1, 4], [2, 5], [3, 6]]


def test_an_object_with_dlpack_alone_is_taken():
    theirs = torch.arange(3)

    class Capsule:
        __dlpack__, __dlpack_device__ = theirs.__dlpack__, theirs.__dlpack_device__

    assert tl.constant(Capsule()).numpy().tolist() == [0, 1, 2]


def test_pytorch_cannot_write_through_to_a_tensor():
    theirs = torch.ones(3)
    ours = tl.constant(theirs)
    theirs += 1
    torch.from_dlpack(ours).zero_()
    assert ours.numpy().tolist() == [1, 1, 1]


def test_memory_is_shared_when_asked_and_outlives_the_tensor():
    ours = tl.fill([600, 700], 7.0)
    theirs = torch.from_dlpack(ours, copy=False)
    assert theirs.data_ptr() == np.asarray(ours).ctypes.data
    del ours
    tl.fill([600, 700], 8.0)  # It would reuse the block, if that had been freed.
    assert bool((theirs == 7).all())


def test_a_variable_passes_too():
    assert torch.from_dlpack(tl.Variable([1.0, 2.0])).tolist() == [1, 2]


def test_a_tensor_with_a_history_is_refused_with_the_way_out():
    with pytest.raises(RuntimeError, match="detach"):
        tl.constant(torch.ones(3, requires_grad=True))
