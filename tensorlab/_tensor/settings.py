"""The arguments that steer an op, such as shapes and axes, as plain Python values."""

import reprlib
from collections.abc import Callable
from itertools import chain
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.op import SymbolicSetting
from tensorlab._core.operand import Operand
from tensorlab._core.shape import LARGEST, TensorShape, is_known
from tensorlab._tensor.tensor import convert

_FORMS = ["one integer", "a list of integers", "a list of lists of integers"]


def _is_plain(value: Any) -> bool:
    return type(value) is int and -LARGEST <= value <= LARGEST


def _frozen(values: Any) -> Any:
    return tuple(map(_frozen, values)) if isinstance(values, list) else values


def _read(value: Any, what: str, rank: int, or_scalar: bool) -> Any:
    if type(value) is SymbolicSetting:
        return value
    try:
        tensor = convert(value, hint=dtypes.int64)
    except ValueError as error:
        if type(value) in (list, tuple) and any(getattr(n, "value", n) is None for n in value):
            raise ValueError(
                f"{what} must be {_FORMS[rank]}; got {reprlib.repr(value)}. For a size that a "
                "graph does not know yet, write tl.shape(x)[axis] in place of x.shape[axis]."
            ) from None
        raise ValueError(f"{what} must be {_FORMS[rank]}. {error}") from None
    if not tensor._dtype.is_integer:
        message = (
            f"{what} must be {_FORMS[rank]}; got {_show(value)}. Use // or tl.cast to get integers."
        )
        raise invalid_dtype(message) if isinstance(value, Operand) else TypeError(message)
    if tensor.ndim not in (None, rank) and not (or_scalar and tensor.ndim == 0):
        if tensor._shape == (0,) and rank == 2:
            return ()
        raise invalid(f"{what} must be {_FORMS[rank]}; got {_show(value)}.")
    if tensor._data is None:
        constant = tensor._constant()  # type: ignore[attr-defined]
        if constant is None:
            return SymbolicSetting(
                tensor, rank, lambda computed: _read(computed, what, rank, or_scalar)
            )
        tensor = constant
    plain = _frozen(tensor._host().tolist())
    return (plain,) if rank and not tensor._shape else plain


def _show(value: Any) -> str:
    if isinstance(value, Operand):
        tensor = value._read()
        return f"a {tensor._dtype.name} tensor of shape {tensor.shape}"
    return reprlib.repr(value)


def integer(value: Any, what: str) -> Any:
    """An int. ``what`` names the argument in errors, as in "concat's axis"."""
    return value if _is_plain(value) else _read(value, what, 0, False)


def fixed_integer(value: Any, what: str) -> int:
    """An int that shapes the graph itself, and so cannot wait until the graph runs."""
    found = value if _is_plain(value) else _read(value, what, 0, False)
    if type(found) is SymbolicSetting:
        raise ValueError(f"{what} must be known when the graph is built. Pass a Python integer.")
    return found


def computable(setting: Any) -> Any:
    """A setting in a form that ops and arithmetic accept."""
    return setting.tensor if type(setting) is SymbolicSetting else setting


def integers(value: Any, what: str, or_scalar: bool = False) -> Any:
    """A tuple of ints. With ``or_scalar``, 3 means ``(3,)``."""
    if or_scalar and _is_plain(value):
        return (value,)
    if type(value) is list or type(value) is tuple:
        for each in value:
            if type(each) is not int or not -LARGEST <= each <= LARGEST:
                break
        else:
            return tuple(value)
    if isinstance(value, TensorShape) and is_known(value._dims):
        return integers(value._dims, what)
    return _read(value, what, 1, or_scalar)


def resolved(setting: Any, resolve: Callable[[SymbolicSetting], Any]) -> Any:
    """A setting with ``resolve`` applied to each symbolic part of it."""
    if type(setting) is SymbolicSetting:
        return resolve(setting)
    if type(setting) is tuple:
        return tuple(resolved(each, resolve) for each in setting)
    return setting


def integer_rows(value: Any, what: str) -> Any:
    """A tuple of tuples of ints."""
    are_rows = type(value) is list and set(map(type, value)) == {list} and value[0]
    if are_rows and len(set(map(len, value))) == 1 and all(map(_is_plain, chain(*value))):
        return tuple(map(tuple, value))
    return _read(value, what, 2, False)


def refuse_layout(layout: Any) -> None:
    if layout is not None:
        raise ValueError(
            "layout= belongs to TensorFlow's DTensor, which tensorlab lacks. Leave it out."
        )
