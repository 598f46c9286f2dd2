"""A chart's axis: where values fall on it, and round numbers to label it with."""

import math

from tensorlab._kernels import Array


class Axis:
    def __init__(self, values: Array, length: int, log: bool, spacing: int = 70) -> None:
        self._length, self._log = length, log
        values = values[values > 0] if log else values
        ends = (values.min(), values.max()) if values.size else (1, 1)
        # Rounded, so that a float's last bit does not move the whole chart.
        low, high = (float(f"{math.log10(end) if log else end:.5g}") for end in ends)
        if low == high:
            low, high = low - (abs(low) / 10 or 1), high + (abs(high) / 10 or 1)
        rough = (high - low) / max(2, length // spacing)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.8)
        if log:
            step = max(1, round(step))
            low, high = math.floor(low), math.ceil(high)
        else:  # An end that is near a tick reaches out to it.
            below, above = math.floor(low / step) * step, math.ceil(high / step) * step
            low = below if low - below < step / 2 else low - step / 10
            high = above if above - high < step / 2 else high + step / 10
        self._low, self._span = low, high - low
        numbers = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        values_at = [10.0 ** (n * step) if log else n * step for n in numbers]
        self.ticks = [(self.place(value), f"{value:,g}") for value in values_at]

    def place(self, value: float) -> float:
        """How far along the axis a value lies, to half a pixel."""
        if self._log:
            value = math.log10(value) if value > 0 else self._low
        return round(2 * self._length * (value - self._low) / self._span) / 2
