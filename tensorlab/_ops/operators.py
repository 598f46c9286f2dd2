"""Which op each of Python's operators runs. Importing this connects them."""

from collections.abc import Callable, Sequence
from typing import Any

from tensorlab._core.convert import convert, convert_like
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import InvalidArgumentError
from tensorlab._core.op import Op, apply
from tensorlab._core.operand import OPERATORS
from tensorlab._core.rules import broadcast_shape
from tensorlab._core.shortcut import operator_with_shortcut
from tensorlab._core.tensor import Composite, Tensor
from tensorlab._ops import arithmetic, constants, joining, logic, masking, matmul, slicing

Binary = Callable[[Any, Any], Any]


def _forward(op: Op, node: str | None = None) -> Binary:
    def operator(x: Any, y: Any) -> Any:
        if type(x) is not Tensor or type(y) is not Tensor:
            if isinstance(y, Composite):
                return NotImplemented
            x = x._read()
            # TensorFlow's + alone lets a value that does not fit through, for the op to refuse.
            y = convert(y, hint=x._dtype) if op is arithmetic.ADD else convert_like(y, x._dtype)
        return apply(op, (x, y), node)

    return operator


def _reflected(forward: Binary) -> Binary:
    def operator(y: Any, x: Any) -> Any:
        return NotImplemented if isinstance(x, Composite) else forward(convert_like(x, y._dtype), y)

    return operator


def _divide(x: Any, y: Any) -> Any:
    if isinstance(y, Composite):
        return NotImplemented
    return arithmetic.true_divide(x._read(), convert_like(y, x._dtype))


def _matmul(x: Any, y: Any) -> Any:
    if isinstance(y, Composite):
        return NotImplemented
    return matmul.matmul(x, convert(y, hint=x._dtype), name="matmul")


def _equality(op: Op, when_unlike: bool) -> Binary:
    def operator(x: Any, y: Any) -> Any:
        x = x._read()
        # A graph's tensors compare by identity, so that they can be the keys of a feed.
        if y is None or isinstance(y, Composite) or x._data is None:
            return (x is y) != when_unlike
        y = convert_like(y, x._dtype)
        try:
            broadcast_shape(op.name, x._shape, y._shape)
        except InvalidArgumentError:
            return constants.constant(when_unlike)
        return apply(op, (x, y))

    return operator


def _invert(x: Any) -> Tensor:
    if x._dtype.is_integer:
        return x ^ (x._dtype.max if x._dtype.is_unsigned else -1)
    return logic.logical_not(x)


def _stack(items: Sequence[Tensor], dtype: DType | None) -> Tensor:
    return convert(joining.stack(items, name="packed"), dtype)


_REFLECTABLE = {
    "add": _forward(arithmetic.ADD, "add"),
    "sub": _forward(arithmetic.SUBTRACT, "sub"),
    "mul": _forward(arithmetic.MULTIPLY, "mul"),
    "truediv": _divide,
    "floordiv": _forward(arithmetic.FLOORDIV),
    "mod": _forward(arithmetic.FLOORMOD, "mod"),
    "pow": _forward(arithmetic.POW, "pow"),
    "matmul": _matmul,
    "and": _forward(logic.BITWISE_AND),
    "or": _forward(logic.BITWISE_OR),
    "xor": _forward(logic.BITWISE_XOR),
}

OPERATORS.update(
    _REFLECTABLE,
    **{f"r{name}": _reflected(forward) for name, forward in _REFLECTABLE.items()},
    lt=_forward(logic.LESS),
    le=_forward(logic.LESS_EQUAL),
    gt=_forward(logic.GREATER),
    ge=_forward(logic.GREATER_EQUAL),
    eq=_equality(logic.EQUAL, False),
    ne=_equality(logic.NOT_EQUAL, True),
    neg=arithmetic.negative,
    abs=arithmetic.abs,
    invert=_invert,
    getitem=slicing.getitem,
    boolean_mask=masking.boolean_mask,
    stack=_stack,
)

_WITH_SHORTCUTS = {
    "add": arithmetic.ADD,
    "sub": arithmetic.SUBTRACT,
    "mul": arithmetic.MULTIPLY,
    "and": logic.BITWISE_AND,
    "or": logic.BITWISE_OR,
    "xor": logic.BITWISE_XOR,
    "lt": logic.LESS,
    "le": logic.LESS_EQUAL,
    "gt": logic.GREATER,
    "ge": logic.GREATER_EQUAL,
    "eq": logic.EQUAL,
    "ne": logic.NOT_EQUAL,
}
for _name, _op in _WITH_SHORTCUTS.items():
    setattr(Tensor, f"__{_name}__", operator_with_shortcut(_name, _op))
