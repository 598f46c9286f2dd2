"""Scalars that do arithmetic as Numba's compiled code does, where NumPy's would differ.

Compiled code widens integers to 64 bits, so two uint8 add up to 300 and not 44. It also takes a
written 0.1 for a float64, where NumPy would round it to the other operand's float32.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

_PYTHON_KINDS = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}
_ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift")
_BITWISE = ("and", "or", "xor")
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def cast(value: Any, kind: Any) -> Any:
    """``kind(value)``, except that what does not fit wraps around and raises no error."""
    try:
        return kind(value)
    except (OverflowError, ValueError):
        return np.asarray(value % 2**64 if isinstance(value, int) else value).astype(kind)[()]


def _operand_kind(name: str, left: Any, right: Any) -> Any:
    """The type that an operator computes in."""
    a, b = np.dtype(left), np.dtype(right)
    if name == "pow" and a.kind == "f" and b.kind in "biu":
        return a.type
    if name in _COMPARISONS or {a.kind, b.kind} & {"f", "c"}:
        return np.result_type(a, b).type
    if name == "truediv":
        return np.float64
    if name in _BITWISE and a.kind == b.kind == "b":
        return np.bool_
    return np.uint64 if a.kind == "u" and (b.kind == "u" or "shift" in name) else np.int64


def _kind_of(value: Any) -> Any:
    if type(value) is int and value >= 2**63:
        return np.uint64
    is_number = isinstance(value, _SCALARS) and value.dtype.kind != "m"
    return value.dtype.type if is_number else _PYTHON_KINDS.get(type(value))


def _binary(name: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    operation = getattr(operator, f"__{name}__")
    kinds: dict[Any, Any] = {}  # By the operands' types. A Python int's depends on its size.

    def method(self: Any, other: Any) -> Any:
        left, right = (other, self) if reflected else (self, other)
        key = type(self), type(other), type(other) is int and other >= 2**63
        if key not in kinds:
            if not _kind_of(other):
                return NotImplemented
            kinds[key] = _operand_kind(name, _kind_of(left), _kind_of(right))
        return as_compiled(operation(cast(left, kinds[key]), cast(right, kinds[key])))

    return method


def _unary(operation: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def method(self: Any) -> Any:
        name = "xor" if operation is operator.invert else "sub"
        kind = _operand_kind(name, self.dtype.type, self.dtype.type)
        own = self.dtype.type if kind is np.uint64 else kind  # Unsigned ones are widened after.
        return as_compiled(cast(operation(cast(self, own)), kind))

    return method


_METHODS: dict[str, Any] = {
    **{f"__{name}__": _binary(name) for name in _ARITHMETIC + _BITWISE + _COMPARISONS},
    **{f"__r{name}__": _binary(name, reflected=True) for name in _ARITHMETIC + _BITWISE},
    "__neg__": _unary(operator.neg),
    "__invert__": _unary(operator.invert),
    "__array_priority__": 100,  # NumPy's own scalars then leave an operator to ours.
}
OPERATOR_CODE = _METHODS["__add__"].__code__  # They all share it, so that they can be counted.
# Neither Python's bool nor NumPy's can be subclassed.
_Bool = type("bool", (int,), _METHODS | {"dtype": np.dtype(bool), "__hash__": int.__hash__})
_SCALARS: Any = (np.number, np.bool_, _Bool)


def _subclass(kind: Any) -> Any:
    """A subclass of one of NumPy's scalar types. It serves as a cast, and as a dtype."""

    def new(cls: Any, value: Any = 0) -> Any:
        return kind.__new__(cls, cast(value, kind))

    own = {
        "__new__": new,
        "__hash__": kind.__hash__,
        "__abs__": lambda x: as_compiled(abs(kind(x))),
    }
    return type(kind.__name__, (kind,), _METHODS | own)


_CODES = np.typecodes["AllInteger"] + np.typecodes["AllFloat"]
COMPILED_KINDS = {kind: _subclass(kind) for kind in {np.dtype(code).type for code in _CODES}}


def as_compiled(value: Any) -> Any:
    """A NumPy scalar as one of ours. Anything else is left as it is."""
    kind: Any = type(value)
    if kind in COMPILED_KINDS:
        return kind.__new__(COMPILED_KINDS[kind], value)
    return _Bool(value) if kind is np.bool_ else value


def without_errors(ufunc: Any) -> Callable[..., Any]:
    """What a function of ``math`` is on a GPU: it keeps float32, and gives NaN or infinity."""

    def function(*values: Any) -> Any:
        kinds = (np.float32 if _kind_of(each) is np.float32 else np.float64 for each in values)
        return as_compiled(ufunc(*map(cast, values, kinds)))

    return function
