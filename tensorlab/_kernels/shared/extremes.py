"""The largest or smallest of a run of numbers.

The compiler vectorises the maximum of integers, and not that of floats. So each float stands for an
integer key that sorts the same way.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.cache import named
from tensorlab._kernels.folding import highest, lowest
from tensorlab._kernels.options import tuned_helper
from tensorlab._kernels.shared.elementary import inlined


@cache
def extreme_of(dtype: np.dtype, largest: bool) -> Callable[[Array], Any]:
    """A function of a vector that is not empty. It gives NaN if there is one."""
    real, word = dtype.type, np.dtype(f"i{dtype.itemsize}").type
    worst = (lowest if largest else highest)(dtype)
    top, sign_place = word(np.iinfo(word).max), 8 * dtype.itemsize - 1

    @inlined
    def turned(bits: Any) -> Any:
        """From a float's bits to its key, or back: negative floats count the other way."""
        return word(bits ^ (bits >> sign_place & top))

    def of_floats(values: Array) -> Any:
        low, high = top, word(~top)
        for j in range(values.size):
            key = turned(real(values[j]).view(word))
            low, high = min(low, key), max(high, key)
        least, most = word(turned(low)).view(real), word(turned(high)).view(real)
        # By its sign, a NaN sorts beyond one infinity or the other.
        return least if least != least else most if largest or most != most else least

    def of_integers(values: Array) -> Any:
        best = worst
        for j in range(values.size):
            best = max(best, values[j]) if largest else min(best, values[j])
        return best

    name = named("largest" if largest else "smallest", f"_{dtype}")
    return tuned_helper(forceinline=True)(name(of_floats if dtype.kind == "f" else of_integers))
