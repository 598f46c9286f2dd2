"""Checking that row splits or row lengths cut a buffer into rows, with nothing left over."""

import numpy as np

from tensorlab._kernels import Array, Refusal, Sizes


def checked_splits(shape: Sizes, dtype: np.dtype, splits: Array, count: Array) -> Array:
    """No kernel runs: NumPy compares each split with the next, and the splits pass through."""
    if splits[0] != 0 or splits[-1] != count:
        raise Refusal(
            f"got row_splits from {splits[0]} to {splits[-1]} for {count} values. "
            f"They must start at 0 and end at {count}."
        )
    falls = np.flatnonzero(splits[1:] < splits[:-1])
    if falls.size:
        at = falls[0]
        raise Refusal(
            f"got row_splits that fall from {splits[at]} to {splits[at + 1]}, so row {at} would end "
            "before it starts. If these are lengths, use from_row_lengths."
        )
    return splits


def checked_lengths(shape: Sizes, dtype: np.dtype, lengths: Array, count: Array) -> Array:
    """No kernel runs: NumPy adds the lengths up, and they pass through."""
    wrong = np.flatnonzero((lengths < 0) | (lengths > count))
    if wrong.size:
        raise Refusal(
            f"got length {lengths[wrong[0]]} for row {wrong[0]}. "
            f"With {count} values, each length must be from 0 to {count}."
        )
    if lengths.sum() != count:
        raise Refusal(
            f"got row_lengths that add up to {lengths.sum()} for {count} values. "
            "Every value must be in exactly one row."
        )
    return lengths
