"""Rounding, angles, complex parts and the other less common elementwise ops."""

import math

import numpy as np

from tests.cases import BOOL, COMPLEX, FLOATS, INEXACT, NUMBERS, REALS, SIGNED, Call, Case
from tests.cases.elementwise import (
    _binary,
    _composite,
    _division,
    _each,
    _positive,
    _shapes,
    _unary,
)


def _within(limit):
    return lambda d: Call(np.asarray(d.array(low=-limit, high=limit) * (0.75 if d.smooth else 1)))


def _off_the_cuts(draw):
    """On a branch cut or at a pole, a complex function's value hangs on the sign of a zero."""

    def drawn(d):
        (x,) = draw(d).args
        return Call(np.asarray(x + (0.125 + 0.125j) if d.dtype.kind == "c" else x))

    return drawn


def _nonzero(x, y):
    return x, np.where(y == 0, 3, y).astype(y.dtype)


def _divide_no_nan(x, y):
    quotient = (
        x / y if x.dtype.kind in "fc" else np.divide(x, y, dtype="f" if x.itemsize <= 2 else "d")
    )
    return np.where(y == 0, quotient.dtype.type(0), quotient)


def _draw_complex(d):
    return Call(*(d.array(shape) for shape in _shapes(d)))


def _complex(real, imag):
    return np.stack(np.broadcast_arrays(real, imag), -1).view(np.result_type(real, 1j))[..., 0]


_ANY_VALUE, _UNIT = _off_the_cuts(_unary()), _off_the_cuts(_within(1))
CASES = [
    _each("round", np.round, REALS, gradient=False),
    _each("Tensor.__round__", np.round, REALS, gradient=False, function=lambda _, x: round(x)),
    _each("floor", np.floor, FLOATS, gradient=False),
    _each("math.ceil", np.ceil, FLOATS, gradient=False),
    _each("sign", np.sign, FLOATS + SIGNED + COMPLEX),
    _each("math.reciprocal", np.reciprocal, INEXACT, _ANY_VALUE),
    _each("math.rsqrt", lambda x: 1 / np.sqrt(x), INEXACT, _off_the_cuts(_positive)),
    _each("math.log1p", np.log1p, INEXACT, _off_the_cuts(_positive)),
    _each("math.expm1", np.expm1, INEXACT, tolerance=4),
    _each("tan", np.tan, INEXACT, _within(1.5), tolerance=4),
    _each("asin", np.asin, INEXACT, _UNIT),
    _each("acos", np.acos, INEXACT, _UNIT),
    _each("atan", np.atan, INEXACT, _ANY_VALUE),
    _each("sinh", np.sinh, INEXACT),
    _each("cosh", np.cosh, INEXACT),
    _each("math.erf", lambda x: np.vectorize(math.erf, [x.dtype])(x), FLOATS),
    _each("math.is_nan", np.isnan, FLOATS, gradient=False),
    _each("math.is_inf", np.isinf, FLOATS, gradient=False),
    _each("math.is_finite", np.isfinite, FLOATS, gradient=False),
    _each("math.real", np.real, NUMBERS),
    _each("math.imag", np.imag, NUMBERS),
    _each("math.conj", np.conj, NUMBERS),
    *[
        _each(f"math.{name} complex", getattr(np, name), COMPLEX, gradient=False)
        for name in ("real", "imag", "conj")
    ],
    Case("complex", _draw_complex, _complex, FLOATS[:2]),
    Case(
        "complex parts",
        _draw_complex,
        lambda x, y: list(np.broadcast_arrays(x, y)),
        FLOATS[:2],
        gradient=True,
        function=lambda m, x, y: [part(m.complex(x, y)) for part in (m.math.real, m.math.imag)],
    ),
    *_binary("atan2", None, np.atan2, FLOATS, gradient=True),
    *_binary(
        "truediv", None, _divide_no_nan, NUMBERS, lambda d: _nonzero(*_division(d)), gradient=True
    ),
    *_binary("math.divide_no_nan", None, _divide_no_nan, NUMBERS, gradient=True),
    *_binary(
        "math.squared_difference",
        None,
        lambda x, y: (x - y) * np.conj(x - y),
        FLOATS + SIGNED[:2] + COMPLEX,
        gradient=True,
        tolerance=4,
    ),
    *_binary("math.logical_xor", None, np.logical_xor, BOOL),
    Case(
        "debugging.check_numerics",
        lambda d: Call(d.array(special=False), "here"),
        lambda x, message: x,
        FLOATS,
        gradient=True,
        bad=lambda d: Call(np.array([1, d.choice(np.nan, np.inf)], d.dtype), "here"),
    ),
]
CASES += [
    _composite(case, "sparse")
    for case in CASES
    if case.name in {"sign", "tan", "asin", "atan", "math.erf"}
]
