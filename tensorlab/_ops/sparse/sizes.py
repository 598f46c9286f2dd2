"""Working out a sparse result's sizes, which a graph may not know until it runs."""

from collections.abc import Callable
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.op import SymbolicSetting
from tensorlab._ops import constants
from tensorlab._primitives.sparse.entries import SPARSE_SHAPE
from tensorlab._tensor.tensor import Tensor, apply


def planned(plan: Callable[..., Any], *arguments: Any, length: int | None = None) -> Any:
    """The integers that ``plan`` makes of some settings: now, or as a tensor if any comes late."""
    if SymbolicSetting in map(type, arguments):
        return apply(
            SPARSE_SHAPE, (), None, {"plan": plan, "arguments": arguments, "length": length}
        )
    return tuple(plan(*arguments))


def as_tensor(numbers: Any) -> Tensor:
    return constants.convert_to_tensor(numbers, dtypes.int64)
