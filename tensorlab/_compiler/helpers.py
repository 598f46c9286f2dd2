"""The functions of single numbers that written kernels call."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable
from numba.np.arrayobj import populate_array

from tensorlab._core import gpu
from tensorlab._core.op import OPS
from tensorlab._kernels.cache import named
from tensorlab._kernels.cpu.elementwise import VECTORISED
from tensorlab._kernels.shared import cheap_forms, elementary
from tensorlab._kernels.storage import SINGLE

Scalar = Callable[..., Any]


def scalar(op: str, dtype: Any, on_gpu: bool = False) -> Scalar:
    """What an op does to single numbers: the same function that its own tuned kernel calls."""
    dtype = np.dtype(dtype)
    if on_gpu:
        return gpu.scalar(OPS[op], dtype)
    if (op, dtype) == ("pow", SINGLE):
        return elementary.power
    return VECTORISED.get((op, dtype.name)) or OPS[op].scalar_for(dtype)


def fixed_power(exponent: float, dtype: Any) -> Scalar:
    return cheap_forms.fixed_power(exponent, np.dtype(dtype).kind == "f")


@register_jitable
def where(condition: Any, yes: Any, no: Any) -> Any:
    """Both are at hand, so this compiles to no branch."""
    return yes if condition else no


@register_jitable
def clamped(x: Any, lowest: Any, highest: Any) -> Any:
    """A float as an integer: the nearer end if it lies outside them, and 0 for NaN."""
    if lowest < x < highest:
        return type(lowest)(x)
    return type(lowest)(0) if x != x else highest if x > 0 else lowest


add_in_any_order = elementary.add_in_any_order


@register_jitable(fastmath={"reassoc", "contract"})
def add_product(total: Any, x: Any, y: Any) -> Any:
    return total + x * y


@cache
def float_keys(dtype: Any) -> tuple[Scalar, Scalar]:
    """To an integer that sorts as the float does, with NaN on top, and back.

    The compiler vectorises the maximum of integers, and not that of floats.
    """
    size = np.dtype(dtype).itemsize
    real, word = np.dtype(dtype).type, np.dtype(f"i{size}").type
    top, sign_place = word(np.iinfo(word).max), 8 * size - 1

    def to_key(x: Any) -> Any:
        bits = real(x).view(word)
        return top if x != x else word(bits ^ (bits >> sign_place & top))

    def from_key(key: Any) -> Any:
        return word(key ^ (key >> sign_place & top)).view(real)

    keys = (elementary.inlined(named(f.__name__, str(size))(f)) for f in (to_key, from_key))
    return next(keys), next(keys)


def local_array(size: int, dtype: Any) -> Any:
    """Scratch memory on the stack, which costs nothing to get. ``size`` must be a constant."""
    return np.empty(size, dtype)


@type_callable(local_array)
def _type_local_array(context: Any) -> Any:
    def typed(size: Any, dtype: Any) -> Any:
        if isinstance(size, types.IntegerLiteral):
            return types.Array(dtype.instance_type, 1, "C")
        return None

    return typed


@lower_builtin(local_array, types.IntegerLiteral, types.NumberClass)
def _local_array(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, size = signature.return_type, signature.args[0].literal_value
    item = context.get_data_type(kind.dtype)
    data, width = cgutils.alloca_once(builder, item, size), context.get_abi_sizeof(item)
    data.align = 64
    array = context.make_array(kind)(context, builder)
    length, stride = cgutils.intp_t(size), cgutils.intp_t(width)
    populate_array(array, data, [length], [stride], stride, None)
    return array._getvalue()
