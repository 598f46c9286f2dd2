"""Finding a call's shortcut and taking it, in machine code. In Python that costs four small kernels.

A key has two words for each argument, and for each item in one: its type, and then a number's value, a
list's length, or the address of a tensor's signature or of a plain value such as a string.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit, types

from tensorlab._core.context import HOST, Context, context
from tensorlab._core.dtypes import DType
from tensorlab._core.tensor import TensorBase, labelled
from tensorlab._kernels import Refusal
from tensorlab._kernels.cache import cached
from tensorlab._kernels.shared import cpython
from tensorlab._kernels.shared.cpython import (
    HEADER,
    LENGTH,
    LIST_ITEMS,
    ROOM,
    TUPLE_ITEMS,
    TYPE,
    WORD,
    c_function,
    call,
    drop,
    fields,
    helper,
    items,
    keep,
    numbers,
    scratch,
)

NO_KEY = b""
MOST_VALUES = ROOM // 2  # Among one call's arguments.

_attribute, _entry = c_function("PyObject_GetAttr", 2), c_function("PyDict_GetItemWithError", 2)
_next_entry = c_function("PyDict_Next", 4, types.int32)
_raised = c_function("PyErr_ExceptionMatches", 1, types.int32)
_forget_error = c_function("PyErr_Clear", 0, types.void)
_thread = c_function("PyThreadState_Get", 0)
_integer = c_function("PyLong_AsLongLongAndOverflow", 2)
_bytes, _new = c_function("PyBytes_FromStringAndSize", 2), c_function("PyType_GenericAlloc", 2)

# The objects that the machine code needs, and where each stands in its tuple.
_NAMES = "__dict__", "recorders", "device", "graph", "plans"
DICT, RECORDERS, DEVICE, GRAPH, PLANS = range(5)
_OBJECTS = context, Context.plans, HOST, None, (Refusal, MemoryError)
CONTEXT, SHARED_PLANS, THE_HOST, NONE, WORDLESS_ERRORS = range(5)
_TYPES = tuple, list, slice, int, float, bool, str, DType, type(None), type(...)
TUPLE, LIST, SLICE, INT, FLOAT, FIRST_CONSTANT = range(6)
TENSOR = len(_TYPES)
_SLOTS = 5  # A tensor's buffer, and then its labels, of which the signature is the last.
_settled = np.zeros(1, np.int64)


@helper
def _plans(names: Any, objects: Any, settled: Any) -> int:
    """The thread's plans, or 0 under a tape, in a graph or on a GPU.

    Reading all that is a sixth of a call. So the last thread to have none of them is noted as
    ``settled``, until any thread changes its context.
    """
    if settled[0] == _thread():
        return objects[SHARED_PLANS]
    state = _attribute(objects[CONTEXT], names[DICT])
    if not state:  # A new thread ran out of stack or memory, and the long way round will say so.
        _forget_error()
        return 0
    graph = _attribute(objects[CONTEXT], names[GRAPH])
    drop(state)  # The thread keeps both.
    drop(graph)
    is_heard = fields(_entry(state, names[RECORDERS]))[LENGTH]
    if is_heard or graph != objects[NONE] or _entry(state, names[DEVICE]) != objects[THE_HOST]:
        return 0
    plans = _entry(state, names[PLANS])
    if plans == objects[SHARED_PLANS]:
        settled[0] = _thread()
    return plans


@cached
@njit(no_cfunc_wrapper=False, no_cpython_wrapper=True)
def unsettle(own: int, arguments: int, count: int) -> int:
    """The context's ``__setattr__``. One in Python could be cut short by Ctrl-C."""
    numbers(items(own)[0])[0] = 0
    return call(items(own)[1], arguments, count, 0)


@helper
def _describe(args: int, kwargs: int, kinds: Any, slots: Any, key: Any, buffers: Any) -> Any:
    """Fill ``key`` and ``buffers``, and give their lengths: 0, if no key could tell enough."""
    waiting, spare = fields(scratch()), scratch()
    left = length = count = fields(spare)[0] = 0
    if fields(kwargs)[LENGTH] >= MOST_VALUES // 2:
        return 0, 0
    for _ in range(fields(kwargs)[LENGTH]):
        _next_entry(kwargs, spare, spare + WORD, spare + 2 * WORD)
        waiting[left], waiting[left + 1] = fields(spare)[1], fields(spare)[2]
        left += 2
    waiting[left] = args
    left += 1
    while left:
        left -= 1
        value = waiting[left]
        kind, word, first, inside = fields(value)[TYPE], value, 0, 0
        if kind == kinds[TUPLE]:
            word = inside = fields(value)[LENGTH]
            first = value + TUPLE_ITEMS * WORD
        elif kind == kinds[LIST]:
            word = inside = fields(value)[LENGTH]
            first = fields(value)[LIST_ITEMS]
        elif kind == kinds[SLICE]:
            word, first, inside = 0, value + HEADER * WORD, 3
        elif kind == kinds[INT]:
            word = _integer(value, spare)
            if np.int32(fields(spare)[0]):  # It overflowed.
                return 0, 0
        elif kind == kinds[FLOAT]:
            word = fields(value)[HEADER]
        elif kind == kinds[TENSOR]:
            word, buffers[count] = fields(value)[slots[_SLOTS - 1]], fields(value)[slots[0]]
            count += 1
        else:
            is_constant = False
            for i in range(FIRST_CONSTANT, TENSOR):
                is_constant |= kind == kinds[i]
            if not is_constant:
                return 0, 0
        if length // 2 + 1 + left + inside > MOST_VALUES:
            return 0, 0
        key[length], key[length + 1] = kind, word
        length += 2
        for i in range(inside):
            waiting[left + i] = fields(first)[inside - 1 - i]
        left += inside
    return length, count


