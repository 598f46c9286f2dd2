"""Cutting a tensor into several along one axis. These ops have a result for each piece."""

import reprlib
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import checked_axis
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels.folding import around
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype

MOST_PIECES = 2**24
MANY_PIECES = 32  # With more, launches cost more than copying, so NumPy copies those that it can.


def _check_count(op: str, count: int) -> None:
    if not 0 <= count <= MOST_PIECES:
        raise invalid(
            f"{op} was asked for a list of {count:,} tensors, and makes from 0 to {MOST_PIECES:,}. "
            "Keep them in one tensor with tl.reshape, and index that."
        )


def _check_splits(splits: Any, size: int, where: str) -> None:
    if isinstance(splits, int):
        if size % splits:
            raise invalid(
                f"split cannot cut {where} into {splits} equal parts. "
                f"Give a count that divides {size}, or a list of sizes."
            )
    elif (
        min(splits, default=0) < -1
        or splits.count(-1) > 1
        or (sum(splits) + 1 > size if -1 in splits else sum(splits) != size)
    ):
        raise invalid(
            f"split cannot cut {where} into sizes {reprlib.repr(list(splits))}. "
            f"They must add up to {size}; one may be -1, for the rest."
        )


def _lengths(splits: Any, axis: int, shape: Shape) -> Sequence[int | None]:
    size = shape[axis]
    if size is not None and (isinstance(splits, int) or None not in splits):
        _check_splits(splits, size, f"axis {axis} of shape {shape}")
    if isinstance(splits, int):
        return [None if size is None else size // splits] * splits
    rest = None if size is None or None in splits else size - sum(splits) - 1
    return [rest if length == -1 else length for length in splits]


def _split_rule(x: TensorBase, splits: Any, axis: int) -> list[Spec]:
    """``splits`` is a count of equal pieces, or their sizes, of which one may be -1 for the rest."""
    count, shape = splits if isinstance(splits, int) else len(splits), x._shape
    _check_count("split", count)
    if shape is None:
        return [(None, x._dtype)] * count
    at = checked_axis("split", axis, shape)
    return [((*shape[:at], n, *shape[at + 1 :]), x._dtype) for n in _lengths(splits, at, shape)]


def _unstack_rule(x: TensorBase, num: int, axis: int) -> list[Spec]:
    shape = x._shape
    if shape is not None:
        at = checked_axis("unstack", axis, shape)
        if shape[at] not in (None, num):
            raise invalid(
                f"unstack got num={num} for axis {at} of shape {shape}. "
                f"Leave num out, or pass {shape[at]}."
            )
        shape = shape[:at] + shape[at + 1 :]
    _check_count("unstack", num)
    return [(shape, x._dtype)] * num


@moves_any_dtype
def _plan_pieces(on: Target, pieces: list[Layout], x: Layout, axis: int, **_: Any) -> Run:
    """Seen as a matrix, ``x`` is cut into bands of columns."""
    outer, count, inner = around(x.shape, axis)
    if outer == 1 and len(pieces) > MANY_PIECES and on.is_tuned(x.dtype, x.size) and not on.is_gpu:
        if len(set(pieces)) == 1:
            rows = len(pieces), pieces[0].size
            return lambda x: list(map(np.ndarray.copy, x.reshape(rows)))
        edges = list(pairwise(accumulate((piece.size for piece in pieces), initial=0)))
        return lambda x: [x[start:stop].copy() for start, stop in edges]
    strides, steps, start = on.integers((count * inner, 1)), [], 0
    for piece, alike in groupby(pieces):
        width, count = piece.size // max(outer, 1), len(list(alike))
        starts = range(start, start + count * width, width) if width else [start] * count
        steps.append((on.launcher(piece), starts, on.integers((outer, width))))
        start += count * width
    return lambda x: [
        launch(x, start, shape, strides) for launch, starts, shape in steps for start in starts
    ]


SPLIT = Op("split", "split", Kind.MOVE, _split_rule, _plan_pieces, moves=(0,))
UNSTACK = Op("unstack", "unstack", Kind.MOVE, _unstack_rule, _plan_pieces, moves=(0,))
