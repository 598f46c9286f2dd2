"""The optimisers' arithmetic, which TensorFlow 1's and today's share.

A rule takes a gradient and the old values of a variable's slots: the running totals that an
optimiser keeps for it. It gives what to subtract from the variable, and the slots' new values.
It changes nothing itself, and is made of elementwise ops, so that ``tl.function`` can fuse it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core.device import placed_on
from tensorlab._core.dtypes import DType
from tensorlab._core.operand import Operand
from tensorlab._core.shape import is_known
from tensorlab._ops.constants import cast, ones_like
from tensorlab._ops.functions import sqrt
from tensorlab._ops.logic import maximum, select
from tensorlab._tensor.tensor import Tensor, convert

Move: TypeAlias = tuple[Tensor, dict[str, Tensor]]


def adagrad(grad: Tensor, rate: Tensor, epsilon: Any, accumulator: Tensor) -> Move:
    accumulator = accumulator + grad * grad
    return rate * grad / sqrt(accumulator + epsilon), {"accumulator": accumulator}


def adam(
    grad: Tensor,
    rate: Tensor,
    betas: Sequence[Any],
    powers: Sequence[Any],
    epsilon: Any,
    m: Tensor,
    v: Tensor,
    largest_v: Tensor | None = None,
) -> Move:
    """``powers`` are the betas to the power of the step's number: they undo the start at zero."""
    new = {"m": m + (grad - m) * (1 - betas[0]), "v": v + (grad * grad - v) * (1 - betas[1])}
    v = new["v"]
    if largest_v is not None:
        v = new["largest_v"] = maximum(largest_v, v)
    rate = rate * sqrt(1 - powers[1]) / (1 - powers[0])
    return new["m"] * rate / (sqrt(v) + epsilon), new


def rmsprop(
    grad: Tensor,
    rate: Tensor,
    rho: Any,
    inertia: Any,
    epsilon: Any,
    rms: Tensor,
    mg: Tensor | None = None,
    momentum: Tensor | None = None,
) -> Move:
    """``rms`` is the mean of the squared gradient, and ``mg`` that of the gradient."""
    new = {"rms": rho * rms + (1 - rho) * (grad * grad)}
    spread = new["rms"]
    if mg is not None:
        new["mg"] = rho * mg + (1 - rho) * grad
        spread = spread - new["mg"] * new["mg"]
    change = rate * grad / sqrt(spread + epsilon)
    if momentum is not None:
        change = new["momentum"] = inertia * momentum + change
    return change, new


def with_momentum(push: Tensor, inertia: Any, nesterov: bool, momentum: Tensor) -> Move:
    momentum = momentum * inertia + push
    return push + momentum * inertia if nesterov else momentum, {"momentum": momentum}


def adadelta(
    grad: Tensor, rate: Tensor, rho: Any, epsilon: Any, accum: Tensor, accum_update: Tensor
) -> Move:
    accum = accum * rho + grad * grad * (1 - rho)
    update = sqrt(accum_update + epsilon) / sqrt(accum + epsilon) * grad
    accum_update = accum_update * rho + update * update * (1 - rho)
    return update * rate, {"accum": accum, "accum_update": accum_update}


def as_float(setting: Any, dtype: DType) -> Tensor:
    """A rate or the like, in a variable's dtype. It may be a number, a tensor or a function."""
    value = setting() if callable(setting) else setting
    return (
        cast(value, dtype) if isinstance(value, Operand) else convert(np.array(value, dtype._numpy))
    )


def new_slot(variable: Variable, fill: float, name: str, kind: Any = Variable) -> Variable:
    """A variable of the same shape, dtype and device."""
    with placed_on(variable._value._device):
        if is_known(shape := variable._value._shape):
            return kind(np.full(shape, fill, variable._dtype._numpy), False, name=name)
        return kind(ones_like(variable.initialized_value()) * fill, False, name=name)


def commit(
    variable: Variable, slots: Mapping[str, Variable], move: Move, where: Tensor | None = None
) -> list[Any]:
    """Make a move, or only the part of it where a mask is true. It gives the assignments."""
    change, new = move
    if where is not None:
        change = select(where, change, convert(0, change._dtype))
        new = {name: select(where, value, convert(slots[name])) for name, value in new.items()}
    moved = variable.assign_sub(change)
    if variable.constraint is not None:
        moved = variable.assign(variable.constraint(moved))
    return [moved, *(slots[name].assign(value) for name, value in new.items())]
