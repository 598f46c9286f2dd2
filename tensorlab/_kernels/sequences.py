"""How long a ``range`` is, which both devices work out on the host."""

import math
from typing import Any

import numpy as np

from tensorlab._kernels import Refusal


def range_length(first: Any, limit: Any, delta: Any) -> int:
    """The arguments are NumPy scalars: a float length is rounded in their dtype, as TensorFlow's is."""
    if delta == 0:
        raise Refusal(f"cannot step from {first} to {limit} by 0. Give a delta other than 0.")
    if first > limit if delta > 0 else first < limit:
        raise Refusal(
            f"never gets from {first} to {limit} in steps of {delta}. "
            "Swap start and limit, or change the sign of delta."
        )
    if first.dtype.kind in "iu":
        return -((int(first) - int(limit)) // int(delta))
    with np.errstate(all="ignore"):
        steps = abs((limit - first) / delta)
    if not steps < 2**63:
        raise Refusal(
            f"cannot count the steps from {first} to {limit} by {delta}. "
            "Give finite ends and a larger delta."
        )
    return math.ceil(steps)
