"""Whether Numba could compile a ``@cuda.jit`` kernel, found out with no GPU and no CUDA toolkit.

The simulator and the tracer run a kernel as Python, which allows anything. Numba works out types
in the same way for every target. So the kernel is compiled for the CPU, with stand-ins of the right
types for what ``cuda`` offers, and with no memory allocator, since a GPU kernel has none. It is
never run.
"""

import re
from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.core.errors import TypingError
from numba.extending import intrinsic

from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function, Problem
from tensorlab._learn.exercises.judging import error_lines

_FIXED_SIZE = (
    "The size of a shared or local array is fixed when the kernel is compiled. Write it as a number, "
    "a global constant or a tuple of those, with no arithmetic and nothing from the arguments."
)
_DTYPE = "A shared or local array needs a dtype such as `np.int32` or `x.dtype`."
_ATOMIC_TYPES = (
    "An atomic takes an array of 32- or 64-bit numbers, an index for each axis and a value."
)
_NO_ALLOCATION = (
    "A kernel cannot make a list or a NumPy array, or compute on whole arrays. Work on single "
    "elements, and use `cuda.local.array` or `cuda.shared.array` for room."
)
# The only ufuncs that Numba has for a GPU.
_UFUNCS = """
    sin cos tan arcsin arccos arctan arctan2 hypot sinh cosh tanh arcsinh arccosh arctanh log log2
    log10 deg2rad radians rad2deg degrees greater greater_equal less less_equal equal not_equal
    logical_and logical_or logical_xor logical_not maximum minimum fmax fmin bitwise_and bitwise_or
    bitwise_xor invert left_shift right_shift isnan conjugate divide
"""
_MAKES_AN_ARRAY = re.compile(r">>> (zeros|ones|empty|full|array|arange)(_like)?\(")


class _Dim3(NamedTuple):
    x: Any = np.int32(1)
    y: Any = np.int32(1)
    z: Any = np.int32(1)


def _gives(result: Any, *arguments: Any) -> tuple[Any, Callable[..., Any]]:
    """What ``@intrinsic`` wants: a signature, and the code for it, of which any will do."""
    return result(*arguments), lambda context, *_: context.get_constant_null(result)


def _grid(typer: Any, ndim: Any) -> Any:
    count = getattr(ndim, "literal_value", None)
    if count not in (1, 2, 3):
        raise TypingError("`cuda.grid` and `cuda.gridsize` take the number 1, 2 or 3.")
    return _gives(types.int64 if count == 1 else types.UniTuple(types.int64, count), ndim)


def _array(typer: Any, shape: Any, dtype: Any) -> Any:
    if isinstance(dtype, types.StringLiteral):
        element = numba.from_dtype(np.dtype(dtype.literal_value))
    elif isinstance(dtype, types.DTypeSpec):
        element = dtype.dtype
    else:
        raise TypingError(_DTYPE)
    sizes = list(shape) if isinstance(shape, types.BaseTuple) else [shape]
    if not all(isinstance(size, types.IntegerLiteral) for size in sizes):
        raise TypingError(_FIXED_SIZE)
    return _gives(types.Array(element, len(sizes), "C"), shape, dtype)


def _atomic(typer: Any, array: Any, index: Any, value: Any) -> Any:
    if not (
        isinstance(array, types.Array)
        and getattr(array.dtype, "bitwidth", 0) >= 32
        and (
            1 < len(index) == array.ndim if isinstance(index, types.BaseTuple) else array.ndim == 1
        )
        and isinstance(value, types.Number | types.Boolean)
    ):
        raise TypingError(_ATOMIC_TYPES)
    return _gives(array.dtype, array, index, value)


def _module(name: str, **members: Any) -> ModuleType:
    module = ModuleType(name)
    vars(module).update(members)
    return module


@cache
def _stand_in() -> ModuleType:
    grid, array, atomic = (intrinsic(prefer_literal=True)(f) for f in (_grid, _array, _atomic))
    barriers = "syncthreads syncwarp threadfence threadfence_block threadfence_system"
    votes = "syncthreads_count syncthreads_and syncthreads_or"
    atomics = "add sub and_ or_ xor max min nanmax nanmin exch inc dec"
    return _module(
        "cuda",
        **dict.fromkeys(["threadIdx", "blockIdx", "blockDim", "gridDim"], _Dim3()),
        **dict.fromkeys(["laneid", "warpsize"], np.int32(32)),
        **dict.fromkeys(["grid", "gridsize"], grid),
        **dict.fromkeys(barriers.split(), numba.njit(lambda mask=0: None)),
        **dict.fromkeys(votes.split(), numba.njit(lambda vote: np.int32(vote))),
        shared=_module("cuda.shared", array=array),
        local=_module("cuda.local", array=array),
        const=_module("cuda.const", array_like=numba.njit(lambda values: values)),
        atomic=_module(
            "cuda.atomic",
            **dict.fromkeys(atomics.split(), atomic),
            cas=numba.njit(lambda values, index, old, new: values[index]),
            compare_and_swap=numba.njit(lambda values, old, new: values[0]),
        ),
    )


@cache
def _numpy_on_a_gpu() -> ModuleType:
    module, kept = ModuleType("numpy for a GPU"), {getattr(np, name) for name in _UFUNCS.split()}
    for name, member in vars(np).items():
        if name != "random" and name[0] != "_" and (type(member) is not np.ufunc or member in kept):
            setattr(module, name, member)
    return module


def _swap(value: Any) -> Any:
    if value is numba:
        return _module("numba", **vars(numba) | {"cuda": _stand_in()})
    if isinstance(value, ModuleType) and value.__name__ == "numba.cuda":
        return _stand_in()
    if value is np:
        return _numpy_on_a_gpu()
    return getattr(_stand_in(), answers.name_in_cuda(value) or "", value)


def _finish(original: Any, copy: FunctionType) -> Any:
    """A helper with no decorator stays so, and Numba refuses it as it would on a GPU."""
    return numba.njit(copy, _nrt=False) if answers.kernel_kind(original) else copy


def _reason(error: Exception) -> str | None:
    text = str(error)
    if "Unknown attribute" in text and "Module(<module 'cuda" in text:
        return None  # It is the stand-in that lacks it.
    if lacking := re.search(r"'numpy for a GPU' has no attribute '(\w+)'", text):
        return f"A GPU has no `np.{lacking[1]}`. Use Python's operators, or the `math` module."
    if "NRT" in text or _MAKES_AN_ARRAY.search(text):
        return _NO_ALLOCATION
    if "Untyped global name" in text and "<class 'function'>" in text:
        name = text.partition("Untyped global name '")[2].partition("'")[0]
        return f"`{name}` is plain Python. Put `@cuda.jit(device=True)` above it."
    ours = (each for each in (_FIXED_SIZE, _DTYPE, _ATOMIC_TYPES) if each in text)
    return next(ours, None) or f"It says:\n{error_lines(error)}"


def compiles(*ranks: int) -> Callable[[Function], None]:
    """The demand that a kernel compiles, for int32 arrays of these ranks."""

    def demand(answer: Function) -> None:
        kernel = answers.rebuilt(answer, _swap, _finish, cuda=_stand_in())
        try:
            kernel.compile(tuple(types.Array(types.int32, rank, "C") for rank in ranks))
        except Exception as error:
            reason = _reason(error)
        else:
            returned = kernel.nopython_signatures[0].return_type != types.none
            reason = returned * (
                "A kernel cannot return a value. It writes its results into an array that it is "
                "given; a bare `return` is fine."
            )
        if reason:
            raise Problem(f"Numba could not compile this for a GPU. {reason}")

    return demand
