"""The op that marks where a gradient of the user's own takes over."""

from typing import Any

from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.tensor import TensorBase


def _rule(*inputs: TensorBase, count: int, gradient: Any) -> list[Spec]:
    return [(each._shape, each._dtype) for each in inputs[:count]]


def _passed_through(*inputs: TensorBase, count: int, gradient: Any) -> tuple[TensorBase, ...]:
    return tuple(object.__new__(type(each))._become(each) for each in inputs[:count])


# Its results are its first `count` inputs. The others are there to be given their gradients.
IDENTITY_N = Op(
    "identity_n",
    "IdentityN",
    Kind.OTHER,
    _rule,
    _passed_through,
    name="custom_gradient",
    call=_passed_through,
    no_kernel="No loop runs: the results are the inputs' own buffers.",
)
