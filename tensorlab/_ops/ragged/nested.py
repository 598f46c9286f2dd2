"""The form in which ragged ops see any tensor: flat values, under any number of partitions."""

from typing import Any, NamedTuple

from tensorlab._core.dtypes import int64
from tensorlab._ops import constants, gathering, joining, masking, shapes
from tensorlab._ops.ragged.partitions import Partition, of_lengths, uniform
from tensorlab._tensor.settings import fixed_integer
from tensorlab._tensor.tensor import Tensor


class Nested(NamedTuple):
    """Partition ``i`` makes axis ``i + 1``. With no partitions, this is a dense tensor."""

    flat: Tensor
    partitions: tuple[Partition, ...] = ()

    @property
    def depth(self) -> int:
        return len(self.partitions)

    @property
    def rank(self) -> int:
        if self.flat.ndim is None:
            raise ValueError(
                "Beside ragged tensors, a graph must know every tensor's rank. "
                "Give the placeholder a shape, with None for the sizes that vary."
            )
        return self.depth + self.flat.ndim

    @property
    def nrows(self) -> Any:
        return self.partitions[0].nrows if self.partitions else shapes.size_along(self.flat, 0)

    def axis(self, given: Any, extra: int = 0) -> int:
        """An axis counted from the front. ``extra`` is 1 where it may name a new, last axis."""
        axis = fixed_integer(given, "An axis")
        if 0 <= axis <= self.depth and self.partitions:
            return axis
        count = self.rank + extra
        if not -count <= axis < count:
            raise ValueError(
                f"Axis {axis} is out of range for a tensor of rank {self.rank}. "
                f"Use an axis from {-count} to {count - 1}."
            )
        return axis % count

    def below(self, depth: int = 1) -> "Nested":
        """Without the outermost partitions."""
        return Nested(self.flat, self.partitions[depth:])

    def under(self, *partitions: Partition) -> "Nested":
        return Nested(self.flat, partitions + self.partitions)

    def holding(self, flat: Tensor) -> "Nested":
        return Nested(flat, self.partitions)

    def in_one_row(self) -> "Nested":
        """With a new first axis of size 1, so that the old first axis has a partition too."""
        return self.under(uniform(1, self.nrows))

    def without_widths(self) -> "Nested":
        return Nested(self.flat, tuple(Partition(each.splits) for each in self.partitions))


def flat_sizes(x: Nested) -> list[Any]:
    return [shapes.size_along(x.flat, axis) for axis in range(x.rank - x.depth)]


def deepened(x: Nested, depth: int) -> Nested:
    """The same tensor with at least ``depth`` partitions: dense axes become uniform ones."""
    while x.depth < depth:
        count, width, *inner = flat_sizes(x)
        flat = shapes.reshape(x.flat, [count * width, *inner])
        x = Nested(flat, (*x.partitions, uniform(count, width)))
    return x


def folded(x: Nested, depth: int = 0) -> Nested:
    """The reverse: the innermost uniform partitions become dense axes, while over ``depth`` remain."""
    while x.depth > depth and (last := x.partitions[-1]).width is not None:
        flat = shapes.reshape(x.flat, [last.nrows, last.width, *flat_sizes(x)[1:]])
        x = Nested(flat, x.partitions[:-1])
    return x


def knowing_nrows(x: Nested, *counts: Any) -> Nested:
    """Tell a graph the number of rows, if it knows one of these ``counts``, which all equal that."""
    count = next((each for each in counts if isinstance(each, int)), None)
    if count is None or x.rank == 0 or isinstance(x.nrows, int):
        return x
    if not x.partitions:
        return Nested(shapes.reshape(x.flat, [count, *flat_sizes(x)[1:]]))
    splits, width = x.partitions[0]
    return x.below().under(Partition(shapes.reshape(splits, [count + 1]), width))


def take(x: Nested, picks: Tensor) -> Nested:
    """The rows whose numbers the vector ``picks`` lists."""
    taken = []
    for partition in x.partitions:
        starts = gathering.gather(partition.starts, picks)
        ends = gathering.gather(partition.splits, picks + 1)
        taken.append(of_lengths(ends - starts, partition.width))
        picks = taken[-1].counting_from(starts)
    return Nested(gathering.gather(x.flat, picks), tuple(taken))


def between(x: Nested, start: Any, stop: Any) -> Nested:
    """Neighbouring rows, which cost only their own length."""
    taken = []
    for partition in x.partitions:
        splits = partition.splits[start : stop + 1]
        start, stop = splits[0], splits[-1]
        taken.append(Partition(splits - start, partition.width))
    return Nested(x.flat[start:stop], tuple(taken))


def rearranged(x: Nested, axis: int, partition: Partition, picks: Tensor) -> Nested:
    """With a new partition for ``axis``, whose items are the old ones at ``picks``."""
    return take(x.below(axis), picks).under(*x.partitions[: axis - 1], partition)


def expanded(x: Nested, axis: int) -> Nested:
    """With a new axis of size 1."""
    if axis > x.depth or not x.partitions:
        return x.holding(shapes.expand_dims(x.flat, axis - x.depth))
    if axis == 0:
        return x.in_one_row()
    inner = x.below(axis - 1)
    return inner.under(*x.partitions[: axis - 1], uniform(inner.nrows, 1))


def merged(x: Nested, axis: int) -> Nested:
    """With ``axis`` and the next as one."""
    if axis > x.depth:
        sizes, at = flat_sizes(x), axis - x.depth
        sizes[at : at + 2] = [sizes[at] * sizes[at + 1]]
        return x.holding(shapes.reshape(x.flat, sizes))
    x = deepened(x, axis + 1)
    if axis == 0:
        return x.below()
    *above, outer, inner = x.partitions[: axis + 1]
    both = Partition(gathering.gather(inner.splits, outer.splits))
    return x.below(axis + 1).under(*above, both)


def coordinates(x: Nested) -> Tensor:
    """A row for each element of ``x.flat``, in order: its place along every axis."""
    items, columns = None, list[Tensor]()
    for partition in reversed(x.partitions):
        rows, places = partition.positions()
        if items is not None:
            rows, places = gathering.gather(rows, items), gathering.gather(places, items)
        items, columns = rows, [places, *columns]
    outer = joining.stack([items, *columns], 1)
    if x.flat.ndim == 1:
        return outer
    cells = masking.where(constants.ones(shapes.shape(x.flat, int64), "bool"))
    return joining.concat([gathering.gather(outer, cells[:, 0]), cells[:, 1:]], 1)
