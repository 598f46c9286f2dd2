"""The table of gradient rules. They are written with ops, so they can be differentiated in turn.

An op has a rule ``(grad, output, *inputs, **settings)`` for each input, or None where that has no
gradient; or else one function that returns them all. With several results, ``grad`` lists theirs.
"""

from collections.abc import Sequence
from typing import Any

from tensorlab._autodiff.gradients import (
    convolution,
    custom,
    elementwise,
    factorising,
    indexing,
    matrices,
    moves,
    order,
    reductions,
    sparse,
)
from tensorlab._core.op import Op, Settings
from tensorlab._tensor.tensor import Tensor

_TABLE: dict[Op, Any] = {
    op: rules
    for family in (
        convolution,
        custom,
        elementwise,
        factorising,
        indexing,
        matrices,
        moves,
        order,
        reductions,
        sparse,
    )
    for op, rules in family.RULES.items()
}


def rules_of(op: Op) -> Any:
    if op.slopes and op not in _TABLE:
        _TABLE[op] = elementwise.from_slopes(op.slopes)
    return _TABLE.get(op, ())


def has_gradient(op: Op, index: int) -> bool:
    rules = rules_of(op)
    return callable(rules) or bool(rules and rules[index])


def input_gradients(
    op: Op,
    wanted: Sequence[bool],
    grad: Any,
    output: Any,
    inputs: Sequence[Tensor],
    settings: Settings,
) -> list[Tensor | None]:
    """The gradient of each wanted input, given the output's; None for the others."""
    rules = rules_of(op)
    if callable(rules):
        found = rules(grad, output, *inputs, **settings)
        return [each if want else None for each, want in zip(found, wanted, strict=True)]
    return [
        rule(grad, output, *inputs, **settings) if want and rule else None
        for rule, want in zip(rules or (None,) * len(inputs), wanted, strict=True)
    ]
