"""Sort keys and shuffles, against naive versions."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab import text
from tensorlab._text.keys import ranks_of
from tensorlab._text.shuffling import Shuffler

LENGTHS = st.integers(0, 600) | st.integers(0, 2**31 - 1) | st.sampled_from([65_536, 2**31 - 1])


def zipped_bits(a, b):
    return sum((a >> i & 1) * 2 * 4**i + (b >> i & 1) * 4**i for i in range(31))


def test_the_first_length_takes_the_higher_bit():
    assert [text.interleave_keys(a, b) for a, b in [(1, 0), (0, 1), (3, 5)]] == [2, 1, 27]


@given(st.lists(st.tuples(LENGTHS, LENGTHS)))
def test_numbers_and_arrays_give_the_exact_key(pairs):
    expected = [zipped_bits(*pair) for pair in pairs]
    assert [text.interleave_keys(*pair) for pair in pairs] == expected
    a, b = np.array(pairs, np.int32).reshape(-1, 2).T
    assert text.interleave_keys(a, b).tolist() == expected


def test_arrays_broadcast_and_each_kind_of_input_gets_its_kind_back():
    assert text.interleave_keys([[0], [1]], [0, 1]).tolist() == [[0, 1], [2, 3]]
    assert type(text.interleave_keys(np.uint8(255), np.uint8(255))) is int
    keys = text.interleave_keys(tl.constant([3]), 5)
    assert keys.dtype == tl.int64 and keys.numpy().tolist() == [27]


@pytest.mark.parametrize("bad", [-1, 2**31, 2**70, [1, -1], np.array([2**63], np.uint64)])
def test_a_length_out_of_range_is_refused(bad):
    for pair in [(bad, 1), (1, bad)]:
        with pytest.raises(ValueError, match=r"from 0 to 2\*\*31 - 1"):
            text.interleave_keys(*pair)


@pytest.mark.parametrize("bad", [1.5, ["a", "b"], None])
def test_what_is_no_length_is_refused(bad):
    with pytest.raises(TypeError, match="takes integers"):
        text.interleave_keys(bad, 1)


def test_interleaved_order_is_not_the_order_that_packing_needs():
    pairs = sorted([(3, 1), (2, 7)], key=lambda pair: text.interleave_keys(*pair), reverse=True)
    assert [first for first, _ in pairs] == [2, 3]


@given(st.lists(st.lists(st.integers(-2, 2), max_size=2)), st.sampled_from([list, tuple, sum, str]))
def test_ranks_compare_as_their_keys_do(items, form):
    keys = list(map(form, items))
    ranks = ranks_of(keys)
    assert (ranks[:, None] < ranks).tolist() == [[a < b for b in keys] for a in keys]


@pytest.mark.parametrize("count", [0, 1, 2, 3, 64, 65, 5000])
def test_a_permutation_is_the_one_that_python_draws(count):
    ours, pythons = Shuffler(count), random.Random(count)
    for _ in range(2):
        assert ours.permutation(count).tolist() == pythons.sample(range(count), count)
    assert ours.random_state == pythons.getstate()
