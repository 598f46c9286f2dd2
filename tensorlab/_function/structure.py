"""Taking arguments and results apart into plain tensors, and putting them together again."""

import copy
import reprlib
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from tensorlab._core import nest
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import Composite, is_ragged
from tensorlab._function.specs import TensorSpec
from tensorlab._ops.sparse.tensor import assemble
from tensorlab._tensor.tensor import Tensor, convert


def covers(general: Shape, shape: Shape) -> bool:
    """Whether every tensor of ``shape`` has the ``general`` shape too."""
    return general == common(general, shape)


def common(a: Shape, b: Shape) -> Shape:
    """The most that can be said of a tensor that has one of these shapes."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True))


_PLAIN = {int, bool, str, bytes, type(None)}
_TENSORS = (Tensor, TensorSpec, np.ndarray, np.generic)


def form_of(value: Any, tensors: list[Any]) -> Any:
    """All of an argument but its tensors, which are added to the list. A trace serves one form."""
    kind = type(value)
    if kind is Tensor:
        tensors.append(value)
        return None
    if kind in _PLAIN:
        return kind, value
    if kind is float:
        return kind, value.hex()  # By ==, -0.0 is 0.0, and no NaN is another.
    if isinstance(value, (list, tuple)):
        return kind, *[form_of(item, tensors) for item in value]
    if isinstance(value, _TENSORS):
        tensors.append(value if isinstance(value, (Tensor, TensorSpec)) else convert(value))
        return None
    if isinstance(value, Operand):  # A variable. Its trace holds it, so the id stays its own.
        return id(value)
    if isinstance(value, (dict, Mapping)):
        return kind, *[(key, form_of(value[key], tensors)) for key in sorted(value, key=repr)]
    if isinstance(value, Composite):
        return value._structure(), form_of(value._components(), tensors)
    try:
        hash(value)
    except TypeError:
        return id(value)
    return weakly(value) if kind is weakref.ref or _is_object(value) else (kind, value)


def _is_object(value: Any) -> bool:
    kind: Any = type(value)
    return kind.__eq__ is object.__eq__ and bool(kind.__hash__ and kind.__weakrefoffset__)


def weakly(value: Any) -> Any:
    """A trace must not keep a model alive just because it was once an argument."""
    return weakref.ref(value) if _is_object(value) else value


def replaced(function: Callable[[Any, bool], Any], value: Any) -> Any:
    """The same structure with ``function(tensor, varies)`` for each tensor, in ``form_of``'s order.

    ``varies`` says that the first size is a sparse or ragged tensor's number of values.
    """
    if isinstance(value, _TENSORS):
        return function(value, False)
    if isinstance(value, list | tuple):
        items = [replaced(function, item) for item in value]
        kind: Any = type(value)
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    if isinstance(value, Mapping):
        done = {key: replaced(function, value[key]) for key in sorted(value, key=repr)}
        result: Any = copy.copy(value) if isinstance(value, dict) else dict(value)
        result.update(done)  # Its keys keep their order.
        return result
    if isinstance(value, Composite):
        fixed = 1 if is_ragged(value) else 2  # The outermost row splits, or the dense shape.
        parts = enumerate(value._components())
        return value._with_components(*[function(part, at != fixed) for at, part in parts])
    return value


def tensors_in(structure: Any) -> list[Any]:
    tensors: list[Any] = []
    form_of(structure, tensors)
    return tensors


def shapes_in(structure: Any) -> list[Shape]:
    """Each tensor's shape, but for how many values a sparse or a ragged tensor happens to have."""
    shapes: list[Shape] = []

    def note(value: Any, varies: bool) -> Any:
        shape = value._shape if isinstance(value, Tensor | TensorSpec) else value.shape
        shapes.append((None, *shape[1:]) if varies and shape else shape)
        return value

    replaced(note, structure)
    return shapes


def loosened(sparse: Any, shape: Shape) -> Any:
    """A sparse tensor of whose dense shape no more is known than ``shape``."""
    return assemble(sparse.indices, sparse.values, sparse.dense_shape, shape, {})


def rebuilt(structure: Any, tensors: Iterable[Any]) -> Any:
    """``structure`` with these tensors in the place of its own."""
    remaining = iter(tensors)
    return replaced(lambda old, varies: next(remaining), structure)


def as_tensors(structure: Any, what: str) -> Any:
    """A function's result with variables read and numbers converted. ``None`` stays."""

    def converted(leaf: Any) -> Any:
        if leaf is None or isinstance(leaf, Composite):
            return leaf
        try:
            return convert(leaf)
        except (TypeError, ValueError):
            raise TypeError(
                f"{what} must be tensors, numbers or None, alone or in lists, tuples and dicts; "
                f"got a {type(leaf).__name__}."
            ) from None

    return nest.mapped(converted, structure)


def show(value: Any) -> str:
    """A structure in short, with each tensor as its dtype and shape."""
    if isinstance(value, Operand | TensorSpec | Composite):
        each: Any = value
        kind = "" if isinstance(value, Tensor | TensorSpec) else f"{type(value).__name__} "
        return f"{kind}{each.dtype.name} {each.shape}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(show, value)) + "]"
    if type(value) is weakref.ref:
        return show(value())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {show(item)}" for key, item in value.items()) + "}"
    return reprlib.repr(value)
