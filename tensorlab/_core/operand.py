"""What ops accept as a tensor."""

from typing import Any

from tensorlab._core.dtypes import DType


class Operand:
    """A Tensor itself, or a Variable."""

    __slots__ = ()
    _dtype: DType

    def _read(self) -> Any:
        """The tensor that this stands for at the moment."""
        raise NotImplementedError
