"""Turning what users pass into tensors, with TensorFlow's choice of dtype."""

import reprlib
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.operand import OPERATORS, Operand
from tensorlab._core.shape import TensorShape
from tensorlab._core.tensor import Composite, Tensor, wrap
from tensorlab._kernels import Array

MAX_RANK = 64
# The kinds of dtype that each kind of Python value converts to without losing its meaning.
_FITS = {"b": "biufc", "i": "iufc", "u": "iufc", "f": "fc", "c": "c", "O": "O"}
_FLOAT32_MAX = float(np.finfo(np.float32).max)


def convert(value: Any, dtype: DType | None = None, hint: DType | None = None) -> Tensor:
    """A tensor for ``value``. It must take ``dtype``; it takes ``hint`` if that loses nothing."""
    if type(value) is Tensor and dtype is None:
        return value
    if isinstance(value, Operand):
        tensor = value._read()
        if dtype is not None and tensor._dtype is not dtype:
            raise ValueError(
                f"This needs dtype {dtype.name}, and got a tensor of {tensor._dtype.name}. "
                f"Convert it with tl.cast(x, {dtype!r})."
            )
        return tensor
    if type(value) is float and dtype is None and hint is dtypes.float32 and abs(value) < 1e38:
        return wrap(np.array(value, np.float32), hint)  # As in `x * 0.5`: common enough to hurry.
    if isinstance(value, list | tuple):
        leaf_types = _leaf_types(value)
        if any(issubclass(leaf, Operand) for leaf in leaf_types):
            inner = dtype or next(_operands(value))._dtype
            items = [convert_like(item, inner) for item in value]
            return OPERATORS["stack"](items, dtype)
        return wrap(_from_python(value, leaf_types, dtype, hint))
    return wrap(to_array(value, dtype, hint))


def convert_like(value: Any, dtype: DType) -> Tensor:
    """The partner of a tensor of ``dtype``. A plain value must take it; a tensor keeps its own."""
    tensor = convert(value, hint=dtype)
    if tensor._dtype is not dtype and not isinstance(value, Operand):
        raise TypeError(
            f"Cannot convert {reprlib.repr(value)} from {tensor._dtype.name} to {dtype.name}, the "
            "dtype that it meets here, and tensors are never promoted silently.\n"
            "Give both one dtype with tl.cast, as in tl.cast(x, tl.float32)."
        )
    return tensor


def convert_pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """``convert_all`` for two operands."""
    if type(x) is type(y) is Tensor:
        return x, y
    if isinstance(y, Operand):
        return convert_like(x, y._dtype), y._read()
    x = convert(x)
    return x, convert_like(y, x._dtype)


def convert_all(values: Sequence[Any]) -> tuple[Tensor, ...]:
    """Several operands. Plain values follow the first tensor, or else the first value."""
    if set(map(type, values)) == {Tensor}:
        return tuple(values)
    dtype = next((value._dtype for value in _operands(values, depth=1)), None)
    tensors = []
    for value in values:
        tensors.append(convert(value) if dtype is None else convert_like(value, dtype))
        dtype = dtype or tensors[0]._dtype
    return tuple(tensors)


def convert_flags(value: Any) -> Tensor:
    """An operand that has to be boolean."""
    return convert_like(value, dtypes.bool)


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
    return _from_python(value, _leaf_types([value]), dtype, hint)


def _from_numpy(array: Array, dtype: DType | None, hint: DType | None) -> Array:
    if array.dtype.kind in "OSUT":
        values = array.tolist()
        dtype = dtype or (None if array.size else dtypes.string)
        return _from_python(values, _leaf_types([values]), dtype, hint).reshape(array.shape)
    if array.dtype.newbyteorder("=") not in dtypes.BY_NUMPY:
        raise ValueError(
            f"A tensor cannot hold NumPy's {array.dtype}. Convert it with array.astype first."
        )
    own = as_dtype(array.dtype)
    if dtype is None:
        dtype = hint if hint is not None and hint._kind in _FITS[own._kind] else own
    if dtype is dtypes.string or (own.is_complex and not dtype.is_complex):
        raise _cannot_hold(array, dtype)
    with np.errstate(all="ignore"):
        return np.array(array, dtype._numpy, order="C")


def holds_tensors(value: Any) -> bool:
    """Whether nested lists begin with a tensor; one path is read, however long they are."""
    for _ in range(MAX_RANK):
        if not isinstance(value, list | tuple) or not value:
            break
        value = value[0]
        if isinstance(value, Operand):
            return True
    return False


def _operands(values: Sequence[Any], depth: int = MAX_RANK) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Operand):
            yield value
        elif depth > 1 and isinstance(value, list | tuple):
            yield from _operands(value, depth - 1)


def _leaf_types(values: Sequence[Any]) -> set[type]:
    """The types at the bottom of nested sequences; an array counts as the type of its elements."""
    found: set[type] = set()
    for _ in range(MAX_RANK + 1):
        types = set(map(type, values))
        nested = tuple(t for t in types if issubclass(t, list | tuple | range | TensorShape))
        found.update(types.difference(nested, [np.ndarray]))
        if np.ndarray in types:
            found.update(value.dtype.type for value in values if type(value) is np.ndarray)
        if not nested:
            return found
        # By identity, so that a list which holds itself, or one row many times, is read once.
        rows = {id(value): value for value in values if isinstance(value, nested)}
        values = list(chain.from_iterable(rows.values()))
    raise ValueError(f"These lists nest more than {MAX_RANK} deep, the most axes a tensor has.")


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


def _from_python(
    value: Any, leaf_types: set[type], dtype: DType | None, hint: DType | None
) -> Array:
    kinds = set(map(_kind_of, leaf_types))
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
    if kind == "O":
        return _strings(value)
    array = _rectangular(value, kind, dtype)
    with np.errstate(all="ignore"):
        return array.astype((dtype or _default_dtype(array, leaf_types))._numpy, copy=False)


def _rectangular(value: Any, kind: str | None, dtype: DType | None) -> Array:
    exact: Any = {"b": np.bool_, "c": np.complex128}.get(kind or "f", np.float64)
    if kind == "i" and (dtype is None or dtype.is_integer):
        exact = np.uint64 if dtype is dtypes.uint64 else np.int64
    try:
        return np.array(value, exact, order="C")
    except OverflowError:
        raise ValueError(
            f"{reprlib.repr(value)} holds an integer outside the range of {np.dtype(exact)}. "
            "Write it as a float."
        ) from None
    except ValueError:
        raise _not_rectangular(value) from None


def _default_dtype(array: Array, leaf_types: set[type]) -> DType:
    if array.dtype.kind == "i":
        small = not array.size or (array.min() >= -(2**31) and array.max() < 2**31)
        return dtypes.int32 if small else dtypes.int64
    if leaf_types == {np.float16}:
        return dtypes.float16
    if array.dtype.kind == "f" and np.float64 not in leaf_types:
        too_large = array[(abs(array) > _FLOAT32_MAX) & np.isinf(array.astype(np.float32))]
        if np.isfinite(too_large).any():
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
