import copy
import pickle

import numpy as np
import pytest

import tensorlab as tl
from tests.cases import assert_same

MATRIX = np.int32([[1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("value", "printed", "shown"),
    [
        (3, "3, shape=(), dtype=int32", "shape=(), dtype=int32, numpy=3"),
        ("a", "b'a', shape=(), dtype=string", "shape=(), dtype=string, numpy=b'a'"),
        (
            [1.0, 2.5],
            "[1.  2.5], shape=(2,), dtype=float32",
            "shape=(2,), dtype=float32, numpy=array([1. , 2.5], dtype=float32)",
        ),
        (
            [[True], [False]],
            "\n[[ True]\n [False]], shape=(2, 1), dtype=bool",
            "shape=(2, 1), dtype=bool, numpy=\narray([[ True],\n       [False]])",
        ),
    ],
)
def test_printing(value, printed, shown):
    assert str(tl.constant(value)) == f"tl.Tensor({printed})"
    assert repr(tl.constant(value)) == f"<tl.Tensor: {shown}>"


def test_a_scalar_acts_as_a_python_number():
    x = tl.constant(2.75)
    assert (int(x), float(x), complex(x), bool(x), f"{x:.1f}") == (2, 2.75, 2.75, True, "2.8")
    assert "abc"[tl.constant(1)] == "b"


def test_length_and_iteration_follow_the_first_axis():
    x = tl.constant(MATRIX)
    assert (len(x), x.ndim, x.get_shape()) == (2, 2, (2, 2))
    assert_same(list(x), list(MATRIX))


@pytest.mark.parametrize(
    ("protocol", "value", "error"),
    [
        (len, 1, TypeError),
        (iter, 1, TypeError),
        (int, [1], TypeError),
        (float, [1.0, 2.0], TypeError),
        (hash, 1, TypeError),
        (bool, [1, 2], ValueError),
    ],
)
def test_a_protocol_that_does_not_apply(protocol, value, error):
    with pytest.raises(error):
        protocol(tl.constant(value))


def test_nothing_writes_through_to_a_tensor():
    x = tl.constant(MATRIX)
    x.numpy()[:] = 0
    np.array(x)[:] = 0
    with pytest.raises(ValueError, match="read-only"):
        np.asarray(x)[:] = 0
    assert_same(x, MATRIX)


def test_asarray_shares_memory_and_dlpack_only_when_asked():
    x = tl.constant(MATRIX)

    class Sharing:
        __dlpack_device__ = x.__dlpack_device__

        def __dlpack__(self, **options):
            return x.__dlpack__(**{**options, "copy": False})

    assert np.shares_memory(np.asarray(x), np.asarray(x))
    assert np.shares_memory(np.from_dlpack(Sharing()), np.asarray(x))
    assert not np.shares_memory(np.from_dlpack(x), np.asarray(x))
    assert_same(tl.constant(Sharing()), MATRIX)


@pytest.mark.parametrize("value", [MATRIX, 1.5, ["a", ""], np.zeros((0, 2), bool)])
def test_pickling_and_copying(value):
    x = tl.constant(value)
    assert b"tensorlab._" not in pickle.dumps(x)
    assert_same([pickle.loads(pickle.dumps(x))[...], copy.deepcopy(x)], [x, x])


def test_unlike_things_are_unequal_rather_than_an_error():
    x = tl.constant([1, 2, 3])
    assert not (x == [1, 2]) and x != [1, 2]  # noqa: SIM201
    assert x not in [None]
