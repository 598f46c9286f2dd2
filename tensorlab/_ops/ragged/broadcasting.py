"""Lining up the values of ragged and dense operands, for an op that works element by element.

As between dense tensors, shapes line up from the right and a size of 1 stretches. A ragged axis
never stretches, and must meet rows of its own lengths.
"""

from collections.abc import Sequence
from functools import reduce

from tensorlab._core.dtypes import int64
from tensorlab._core.errors import invalid
from tensorlab._kernels import Array
from tensorlab._ops import constants, logic
from tensorlab._ops.gathering import gather
from tensorlab._ops.ragged.nested import Nested, deepened, expanded
from tensorlab._ops.ragged.partitions import Partition, checked, listed, of_lengths
from tensorlab._tensor.tensor import Tensor


def _check_lengths(wanted: Array, own: Array, stretches: Array) -> None:
    if not stretches and (wanted != own).any():
        first = (wanted != own).argmax()
        raise invalid(
            f"Cannot broadcast rows of lengths {listed(wanted)} and {listed(own)}: {wanted[first]} "
            f"meets {own[first]}.\nShapes line up from the right, and only a uniform size of 1 "
            "stretches. For one value to each row, pass a column."
        )


def _is_one(width: object) -> bool:
    return type(width) is int and width == 1


def _picked(values: Tensor, picks: Tensor | None) -> Tensor:
    return values if picks is None else gather(values, picks)


def _common_partition(level: Sequence[Partition], picks: list[Tensor | None]) -> Partition:
    """The result's partition of one axis. ``picks`` says which of its own rows each operand offers."""
    sized = [
        (each.width, _picked(each.lengths, rows))
        for each, rows in zip(level, picks, strict=True)
        if not _is_one(each.width)
    ] or [(1, _picked(level[0].lengths, picks[0]))]
    # Ragged lengths lead, then a known width. One that only a graph's run knows may yet be 1.
    sized.sort(key=lambda pair: (pair[0] is not None, isinstance(pair[0], Tensor)))
    width, lengths = sized[0]
    if isinstance(width, Tensor):
        width, lengths = (
            reduce(lambda a, b: logic.select(logic.equal(a, 1), b, a), each)
            for each in zip(*sized, strict=True)
        )
    for own_width, own in sized:
        if own is not lengths:
            stretches = isinstance(own_width, Tensor) and logic.equal(own_width, 1)
            lengths = checked(_check_lengths, lengths, own, stretches)
    return of_lengths(lengths, width)


def _next_picks(own: Partition, picks: Tensor | None, result: Partition) -> Tensor | None:
    """Which of an operand's items each of the result's reads. ``None`` means all, in order."""
    stretches = _is_one(own.width) and not _is_one(result.width)
    if picks is None and not stretches and not isinstance(own.width, Tensor):
        return None
    rows, places = result.positions()
    moves = constants.cast(logic.not_equal(_picked(own.lengths, picks), 1), int64)
    return gather(_picked(own.starts, picks), rows) + places * gather(moves, rows)


def broadcast(operands: Sequence[Nested]) -> tuple[list[Tensor], tuple[Partition, ...]]:
    """Flat values that broadcast as dense tensors do, and the partitions of the result."""
    flats = [x.flat for x in operands]
    outer = {i: x for i, x in enumerate(operands) if x.partitions or x.flat.ndim != 0}
    if len(outer) < 2:
        return flats, next((x.partitions for x in outer.values()), ())
    rank = max(x.rank for x in outer.values())
    depth = max(rank - x.rank + x.depth if x.partitions else 0 for x in outer.values())
    # One that reaches no partitioned axis is left to the dense op.
    outer = {i: x for i, x in outer.items() if x.partitions or x.rank >= rank - depth}
    if len({(x.rank, *(id(each.splits) for each in x.partitions)) for x in outer.values()}) == 1:
        return flats, next(iter(outer.values())).partitions

    levels = []
    for i, x in outer.items():
        while x.rank < rank:
            x = expanded(x, 0)
        x = deepened(x, depth).in_one_row()
        flats[i] = x.flat
        levels.append(x.partitions)
    picks: list[Tensor | None] = [None] * len(outer)
    partitions = []
    for level in zip(*levels, strict=True):
        partitions.append(_common_partition(level, picks))
        picks = [_next_picks(*pair, partitions[-1]) for pair in zip(level, picks, strict=True)]
    for i, rows in zip(outer, picks, strict=True):
        flats[i] = _picked(flats[i], rows)
    return flats, tuple(partitions[1:])
