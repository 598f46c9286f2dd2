"""Converting several operands together."""

from collections.abc import Sequence
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.arrays import operands_in
from tensorlab._core.operand import Operand
from tensorlab._tensor.tensor import Tensor, convert, convert_like


def convert_pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """``convert_all`` for two operands."""
    if type(x) is type(y) is Tensor:
        return x, y
    if isinstance(y, Operand):
        return convert_like(x, y._dtype), y._read()
    x = convert(x)
    return x, convert_like(y, x._dtype)


def convert_all(values: Sequence[Any]) -> tuple[Tensor, ...]:
    """Several operands. Plain values follow the first tensor, or else the first value."""
    for value in values:
        if type(value) is not Tensor:
            break
    else:
        return tuple(values)
    dtype = next((value._dtype for value in operands_in(values, depth=1)), None)
    tensors = []
    for value in values:
        tensors.append(convert(value) if dtype is None else convert_like(value, dtype))
        dtype = dtype or tensors[0]._dtype
    return tuple(tensors)


def convert_flags(value: Any) -> Tensor:
    """An operand that has to be boolean."""
    return value if type(value) is Tensor else convert_like(value, dtypes.bool)
