"""Numbering a vector's distinct values."""

import numpy as np
from numba import njit

from tensorlab._core.dtypes import DType
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.order import check_countable


def _numbering_rule(x: TensorBase, to: DType) -> Spec:
    check_countable("unique", x._shape[0], to)
    return x._shape, to


@CPU.plain("unique")
@cached
@njit(nogil=True)
def unique(x: Array, out: Array) -> None:
    """Each element takes the number of the first that equals it, or else a new one."""
    count = 0
    for i in range(x.size):
        first = 0
        while first < i and x[first] != x[i]:
            first += 1
        if first < i:
            out[i] = out[first]
        else:
            out[i] = count
            count += 1


@widens_half
def _plan_numbering(on: Target, out: Layout, x: Layout, to: DType) -> Run:
    def of_strings(x: Array) -> Array:
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(each, len(numbers)) for each in x], out.dtype)

    return of_strings if x.dtype.hasobject else on.launcher(out)


UNIQUE = Op(
    "unique",
    "Unique",
    Kind.OTHER,
    _numbering_rule,
    _plan_numbering,
    on_host="Each element's number depends on all the elements before it.",
)
