"""Elementwise ops, and the operators that spell them."""

import operator
from dataclasses import replace

import numpy as np

from tests.cases import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    REALS,
    SIGNED,
    Call,
    Case,
)


def _unary(**elements):
    return lambda d: Call(d.array(**elements))


def _positive(d):
    return Call(d.array(low=0.5 if d.smooth else -1))


def _shapes(d):
    shape = d.shape(max_rank=4)
    return (shape, shape) if d.rarely() else (d.stretchable(shape), d.stretchable(shape))


def _pair(d):
    return [d.array(shape) for shape in _shapes(d)]


def _division(d):
    x, y = _pair(d)
    if d.dtype.kind in "iuc":  # The lowest integer over -1 overflows, and kills TensorFlow.
        y = np.where((y == 0) | (y == -1), 3, y).astype(d.dtype)
    return x, y


def _flooring(d):
    x, y = _division(d)
    if d.smooth and d.dtype.kind == "f":  # Keep the quotient away from whole numbers.
        x = np.asarray(np.trunc(x) * 2 + d.array(x.shape, low=0.2, high=0.8))
        y = np.asarray(2 * np.sign(y) + d.rng.uniform(-0.02, 0.02, y.shape), d.dtype)
    return x, y


def _power(d):
    x, y = _shapes(d)
    is_integer = d.dtype.kind in "iu"
    base = d.array(x, low=0.5 if d.smooth or d.dtype.kind == "c" else -4)
    return base, d.array(y, low=0 if is_integer else -2, high=3, special=not is_integer)


def _mismatch(d):
    return Call(d.array([2, 3]), d.array(d.choice([2], [3, 3])))


def _with_scalar(pair, side):
    """Sometimes a Python number stands on one side, and takes the tensor's dtype."""

    def draw(d):
        operands = list(pair(d))
        if d.dtype.kind in "iufc" and d.rarely():
            operands[side] = d.choice(2, 3, 2.5) if d.dtype.kind in "fc" else d.choice(2, 3)
        return Call(*operands)

    return draw


def _through_single(function):
    """A reference in which a Python number takes the tensor's dtype, and float16 rounds once."""

    def reference(*operands):
        dtype = next(each.dtype for each in operands if isinstance(each, np.ndarray))
        inner = np.float32 if dtype == np.float16 else dtype
        result = function(*(np.asarray(each, inner) for each in operands))
        result = np.asarray(result, object if isinstance(result, bytes) else None)
        return result.astype(dtype) if dtype == np.float16 and result.dtype == inner else result

    return reference


def _divide(x, y):
    return x / y if x.dtype.kind in "fc" else np.divide(x, y, dtype="f" if x.itemsize <= 2 else "d")


def _floordiv(x, y):
    return np.floor(x / y) if x.dtype.kind == "f" else x // y


def _binary(name, method, function, dtypes, pair=_pair, **options):
    """The op, its operator and, where Python has one, the reflected operator."""
    case = Case(
        name, _with_scalar(pair, 1), _through_single(function), dtypes, bad=_mismatch, **options
    )
    cases = [case] if name else []
    if method:
        spelled = getattr(operator, f"__{method}__")
        case = replace(case, name=f"Tensor.__{method}__", function=lambda _, x, y: spelled(x, y))
        if method in ("eq", "ne"):  # Unlike shapes are unequal, and a graph compares identity.
            case = replace(case, bad=None, in_graph=False)
        cases.append(case)
        if hasattr(int, f"__r{method}__"):
            cases.append(replace(case, name=f"Tensor.__r{method}__", draw=_reflected(pair)))
    return cases


def _reflected(pair):
    def draw(d):
        number = {"b": True, "O": b"text", "f": 2.5}.get(d.dtype.kind, 3)
        return Call(number, pair(d)[1])

    return draw


def _each(name, reference, dtypes, draw=None, gradient=True, **options):
    return Case(name, draw or _unary(), _through_single(reference), dtypes, gradient, **options)


