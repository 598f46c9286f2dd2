"""A chart's axis: where values fall on it, and round numbers to label it with."""

import math
from typing import Any

import numpy as np

from tensorlab._kernels import Array

LARGEST = 1e307  # The distance between two such values is still a float.
FARTHEST = 10**6  # In pixels. Browsers lose a line that ends much further away.


class Axis:
    """It covers ``values``, or runs from ``limits[0]`` to ``limits[1]``, which may be the smaller."""

    def __init__(
        self, values: Array, length: int, log: bool, limits: Any = None, spacing: int = 70
    ) -> None:
        self.length, self.log, self.limits, self._spacing = length, log, limits, spacing
        if limits is not None:
            self._start, self._end = map(float, self._scaled(limits))
            return
        values = self._scaled(values[self.can_show(values)])
        low, high = map(float, (values.min(), values.max()) if values.size else (0, 0))
        if high - low <= max(1e-13 * abs(high), 1e-300):
            low, high = low - max(abs(low) / 10, 1), high + max(abs(high) / 10, 1)
        # Rounded, so that a float's last bit does not move the whole chart.
        low, high = (round(end, 4 - math.floor(math.log10(high - low))) for end in (low, high))
        if log:
            low = math.floor(low)
            high = max(math.ceil(high), low + 1)
        else:  # An end that is near a tick reaches out to it.
            step = self._tick_step(high - low)
            below, above = math.floor(low / step) * step, math.ceil(high / step) * step
            low = below if low - below < step / 2 else low - step / 10
            high = above if above - high < step / 2 else high + step / 10
        self._start, self._end = low, high

    def _scaled(self, values: Any) -> Array:
        values = np.clip(np.asarray(values, np.float64), -LARGEST, LARGEST)
        return np.log10(np.maximum(values, 5e-324)) if self.log else values

    def _tick_step(self, span: float) -> float:
        rough = span / max(2, self.length // self._spacing)
        power = 10.0 ** math.floor(math.log10(rough))
        return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.8)

    @property
    def span(self) -> float:
        return abs(self._end - self._start)

    def set_unit(self, unit: float, shortest: int = 80) -> None:
        """Make a pixel stand for ``unit``. An axis that would get too short covers more instead."""
        self.length = max(shortest, round(self.span / unit))
        extra = math.copysign(1, self._end - self._start) * (self.length * unit - self.span) / 2
        if self.span / unit < shortest:
            self._start, self._end = self._start - extra, self._end + extra
        else:
            self._end += 2 * max(extra, 0)

    def can_show(self, values: Array) -> Array:
        return np.isfinite(values) & ((values > 0) | (not self.log))

    def is_beyond(self, values: Array) -> Array:
        """Which values lie outside the limits."""
        low, high = sorted(self.limits or (-np.inf, np.inf))
        return (values < low) | (values > high)

    def place(self, values: Any) -> Array:
        """How far along the axis values lie, to half a pixel."""
        with np.errstate(over="ignore"):
            share = (self._scaled(values) - self._start) / (self._end - self._start)
            return np.round(2 * np.clip(self.length * share, -FARTHEST, FARTHEST)) / 2 + 0.0

    def ticks(self) -> list[tuple[float, str]]:
        low, high = sorted((self._start, self._end))
        step = max(1, round(self._tick_step(self.span))) if self.log else self._tick_step(self.span)
        numbers = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        values = [10.0 ** min(n * step, 307) if self.log else n * step for n in numbers]
        if len(values) < 2 and self.limits:
            values = list(self.limits)
        return list(zip(self.place(values).tolist(), told_apart(values, 6), strict=True))


def short(number: float, digits: int = 3) -> str:
    whole = 10**digits - 0.5 <= abs(number) < 1e9
    if isinstance(number, int):
        return f"{number:,}"
    return f"{number:,.0f}" if whole else f"{number + 0.0:,.{digits}g}"


def told_apart(numbers: Any, digits: int = 3) -> list[str]:
    """Numbers in brief, but with enough digits that different ones do not read the same."""
    while digits < 17 and len({short(each, digits) for each in numbers}) < len(set(numbers)):
        digits += 1
    return [short(each, digits) for each in numbers]
