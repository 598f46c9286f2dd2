"""Taking arguments and results apart into plain tensors, and putting them together again."""

import copy
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from tensorlab._core import dtypes, nest
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._core.tensor import Composite, is_ragged
from tensorlab._tensor.tensor import Tensor, convert


class TensorSpec:
    """A shape and a dtype, which stand for any tensor that has them. ``None`` is any size.

    >>> spec = tl.TensorSpec([None, 2], tl.int32)
    >>> spec.is_compatible_with(tl.constant([[1, 2], [3, 4]]))
    True
    """

    __module__ = "tensorlab"
    __slots__ = ("_dtype", "_name", "_shape")

    def __init__(self, shape: Any, dtype: Any = dtypes.float32, name: str | None = None) -> None:
        self._shape, self._dtype, self._name = TensorShape(shape)._dims, as_dtype(dtype), name

    @classmethod
    def from_tensor(cls, tensor: Any, name: str | None = None) -> "TensorSpec":
        """The spec that ``tensor`` has."""
        if not isinstance(tensor, Operand):
            raise ValueError(f"from_tensor takes a tensor, and got a {type(tensor).__name__}.")
        return cls(tensor.shape, tensor._dtype, name)  # type: ignore[attr-defined]

    @classmethod
    def from_spec(cls, spec: "TensorSpec", name: str | None = None) -> "TensorSpec":
        """The same spec, perhaps under another name."""
        return cls(spec.shape, spec.dtype, name or spec.name)

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._shape)

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def name(self) -> str | None:
        return self._name

    def is_compatible_with(self, spec_or_tensor: Any) -> bool:
        """Whether one tensor could fit both this and the other."""
        other = spec_or_tensor
        return self._dtype == other.dtype and compatible(self._shape, TensorShape(other.shape)._dims)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorSpec) and self.__reduce__() == other.__reduce__()

    def __hash__(self) -> int:
        return hash((self._shape, self._dtype))

    def __reduce__(self) -> tuple[Any, ...]:
        return TensorSpec, (self._shape, self._dtype, self._name)

    def __repr__(self) -> str:
        return f"TensorSpec(shape={self.shape}, dtype={self._dtype!r}, name={self._name!r})"


def covers(general: Shape, shape: Shape) -> bool:
    """Whether every tensor of ``shape`` has the ``general`` shape too."""
    return general == common(general, shape)


def common(a: Shape, b: Shape) -> Shape:
    """The most that can be said of a tensor that has one of these shapes."""
    if a is None or b is None or len(a) != len(b):
        return None
    return tuple(x if x == y else None for x, y in zip(a, b, strict=True))


class _Identity:
    """Stands for an object that has no hash, and keeps its id from being reused."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value

    def __hash__(self) -> int:
        return id(self.value)

    def __eq__(self, other: object) -> bool:
        return type(other) is _Identity and other.value is self.value


_PLAIN = {int, bool, str, bytes, type(None)}
_TENSORS = (Tensor, TensorSpec, np.ndarray, np.generic)


def form_of(value: Any, tensors: list[Any]) -> Hashable:
    """All of an argument but its tensors, which are added to the list. A trace serves one form."""
    kind = type(value)
    if kind is Tensor:
        tensors.append(value)
        return None
    if kind in _PLAIN:
        return kind, value
    if kind is float:
        return kind, value.hex()  # By ==, -0.0 is 0.0, and no NaN is another.
    if isinstance(value, list | tuple):
        return kind, *[form_of(item, tensors) for item in value]
    if isinstance(value, _TENSORS):
        tensors.append(value if isinstance(value, Tensor | TensorSpec) else convert(value))
        return None
    if isinstance(value, Mapping):
        return kind, *[(key, form_of(value[key], tensors)) for key in sorted(value, key=repr)]
    if isinstance(value, Composite):
        dense_shape = None if is_ragged(value) else value.shape  # type: ignore[attr-defined]
        return kind, dense_shape, form_of(value._components(), tensors)
    if isinstance(value, Operand):  # A variable, whose == compares elements.
        return _Identity(value)
    try:
        hash(value)
    except TypeError:
        return _Identity(value)
    # A trace must not keep a model alive just because it was once an argument.
    return weakref.ref(value) if kind.__eq__ is object.__eq__ and kind.__weakrefoffset__ else (kind, value)


def replaced(function: Callable[[Any, bool], Any], value: Any, varies: bool = False) -> Any:
    """The same structure with ``function(tensor, varies)`` for each tensor, in ``form_of``'s order.

    ``varies`` says that the first size is a sparse or ragged tensor's number of values.
    """
    if isinstance(value, _TENSORS):
        return function(value, varies)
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
        *parts, last = value._components()  # The last has the dense shape, or the rows.
        parts = [replaced(function, part, True) for part in parts]
        return value._with_components(*parts, replaced(function, last, varies))
    return value


def tensors_in(structure: Any) -> list[Any]:
    tensors: list[Any] = []
    form_of(structure, tensors)
    return tensors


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
                f"{what} returned a {type(leaf).__name__}. It can return tensors, numbers and "
                "None, alone or in lists, tuples and dicts."
            ) from None

    return nest.mapped(converted, structure)
