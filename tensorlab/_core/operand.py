"""Python's operators, for tensors and for whatever stands in for one."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import USER_ERRORS, for_the_user

if TYPE_CHECKING:
    from tensorlab._core.tensor import Tensor

# Ops are built on tensors, so they cannot be imported here; _ops/operators.py fills this in.
OPERATORS: dict[str, Callable[..., Any]] = {}


def _unary(name: str) -> Callable[[Any], "Tensor"]:
    def operator(self: Any) -> "Tensor":
        try:
            return OPERATORS[name](self)
        except USER_ERRORS as error:
            for_the_user(error, "")
            raise

    return operator


def _binary(name: str) -> Callable[[Any, Any], "Tensor"]:
    def operator(self: Any, other: Any) -> "Tensor":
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

    __add__, __radd__ = _binary("add"), _binary("radd")
    __sub__, __rsub__ = _binary("sub"), _binary("rsub")
    __mul__, __rmul__ = _binary("mul"), _binary("rmul")
    __truediv__, __rtruediv__ = _binary("truediv"), _binary("rtruediv")
    __floordiv__, __rfloordiv__ = _binary("floordiv"), _binary("rfloordiv")
    __mod__, __rmod__ = _binary("mod"), _binary("rmod")
    __pow__, __rpow__ = _binary("pow"), _binary("rpow")
    __matmul__, __rmatmul__ = _binary("matmul"), _binary("rmatmul")
    __and__, __rand__ = _binary("and"), _binary("rand")
    __or__, __ror__ = _binary("or"), _binary("ror")
    __xor__, __rxor__ = _binary("xor"), _binary("rxor")
    __lt__, __le__ = _binary("lt"), _binary("le")
    __gt__, __ge__ = _binary("gt"), _binary("ge")
    __eq__: Any = _binary("eq")
    __ne__: Any = _binary("ne")
    __neg__, __abs__, __invert__ = _unary("neg"), _unary("abs"), _unary("invert")
    __getitem__ = _binary("getitem")
