"""The scalar functions that a GPU cannot share with the CPU.

Each is written with NumPy, which the simulator runs. ``compiled_as`` gives the form for a GPU.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, overload, register_jitable

from tensorlab._kernels.cache import named
from tensorlab._kernels.interrupts import compile_uninterrupted
from tensorlab._kernels.shared import complex_math, scalars

Scalar = Callable[..., Any]


def _instruction(text: str, registers: str, result: Any, *operands: Any) -> Scalar:
    """One PTX instruction, as a function."""

    def typed(*_: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = ir.FunctionType(context.get_value_type(result), [a.type for a in arguments])
            return builder.call(ir.InlineAsm(kind, text, registers), arguments)

        return result(*operands), generate

    if len(operands) == 1:
        return intrinsic(lambda typing_context, x: typed())
    return intrinsic(lambda typing_context, x, y: typed())


_widen = _instruction("cvt.f32.f16 $0, $1;", "=f,h", types.float32, types.uint16)
_narrow32 = _instruction("cvt.rn.f16.f32 $0, $1;", "=h,f", types.uint16, types.float32)
_narrow64 = _instruction("cvt.rn.f16.f64 $0, $1;", "=h,d", types.uint16, types.float64)
_times32 = _instruction("mul.rn.f32 $0, $1, $2;", "=f,f,f", *[types.float32] * 3)
_times64 = _instruction("mul.rn.f64 $0, $1, $2;", "=d,d,d", *[types.float64] * 3)
_plus32 = _instruction("add.rn.f32 $0, $1, $2;", "=f,f,f", *[types.float32] * 3)
_plus64 = _instruction("add.rn.f64 $0, $1, $2;", "=d,d,d", *[types.float64] * 3)


def compiled_as(choose: Scalar) -> Callable[[Scalar], Scalar]:
    """On a GPU, run in the function's place what ``choose`` picks for its first argument's type."""

    def register(function: Scalar) -> Scalar:
        @overload(function, strict=False)
        def compiled(*kinds: Any) -> Scalar:
            chosen = choose(kinds[0])
            return (lambda x: chosen(x)) if len(kinds) == 1 else (lambda x, y: chosen(x, y))

        return function

    return register


@compiled_as(lambda kind: _widen)
def from_half(bits: Any) -> Any:
    """A float16 travels as its 16 bits, and is computed on as a float32."""
    return np.float32(bits.view(np.float16))


@compiled_as(lambda kind: _narrow32 if kind == types.float32 else _narrow64)
def to_half(x: Any) -> Any:
    return np.float16(x).view(np.uint16)


@compiled_as(
    lambda kind: {types.float32: _times32, types.float64: _times64}.get(kind, scalars.multiply)
)
def rounded_product(x: Any, y: Any) -> Any:
    """``x * y``. For floats a GPU would fuse it with a following ``+``, and so round unlike the CPU."""
    return x * y


@compiled_as({types.float32: _plus32, types.float64: _plus64}.__getitem__)
def rounded_sum(x: Any, y: Any) -> Any:
    """``x + y`` for floats, never fused with a ``*`` that made either."""
    return x + y


def _from_library(name: str) -> Scalar:
    @compiled_as(lambda kind: getattr(math, name))
    @named(name)
    def function(x: Any) -> Any:
        return getattr(np, name)(x)

    return function


def _in_double_precision(function: Scalar) -> Scalar:
    """One of ``complex_math``. The simulator compiles it too, since plain ``math`` raises on overflow."""
    on_host = njit(error_model="numpy")(function)
    compile_uninterrupted(on_host)

    @compiled_as(lambda kind: function)
    def either(*numbers: Any) -> Any:
        return on_host(*numbers)

    return either


def _real_or_complex(on_real: Scalar, on_complex: Scalar) -> Scalar:
    @compiled_as(lambda kind: on_complex if isinstance(kind, types.Complex) else on_real)
    @named(on_real.__name__)
    def function(*numbers: Any) -> Any:
        return (on_complex if np.iscomplexobj(numbers[0]) else on_real)(*numbers)

    return function


def _elementary(name: str) -> Scalar:
    wide = _in_double_precision(getattr(complex_math, name))

    @register_jitable
    @named(f"complex_{name}")
    def on_complex(z: Any) -> Any:
        return type(z)(wide(np.complex128(z)))

    return _real_or_complex(_from_library(name), on_complex)


sqrt, exp, log, sin, cos, tanh = map(_elementary, ("sqrt", "exp", "log", "sin", "cos", "tanh"))
tan, asin, acos, atan = map(_elementary, ("tan", "asin", "acos", "atan"))
sinh, cosh, log1p, expm1 = map(_elementary, ("sinh", "cosh", "log1p", "expm1"))
_wide_power = _in_double_precision(complex_math.power)


@register_jitable
def _complex_power(z: Any, w: Any) -> Any:
    return type(z)(_wide_power(np.complex128(z), np.complex128(w)))


power = _real_or_complex(scalars.power, _complex_power)

_floor32 = _instruction("cvt.rmi.f32.f32 $0, $1;", "=f,f", types.float32, types.float32)
_floor64 = _instruction("cvt.rmi.f64.f64 $0, $1;", "=d,d", types.float64, types.float64)


@compiled_as({types.float32: _floor32, types.float64: _floor64}.__getitem__)
def floor(x: Any) -> Any:
    return np.floor(x)


@register_jitable
def ceil(x: Any) -> Any:
    return -floor(-x)


_round32 = _instruction("cvt.rni.f32.f32 $0, $1;", "=f,f", types.float32, types.float32)
_round64 = _instruction("cvt.rni.f64.f64 $0, $1;", "=d,d", types.float64, types.float64)


@compiled_as({types.float32: _round32, types.float64: _round64}.__getitem__)
def rint(x: Any) -> Any:
    return np.rint(x)


@compiled_as(lambda kind: math.atan2)
def atan2(y: Any, x: Any) -> Any:
    return np.atan2(y, x)


@compiled_as(lambda kind: math.fmod)
def fmod(x: Any, y: Any) -> Any:
    return np.fmod(x, y)


@register_jitable
def _complex_quotient(x: Any, y: Any) -> Any:
    """Smith's method, as in NumPy. Numba's own ``/`` would end the thread at a complex zero."""
    if y.real == 0 and y.imag == 0:
        return complex(x.real / abs(y.real), x.imag / abs(y.real))
    if abs(y.real) >= abs(y.imag):
        ratio = y.imag / y.real
        scale = y.real + y.imag * ratio
        return complex((x.real + x.imag * ratio) / scale, (x.imag - x.real * ratio) / scale)
    ratio = y.real / y.imag
    scale = y.imag + y.real * ratio
    return complex((x.real * ratio + x.imag) / scale, (x.imag * ratio - x.real) / scale)


@compiled_as(
    lambda kind: _complex_quotient if isinstance(kind, types.Complex) else operator.truediv
)
def divide(x: Any, y: Any) -> Any:
    return x / y


@register_jitable
def divide_no_nan(x: Any, y: Any) -> Any:
    return type(x)(0) if y == 0 else divide(x, y)


@register_jitable
def reciprocal(x: Any) -> Any:
    return divide(type(x)(1), x)


@register_jitable
def rsqrt(x: Any) -> Any:
    return reciprocal(sqrt(x))


@register_jitable
def sigmoid(x: Any) -> Any:
    one = np.float32(1)  # A plain 1 would make a float32 a float64.
    below = one + exp(-x)
    if abs(below) == math.inf:  # To divide by a complex infinity would give NaN.
        return type(below)(0)
    return divide(type(below)(one), below)


@register_jitable
def float_floordiv(x: Any, y: Any) -> Any:
    return floor(x / y)


@register_jitable
def float_floormod(x: Any, y: Any) -> Any:
    """A GPU's own ``%`` goes through the rounded quotient, where ``fmod`` is exact."""
    rest = fmod(x, y)
    return rest + y if rest != 0 and (rest < 0) != (y < 0) else rest


@register_jitable
def softplus(x: Any) -> Any:
    """``log(1 + exp(x))``, in a form whose ``exp`` cannot overflow."""
    rest = log1p(exp(-abs(x)))
    return x + rest if x > 0 else rest
