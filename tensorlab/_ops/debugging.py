"""Stopping a computation at the first NaN or infinity."""

from typing import Any

import numpy as np

from tensorlab._core.op import Spec, applies
from tensorlab._core.rules import FLOATS, check_kind
from tensorlab._kernels import Array, Refusal
from tensorlab._primitives.checks import _host_check
from tensorlab._primitives.indices import first_fault
from tensorlab._tensor.tensor import Tensor, apply, convert


def _rule(x: Tensor, message: str) -> Spec:
    check_kind("check_numerics", x._dtype, FLOATS)
    return x._shape, x._dtype


def _check_finite(x: Array, message: str) -> None:
    if not (finite := np.isfinite(x)).all():
        kinds = " and ".join(["Inf"] * bool(np.isinf(x).any()) + ["NaN"] * bool(np.isnan(x).any()))
        raise Refusal(f"found {kinds} values, first {first_fault('tensor', x, ~finite)}: {message}")


CHECK_NUMERICS = _host_check(
    "check_numerics", "check_numerics", "CheckNumerics", _rule, _check_finite, effects=True
)


@applies(CHECK_NUMERICS)
def check_numerics(tensor: Any, message: str, name: str | None = None) -> Tensor:
    """``tensor`` itself, or an error with this message if it or its gradient is not all finite.

    >>> print(tl.debugging.check_numerics([1.0, 2.0], "after the first layer"))
    tl.Tensor([1. 2.], shape=(2,), dtype=float32)
    """
    if not isinstance(message, str | bytes):
        raise TypeError("check_numerics takes a tensor, and then a message to show as text.")
    return apply(CHECK_NUMERICS, (convert(tensor),), name, {"message": message})
