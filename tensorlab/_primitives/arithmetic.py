"""The elementwise ops that Tensor's operators, reductions and gradients are built on.

Any other is declared whole, with its public function, in ``_ops/functions.py``.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from tensorlab._core import dtypes
from tensorlab._core.op import Spec
from tensorlab._core.rules import (
    ANYTHING,
    BOOLEANS,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    broadcast_shape,
    check_kind,
)
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Refusal
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Layout, Target
from tensorlab._primitives.elementwise import binary, ternary, unary


def _check_divisor(on: Target, buffer: Any, y: Layout) -> None:
    if on.any_between(buffer, 0, 0):
        zeros = np.argwhere(on.to_host(buffer).reshape(y.shape) == 0)
        at = f" at y{zeros[0].tolist()}" if y.ndim else ""
        raise Refusal(
            f"met an integer division by zero{at}. Integers have no inf or NaN to give: "
            "replace the zeros, or cast both sides to a float dtype."
        )


def _check_exponent(on: Target, buffer: Any, y: Layout) -> None:
    if y.dtype.kind == "i" and on.any_between(buffer, -(1 << 8 * y.dtype.itemsize - 1), -1):
        raise Refusal(
            f"cannot raise integers to the negative power {on.to_host(buffer).min()}: the result "
            "is a fraction. Cast both sides to a float dtype."
        )


def _abs_rule(x: TensorBase) -> Spec:
    check_kind("abs", x._dtype, NUMBERS)
    return x._shape, x._dtype.real_dtype


def _imag_rule(x: TensorBase) -> Spec:
    check_kind("imag", x._dtype, "c")
    return x._shape, x._dtype.real_dtype


def _complex_rule(real: TensorBase, imag: TensorBase) -> Spec:
    if real._dtype is not imag._dtype or real._dtype not in (dtypes.float32, dtypes.float64):
        raise TypeError(
            f"complex takes two float32 or two float64 tensors, and got {real._dtype.name} and "
            f"{imag._dtype.name}. Convert them with tl.cast."
        )
    dtype = dtypes.complex64 if real._dtype is dtypes.float32 else dtypes.complex128
    return broadcast_shape("complex", real._shape, imag._shape), dtype


@register_jitable
def nearest_whole(x: Any) -> Any:
    return np.rint(x)


@register_jitable
def quotient_or_zero(x: Any, y: Any) -> Any:
    return type(x)(0) if y == 0 else np.divide(x, y)


@register_jitable
def imaginary_part(z: Any) -> Any:
    return z.imag


@register_jitable
def from_parts(real: Any, imag: Any) -> Any:
    return complex(real, imag)


ADD = binary("add", "Add", NUMBERS + "O", scalars.add)
SUBTRACT = binary("subtract", "Sub", NUMBERS, scalars.subtract)
MULTIPLY = binary("multiply", "Mul", NUMBERS, scalars.multiply)
DIVIDE = binary("divide", "truediv", INEXACT, scalars.divide)
FLOORDIV = binary(
    "floordiv",
    "floordiv",
    REALS,
    scalars.float_floordiv,
    check=_check_divisor,
    special={INTEGERS: scalars.floordiv},
)
FLOORMOD = binary("floormod", "FloorMod", REALS, scalars.floormod, check=_check_divisor)
POW = binary(
    "pow",
    "Pow",
    NUMBERS,
    scalars.power,
    check=_check_exponent,
    special={INTEGERS: scalars.integer_power, "c": scalars.complex_power},
)
MAXIMUM = binary("maximum", "Maximum", REALS, scalars.maximum)
MINIMUM = binary("minimum", "Minimum", REALS, scalars.minimum)
CLIP = ternary("clip_by_value", "ClipByValue", REALS, scalars.clip)
MULTIPLY_ADD = ternary("multiply_add", "MulAdd", INEXACT, scalars.multiply_add)
NEGATIVE = unary("negative", "Neg", "ifc", scalars.negative)
CONJUGATE = unary("conjugate", "Conj", "c", scalars.conjugate)
ABS = unary("abs", "Abs", NUMBERS, scalars.absolute, rule=_abs_rule)
ROUND = unary("round", "Round", FLOATS, nearest_whole)
DIVIDE_NO_NAN = binary("divide_no_nan", "div_no_nan", INEXACT, quotient_or_zero)
IMAG = unary("imag", "Imag", "c", imaginary_part, rule=_imag_rule)
COMPLEX = binary("complex", "Complex", FLOATS, from_parts, rule=_complex_rule)

EQUAL = binary("equal", "Equal", ANYTHING, scalars.equal, dtypes.bool)
NOT_EQUAL = binary("not_equal", "NotEqual", ANYTHING, scalars.not_equal, dtypes.bool)
LESS = binary("less", "Less", REALS, scalars.less, dtypes.bool)
LESS_EQUAL = binary("less_equal", "LessEqual", REALS, scalars.less_equal, dtypes.bool)
GREATER = binary("greater", "Greater", REALS, scalars.greater, dtypes.bool)
GREATER_EQUAL = binary("greater_equal", "GreaterEqual", REALS, scalars.greater_equal, dtypes.bool)

LOGICAL_AND = binary("logical_and", "LogicalAnd", BOOLEANS, scalars.bitwise_and)
LOGICAL_OR = binary("logical_or", "LogicalOr", BOOLEANS, scalars.bitwise_or)
LOGICAL_NOT = unary("logical_not", "LogicalNot", BOOLEANS, scalars.logical_not)
# These take integers too. They share the logical ops' ids, so one kernel serves both spellings.
BITWISE_AND = binary("logical_and", "and", "biu", scalars.bitwise_and, name="&")
BITWISE_OR = binary("logical_or", "or", "biu", scalars.bitwise_or, name="|")
BITWISE_XOR = binary("xor", "xor", "biu", scalars.bitwise_xor, name="^")
LOGICAL_XOR = binary("xor", "LogicalXor", BOOLEANS, scalars.bitwise_xor, name="logical_xor")
