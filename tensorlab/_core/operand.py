"""Python's operators, for tensors and for whatever stands in for one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import USER_ERRORS, for_the_user

if TYPE_CHECKING:
    from tensorlab._core.tensor import Tensor

# Ops are built on tensors, so they cannot be imported here; _ops/operators.py fills this in.
OPERATORS: dict[str, Callable[..., Any]] = {}


def _unary_operator(name: str) -> Callable[[Any], "Tensor"]:
    def operator(self: Any) -> "Tensor":
        try:
            return OPERATORS[name](self)
        except USER_ERRORS as error:
            for_the_user(error, "")
            raise

    return operator


def binary_operator(name: str) -> Callable[[Any, Any], Any]:
    def operator(self: Any, other: Any) -> Any:
        try:
            return OPERATORS[name](self, other)
        except USER_ERRORS as error:
            for_the_user(error, "")
            raise

    return operator


class Operand:
    """Anything that ops accept as a tensor: a Tensor itself, or a Variable."""

    __slots__ = ()
    # Makes `array + tensor` come to __radd__, instead of NumPy converting the tensor.
    __array_priority__ = 100
    _dtype: DType

    def _read(self) -> "Tensor":
        """The tensor that this stands for at the moment."""
        raise NotImplementedError

    __add__, __radd__ = binary_operator("add"), binary_operator("radd")
    __sub__, __rsub__ = binary_operator("sub"), binary_operator("rsub")
    __mul__, __rmul__ = binary_operator("mul"), binary_operator("rmul")
    __truediv__, __rtruediv__ = binary_operator("truediv"), binary_operator("rtruediv")
    __floordiv__, __rfloordiv__ = binary_operator("floordiv"), binary_operator("rfloordiv")
    __mod__, __rmod__ = binary_operator("mod"), binary_operator("rmod")
    __pow__, __rpow__ = binary_operator("pow"), binary_operator("rpow")
    __matmul__, __rmatmul__ = binary_operator("matmul"), binary_operator("rmatmul")
    __and__, __rand__ = binary_operator("and"), binary_operator("rand")
    __or__, __ror__ = binary_operator("or"), binary_operator("ror")
    __xor__, __rxor__ = binary_operator("xor"), binary_operator("rxor")
    __lt__, __le__ = binary_operator("lt"), binary_operator("le")
    __gt__, __ge__ = binary_operator("gt"), binary_operator("ge")
    __eq__: Any = binary_operator("eq")
    __ne__: Any = binary_operator("ne")
    __neg__, __abs__, __invert__ = (
        _unary_operator("neg"),
        _unary_operator("abs"),
        _unary_operator("invert"),
    )
    __getitem__ = binary_operator("getitem")
