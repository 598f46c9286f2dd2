"""Checks that many ops' rules share. Each takes the op's name, for its error."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import Any

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import invalid, invalid_dtype
from tensorlab._core.shape import LARGEST, Shape, compatible, is_known, merged
from tensorlab._core.tensor import TensorBase

# Sets of NumPy's letters for kinds of dtype.
ANYTHING, NUMBERS, REALS, INEXACT, FLOATS, INTEGERS, BOOLEANS = (
    "biufcO",
    "iufc",
    "iuf",
    "fc",
    "f",
    "iu",
    "b",
)
_KIND_NAMES = {
    "b": "booleans",
    "i": "integers",
    "f": "floats",
    "c": "complex numbers",
    "O": "strings",
}
_EXAMPLES = {"f": "tl.float32", "i": "tl.int32", "b": "tl.bool", "c": "tl.complex64"}


def check_kind(op: str, dtype: DType, kinds: str, argument: str = "") -> None:
    if dtype._kind not in kinds:
        wanted = " or ".join(name for kind, name in _KIND_NAMES.items() if kind in kinds)
        example = next(name for kind, name in _EXAMPLES.items() if kind in kinds)
        remedy = (
            "Parse the strings in Python first."
            if dtype._kind == "O"
            else f"Convert it with tl.cast(x, {example})."
        )
        role = f" for {argument}" if argument else ""
        raise invalid_dtype(f"{op} takes {wanted}{role}, and got {dtype.name}. {remedy}")


def common_dtype(op: str, *tensors: TensorBase) -> DType:
    dtype = tensors[0]._dtype
    for tensor in tensors:
        if tensor._dtype is not dtype:
            raise invalid_dtype(
                f"{op} got {dtype.name} and {tensor._dtype.name}, and tensors are never promoted "
                "silently.\nGive both one dtype with tl.cast, as in tl.cast(x, tl.float32)."
            )
    return dtype


def checked_axis(op: str, axis: int, shape: Sequence[Any], extra: int = 0) -> int:
    """``axis`` counted from the front. ``extra`` is 1 where it may name a new, last axis."""
    count = len(shape) + extra
    if not -count <= axis < count:
        remedy = f"Use an axis from {-count} to {count - 1}." if count else "A scalar has no axes."
        raise invalid(
            f"{op} got axis {axis}, which is out of range for shape {tuple(shape)}. {remedy}"
        )
    return axis % count


def checked_axes(op: str, axes: Sequence[int], shape: Sequence[Any]) -> list[int]:
    found = [checked_axis(op, axis, shape) for axis in axes]
    if len(set(found)) < len(found):
        raise invalid(f"{op} got axes {list(axes)}, which name an axis twice. List each one once.")
    return found


def checked_sizes(op: str, sizes: Shape) -> Shape:
    """A shape that a user asked for."""
    if sizes is not None and any(size is not None and size < 0 for size in sizes):
        raise invalid(
            f"{op} got shape {list(sizes)}, and a size cannot be negative. Give each size in full."
        )
    if is_known(sizes) and math.prod(sizes) > LARGEST:
        raise invalid(
            f"{op} got shape {list(sizes)}, which has more than 2**63 - 1 elements, "
            "the most that a tensor can count. Use smaller sizes."
        )
    return sizes


def check_gradient_fits(shape: Shape, expected: Shape) -> None:
    """A session can feed any tensor, so even the ops inside a gradient check their input."""
    if not compatible(shape, expected):
        raise invalid(
            f"A gradient of shape {shape} arrived where shape {expected} is needed. "
            "Give each gradient the shape of the tensor that it belongs to."
        )


@lru_cache(maxsize=1024)
def broadcast_shape(op: str, a: Shape, b: Shape) -> Shape:
    """Line two shapes up from the right; a size of 1 stretches to meet the other."""
    if a is None or b is None:
        return None
    sizes = []
    for back, (x, y) in enumerate(zip_longest(reversed(a), reversed(b), fillvalue=1), 1):
        if x != y and x not in (1, None) and y not in (1, None):
            where = "the last axis" if back == 1 else f"axis {-back}"
            raise invalid(
                f"{op} cannot broadcast shapes {a} and {b}: on {where}, {x} meets {y}.\n"
                + _broadcast_remedy(a, b)
            )
        sizes.append(y if x == 1 or (x is None and y != 1) else x)
    return tuple(reversed(sizes))


def _broadcast_remedy(a: Shape, b: Shape) -> str:
    for short, long, which, name in ((b, a, "second", "y"), (a, b, "first", "x")):
        if len(short) < len(long) and long[: len(short)] == short:
            if len(long) == 2:
                return f"To use one value for each row, make the {which} a column with {name}[:, None]."
            new_axes = ", None" * (len(long) - len(short))
            return f"To line up the leading axes, extend the {which} with {name}[...{new_axes}]."
    return "Shapes line up from the right, and each pair of sizes must be equal or include a 1."


def common_shape(op: str, parts: Sequence[TensorBase], remedy: str) -> Shape:
    common = None
    for part in parts:
        if not compatible(common, part._shape):
            raise invalid(
                f"{op} needs tensors of one shape, and got {common} and {part._shape}. {remedy}"
            )
        common = merged(common, part._shape)
    return common
