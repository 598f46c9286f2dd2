"""How a result differs from the expected one: kind, then shape, then dtype, then values."""

import reprlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.operand import Operand
from tensorlab._core.shape import TensorShape
from tensorlab._core.tensor import Composite
from tensorlab._learn.exercises.authoring import Array

_NUMPY = np.ndarray | np.generic
_KINDS = {bool: "True or False", int: "a whole number", float: "a number", str: "a string"}


class Difference(NamedTuple):
    message: str
    got: Any
    expected: Any
    wrong: Array | None = None  # Which cells differ, once shapes and dtypes agree.


def describe(value: Any) -> str:
    if value is None:
        return "None"
    if isinstance(value, _NUMPY):
        return "a NumPy array" if isinstance(value, np.ndarray) else "a NumPy scalar"
    name = type(value).__name__
    return f"{'an' if name[0] in 'aeiouAEIOU' else 'a'} {name}"


def difference(got: Any, expected: Any, tolerance: float, tensors: bool) -> Difference | None:
    """Nothing is broadcast. With ``tensors``, an expected array has to be met by a tensor."""
    try:
        return _by_kind(got, expected, tolerance, tensors)
    except Exception as error:  # An answer can return anything, and must still get a verdict.
        return Difference(f"The result cannot be compared: {error}", got, expected)


def _by_kind(got: Any, expected: Any, tolerance: float, tensors: bool) -> Difference | None:
    if got is None and expected is not None:
        return Difference("Your function gave None.", got, expected)
    if isinstance(got, Operand) and got._read()._data is None:
        return Difference("This is a graph's tensor, which has no values yet.", got, expected)
    if isinstance(expected, Composite):
        return _composite(got, expected, tolerance)
    if isinstance(expected, Operand | _NUMPY):
        return _dense(got, expected, tolerance, tensors)
    if isinstance(expected, list | tuple | Mapping):
        return _collection(got, expected, tolerance, tensors)
    return _plain(got, expected, tolerance)


def _wrong_kind(got: Any, expected: Any, wanted: str, advice: str = "") -> Difference:
    return Difference(f"Expected {wanted}, and got {describe(got)}.{advice}", got, expected)


def _dense(got: Any, expected: Any, tolerance: float, tensors: bool) -> Difference | None:
    want = np.asarray(expected._read() if isinstance(expected, Operand) else expected)
    if isinstance(got, Operand):
        return _arrays(np.asarray(got._read()), want, tolerance, tensors)
    if tensors:
        advice = " Work with tl's ops, or wrap the result in tl.constant."
        return _wrong_kind(
            got, want, "a tensor", advice * isinstance(got, _NUMPY | list | float | int)
        )
    if want.ndim == 0 and isinstance(got, int | float | complex):
        return _plain(got, want.item(), tolerance)  # Numba hands scalars back as Python's.
    if isinstance(got, _NUMPY):
        return _arrays(np.asarray(got), want, tolerance, tensors)
    return _wrong_kind(got, want, "an array")


def _arrays(got: Array, want: Array, tolerance: float, tensors: bool) -> Difference | None:
    if got.shape != want.shape:
        advice = ""
        if got.shape == want.shape[::-1]:
            advice = " The axes are in the opposite order."
        elif got.squeeze().shape == want.squeeze().shape and got.ndim != want.ndim:
            advice = " They differ only in axes of size 1, and those count."
        return Difference(
            f"The shape is {got.shape}, and should be {want.shape}.{advice}", got, want
        )
    if got.dtype != want.dtype:
        names = [dtype.name.replace("object", "string") for dtype in (got.dtype, want.dtype)]
        advice = " tl.cast changes it." if tensors else ""
        return Difference(f"The dtype is {names[0]}, and should be {names[1]}.{advice}", got, want)
    if want.dtype.kind in "fc":
        wrong = np.asarray(~np.isclose(got, want, tolerance, tolerance, equal_nan=True))
    else:
        wrong = np.asarray(got != want)
    if not wrong.any():
        return None
    first = tuple(map(int, np.argwhere(wrong)[0]))
    values = f"{got[first]!s}, and should be {want[first]!s}"
    if want.ndim == 0:
        return Difference(f"The value is {values}.", got, want, wrong)
    count = f"{wrong.sum()} of {wrong.size} {'is' if wrong.sum() == 1 else 'are'} wrong"
    message = (
        f"Shape and dtype are right. Of the values, {count}: element {list(first)} is {values}."
    )
    return Difference(message, got, want, wrong)


def _composite(got: Any, expected: Composite, tolerance: float) -> Difference | None:
    if not isinstance(got, type(expected)):
        return _wrong_kind(got, expected, describe(expected))
    for part in ("dense_shape", "indices", "row_splits", "values"):
        if hasattr(expected, part):
            found = _dense(getattr(got, part), getattr(expected, part), tolerance, True)
            if found:
                return found._replace(message=f"In `.{part}`: {found.message}")
    return None


def _collection(got: Any, expected: Any, tolerance: float, tensors: bool) -> Difference | None:
    keys: Any
    if isinstance(expected, Mapping):
        if not isinstance(got, Mapping):
            return _wrong_kind(got, expected, "a dict")
        if set(got) != set(expected):
            found, wanted = reprlib.repr(list(got)), reprlib.repr(list(expected))
            return Difference(f"The keys are {found}, and should be {wanted}.", got, expected)
        keys = expected
    else:
        plain = not any(isinstance(item, Operand | np.ndarray) for item in expected)
        if isinstance(got, TensorShape) or (plain and bool(getattr(got, "ndim", None))):
            got = list(got) if isinstance(got, TensorShape) else np.asarray(got).tolist()
        if not isinstance(got, list | tuple):
            return _wrong_kind(got, expected, f"{describe(expected)} of {len(expected)}")
        if len(got) != len(expected):
            message = f"The result has length {len(got)}, and should have length {len(expected)}."
            return Difference(message, got, expected)
        keys = range(len(expected))
    for key in keys:
        if inner := difference(got[key], expected[key], tolerance, tensors):
            message = f"In item [{key!r}]: {inner.message}"
            if isinstance(inner.expected, np.ndarray):
                return inner._replace(message=message)
            return Difference(message, got, expected)
    return None


def _plain(got: Any, expected: Any, tolerance: float) -> Difference | None:
    value = got
    if isinstance(got, Operand):
        value = np.asarray(got._read())
    if isinstance(value, _NUMPY) and value.ndim == 0:
        value = value.item()
    kind = type(expected)
    if kind in _KINDS and type(value) is not kind and (kind, type(value)) != (float, int):
        return _wrong_kind(got if isinstance(value, np.ndarray) else value, expected, _KINDS[kind])
    if kind is float:
        same = np.isclose(float(value), expected, tolerance, tolerance, equal_nan=True)
    else:
        same = not isinstance(value, Operand | np.ndarray) and value == expected
    if same:
        return None
    found, wanted = reprlib.repr(value), reprlib.repr(expected)
    return Difference(f"The value is {found}, and should be {wanted}.", value, expected)
