"""What all elementwise ops share: their rule, and summing gradients over broadcast axes."""

from collections.abc import Callable
from typing import Any

from tensorlab._core.convert import convert
from tensorlab._core.dtypes import DType
from tensorlab._core.op import Gradient, Op, Spec, apply
from tensorlab._core.rules import broadcast_shape, check_kind, common_dtype
from tensorlab._core.tensor import Composite, Tensor, is_ragged
from tensorlab._kernels import Launcher


def unary(name: str, node: str, kinds: str, cpu: Launcher, gradient: Gradient | None = None) -> Op:
    def rule(x: Tensor) -> Spec:
        check_kind(name, x._dtype, kinds)
        return x._shape, x._dtype

    return Op(name, node, rule, cpu, (gradient,))


def apply_each(op: Op, x: Any, name: str | None, keeps_zero: bool = False) -> Any:
    """Apply a unary op. A ragged tensor keeps its rows; a sparse one needs ``op(0) == 0``."""
    if isinstance(x, Composite) and (keeps_zero or is_ragged(x)):
        return x.with_values(apply(op, (x.values,), name))
    return apply(op, (convert(x),), name)


def binary(
    name: str,
    node: str,
    kinds: str,
    cpu: Launcher,
    gradients: tuple[Gradient, ...] = (),
    result: DType | None = None,
) -> Op:
    """``gradients`` may leave their results in the output's shape."""

    def rule(x: Tensor, y: Tensor) -> Spec:
        dtype, shape = x._dtype, x._shape
        if y._dtype is not dtype or dtype._kind not in kinds:
            check_kind(name, common_dtype(name, x, y), kinds)
        if shape != y._shape:
            shape = broadcast_shape(name, shape, y._shape)
        return shape, result or dtype

    return Op(
        name, node, rule, cpu, tuple(unbroadcasting(i, each) for i, each in enumerate(gradients))
    )


def unbroadcasting(index: int, gradient: Gradient) -> Callable[..., Tensor]:
    def summed(grad: Tensor, out: Tensor, *inputs: Any) -> Tensor:
        from tensorlab._ops.reductions import unbroadcast  # It is made of elementwise ops.

        return unbroadcast(gradient(grad, out, *inputs), inputs[index])

    return summed
