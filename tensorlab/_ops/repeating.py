"""Repeating each element, and making grids of coordinates."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.op import applies, composed_of
from tensorlab._core.rules import common_dtype
from tensorlab._core.shortcuts import with_shortcuts
from tensorlab._ops import constants, gathering, scans, sequences, shapes
from tensorlab._ops.rearranging import broadcast_to, tile
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.rearranging import BROADCAST_TO, TILE
from tensorlab._primitives.repeating import REPEAT
from tensorlab._primitives.shape_checks import CHECK_REPEATS
from tensorlab._tensor.settings import computable, fixed_integer, integer
from tensorlab._tensor.tensor import Tensor, apply, convert, has_plain_rows


def _all_alike(x: Tensor, times: Any, axis: int, name: str | None) -> Tensor:
    """Tile along a new axis, and read that axis and the one before it as one."""
    sizes = [shapes.size_along(x, each) for each in range(len(x._shape))]
    multiples = [1] * len(sizes)
    multiples.insert(axis + 1, times)
    is_empty = any(type(each) is int and each == 0 for each in (sizes[axis], times))
    sizes[axis] = 0 if is_empty else sizes[axis] * times
    return shapes.reshape(tile(shapes.expand_dims(x, axis + 1), multiples), sizes, name)


@with_shortcuts
def row_of_each(ends: Tensor) -> Tensor:
    """For rows that lie end to end, and stop at ``ends``: the row that each place belongs to."""
    return apply(REPEAT, (sequences.range(shapes.size_along(ends, 0), dtype=ends._dtype), ends))


@applies(REPEAT, TILE, GATHER)
def repeat(input: Any, repeats: Any, axis: int | None = None, name: str | None = None) -> Tensor:
    """Each slice along ``axis`` several times over: one count for all, or one for each.

    Without an ``axis``, the tensor is flattened first.

    >>> print(tl.repeat([10, 20, 30], [2, 0, 3]))
    tl.Tensor([10 10 30 30 30], shape=(5,), dtype=int32)
    """
    x, counts = convert(input), convert(repeats, hint=dtypes.int64)
    if not counts._dtype.is_integer:
        raise TypeError(f"repeat takes integers for repeats, and got {counts._dtype.name}.")
    if axis is None or x.ndim == 0:
        x = shapes.reshape(x, [-1])
    axis = 0 if axis is None else fixed_integer(axis, "repeat's axis")
    if x.ndim is not None and not -x.ndim <= axis < x.ndim:
        raise ValueError(f"repeat got axis {axis}, which shape {x.shape} lacks. Pick one it has.")
    size = shapes.size_along(x, axis)
    length = counts._shape[0] if counts._shape else None
    if (counts.ndim or 0) > 1 or (type(size) is int and length not in (None, 1, size)):
        raise ValueError(
            f"repeat got repeats of shape {counts.shape} for axis {axis} of shape {x.shape}. "
            "Give one count, or a vector with one for each position on that axis."
        )
    if counts._dtype is not dtypes.int64:
        counts = constants.cast(counts, dtypes.int64)
    if x.ndim is not None and counts._shape in ((), (1,)):  # `tile` checks the count.
        times = computable(integer(counts[0] if length else counts, "repeat's repeats"))
        return _all_alike(x, times, axis % x.ndim, name)
    counts = apply(CHECK_REPEATS, (counts, x), None, {"axis": axis})
    ends = scans.cumsum(counts if length else broadcast_to(counts, [size]))
    if axis == 0 and has_plain_rows(x):
        return apply(REPEAT, (x, ends), name)
    sources = row_of_each(ends)
    if length == 0 or (type(size) is int and size == 0):
        sources = shapes.reshape(sources, [0])  # Now a graph knows the size too.
    return gathering.gather(x, sources, axis=axis, name=name)


@composed_of(BROADCAST_TO)
def meshgrid(*args: Any, **kwargs: Any) -> list[Tensor]:
    """For each vector, a grid with an axis for every vector, on which it runs along its own.

    With ``indexing="xy"``, the default, the first runs across and the second down, as on a plot.
    With ``"ij"``, vector ``i`` runs along axis ``i``.

    >>> [grid.numpy().tolist() for grid in tl.meshgrid([1, 2, 3], [8, 9])]
    [[[1, 2, 3], [1, 2, 3]], [[8, 8, 8], [9, 9, 9]]]
    """
    indexing, name = kwargs.pop("indexing", "xy"), kwargs.pop("name", None)
    if kwargs:
        raise TypeError(f"meshgrid takes indexing= and name=, and got {next(iter(kwargs))}=.")
    if indexing not in ("xy", "ij"):
        raise ValueError(f'meshgrid got indexing={indexing!r}. Use "xy" or "ij".')
    vectors = [shapes.reshape(each, [-1]) for each in args]
    axes = list(range(len(vectors)))
    if len(vectors) > 1:
        common_dtype("meshgrid", *vectors)
        axes[:2] = [1, 0] if indexing == "xy" else [0, 1]
    sizes = [shapes.size_along(vectors[axis], 0) for axis in axes]
    return [
        broadcast_to(shapes.reshape(vector, [-1, *[1] * (len(axes) - 1 - axis)]), sizes, name)
        for vector, axis in zip(vectors, axes, strict=True)
    ]