def _draw_clip(d):
    x = d.array()
    low, high = (d.array(d.stretchable(x.shape), low=a, high=a + 3) for a in (-3, 0))
    return Call(x, *d.choice((low, high), (1, 3)))


def _draw_add_n(d):
    shape = d.shape()
    return Call([d.array(shape) for _ in range(d.integer(1, 4))])


def _add_n(terms):
    return _through_single(lambda *each: sum(each[1:], each[0]))(*terms)


def _composite(case, kind):
    """A sparse or ragged input keeps its structure."""
    return Case(
        f"{case.name} {kind}",
        lambda d: Call(getattr(d, kind)()),
        lambda x: replace(x, values=case.reference(x.values)),
        case.dtypes[:1],
        tolerance=case.tolerance,
    )


BITS = BOOL + INTEGERS
NEGATABLE = FLOATS + SIGNED + COMPLEX
CASES = [
    *_binary("add", "add", np.add, (*NUMBERS, "object"), gradient=True),
    *_binary("subtract", "sub", np.subtract, NUMBERS, gradient=True),
    *_binary("multiply", "mul", np.multiply, NUMBERS, gradient=True),
    *_binary("divide", "truediv", _divide, NUMBERS, _division, gradient=True),
    *_binary("math.floordiv", "floordiv", _floordiv, REALS, _division),
    *_binary("math.floormod", "mod", np.mod, REALS, _flooring, gradient=True),
    *_binary("pow", "pow", np.power, NUMBERS, _power, gradient=True, tolerance=4),
    *_binary("maximum", None, np.maximum, REALS, gradient=True),
    *_binary("minimum", None, np.minimum, REALS, gradient=True),
    *_binary("equal", "eq", np.equal, ANY),
    *_binary("not_equal", "ne", np.not_equal, ANY),
    *_binary("less", "lt", np.less, REALS),
    *_binary("less_equal", "le", np.less_equal, REALS),
    *_binary("greater", "gt", np.greater, REALS),
    *_binary("greater_equal", "ge", np.greater_equal, REALS),
    *_binary("logical_and", None, np.logical_and, BOOL),
    *_binary("logical_or", None, np.logical_or, BOOL),
    *_binary(None, "and", np.bitwise_and, BITS),
    *_binary(None, "or", np.bitwise_or, BITS),
    *_binary(None, "xor", np.bitwise_xor, BITS),
    _each("negative", np.negative, NEGATABLE),
    _each("abs", np.abs, NUMBERS),
    _each("square", np.square, NUMBERS),
    _each("sqrt", np.sqrt, INEXACT, _positive),
    _each("exp", np.exp, INEXACT),
    _each("math.log", np.log, INEXACT, _positive),
    _each("sin", np.sin, INEXACT),
    _each("cos", np.cos, INEXACT),
    _each("tanh", np.tanh, INEXACT, tolerance=4),
    _each("sigmoid", lambda x: 1 / (1 + np.exp(-x)), INEXACT, tolerance=4),
    _each("logical_not", np.logical_not, BOOL, gradient=False),
    _each("Tensor.__neg__", np.negative, NEGATABLE, function=lambda _, x: -x),
    _each("Tensor.__abs__", np.abs, NUMBERS, function=lambda _, x: abs(x)),
    _each("Tensor.__invert__", np.invert, BITS, gradient=False, function=lambda _, x: ~x),
    _each(
        "clip_by_value",
        lambda x, low, high: np.maximum(np.minimum(x, high), low),
        REALS,
        _draw_clip,
    ),
    Case(
        "add_n",
        _draw_add_n,
        _add_n,
        NUMBERS,
        True,
        lambda d: Call([d.array([2, 3]), d.array([3])]),
        tolerance=4,
    ),
]
_KEEP_ZERO = {"negative", "abs", "square", "sqrt", "tanh"}
_UNARY = _KEEP_ZERO | {"exp", "math.log", "sin", "cos", "sigmoid", "logical_not"}
CASES += [
    _composite(case, kind)
    for kind, names in (("sparse", _KEEP_ZERO), ("ragged", _UNARY))
    for case in CASES
    if case.name in names
]
