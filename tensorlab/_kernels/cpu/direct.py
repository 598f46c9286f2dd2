"""A launcher in machine code, for a run that is one call of one kernel.

Numba's entry point unpacks every array into seven words at each call, which takes longer than a small
loop. Here they are unpacked once, and a call changes only the addresses of the buffers.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import is_jitted
from numpy.lib.stride_tricks import as_strided

from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.entry_points import COMPILED
from tensorlab._kernels.cpu.memory import SMALLEST_REUSED
from tensorlab._kernels.interrupts import uninterrupted
from tensorlab._kernels.registry import Flat
from tensorlab._kernels.shared.cpython import (
    DATA,
    RANK,
    ROOM,
    SHAPE,
    STRIDES,
    TYPE,
    builtin,
    c_function,
    call,
    call_address,
    drop,
    fields,
    items,
    numbers,
    scratch,
)

SHORTEST_WITHOUT_GIL = 2048  # Elements. Letting other threads run costs as much as a few hundred.
_DONE = (0, -2)  # What Numba's functions give when they have raised nothing.
# Where a launcher keeps its facts. The result's size is first, and so serves as its shape.
SIZE, DTYPE, OUT_AT, INPUTS, WORD_COUNT, CALLER, KERNEL, IS_LONG = range(8)

_has_started = False
_new_array = c_function("numba_ndarray_new", 6)  # (rank, address of shape, 0, 0, dtype, 0)
_release_gil = c_function("PyEval_SaveThread", 0)
_take_gil = c_function("PyEval_RestoreThread", 1, types.void)


@cached
@njit(no_cfunc_wrapper=False, no_cpython_wrapper=True)
def launch(own: int, buffers: int, count: int) -> int:
    """``launcher`` makes ``own``. Buffers unlike the first ones go to the Python launcher."""
    facts, expected, recorded = (
        numbers(items(own)[0]),
        numbers(items(own)[1]),
        numbers(items(own)[2]),
    )
    array_type, in_python = items(own)[3], items(own)[4]
    if count != facts[INPUTS]:
        return call(in_python, buffers, count, 0)
    words = scratch()
    for i in range(facts[WORD_COUNT]):
        fields(words)[i] = recorded[i]
    for i in range(count):
        array, size, width = fields(fields(buffers)[i]), expected[3 * i], expected[3 * i + 1]
        is_flat = array[TYPE] == array_type and np.int32(array[RANK]) == 1
        if not is_flat or fields(array[SHAPE])[0] != size or fields(array[STRIDES])[0] != width:
            return call(in_python, buffers, count, 0)
        fields(words)[expected[3 * i + 2]] = array[DATA]
    out = _new_array(1, fields(items(own)[0])[DATA], 0, 0, facts[DTYPE], 0)
    if not out:
        return 0
    fields(words)[facts[OUT_AT]] = fields(out)[DATA]
    thread = _release_gil() if facts[IS_LONG] else 0
    status = call_address(facts[CALLER], facts[KERNEL], words)
    if thread:
        _take_gil(thread)
    if status == _DONE[0] or status == _DONE[1]:
        return out
    drop(out)
    return call(in_python, buffers, count, 0)  # It fails again, and raises what the kernel did.


@cache
@uninterrupted
@global_compiler_lock
def _caller(parameters: tuple[ir.Type, ...]) -> tuple[int, Any]:
    """``caller(kernel, words)``, which passes each word as a parameter; and the owner of its code."""
    library = cpu_target.target_context.codegen().create_library("caller")
    module, word = library.create_ir_module("caller"), cgutils.intp_t
    name = f"tensorlab_caller_{id(library)}"
    caller = ir.Function(module, ir.FunctionType(cgutils.int32_t, [word, word.as_pointer()]), name)
    builder, (address, words) = ir.IRBuilder(caller.append_basic_block()), caller.args
    places = [builder.gep(words, [word(i)]) for i in range(len(parameters))]
    # The first two are where a kernel puts its result and its exception.
    arguments = [cgutils.alloca_once(builder, cgutils.voidptr_t) for _ in range(2)]
    for place, kind in zip(places, parameters, strict=True):
        arguments.append(builder.load(builder.bitcast(place, kind.as_pointer())))
    kind = ir.FunctionType(cgutils.int32_t, [each.type for each in arguments])
    builder.ret(builder.call(builder.inttoptr(address, kind.as_pointer()), arguments))
    library.add_ir_module(module)
    return library.get_pointer_to_function(name), library


def _words(value: Any, kind: Any) -> Iterator[int]:
    """An argument as Numba passes it. An array's owners are left out, so nothing counts them."""
    if isinstance(kind, types.Array):
        yield from (
            0,
            0,
            value.size,
            value.itemsize,
            value.ctypes.data,
            *value.shape,
            *value.strides,
        )
    elif isinstance(kind, types.BaseTuple):
        for each in zip(value, kind, strict=True):
            yield from _words(*each)
    elif isinstance(kind, types.Complex):
        yield from _words((value.real, value.imag), types.UniTuple(kind.underlying_float, 2))
    else:
        yield int.from_bytes(np.array(value, kind.name).tobytes(), "little", signed=True)


@cache
def _machine_code(entry_point: Any) -> tuple[int, int, int]:
    """The addresses of a kernel's caller and of the kernel, and how many words that takes."""
    compiled = COMPILED[entry_point]
    convention = cpu_target.target_context.call_conv
    parameters = convention.get_function_type(types.none, compiled.signature.args).args[2:]
    kernel = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _caller(tuple(parameters))[0], kernel, len(parameters)


def start() -> bool:
    """Whether there are direct launchers from now on."""
    global _has_started
    _has_started = is_jitted(launch)
    return _has_started


def launcher(
    flat: Flat, buffers: Sequence[Any], work: int, in_python: Callable[..., Any]
) -> Callable[..., Any] | None:
    """None, unless the kernel is an entry point, or a ``partial`` of one, that returns nothing."""
    kernel = partial(flat.kernel)
    compiled = _has_started and COMPILED.get(kernel.func)
    if not compiled or compiled.signature.return_type != types.none:
        return None
    if not all(type(each) is np.ndarray and each.ndim == 1 for each in buffers):
        return None
    if buffers[-1].nbytes >= SMALLEST_REUSED:  # It is the buffer pool's to allocate.
        return None
    # Stand-ins, which are never read. Their addresses show where each buffer goes among the words.
    marks = [as_strided(np.empty(1, each.dtype), each.shape, [each.itemsize]) for each in buffers]
    arguments = (*kernel.args, *(flat.arrange(*marks) if flat.arrange else marks))
    words = list(_words(arguments, types.Tuple(compiled.signature.args)))
    caller, address, length = _machine_code(kernel.func)
    if not len(words) == length <= ROOM or any(
        words.count(each.ctypes.data) != 1 for each in marks
    ):
        return None
    *inputs, (size, _, out_at) = [(x.size, x.itemsize, words.index(x.ctypes.data)) for x in marks]
    is_long = work >= SHORTEST_WITHOUT_GIL
    facts = size, marks[-1].dtype.num, out_at, len(inputs), length, caller, address, is_long
    tables = (np.array(each, np.int64) for each in (facts, inputs, words))
    return builtin(launch, *tables, np.ndarray, in_python, arguments)
