"""The types that a tensor's elements can have."""

import builtins
from typing import Any

import numpy as np


class DType:
    """The type of a tensor's elements, such as ``tl.float32``.

    >>> tl.float32.size, tl.int8.max, tl.float32 == "float32"
    (4, 127, True)
    """

    __module__ = "tensorlab"
    __slots__ = ("_kind", "_name", "_numpy")
    _name: str
    _numpy: np.dtype
    _kind: str  # NumPy's letter: b, i, u, f, c, or O for strings.

    def __new__(cls, type_enum: Any) -> "DType":
        return as_dtype(type_enum)

    @property
    def name(self) -> str:
        return self._name

    @property
    def as_numpy_dtype(self) -> type:
        return object if self is string else self._numpy.type

    @property
    def size(self) -> int:
        """Bytes for each element; 0 for strings, whose length varies."""
        return 0 if self is string else self._numpy.itemsize

    @property
    def is_bool(self) -> builtins.bool:
        return self._kind == "b"

    @property
    def is_integer(self) -> builtins.bool:
        return self._kind in "iu"

    @property
    def is_unsigned(self) -> builtins.bool:
        return self._kind == "u"

    @property
    def is_floating(self) -> builtins.bool:
        return self._kind == "f"

    @property
    def is_complex(self) -> builtins.bool:
        return self._kind == "c"

    @property
    def is_numeric(self) -> builtins.bool:
        return self._kind in "iufc"

    @property
    def base_dtype(self) -> "DType":
        return self

    @property
    def real_dtype(self) -> "DType":
        return as_dtype(np.finfo(self._numpy).dtype) if self.is_complex else self

    @property
    def min(self) -> Any:
        return self._limits().min

    @property
    def max(self) -> Any:
        return self._limits().max

    def _limits(self) -> Any:
        if self._kind not in "iuf":
            raise TypeError(
                f"{self._name} has no smallest or largest value; integers and floats do."
            )
        return np.finfo(self._numpy) if self.is_floating else np.iinfo(self._numpy)

    def is_compatible_with(self, other: Any) -> builtins.bool:
        return self is as_dtype(other)

    def __eq__(self, other: object) -> builtins.bool:
        try:
            return self is as_dtype(other)
        except TypeError:
            return False

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"tl.{self._name}"

    def __str__(self) -> str:
        return f"<dtype: '{self._name}'>"

    def __reduce__(self) -> tuple[Any, ...]:
        return DType, (self._name,)


BY_NUMPY: dict[np.dtype, DType] = {}
_SPELLINGS: dict[Any, DType] = {}


def _define(name: str, *aliases: Any, stored_as: Any = None) -> DType:
    dtype = object.__new__(DType)
    dtype._name, dtype._numpy = name, np.dtype(stored_as or name)
    dtype._kind = dtype._numpy.kind
    BY_NUMPY[dtype._numpy] = dtype
    _SPELLINGS.update(dict.fromkeys((name, *aliases), dtype))
    return dtype


bool = _define("bool", builtins.bool)
int8 = _define("int8")
int16 = _define("int16")
int32 = _define("int32")
int64 = _define("int64")
uint8 = _define("uint8")
uint16 = _define("uint16")
uint32 = _define("uint32")
uint64 = _define("uint64")
float16 = _define("float16", "half")
float32 = _define("float32", "float", float)
float64 = _define("float64", "double")
half, double = float16, float64
complex64 = _define("complex64")
complex128 = _define("complex128")
string = _define("string", object, stored_as=object)


def as_dtype(type_value: Any) -> DType:
    """The DType for a DType, a name or a NumPy type.

    >>> tl.as_dtype("int32"), tl.as_dtype(np.float64)
    (tl.int32, tl.float64)
    """
    if type(type_value) is DType:
        return type_value
    if isinstance(type_value, str | type):
        if type_value in _SPELLINGS:
            return _SPELLINGS[type_value]
        if isinstance(type_value, type) and issubclass(type_value, np.generic):
            type_value = np.dtype(type_value)
    if isinstance(type_value, np.dtype):
        found = string if type_value.kind in "SUT" else BY_NUMPY.get(type_value.newbyteorder("="))
        if found is not None:
            return found
    names = ", ".join(dtype.name for dtype in BY_NUMPY.values())
    raise TypeError(
        f"{type_value!r} is not a dtype of tensors. Use one of {names}, as in tl.int32."
    )
