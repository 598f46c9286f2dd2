"""Declaring an elementwise op: its record, kernels, gradient and public function, from one scalar."""

import inspect
from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable

from tensorlab._core.dtypes import DType
from tensorlab._core.op import Op, applies
from tensorlab._core.tensor import Composite
from tensorlab._kernels.cache import named
from tensorlab._primitives.elementwise import binary, ternary, unary
from tensorlab._tensor.convert import convert_all, convert_pair
from tensorlab._tensor.tensor import Tensor, apply, convert


def apply_each(op: Op, x: Any, name: str | None, keeps_zero: bool = False) -> Any:
    """Apply a unary op. If ``op(0)`` is 0, a sparse tensor keeps its entries."""
    if keeps_zero and isinstance(x, Composite):
        return x._with_stored(apply(op, (x._stored,), name))
    return apply(op, (convert(x),), name)


def elementwise(
    kinds: str,
    *slopes: Callable[..., Any],
    keeps_zero: bool = False,
    result: DType | None = None,
    **special: Any,
) -> Callable[[Callable[..., Any]], Callable[..., Tensor]]:
    """Make an op of a function of up to three numbers, whose dtype must be of these ``kinds``.

    ``slope(out, *inputs)`` is the derivative for each input in turn, written with ops. A keyword
    such as ``c=`` gives another scalar function for that kind of dtype.
    """

    def declare(scalar: Any) -> Callable[..., Tensor]:
        id, operands = scalar.__name__, tuple(inspect.signature(scalar).parameters)
        record = (unary, binary, ternary)[len(operands) - 1]
        op = record(
            id,
            id.title().replace("_", ""),
            kinds,
            register_jitable(scalar),
            result,
            slopes=slopes,
            special=special,
        )

        def of_one(x: Any, name: str | None = None) -> Tensor:
            return apply_each(op, x, name, keeps_zero)

        def of_two(x: Any, y: Any, name: str | None = None) -> Tensor:
            return apply(op, convert_pair(x, y), name)

        def of_three(x: Any, y: Any, z: Any, name: str | None = None) -> Tensor:
            return apply(op, convert_all((x, y, z)), name)

        function: Any = named(id)((of_one, of_two, of_three)[len(operands) - 1])
        # The arguments take the scalar function's names, since users may pass them by keyword.
        function.__code__ = function.__code__.replace(co_name=id, co_varnames=(*operands, "name"))
        function.__doc__, function.__module__ = scalar.__doc__, scalar.__module__
        return applies(op)(function)

    return declare
