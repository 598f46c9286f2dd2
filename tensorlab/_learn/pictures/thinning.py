"""Which points of a long series to draw, so that no spike and no outlier is lost."""

import numpy as np

from tensorlab._kernels import Array

MOST_POINTS = 2000


def thinned_line(x: Array, y: Array, width: int) -> Array:
    """Offsets of the points to join: of each short run, its two ends and its extremes."""
    if len(x) <= MOST_POINTS:
        return np.arange(len(x))
    if (x[1:] >= x[:-1]).all() or (x[1:] <= x[:-1]).all():
        # A run is a column of pixels, so the line looks as it would with every point.
        runs, extremes = np.clip(x, -1, width + 1) // max(1, (width + 4) / (MOST_POINTS // 4)), [y]
    else:
        runs, extremes = np.arange(len(x)) * (MOST_POINTS // 6) // len(x), [x, y]
    starts = np.flatnonzero(np.diff(runs, prepend=np.inf))
    ends = np.append(starts[1:], len(x))
    kept = [starts, ends - 1]
    for values in extremes:
        parts = np.split(values, starts[1:])
        kept += [starts + [pick(part) for part in parts] for pick in (np.argmin, np.argmax)]
    return np.unique(np.concatenate(kept))


def thinned_dots(x: Array, y: Array) -> Array:
    """Offsets of the dots to draw: one in each square of a grid that holds any."""
    kept, side = np.arange(len(x)), 1
    while len(kept) > MOST_POINTS:
        squares = x[kept] // side * 2**24 + y[kept] // side
        kept, side = kept[np.unique(squares, return_index=True)[1]], side + 1 + side // 8
    return np.sort(kept)
