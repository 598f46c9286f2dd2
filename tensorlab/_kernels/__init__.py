"""The tuned CPU kernels, the CUDA kernels, and what runs them. No Tensor is known here."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Sizes: TypeAlias = tuple[int, ...]


class Refusal(Exception):
    """Bad input that shows only in the values, such as an index out of range.

    The message continues a sentence that starts with the op's name, and reaches the user as an
    InvalidArgumentError.
    """