@helper
def _labelled(kind: int, buffer: int, labels: int, slots: Any) -> int:
    tensor = _new(kind, 0)
    for i in range(_SLOTS if tensor else 0):
        fields(tensor)[slots[i]] = field = items(labels)[i - 1] if i else buffer
        keep(field)
    return tensor


@cached
@njit(no_cfunc_wrapper=False, no_cpython_wrapper=True)
def label(own: int, arguments: int, _: int) -> int:
    """``tensor.labelled``, for shortcuts that have many results."""
    given = fields(arguments)
    return _labelled(given[0], given[1], given[2], numbers(items(own)[0]))


@helper
def _take(shortcut: int, buffers: int, count: int, slots: Any, none: int) -> int:
    """Run it, and make a tensor of what that gives. 0 means that an error has been raised."""
    run, constants = items(shortcut)[0], items(shortcut)[1]
    kind, labels = items(shortcut)[2], items(shortcut)[3]
    for i in range(fields(constants)[LENGTH]):  # There is room: a plan has at most 64 inputs.
        fields(buffers)[count + i] = items(constants)[i]
    for i in range(count):
        keep(fields(buffers)[i])  # Another thread may take their tensors out of a list meanwhile.
    data = call(run, buffers, count + fields(constants)[LENGTH], 0)
    for i in range(count):
        drop(fields(buffers)[i])
    if not data:
        return 0
    fields(buffers)[0] = data
    result = call(kind, buffers, 1, 0) if labels == none else _labelled(kind, data, labels, slots)
    drop(data)
    return result


@cached
@njit(no_cfunc_wrapper=False, no_cpython_wrapper=True)
def look_up(own: int, arguments: int, _: int) -> int:
    """For ``(function, args, kwargs)``, what the call's shortcut gives, or else its key."""
    names, objects, kinds = items(items(own)[0]), items(items(own)[1]), items(items(own)[2])
    function, args, kwargs = fields(arguments)[0], fields(arguments)[1], fields(arguments)[2]
    slots, words, buffers, length, count = numbers(items(own)[3]), scratch(), scratch(), 0, 0
    plans = _plans(names, objects, numbers(items(own)[4]))
    if plans:
        length, count = _describe(args, kwargs, kinds, slots, fields(words), fields(buffers))
    key = _bytes(words, length * WORD)
    table = _entry(plans, function) if key and length else 0
    shortcut = _entry(table, key) if table else 0
    if not shortcut or fields(shortcut)[TYPE] != kinds[TUPLE]:
        return key
    drop(key)
    if items(shortcut)[0] == objects[NONE]:  # It has no run, as in a cast to the same dtype.
        keep(items(args)[0])
        return items(args)[0]
    keep(shortcut)  # The table may be emptied while it runs.
    result = _take(shortcut, buffers, count, slots, objects[NONE])
    drop(shortcut)
    if not result and _raised(objects[WORDLESS_ERRORS]):  # The long way round puts it into words.
        _forget_error()
        return _bytes(words, 0)
    return result


def compiled() -> tuple[Callable[..., Any], Callable[..., Any]]:
    """``look_up`` and ``label``, as built-ins."""
    # Tensor itself lies in a layer above. Its subclasses have no values, or more to them than values.
    (tensor,) = [each for each in TensorBase.__subclasses__() if each.__name__ == "Tensor"]
    parts: Any = [object() for _ in range(_SLOTS)]
    sample = labelled(tensor, parts[0], parts[1:])
    slots = np.array([cpython.place_of(each, sample) for each in parts], np.int64)
    setter = cpython.builtin(unsettle, _settled, threading.local.__setattr__)
    Context.__setattr__ = cpython.as_method(setter)  # type: ignore[method-assign]
    own = _NAMES, _OBJECTS, (*_TYPES, tensor), slots, _settled
    return cpython.builtin(look_up, *own), cpython.builtin(label, slots)
