"""A launcher in machine code, for a run that needs only one kernel and one thread.

Numba's entry point unpacks every array into seven words at each call, which takes longer than a small
loop. Here they are unpacked once, and a call changes only the addresses of the buffers.
"""

import ctypes
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numpy.lib.stride_tricks import as_strided

from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.entry_points import COMPILED
from tensorlab._kernels.cpu.memory import SMALLEST_REUSED
from tensorlab._kernels.interrupts import uninterrupted
from tensorlab._kernels.registry import Each, Flat
from tensorlab._kernels.shared.cpython import (
    DATA,
    RANK,
    ROOM,
    SHAPE,
    STRIDES,
    TYPE,
    WORD,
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
SIZE, DTYPE, INPUTS, PLACES, CALLS, CALLER, KERNEL, WORDS_EACH, IS_LONG = range(9)

_has_started = False
_new_array = c_function("numba_ndarray_new", 6)  # (rank, address of shape, 0, 0, dtype, 0)
_release_gil = c_function("PyEval_SaveThread", 0)
_take_gil = c_function("PyEval_RestoreThread", 1, types.void)


@cached
@njit(no_cfunc_wrapper=False, no_cpython_wrapper=True)
def launch(own: int, buffers: int, count: int) -> int:
    """``launcher`` makes ``own``. Buffers unlike the first ones go to the Python launcher."""
    facts, recorded = numbers(items(own)[0]), numbers(items(own)[1])
    expected, places = numbers(items(own)[2]), numbers(items(own)[3])
    array_type, in_python = items(own)[4], items(own)[5]
    if count != facts[INPUTS]:
        return call(in_python, buffers, count, 0)
    for i in range(count):
        array, size, width = fields(fields(buffers)[i]), expected[2 * i], expected[2 * i + 1]
        is_flat = array[TYPE] == array_type and np.int32(array[RANK]) == 1
        if not is_flat or fields(array[SHAPE])[0] != size or fields(array[STRIDES])[0] != width:
            return call(in_python, buffers, count, 0)
    out, words = _new_array(1, fields(items(own)[0])[DATA], 0, 0, facts[DTYPE], 0), scratch()
    if not out:
        return 0
    for i in range(facts[CALLS] * facts[WORDS_EACH]):
        fields(words)[i] = recorded[i]
    for i in range(facts[PLACES]):
        at, which = places[2 * i], places[2 * i + 1]
        fields(words)[at] = fields(fields(buffers)[which] if which < count else out)[DATA]
    thread, has_failed = _release_gil() if facts[IS_LONG] else 0, False
    for i in range(facts[CALLS]):
        status = call_address(facts[CALLER], facts[KERNEL], words + i * facts[WORDS_EACH] * WORD)
        has_failed |= status not in _DONE
    if thread:
        _take_gil(thread)
    if has_failed:
        drop(out)
        return call(in_python, buffers, count, 0)  # It fails again, and raises what the kernel did.
    return out


@cache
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


def _address(array: Any) -> int:
    """``array.ctypes.data``, in a tenth of the time."""
    return ctypes.c_ssize_t.from_address(id(array) + DATA * WORD).value


def _words(values: Sequence[Any], kinds: Any) -> Iterator[int]:
    """Arguments as Numba passes them. An array's owners are left out, so nothing counts them."""
    for x, kind in zip(values, kinds, strict=True):
        if type(x) is np.ndarray:
            yield from (0, 0, x.size, x.itemsize, _address(x), *x.shape, *x.strides)
        elif isinstance(x, tuple):
            yield from _words(x, kind)
        elif kind in types.complex_domain:
            yield from _words((x.real, x.imag), [kind.underlying_float] * 2)
        else:
            yield int.from_bytes(np.array(x, kind.name).tobytes(), "little", signed=True)


@cache
def _machine_code(entry_point: Any) -> tuple[int, int, int]:
    """The addresses of a kernel's caller and of the kernel, and how many words that takes."""
    compiled, convention = COMPILED[entry_point], cpu_target.target_context.call_conv
    parameters = convention.get_function_type(types.none, compiled.signature.args).args[2:]
    # As plain words, addresses need no caller of their own.
    parameters = [cgutils.intp_t if isinstance(x, ir.PointerType) else x for x in parameters]
    kernel = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    return _caller(tuple(parameters))[0], kernel, len(parameters)


def start() -> None:
    """From now on there are direct launchers. It raises if Numba lacks what they are made with."""
    global _has_started
    builtin(launch)
    COMPILED[launch] = launch.overloads[launch.signatures[0]]
    _machine_code(launch)
    _has_started = True


@uninterrupted
def launcher(
    flat: Flat, buffers: Sequence[Any], work: int, in_python: Callable[..., Any]
) -> Callable[..., Any] | None:
    """None, unless the kernel is an entry point, or a ``partial`` of one, that returns nothing."""
    each = flat.kernel if type(flat.kernel) is Each else None
    kernel, out = partial(each.kernel if each else flat.kernel), buffers[-1]
    compiled = _has_started and COMPILED.get(kernel.func)
    if not compiled or compiled.signature.return_type != types.none:
        return None
    if out.nbytes >= SMALLEST_REUSED or not all(type(x) is np.ndarray for x in buffers):
        return None
    # Stand-ins, which are never read. Their addresses show where each buffer goes among the words.
    marks = [as_strided(np.empty(1, x.dtype), [x.size], [x.itemsize]) for x in buffers]
    arranged = flat.arrange(*marks) if flat.arrange else marks
    calls = [(*kernel.args, *arguments) for arguments in (arranged[0] if each else [arranged])]
    words = [word for arguments in calls for word in _words(arguments, compiled.signature.args)]
    caller, address, length = _machine_code(kernel.func)
    if not len(words) == len(calls) * length <= ROOM:
        return None
    which = {_address(mark): number for number, mark in enumerate(marks)}
    places = [(at, which[word]) for at, word in enumerate(words) if word in which]
    expected = [(x.size, x.itemsize) for x in buffers[:-1]]
    facts = out.size, out.dtype.num, len(expected), len(places), len(calls), caller, address, length
    tables = (*facts, work >= SHORTEST_WITHOUT_GIL), words, expected, places
    # The calls are kept for the sake of their constants, whose addresses are among the words.
    return builtin(launch, *(np.array(x, np.int64) for x in tables), np.ndarray, in_python, calls)
