"""The gradients of elementwise ops. As in TensorFlow, a complex one uses its slope's conjugate."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from tensorlab._autodiff.gradients.common import kept_where, passed_on, unbroadcast
from tensorlab._core.dtypes import DType
from tensorlab._core.op import MAKEUPS
from tensorlab._ops import (
    arithmetic,
    complex_parts,
    constants,
    debugging,
    functions,
    logic,
    rounding,
)
from tensorlab._ops.arithmetic import conjugate, divide_no_nan
from tensorlab._primitives.arithmetic import (
    ABS,
    ADD,
    CLIP,
    COMPLEX,
    CONJUGATE,
    DIVIDE,
    DIVIDE_NO_NAN,
    FLOORMOD,
    IMAG,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    MULTIPLY_ADD,
    NEGATIVE,
    POW,
    SUBTRACT,
)
from tensorlab._primitives.constants import CAST
from tensorlab._primitives.elementwise import ADD_N, SELECT
from tensorlab._tensor.tensor import Tensor

Rule: TypeAlias = Callable[..., Tensor]


def _summed(*rules: Rule | None) -> tuple[Rule | None, ...]:
    """Rules that may leave their results in the output's shape."""

    def summing(index: int, rule: Rule) -> Rule:
        return lambda grad, out, *inputs: unbroadcast(rule(grad, out, *inputs), inputs[index])

    return tuple(rule and summing(index, rule) for index, rule in enumerate(rules))


def from_slopes(slopes: Sequence[Rule]) -> tuple[Rule | None, ...]:
    def chained(slope: Rule) -> Rule:
        return lambda grad, out, *inputs: grad * conjugate(slope(out, *inputs))

    return _summed(*map(chained, slopes)) if len(slopes) > 1 else (chained(slopes[0]),)


def _pow_base_gradient(grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    return grad * conjugate(y * x ** (y - 1))


def _pow_exponent_gradient(grad: Tensor, out: Tensor, x: Tensor, y: Tensor) -> Tensor:
    has_logarithm = logic.not_equal(x, 0) if x._dtype.is_complex else x > 0
    return grad * conjugate(out * functions.log(logic.select(has_logarithm, x, 1)))


def _abs_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    if x._dtype.is_complex:
        return x * constants.cast(
            grad / logic.select(logic.equal(out, 0), constants.one(out._dtype), out), x._dtype
        )
    return grad * (constants.cast(x > 0, x._dtype) - constants.cast(x < 0, x._dtype))


def _sign_gradient(grad: Tensor, out: Tensor, x: Tensor) -> Tensor:
    """A real sign is flat. A complex one turns with ``x``."""
    if not x._dtype.is_complex:
        return constants.zeros_like(x)
    return divide_no_nan(grad - out * out * conjugate(grad), 2 * constants.cast(abs(x), x._dtype))


def _cast_gradient(grad: Tensor, out: Tensor, x: Tensor, to: DType) -> Tensor:
    return constants.cast(grad, x._dtype)


RULES: dict[Any, Any] = {
    ADD: _summed(passed_on, passed_on),
    SUBTRACT: _summed(passed_on, lambda grad, *_: -grad),
    MULTIPLY: from_slopes([lambda out, x, y: y, lambda out, x, y: x]),
    DIVIDE: _summed(
        lambda grad, out, x, y: grad / conjugate(y),
        lambda grad, out, x, y: -grad * conjugate(out / y),
    ),
    DIVIDE_NO_NAN: _summed(
        lambda grad, out, x, y: divide_no_nan(grad, conjugate(y)),
        lambda grad, out, x, y: -grad * conjugate(divide_no_nan(out, y)),
    ),
    MAKEUPS[arithmetic.squared_difference].own: _summed(
        lambda grad, out, x, y: 2 * grad * (x - y), lambda grad, out, x, y: 2 * grad * (y - x)
    ),
    MAKEUPS[rounding.sign].own: (_sign_gradient,),
    IMAG: (lambda grad, out, x: complex_parts.complex(constants.zero(grad._dtype), grad),),
    COMPLEX: _summed(
        lambda grad, *_: complex_parts.real(grad), lambda grad, *_: complex_parts.imag(grad)
    ),
    FLOORMOD: _summed(passed_on, lambda grad, out, x, y: -grad * (x // y)),
    POW: _summed(_pow_base_gradient, _pow_exponent_gradient),
    NEGATIVE: (lambda grad, out, x: -grad,),
    CONJUGATE: (lambda grad, out, x: conjugate(grad),),
    ABS: (_abs_gradient,),
    ADD_N: lambda grad, out, *terms: [grad] * len(terms),
    debugging.CHECK_NUMERICS: (
        lambda grad, out, x, message: debugging.check_numerics(grad, f"in the gradient; {message}"),
    ),
    CAST: (_cast_gradient,),
    MAKEUPS[functions.relu].own: (lambda grad, out, x: kept_where(x > 0, grad),),
    SELECT: _summed(
        None,
        lambda grad, out, mask, x, y: kept_where(mask, grad),
        lambda grad, out, mask, x, y: kept_where(~mask, grad),
    ),
    MULTIPLY_ADD: _summed(
        lambda grad, out, x, factor, shift: grad * conjugate(factor),
        lambda grad, out, x, factor, shift: grad * conjugate(x),
        passed_on,
    ),
    CLIP: _summed(
        lambda grad, out, x, low, high: kept_where((low <= x) & (x <= high), grad),
        lambda grad, out, x, low, high: kept_where(~(logic.minimum(x, high) >= low), grad),
        lambda grad, out, x, low, high: kept_where((low <= high) & (x > high), grad),
    ),
    # On a tie the gradient goes to x, as TensorFlow's does.
    MAXIMUM: _summed(
        lambda grad, out, x, y: kept_where(x >= y, grad),
        lambda grad, out, x, y: kept_where(~(x >= y), grad),
    ),
    MINIMUM: _summed(
        lambda grad, out, x, y: kept_where(x <= y, grad),
        lambda grad, out, x, y: kept_where(~(x <= y), grad),
    ),
}
