"""Turning what users pass into arrays, with TensorFlow's choice of dtype."""

import math
import reprlib
import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import countOf
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import ResourceExhaustedError
from tensorlab._core.operand import Operand
from tensorlab._core.shape import MAX_RANK, TensorShape
from tensorlab._core.tensor import Composite
from tensorlab._kernels import Array
from tensorlab._kernels.cpu.casting import copied
from tensorlab._kernels.cpu.memory import MACHINE_BYTES

# The kinds of dtype that each kind of Python value converts to without losing its meaning.
_FITS = {"b": "biufc", "i": "iufc", "u": "iufc", "f": "fc", "c": "c", "O": "O"}
_PLAIN = {bool, int, float, str}
_PACKED = {float: (dtypes.float32, "f"), int: (dtypes.int32, "i")}


def to_array(value: Any, dtype: DType | None = None, hint: DType | None = None) -> Array:
    """A new C-contiguous array of the values, which shares no memory with them."""
    if isinstance(value, Composite):
        kind = type(value).__name__
        raise TypeError(f"This needs a dense tensor, and got a {kind}. {value._how_to_densify}")
    if isinstance(value, TensorShape):
        if not value.is_fully_defined():
            raise ValueError(f"Shape {value} is only partly known. Use tl.shape(x) in its place.")
        return to_array(value.as_list(), dtype, hint if value.rank else hint or dtypes.int32)
    if hasattr(value, "__array__"):
        return _from_numpy(np.asarray(value), dtype, hint)
    if hasattr(value, "__dlpack__"):
        return _from_numpy(np.from_dlpack(value), dtype, hint)
    return from_python(value, leaf_types([value]), dtype, hint)


def _from_numpy(array: Array, dtype: DType | None, hint: DType | None) -> Array:
    if array.dtype.kind in "OSUT":
        _check_room(array.shape, 8)
        values = array.tolist()
        dtype = dtype or (None if array.size else dtypes.string)
        return from_python(values, leaf_types([values]), dtype, hint).reshape(array.shape)
    if (own := dtypes.BY_NUMPY.get(array.dtype.newbyteorder("="))) is None:
        raise ValueError(
            f"A tensor cannot hold NumPy's {array.dtype}. Convert it with array.astype first."
        )
    if dtype is None:
        dtype = hint if hint is not None and hint._kind in _FITS[own._kind] else own
    if dtype is dtypes.string or (own.is_complex and not dtype.is_complex):
        raise _cannot_hold(array, dtype)
    _check_room(array.shape, dtype._numpy.itemsize)
    return copied(array, dtype._numpy)


def packed(values: Sequence[Any], dtype: DType | None) -> Array | None:
    """A flat list of only floats or only integers, in a third of NumPy's time. None for any other."""
    own, code = _PACKED.get(type(values[0]), (None, ""))
    if own and dtype in (None, own) and countOf(map(type, values), type(values[0])) == len(values):
        array = np.empty(len(values), own._numpy)
        try:
            struct.pack_into(f"={len(values)}{code}", array.data, 0, *values)
        except (OverflowError, struct.error):  # A value does not fit.
            return None
        return array
    return None


def holds_tensors(value: Any) -> bool:
    """Whether nested lists begin with a tensor; one path is read, however long they are."""
    for _ in range(MAX_RANK):
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
        if isinstance(value, Operand):
            return True
    return False


def operands_in(values: Sequence[Any], depth: int = MAX_RANK) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Operand):
            yield value
        elif depth > 1 and isinstance(value, list | tuple):
            yield from operands_in(value, depth - 1)


def leaf_types(values: Sequence[Any]) -> set[type]:
    """The types at the bottom of nested sequences; an array counts as the type of its elements."""
    found: set[type] = set()
    for _ in range(MAX_RANK + 1):
        types = set(map(type, values))
        if types <= _PLAIN:
            return found | types
        nested = tuple(t for t in types if issubclass(t, list | tuple | TensorShape))
        found.update(types.difference(nested, [np.ndarray, range]))
        if range in types and any(value for value in values if type(value) is range):
            found.add(int)  # Known without reading it, however long it is.
        if np.ndarray in types:
            found.update(value.dtype.type for value in values if type(value) is np.ndarray)
        if not nested:
            return found
        # By identity, so that a list which holds itself, or one row many times, is read once.
        rows = {id(value): value for value in values if isinstance(value, nested)}
        values = list(chain.from_iterable(rows.values()))
    raise ValueError(f"These lists nest more than {MAX_RANK} deep, the most axes a tensor has.")


@lru_cache(maxsize=64)
def _kind_of(leaf: type) -> str:
    kinds = [
        ("b", bool | np.bool_),
        ("i", int | np.integer),
        ("f", float | np.floating),
        ("c", complex | np.complexfloating),
        ("O", str | bytes | np.object_),
    ]
    for kind, types in kinds:
        if issubclass(leaf, types):
            return kind
    raise ValueError(
        f"A tensor cannot hold a value of type {leaf.__name__}. "
        "Give numbers, booleans or strings, alone or in nested lists."
    )


