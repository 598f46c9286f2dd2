"""What a large array holds, to be said in words where a picture cannot show all of it."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures.axis import told_apart

CHUNK = 2**16


class Summary(NamedTuple):
    ends: tuple[float, float] | None  # The least and the greatest finite value.
    not_finite: list[str]  # Such as "3 NaN".

    @property
    def range(self) -> str:
        return "values from {} to {}".format(*told_apart(self.ends)) if self.ends else ""


def summary(values: Array) -> Summary:
    """It reads a chunk at a time, so a huge array is never copied."""
    if values.dtype.kind not in "iufc" or not values.size:
        return Summary(None, [])
    if values.dtype.kind in "iu":
        return Summary((values.min().item(), values.max().item()), [])
    ends, counts = [], Counter({"NaN": 0, "+inf": 0, "-inf": 0})
    for chunk in np.nditer(values, ["external_loop", "buffered"], buffersize=CHUNK):
        part = np.asarray(chunk)
        finite = np.isfinite(part)
        if not finite.all():
            odd, part = part[~finite], part[finite]
            odd = np.abs(odd) if odd.dtype.kind == "c" else odd
            counts.update(
                {"NaN": np.isnan(odd).sum(), "+inf": (odd > 0).sum(), "-inf": (odd < 0).sum()}
            )
        if part.size and part.dtype.kind == "f":
            ends += [float(part.min()), float(part.max())]
    not_finite = [f"{count:,} {name}" for name, count in counts.items() if count]
    return Summary((min(ends), max(ends)) if ends else None, not_finite)
