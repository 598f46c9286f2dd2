import numpy as np
import pytest

import tensorlab as tl
from tests.cases import assert_same


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (1, tl.int32),
        (2**31, tl.int64),
        (1.5, tl.float32),
        ([1, 2.5], tl.float32),
        (True, tl.bool),
        (1j, tl.complex128),
        ("text", tl.string),
        ([], tl.float32),
        (range(3), tl.int32),
        (np.arange(3, dtype=np.uint8), tl.uint8),
        (np.array([1], ">i2"), tl.int16),
        ([np.zeros(2), np.ones(2)], tl.float64),
        ([np.float16(1)], tl.float16),
        (np.array(["a"]), tl.string),
        (tl.TensorShape([2]), tl.int32),
    ],
)
def test_the_dtype_that_a_value_gets(value, dtype):
    assert tl.constant(value).dtype is dtype


def _list_that_holds_itself():
    endless = []
    endless.append(endless)
    return endless


@pytest.mark.parametrize(
    ("value", "dtype", "error", "words"),
    [
        ([[1], [1, 2]], None, ValueError, "non-rectangular.*ragged"),
        ([["a"], ["a", "b"]], None, ValueError, "non-rectangular"),
        (["a", 1], None, ValueError, "mixed types"),
        ([True, 2], None, ValueError, "mixed types"),
        (None, None, ValueError, "NoneType"),
        (2**70, None, ValueError, "outside the range"),
        (1e40, None, ValueError, "float64"),
        (np.array(["2020"], "M8[Y]"), None, ValueError, "astype"),
        (_list_that_holds_itself(), None, ValueError, "nest"),
        (1.5, tl.int32, TypeError, "cast"),
        ("1", tl.int32, TypeError, "cast"),
        (1, "nonsense", TypeError, "not a dtype"),
    ],
    ids=lambda _: "",
)
def test_what_cannot_be_converted(value, dtype, error, words):
    with pytest.raises(error, match=words):
        tl.constant(value, dtype)


def test_a_tensor_does_not_follow_the_array_that_it_was_made_from():
    array = np.ones(3)
    tensors = [tl.constant(array), tl.convert_to_tensor(array), tl.reshape(array, [3])]
    array[:] = 7
    assert_same(tensors, [np.ones(3)] * 3)


@pytest.mark.parametrize(
    "laid_out",
    [np.asfortranarray, lambda a: a[::-1, ::-2], lambda a: np.broadcast_to(a[0], (2, 4))],
    ids=["fortran", "reversed", "read-only"],
)
def test_an_arrays_layout_does_not_matter(laid_out):
    array = laid_out(np.arange(12, dtype=np.float32).reshape(3, 4))
    assert_same(tl.add(array, array), array * 2)
    assert_same(tl.reshape(array, [-1]), array.ravel())


def test_a_number_follows_the_tensor_on_either_side():
    x = tl.constant([-1.0, 2.0])
    assert_same([tl.maximum(0, x), tl.maximum(x, 0)], [np.float32([0, 2])] * 2)
    assert_same(np.ones(2) + x, np.float32([0, 3]))


def test_tensors_inside_lists_are_stacked():
    assert_same(tl.convert_to_tensor([[tl.constant(1.0), 2], [3, 4]]), np.float32([[1, 2], [3, 4]]))


def test_strings_keep_every_byte():
    assert tl.constant(["张", b"a\0"]).numpy().tolist() == ["张".encode(), b"a\0"]
