"""Asking the CPU for memory before it is needed, where the order of reads is irregular."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from tensorlab._kernels import Array


def prefetch(array: Array, position: Any) -> None:
    """Start loading the cache line of a C-contiguous array's element number ``position``.

    It is only a hint, so a position outside the array is harmless. Uncompiled, it does nothing.
    """


@intrinsic
def _llvm_prefetch(typing_context: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        # For reading, into every level of cache, as data.
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *flags])
        return context.get_dummy_value()

    return types.void(array, types.intp), generate


@overload(prefetch, inline="always", strict=False)
def _compiled_prefetch(array: Any, position: Any) -> Any:
    return lambda array, position: _llvm_prefetch(array, position)
