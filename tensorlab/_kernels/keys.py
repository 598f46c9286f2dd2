"""What ``tensor[key]`` means for each axis.

A key is a tuple of entries. ``slice``, ``split`` and ``unstack`` are keys too, with stricter entries.

    ("index", i)                  one position; the axis goes
    ("layer", i, count)           the same, on an axis that must have ``count`` positions
    ("range", start, stop, step)  Python's slice; a bound that was left out is ``...``
    ("box", begin, size)          ``size`` positions, or -1 for the rest; they must all exist
    ("part", i, splits)           piece ``i`` of a count of equal pieces, or of a tuple of sizes
    ("new",), ("ellipsis",)       ``None`` and ``...``
"""

from typing import Any, TypeAlias

from tensorlab._kernels import Sizes

Key: TypeAlias = tuple[tuple[Any, ...], ...]

WHOLE_AXIS = ("range", ..., ..., 1)


def axes_used(key: Key) -> int:
    return sum(entry[0] not in ("new", "ellipsis") for entry in key)


def spelled_out(key: Key, rank: int) -> Key:
    """The key with its ellipsis, written or implied at the end, replaced by whole axes."""
    at = key.index(("ellipsis",)) if ("ellipsis",) in key else len(key)
    return key[:at] + (WHOLE_AXIS,) * (rank - axes_used(key)) + key[at + 1 :]


def span_of(entry: tuple[Any, ...], size: int) -> range:
    match entry:
        case ("index" | "layer", i, *_):
            return range(i % size, i % size + 1)
        case ("box", begin, count):
            return range(begin, size if count == -1 else begin + count)
        case ("part", i, int(count)):
            return range(size // count * i, size // count * (i + 1))
        case ("part", i, splits):
            rest = size - sum(splits) - 1  # What a -1 stands for.
            begin = sum(splits[:i]) + (rest + 1 if -1 in splits[:i] else 0)
            return range(begin, begin + (rest if splits[i] == -1 else splits[i]))
    return range(size)[slice(*(None if bound is ... else bound for bound in entry[1:]))]


def spans_of(key: Key, shape: Sizes) -> list[range]:
    """The positions that a checked key picks on each axis."""
    entries = [entry for entry in spelled_out(key, len(shape)) if entry[0] != "new"]
    return [span_of(entry, size) for entry, size in zip(entries, shape, strict=True)]
