"""The few machine instructions that Numba has no Python for.

Each is written as the plain function that runs when compiling is off, and then as LLVM code.
Arrays are C-contiguous, and a position counts elements through the flat buffer.
"""

import inspect
import os
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, overload, type_callable
from numba.np.numpy_support import as_dtype

from tensorlab._kernels import Array
from tensorlab._kernels.options import supported

CACHE_LINE = 64  # Bytes.
SQUARE = 8


def _compiled_as(function: Callable[..., Any], result: Any = types.none) -> Callable[..., None]:
    """``generate(builder, *operands)`` gets an address for each array with the position after it."""

    def register(generate: Callable[..., Any]) -> None:
        def typer(context: Any) -> Any:
            def typed(*kinds: Any) -> Any:
                return result(*(k if isinstance(k, types.Array) else types.intp for k in kinds))

            typed.pysig = inspect.signature(function)  # type: ignore[attr-defined]
            return typed

        @lower_builtin(function, types.VarArg(types.Any))
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            operands, pairs = [], zip(signature.args, arguments, strict=True)
            for kind, value in pairs:
                if isinstance(kind, types.Array):
                    data = context.make_array(kind)(context, builder, value).data
                    value = builder.bitcast(builder.gep(data, [next(pairs)[1]]), cgutils.voidptr_t)
                operands.append(value)
            return generate(builder, *operands) or context.get_dummy_value()

        type_callable(function)(typer)

    return register


def line_of(array: Array) -> int:
    """How many elements fill a cache line. Compiled, it is a constant, where ``itemsize`` is not."""
    return CACHE_LINE // array.itemsize


@overload(line_of, jit_options=supported(forceinline=True, _nrt=False), strict=False)
def _line_of(array: Any) -> Any:
    count = CACHE_LINE // as_dtype(array.dtype).itemsize
    return lambda array: count


def prefetch(array: Array, position: Any) -> None:
    """Start loading an element's cache line. It is a hint, so any position is harmless."""


@_compiled_as(prefetch)
def _prefetch(builder: Any, address: Any) -> None:
    flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # To read, into every cache, as data.
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, *flags])


def peek(counters: Array, position: int) -> int:
    """Read an int64 afresh each time, since another thread may have changed it."""
    return counters[position]


@_compiled_as(peek, types.int64)
def _peek(builder: Any, address: Any) -> Any:
    return builder.load_atomic(builder.bitcast(address, ir.IntType(64).as_pointer()), "acquire", 8)


def give_way() -> None:
    """Let any other thread that wants this core have it."""


@_compiled_as(give_way)
def _give_way(builder: Any) -> None:
    name = "SwitchToThread" if os.name == "nt" else "sched_yield"
    kind = ir.FunctionType(cgutils.int32_t, [])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [])


def copy_bytes(source: Array, read: int, target: Array, write: int, size: int) -> None:
    """C's ``memcpy``, which finishes a run of any length without a loop over its last elements."""
    count = size // source.itemsize
    target.flat[write : write + count] = source.flat[read : read + count]


@_compiled_as(copy_bytes)
def _copy_bytes(builder: Any, source: Any, target: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, target, source, size, 1)


def stream_line(source: Array, read: int, target: Array, write: int) -> None:
    """Write one whole cache line straight to main memory. ``write`` must be at the line's start.

    Other threads are sure to see it once this one has taken a lock, as a kernel does to return.
    """
    copy_bytes(source, read, target, write, CACHE_LINE)


@_compiled_as(stream_line)
def _stream_line(builder: Any, source: Any, target: Any) -> None:
    line = ir.VectorType(ir.IntType(64), CACHE_LINE // 8).as_pointer()
    values = builder.load(builder.bitcast(source, line), align=1)
    store = builder.store(values, builder.bitcast(target, line), align=CACHE_LINE)
    store.set_metadata("nontemporal", builder.module.add_metadata([cgutils.int32_t(1)]))


def transpose_square(
    source: Array, read: int, across: int, target: Array, write: int, down: int
) -> None:
    """Transpose ``SQUARE`` runs of as many 32-bit words, which lie ``across`` apart, in registers."""
    for i in range(SQUARE):
        for j in range(SQUARE):
            target.flat[write + i * down + j] = source.flat[read + j * across + i]


@_compiled_as(transpose_square)
def _transpose_square(builder: Any, source: Any, across: Any, target: Any, down: Any) -> None:
    run, half = ir.VectorType(cgutils.int32_t, SQUARE), SQUARE // 2

    def row(start: Any, stride: Any, number: int) -> Any:
        offset = builder.mul(stride, stride.type(4 * number))
        return builder.bitcast(builder.gep(start, [offset]), run.as_pointer())

    rows = [builder.load(row(source, across, j), align=1) for j in range(SQUARE)]
    riffles = [run([at + k // 2 + k % 2 * SQUARE for k in range(SQUARE)]) for at in (0, half)]
    for _ in range(SQUARE.bit_length() - 1):  # Three perfect shuffles transpose eight rows.
        pairs = zip(rows[:half], rows[half:], strict=True)
        rows = [builder.shuffle_vector(a, b, riffle) for a, b in pairs for riffle in riffles]
    for i, values in enumerate(rows):
        builder.store(values, row(target, down, i), align=1)
