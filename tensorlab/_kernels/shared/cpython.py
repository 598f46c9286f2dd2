"""Python's own C functions and objects, for the code that stands between a call and a kernel.

Compiled code sees an object as its address, and its fields as the machine words from there on.
Nothing here counts references by itself: each ``keep`` needs its ``drop``.
Never ask Numba for ``inline="always"``: it then takes a write to ``fields`` for dead code.
"""

import ctypes
import sysconfig
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

from tensorlab._kernels.options import supported

WORD = ctypes.sizeof(ctypes.c_void_p)
ROOM = 256  # The words that `scratch` gives.

# Where fields lie, in words. Every object begins with a header, which ends in its type.
HEADER = object.__basicsize__ // WORD
TYPE = HEADER - 1
LENGTH, LIST_ITEMS = HEADER, HEADER + 1  # Of a tuple or a list; a list holds its items' address.
TUPLE_ITEMS = tuple.__basicsize__ // WORD
DATA, RANK, SHAPE, STRIDES = range(HEADER, HEADER + 4)  # Of a NumPy array.

helper = register_jitable(**supported(_nrt=False, error_model="numpy"))


def c_function(name: str, arity: int, result: Any = types.intp) -> Any:
    return types.ExternalFunction(name, result(*[types.intp] * arity))


keep, drop = c_function("Py_IncRef", 1, types.void), c_function("Py_DecRef", 1, types.void)
call = c_function("PyObject_Vectorcall", 4)  # (function, address of arguments, how many, 0)


@intrinsic
def fields(typer: Any, address: Any) -> Any:
    """The words at an address, to be read and written by index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], cgutils.intp_t.as_pointer())

    return types.CPointer(types.intp)(types.intp), generate


@intrinsic
def scratch(typer: Any) -> Any:
    """The address of ``ROOM`` words on the stack, which last until the caller returns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ptrtoint(cgutils.alloca_once(builder, cgutils.intp_t, ROOM), cgutils.intp_t)

    return types.intp(), generate


@intrinsic
def call_address(typer: Any, function: Any, first: Any, second: Any) -> Any:
    """Call the C function at an address, which takes two words and gives an int."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = cgutils.ir.FunctionType(cgutils.int32_t, [cgutils.intp_t] * 2)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return types.int32(types.intp, types.intp, types.intp), generate


@helper
def items(a_tuple: int) -> Any:
    return fields(a_tuple + TUPLE_ITEMS * WORD)


@helper
def numbers(an_array: int) -> Any:
    """The elements of an int64 array."""
    return fields(fields(an_array)[DATA])


class _Method(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def _api(name: str, *parameters: Any) -> Any:
    return ctypes.PYFUNCTYPE(ctypes.py_object, *parameters)((name, ctypes.pythonapi))


_FASTCALL = 0x80
_new_builtin = _api("PyCFunction_NewEx", ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
as_method = _api("PyInstanceMethod_New", ctypes.py_object)


def builtin(function: Any, *own: Any) -> Any:
    """``function(own, arguments, count)`` as a built-in, which Python calls with no conversions."""
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise NotImplementedError("Only the GIL keeps alive what these functions borrow.")
    signature = (types.intp,) * 3
    if signature not in function.overloads:
        function.compile(signature)
    compiled = function.overloads[signature]
    address = compiled.library.get_pointer_to_function(compiled.fndesc.llvm_cfunc_wrapper_name)
    method = _Method(function.__name__.encode(), address, _FASTCALL)
    return _new_builtin(ctypes.addressof(method), (*own, method, compiled), None)


def place_of(field: object, owner: object) -> int:
    """Which of an object's words holds ``field``."""
    words = ctypes.string_at(id(owner), type(owner).__basicsize__)
    return np.frombuffer(words, np.intp).tolist().index(id(field))
