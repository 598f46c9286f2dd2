"""Formulas: how each element of a result is made from elements of others, in one line of Python."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tensorlab._compiler.program import Step
from tensorlab._compiler.simplify import Slot
from tensorlab._compiler.windows import Window
from tensorlab._core.op import Op
from tensorlab._kernels.cpu.elementwise import VECTORISED
from tensorlab._kernels.shared import cheap_forms, scalars

HELPERS = "tensorlab._compiler.helpers"
# In additions.
DIVISION_COST, INLINED_COST, LIBRARY_COST = 3, 12, 60


@dataclass(frozen=True)
class Expression:
    text: str  # With {0} and {1} for the operands.
    cost: int = 1
    defines: dict[str, str] = field(default_factory=dict)  # The line for each name that it calls.


@dataclass(eq=False)
class Formula:
    """``target[i, j] = expression(operands[0][i, j], ...)``. All the windows have one shape."""

    step: Step
    target: Window
    expression: Expression
    operands: Sequence[Window]
    is_sole: bool = True  # No other formula writes to the target's buffer.
    refuses: str = ""  # A test of the operands. If it ever holds, the op would have raised.
    combines: Any = None  # For a reduction, the ufunc that joins two partial results.
    picks: int = 0  # For a gather, how far the second operand moves the first, for each unit.


COPY = Expression("{0}", 0)
OPERATORS = {
    scalars.add: "{0} + {1}",
    scalars.subtract: "{0} - {1}",
    scalars.multiply: "{0} * {1}",
    scalars.multiply_add: "{0} * {1} + {2}",
    scalars.negative: "-{0}",
    scalars.absolute: "abs({0})",
    scalars.equal: "{0} == {1}",
    scalars.not_equal: "{0} != {1}",
    scalars.less: "{0} < {1}",
    scalars.less_equal: "{0} <= {1}",
    scalars.greater: "{0} > {1}",
    scalars.greater_equal: "{0} >= {1}",
    scalars.bitwise_and: "{0} & {1}",
    scalars.bitwise_or: "{0} | {1}",
    scalars.bitwise_xor: "{0} ^ {1}",
    scalars.logical_not: "not {0}",
}
# Numba promises its compiler that a signed sum never overflows, and ours must wrap round.
WRAPPING = {scalars.add: "uint64({0}) + uint64({1})", scalars.subtract: "uint64({0}) - uint64({1})"}
ONE_INSTRUCTION = {"square", "relu", "maximum", "minimum", "sign", "floor", "ceil", "round"}
ONE_INSTRUCTION |= {"clip_by_value"}  # Or near enough.
DIVISIONS = {"divide", "sqrt", "rsqrt", "reciprocal", "floordiv", "floormod", "reduce_mean"}


def type_name(dtype: np.dtype) -> str:
    return "bool_" if dtype.kind == "b" else dtype.name


def literal(value: Any) -> str:
    """A NumPy number as source code, exactly."""
    if value.dtype.kind == "b":
        return str(value)
    if value.dtype.kind == "c":
        return f"{value.dtype}(complex({literal(value.real)}, {literal(value.imag)}))"
    shortest = str(value)
    is_exact = value.dtype.kind != "f" or value.dtype.type(float(shortest)) == value
    return f"{value.dtype}({shortest if is_exact else value.item()})"


def helper(name: str, text: str, cost: int = 1) -> Expression:
    return Expression(text, cost, {name: f"from {HELPERS} import {name}"})


def made_by(maker: str, names: str, arguments: str, text: str, cost: int) -> Expression:
    """``text`` calls ``names``, which a function of the helpers makes."""
    lines = dict.fromkeys(names.split(", "), f"{names} = {maker}({arguments})")
    return Expression(text, cost, {maker: f"from {HELPERS} import {maker}", **lines})


def elementwise(op: Op, operands: Sequence[Slot], result: np.dtype, on_gpu: bool) -> Expression:
    """Compiled code widens small numbers where an op does not, so results are cast to their dtype."""
    dtype, last = operands[0]._dtype._numpy, operands[-1]
    function, cast = op.scalar_for(dtype), type_name(result)
    if function in OPERATORS:
        text = (WRAPPING if dtype == np.int64 else {}).get(function) or OPERATORS[function]
        return Expression(f"{cast}({text})" if result.kind in "iu" else text)
    if function is scalars.divide and dtype.kind == "f" and not on_gpu:
        return Expression("{0} / {1}", DIVISION_COST)
    suffix = "" if dtype == np.float32 else f"_{dtype}"
    if op.id == "pow" and last._data is not None and last.size == 1 and not on_gpu:
        exponent = last._host().item()
        if cheap_forms.is_fixed_power(exponent, dtype):
            name = f"power_{exponent:g}{suffix}".replace("-", "minus_").replace(".", "_")
            text = f"{cast}({name}({{0}}))"
            return made_by("fixed_power", name, f"{exponent}, {dtype}", text, DIVISION_COST)
    name, places = op.id + suffix, ", ".join(f"{{{n}}}" for n in range(len(operands)))
    arguments = f'"{op.id}", {type_name(dtype)}' + ", on_gpu=True" * on_gpu
    is_inlined = (op.id, dtype.name) in VECTORISED
    cost = INLINED_COST if is_inlined else DIVISION_COST if op.id in DIVISIONS else LIBRARY_COST
    text = f"{cast}({name}({places}))"
    return made_by("scalar", name, arguments, text, 1 if op.id in ONE_INSTRUCTION else cost)


def cast(source: np.dtype, target: np.dtype) -> Expression:
    if target.kind == "b":
        return Expression("{0} != 0")
    if source.kind == "f" and target.kind in "iu":
        ends = (literal(target.type(end)) for end in (np.iinfo(target).min, np.iinfo(target).max))
        return helper("clamped", f"clamped({{0}}, {', '.join(ends)})", DIVISION_COST)
    return Expression(f"{target}({{0}})")


def with_keys(dtype: np.dtype, text: str) -> Expression:
    """``text`` may call ``to_key`` and ``from_key``."""
    suffix = "" if dtype == np.float32 else f"_{dtype}"
    names, text = f"to_key{suffix}, from_key{suffix}", text.replace("_key", f"_key{suffix}")
    return made_by("float_keys", names, dtype.name, text, DIVISION_COST)
