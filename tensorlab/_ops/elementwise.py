"""What all elementwise ops share: their rule, and summing gradients over broadcast axes."""

from collections.abc import Callable
from typing import Any

from tensorlab._core.dtypes import DType
from tensorlab._core.op import Gradient, Op, Spec
from tensorlab._core.rules import broadcast_shape, check_kind, common_dtype
from tensorlab._core.tensor import Tensor
from tensorlab._kernels import Launcher


def unary(name: str, node: str, kinds: str, cpu: Launcher, gradient: Gradient | None = None) -> Op:
    def rule(x: Tensor) -> Spec:
        check_kind(name, x._dtype, kinds)
        return x._shape, x._dtype

    return Op(name, node, rule, cpu, (gradient,))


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
        return shape if shape == y._shape else broadcast_shape(
            name, shape, y._shape
        ), result or dtype

    return Op(
        name, node, rule, cpu, tuple(unbroadcasting(i, each) for i, each in enumerate(gradients))
    )


def unbroadcasting(index: int, gradient: Gradient) -> Callable[..., Tensor]:
    def summed(grad: Tensor, out: Tensor, *inputs: Any) -> Tensor:
        from tensorlab._ops.reductions import unbroadcast  # It is made of elementwise ops.

        return unbroadcast(gradient(grad, out, *inputs), inputs[index])

    return summed
