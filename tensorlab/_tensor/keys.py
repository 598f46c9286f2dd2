"""From what stands between square brackets to the key of a slice."""

import reprlib
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting
from tensorlab._core.operand import Operand
from tensorlab._primitives.slicing import Entry, Key


def _position(tensor: Any) -> Any:
    if not tensor._dtype.is_integer or tensor._shape:
        raise invalid(f"An index must be one integer; got a tensor of shape {tensor.shape}.")
    known = tensor if tensor._data is not None else tensor._constant()
    return SymbolicSetting(tensor, 0, _position) if known is None else int(known)


def _index(value: Any) -> Any:
    if isinstance(value, int) and not isinstance(value, bool):
        return int(value)  # Of any size, as in Python's own slices.
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iu" and not value.ndim:
        return int(value)
    if (
        isinstance(value, Operand)
        and value._dtype.is_integer
        and not (tensor := value._read())._shape
    ):
        return _position(tensor)
    raise TypeError(
        f"Only integers, slices, `...`, None, scalar integer tensors and one boolean mask can "
        f"index a tensor; got {reprlib.repr(value)}.\nTo pick several positions, use tl.gather(x, indices)."
    )


def _entry(item: Any) -> Entry:
    if type(item) is slice:
        start = ... if item.start is None else _index(item.start)
        stop = ... if item.stop is None else _index(item.stop)
        return ("range", start, stop, 1 if item.step is None else _index(item.step))
    if item is None:
        return ("new",)
    if item is ...:
        return ("ellipsis",)
    return ("index", _index(item))


def key_of(index: Any) -> Key:
    """The key for what stands between square brackets."""
    return tuple(map(_entry, index)) if isinstance(index, tuple) else (_entry(index),)
