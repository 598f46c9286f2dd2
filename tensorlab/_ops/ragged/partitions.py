"""A row partition: where a run of values is cut into rows."""

import reprlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.dtypes import int32, int64
from tensorlab._core.errors import invalid
from tensorlab._core.shortcuts import with_shortcuts
from tensorlab._kernels import Array
from tensorlab._ops import constants, gathering, padding, scans, scattering, sequences, shapes
from tensorlab._ops.repeating import row_of_each
from tensorlab._primitives.checks import CHECK_ROWS
from tensorlab._tensor.tensor import Tensor, apply, convert


class Partition(NamedTuple):
    """Row ``i`` runs from ``splits[i]`` to ``splits[i + 1]``."""

    splits: Tensor
    # The length of every row, if the axis is uniform. While an op builds a graph it may be a tensor.
    width: Any = None

    @property
    def nrows(self) -> Any:
        return shapes.size_along(self.splits, 0) - 1

    @property
    def starts(self) -> Tensor:
        return self.splits[:-1]

    @property
    def lengths(self) -> Tensor:
        return self.splits[1:] - self.starts

    def rowids(self) -> Tensor:
        """Each value's row."""
        return row_of_each(self.splits[1:])

    def positions(self) -> tuple[Tensor, Tensor]:
        """Each value's row, and its place in that row."""
        rows = self.rowids()
        return rows, count_to(self.splits[-1]) - gathering.gather(self.splits, rows)

    def counting_from(self, firsts: Tensor) -> Tensor:
        """A number for each value: row ``i`` counts up from ``firsts[i]``."""
        return gathering.gather(firsts - self.starts, self.rowids()) + count_to(self.splits[-1])


def count_to(count: Any) -> Tensor:
    return sequences.range(count, dtype=int64)


def of_lengths(lengths: Tensor, width: Any = None) -> Partition:
    return Partition(padding.pad(scans.cumsum(lengths), [[1, 0]]), width)


def of_rowids(rowids: Tensor, nrows: Any) -> Partition:
    return of_lengths(scattering.spread(rowids[:, None], constants.ones_like(rowids), [nrows]))


@with_shortcuts
def _even_splits(nrows: Any, width: Any) -> Tensor:
    return count_to(nrows + 1) * width


def uniform(nrows: Any, width: Any) -> Partition:
    return Partition(_even_splits(nrows, width), width)


def checked(check: Callable[..., None], first: Any, *others: Any) -> Tensor:
    """``first``, once ``check`` has seen all their values. In a graph, that is when it runs."""
    inputs = tuple(convert(each, hint=int64) for each in (first, *others))
    return apply(CHECK_ROWS, inputs, None, {"check": check})


def listed(lengths: Array) -> str:
    return reprlib.repr(lengths[:7].tolist())


def _check_same(splits: Array, others: Array) -> None:
    if not np.array_equal(splits, others):
        raise invalid(
            f"These tensors need rows of the same lengths, and have {listed(np.diff(splits))} "
            f"and {listed(np.diff(others))}. To combine unlike ones, pad them with .to_tensor()."
        )


def common(first: Partition, *others: Partition) -> Partition:
    """The first partition, once the others are known to equal it."""
    splits = first.splits
    for other in others:
        if other.splits is not first.splits:
            splits = checked(_check_same, splits, other.splits)
    return Partition(splits, first.width)


def as_vector(value: Any, what: str) -> Tensor:
    """A user's splits, lengths or row ids."""
    vector = convert(value, hint=int64 if isinstance(value, list | tuple | range) else None)
    if vector._dtype not in (int32, int64):
        raise ValueError(
            f"{what} must be int32 or int64, and is {vector._dtype.name}. Use tl.cast."
        )
    if vector.ndim not in (None, 1):
        raise ValueError(f"{what} must be a flat list of integers, and has shape {vector.shape}.")
    return vector