def from_python(value: Any, leaves: set[type], dtype: DType | None, hint: DType | None) -> Array:
    kinds = set(map(_kind_of, leaves))
    if "O" in kinds and len(kinds) > 1:
        raise ValueError(
            f"{reprlib.repr(value)} has mixed types, strings and numbers. "
            "A tensor has one dtype: make one tensor of each."
        )
    if dtype is None and hint is None and "b" in kinds and len(kinds) > 1:
        raise ValueError(
            f"{reprlib.repr(value)} has mixed types, booleans and numbers. "
            "A tensor has one dtype: choose it with dtype=."
        )
    kind = max(kinds, key="bifcO".index, default=None)
    if dtype is None and hint is not None and (kind is None or hint._kind in _FITS[kind]):
        dtype = hint
    if dtype is not None and kind is not None and dtype._kind not in _FITS[kind]:
        raise _cannot_hold(value, dtype)
    _check_room(_apparent_shape(value), 8)  # Python's values are read at full width first.
    if kind == "O":
        return _strings(value)
    array = _rectangular(value, kind, dtype)
    with np.errstate(all="ignore"):
        return array.astype((dtype or _default_dtype(array, leaves))._numpy, copy=False)


def _apparent_shape(value: Any) -> tuple[int, ...]:
    """Going by the first item of each list. A short text can spell a vast one, as ``[row] * n`` does."""
    shape: list[int] = []
    while isinstance(value, list | tuple) and value and len(shape) <= MAX_RANK:
        shape.append(len(value))
        value = value[0]
    if type(value) is range:
        return (*shape, (value[-1] - value[0]) // value.step + 1 if value else 0)
    return (*shape, *value.shape) if type(value) is np.ndarray else tuple(shape)


def _check_room(shape: tuple[int, ...], itemsize: int) -> None:
    if (size := math.prod(shape) * itemsize) > MACHINE_BYTES:
        raise ResourceExhaustedError(
            None,
            None,
            f"Values of shape {shape} take {size:,} bytes to read, more than this machine has. "
            "Work on a part at a time, or use a sparse tensor if most elements are zero.",
        )


def _is_exact_in_floats(numbers: range) -> bool:
    return max(map(abs, (numbers.start, numbers.stop, numbers.step))) < 2**50


def _rectangular(value: Any, kind: str | None, dtype: DType | None) -> Array:
    exact: Any = {"b": np.bool_, "c": np.complex128}.get(kind or "f", np.float64)
    if kind == "i" and (dtype is None or dtype.is_integer):
        exact = np.uint64 if dtype is dtypes.uint64 else np.int64
    try:
        if type(value) is range and exact is not np.uint64 and _is_exact_in_floats(value):
            return np.arange(
                value.start, value.stop, value.step, dtype=exact
            )  # NumPy would list it first.
        return np.array(value, exact, order="C")
    except OverflowError:
        raise ValueError(
            f"{reprlib.repr(value)} holds an integer outside the range of {np.dtype(exact)}. "
            "Write it as a float."
        ) from None
    except ValueError:
        raise _not_rectangular(value) from None


def _default_dtype(array: Array, leaves: set[type]) -> DType:
    if array.dtype.kind == "i":
        small = not array.size or (array.min() >= -(2**31) and array.max() < 2**31)
        return dtypes.int32 if small else dtypes.int64
    if leaves == {np.float16}:
        return dtypes.float16
    if array.dtype.kind == "f" and np.float64 not in leaves:
        too_large = array[np.isinf(array.astype(np.float32))]
        if too_large.size and np.isfinite(too_large).any():
            raise ValueError(
                f"{too_large[np.isfinite(too_large)][0]} is too large for float32, the dtype "
                "that Python floats get. Ask for dtype=tl.float64."
            )
        return dtypes.float32
    return as_dtype(array.dtype)


def _strings(value: Any) -> Array:
    try:
        array = np.array(value, object, order="C")
    except ValueError:
        raise _not_rectangular(value) from None
    flat = array.reshape(-1)
    for i, item in enumerate(flat):
        if not isinstance(item, str | bytes):
            raise _not_rectangular(value)
        flat[i] = item.encode() if isinstance(item, str) else bytes(item)
    return array


def _not_rectangular(value: Any) -> ValueError:
    return ValueError(
        f"{reprlib.repr(value)} is non-rectangular: its rows differ in length or depth. "
        "Pad the short rows, or use tl.ragged.constant."
    )


def _cannot_hold(value: Any, dtype: DType) -> TypeError:
    return TypeError(
        f"Cannot convert {reprlib.repr(value)} to dtype {dtype.name} without changing its "
        "meaning. Leave the dtype out, and use tl.cast if you want the conversion."
    )
