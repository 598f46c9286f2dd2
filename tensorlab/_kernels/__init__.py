"""The loops, and the launchers that feed them. Arrays go in and come out; no Tensor is known here.

A launcher is called as ``launcher(shape, dtype, *arrays, **settings)``, with the shape and NumPy
dtype of the result. It returns a C-contiguous, writable array and never changes an input.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Sizes: TypeAlias = tuple[int, ...]
Launcher: TypeAlias = Callable[..., Array]


class Refusal(Exception):
    """Bad input that shows only in the values, such as an index out of range.

    The message continues a sentence that starts with the op's name, and reaches the user as an
    InvalidArgumentError.
    """
