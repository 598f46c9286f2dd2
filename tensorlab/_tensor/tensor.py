"""Tensor, its operators, and the two things that they are made of: ``apply`` and ``convert``."""

import reprlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, wraps
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.arrays import from_python, leaf_types, operands_in, packed, to_array
from tensorlab._core.context import HOST, Device, context, is_tracer
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.errors import (
    InvalidArgumentError,
    invalid,
    invalid_dtype,
    reported,
)
from tensorlab._core.op import NO_SETTINGS, Op, Settings, SymbolicSetting
from tensorlab._core.operand import Operand
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.rules import broadcast_shape
from tensorlab._core.shape import is_known
from tensorlab._core.shortcuts import is_crowded, with_shortcuts
from tensorlab._core.tensor import (
    Composite,
    Labels,
    TensorBase,
    labelled,
    labels_by_size,
    labels_of,
)
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.cpu.memory import SMALLEST_REUSED
from tensorlab._primitives.arithmetic import (
    ABS,
    ADD,
    BITWISE_AND,
    BITWISE_OR,
    BITWISE_XOR,
    DIVIDE,
    EQUAL,
    FLOORDIV,
    FLOORMOD,
    GREATER,
    GREATER_EQUAL,
    LESS,
    LESS_EQUAL,
    LOGICAL_NOT,
    MULTIPLY,
    NEGATIVE,
    NOT_EQUAL,
    POW,
    ROUND,
    SUBTRACT,
)
from tensorlab._primitives.constants import CAST, CONSTANT
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.joining import STACK
from tensorlab._primitives.masking import MASK_ROWS, MERGE_MASKED, NONZERO, mask_misfit
from tensorlab._primitives.matmul import MATMUL, not_matrices
from tensorlab._primitives.plans import make_plan, out_of_memory
from tensorlab._primitives.slicing import SLICE
from tensorlab._primitives.splitting import UNSTACK
from tensorlab._primitives.views import RESHAPE, SQUEEZE
from tensorlab._tensor.keys import key_of

Method = Callable[[Any, Any], Any]

_MAYBE_MASKS = (bool, Operand, np.ndarray)
_AS_THEY_ARE = frozenset(each for each in BY_NUMPY if not each.hasobject)
_SEQUENCES = (list, tuple)
_NUMBERS = frozenset((float, int, bool))


def _binary(method: Method) -> Method:
    return with_shortcuts(method, is_binary=True)


def _operator(lenient: bool = False) -> Callable[[Method], Method]:
    """Give a method two tensors. A plain value must take the other's dtype, unless ``lenient``."""

    def mark(method: Method) -> Method:
        @wraps(method)
        def converting(self: Any, other: Any) -> Any:
            if type(self) is not Tensor or type(other) is not Tensor:
                if isinstance(other, Composite):
                    return NotImplemented
                self, dtype = self._read(), self._dtype
                other = convert(other, None, dtype) if lenient else convert_like(other, dtype)
            return method(self, other)

        return _binary(converting)

    return mark


class Operators(Operand):
    """Python's operators, for tensors and variables."""

    __slots__ = ()
    # Makes `array + tensor` come to __radd__, instead of NumPy converting the tensor.
    __array_priority__ = 100

    @_operator(lenient=True)  # As in TensorFlow, the op itself refuses a value that does not fit.
    def __add__(self, other: Any) -> Any:
        return apply(ADD, (self, other), "add")

    @_operator()
    def __radd__(self, other: Any) -> Any:
        return apply(ADD, (other, self), "add")

    @_operator()
    def __sub__(self, other: Any) -> Any:
        return apply(SUBTRACT, (self, other), "sub")

    @_operator()
    def __rsub__(self, other: Any) -> Any:
        return apply(SUBTRACT, (other, self), "sub")

    @_operator()
    def __mul__(self, other: Any) -> Any:
        return apply(MULTIPLY, (self, other), "mul")

    @_operator()
    def __rmul__(self, other: Any) -> Any:
        return apply(MULTIPLY, (other, self), "mul")

    @_operator()
    def __floordiv__(self, other: Any) -> Any:
        return apply(FLOORDIV, (self, other))

    @_operator()
    def __rfloordiv__(self, other: Any) -> Any:
        return apply(FLOORDIV, (other, self))

    @_operator()
    def __mod__(self, other: Any) -> Any:
        return apply(FLOORMOD, (self, other), "mod")

    @_operator()
    def __rmod__(self, other: Any) -> Any:
        return apply(FLOORMOD, (other, self), "mod")

    @_operator()
    def __pow__(self, other: Any) -> Any:
        return apply(POW, (self, other), "pow")

    @_operator()
    def __rpow__(self, other: Any) -> Any:
        return apply(POW, (other, self), "pow")

    @_operator()
    def __and__(self, other: Any) -> Any:
        return apply(BITWISE_AND, (self, other))

    @_operator()
    def __rand__(self, other: Any) -> Any:
        return apply(BITWISE_AND, (other, self))

    @_operator()
    def __or__(self, other: Any) -> Any:
        return apply(BITWISE_OR, (self, other))

    @_operator()
    def __ror__(self, other: Any) -> Any:
        return apply(BITWISE_OR, (other, self))

    @_operator()
    def __xor__(self, other: Any) -> Any:
        return apply(BITWISE_XOR, (self, other))

    @_operator()
    def __rxor__(self, other: Any) -> Any:
        return apply(BITWISE_XOR, (other, self))

    @_operator()
    def __lt__(self, other: Any) -> Any:
        return apply(LESS, (self, other))

    @_operator()
    def __le__(self, other: Any) -> Any:
        return apply(LESS_EQUAL, (self, other))

    @_operator()
    def __gt__(self, other: Any) -> Any:
        return apply(GREATER, (self, other))

    @_operator()
    def __ge__(self, other: Any) -> Any:
        return apply(GREATER_EQUAL, (self, other))

    @_operator()
    def __truediv__(self, other: Any) -> Any:
        return true_divide(self, other)

    @_operator()
    def __rtruediv__(self, other: Any) -> Any:
        return true_divide(other, self)

    @_operator(lenient=True)
    def __matmul__(self, other: Any) -> Any:
        return matrix_product(self, other, name="matmul")

    @_operator()
    def __rmatmul__(self, other: Any) -> Any:
        return matrix_product(other, self, name="matmul")

    @_binary
    def __eq__(self, other: object) -> Any:
        return _compare(EQUAL, self._read(), other, when_unlike=False)

    @_binary
    def __ne__(self, other: object) -> Any:
        return _compare(NOT_EQUAL, self._read(), other, when_unlike=True)

    @with_shortcuts
    def __neg__(self) -> "Tensor":
        return apply(NEGATIVE, (self._read(),))

    @with_shortcuts
    def __abs__(self) -> "Tensor":
        return apply(ABS, (self._read(),))

    @with_shortcuts
    def __round__(self, ndigits: int | None = None) -> "Tensor":
        x = self._read()
        if x._dtype._kind in "iub":
            if (ndigits or 0) >= 0:
                return x
            raise TypeError("round takes a negative ndigits for floats only. Use tl.cast first.")
        return apply(ROUND, (x * 10.0**ndigits,)) / 10.0**ndigits if ndigits else apply(ROUND, (x,))

    @with_shortcuts
    def __invert__(self) -> "Tensor":
        if self._dtype.is_integer:
            return self ^ (self._dtype.max if self._dtype.is_unsigned else -1)
        return apply(LOGICAL_NOT, (self._read(),))

    @_binary
    def __getitem__(self, index: Any) -> Any:
        if is_crowded(Operators.__getitem__) and (rows := _rows_unplanned(self, index)) is not None:
            return rows
        if isinstance(index, _MAYBE_MASKS) and getattr(index, "dtype", np.bool_) == np.bool_:
            return masked(self._read(), convert(index), 0, "boolean_mask")
        return apply(SLICE, (self._read(),), None, {"key": key_of(index)})


class Tensor(Operators, TensorBase):
    """An immutable array whose elements share one dtype. Ops make tensors; start with ``constant``.

    >>> x = tl.constant([[1, 2], [3, 4]])
    >>> print(x[:, 0] * 10)
    tl.Tensor([10 30], shape=(2,), dtype=int32)
    """

    __module__ = "tensorlab"
    __slots__ = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise TypeError("Tensors are made by ops. Use tl.constant(value) to make one from values.")

    def _read(self) -> "Tensor":
        return self

    @reported()
    def __iter__(self) -> Iterator["Tensor"]:
        if not self._shape:
            raise TypeError("A scalar tensor has no axis to loop over. Use .numpy() for its value.")
        if context.recorders and len(self):  # Each slice's gradient would be as large as the whole.
            return iter(apply(UNSTACK, (self,), None, {"num": len(self), "axis": 0}))
        return (self[i] for i in range(len(self)))

    def __hash__(self) -> int:
        raise TypeError(
            "A tensor is unhashable, as == compares its elements. Use id(x) as the key."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced(Tensor, np.asarray(self))

    def __setstate__(self, state: tuple[int, Array]) -> None:
        (values,) = saved_parts(self, state)
        self._become(wrap(np.array(values, order="C")))


_new, _signature, _buffer = object.__new__, attrgetter("_signature"), attrgetter("_data")


def wrap(array: Any, dtype: DType | None = None, device: Device = HOST) -> Tensor:
    """A tensor that takes over a C-contiguous, writable array. Nobody may change it afterwards."""
    labels = labels_of(array.shape, dtype._numpy if dtype else array.dtype, device)
    return labelled(Tensor, array.ravel(), labels)


def apply(
    op: Op, inputs: tuple[Any, ...], name: str | None = None, settings: Settings = NO_SETTINGS
) -> Any:
    """Run an op now or add it to a graph, and tell any tapes. Several results come as a tuple."""
    state = context.__dict__
    if context.graph is None:
        output = run(op, inputs, settings, state["device"], name)
    else:
        graph = context.graph  # A tracer takes every op, even one on a graph's tensors.
        graph = graph if is_tracer(graph) else _graph_of(inputs, settings) or graph
        output = graph._add_node(op, inputs, settings, name)
    if state["recorders"]:
        for recorder in state["recorders"]:
            recorder.record(op, inputs, settings, output)
    return output


def _graph_of(inputs: Sequence[Any], settings: Settings) -> Any:
    """The graph that an input or a setting belongs to, if one does."""
    symbolic = [each for each in inputs if each._data is None]
    return symbolic[-1].graph if symbolic else _graph_in(settings.values())


def _graph_in(settings: Iterable[Any]) -> Any:
    for value in settings:
        if type(value) is SymbolicSetting:
            return value.tensor.graph
        if type(value) is tuple and (graph := _graph_in(value)) is not None:
            return graph
    return None


def run(
    op: Op, inputs: Sequence[Tensor], settings: Settings, device: Device, name: str | None = None
) -> Any:
    """Compute one op, by the plan that calls like this one have."""
    key: tuple[Any, ...]
    buffers: Sequence[Any]
    if len(inputs) == 2:  # A loop over one or two inputs would be a tenth of a small op's time.
        x, y = inputs
        key, buffers = (op, device, x._signature, y._signature), (x._data, y._data)
    elif len(inputs) == 1:
        key, buffers = (op, device, inputs[0]._signature), (inputs[0]._data,)
    else:
        key, buffers = (op, device, *map(_signature, inputs)), list(map(_buffer, inputs))
    if settings:
        key += tuple(settings.items())
    try:
        try:
            plan = context.__dict__["plans"][key]
        except (KeyError, TypeError):  # A setting that is an array cannot be looked up.
            plan = None
        if plan is None:
            if graph := _graph_of(inputs, settings):  # It has no values, and so never has a plan.
                return graph._add_node(op, tuple(inputs), settings, name)
            if op.call:
                return op.call(*inputs, **settings)
            plan = make_plan(op, inputs, settings, device, key)
        compute, specs, labels = plan
        data = compute(*buffers)
    except Refusal as refusal:
        raise invalid(f"{op.name} {refusal}") from None
    except MemoryError as error:
        raise out_of_memory(op.name, plan and plan[1], device, error) from None
    if type(labels) is tuple:
        output = _new(Tensor)
        output._data = data
        output._shape, output._dtype, output._device, output._signature = labels
        return output
    if labels is not None:
        return tuple(map(labelled, repeat(Tensor), data, labels))
    return labelled(Tensor, data, labels_by_size(specs[0][1:], specs[1], device)(data.size))


@lru_cache(maxsize=1024, typed=True)
def _remembered(value: Any, *names: Any) -> tuple[Array, Labels]:
    """Programs use the same few numbers over and over, as in ``x * 0.5``, so each is read once.

    The dtype and the hint come by name, which is quicker to look up.
    """
    dtype, hint = (name and dtypes.as_dtype(name) for name in names)
    if type(value) is float and (dtype or hint) is dtypes.float32 and abs(value) < 1e38:
        array = np.array(value, np.float32)  # But a rate that decays is new at every step.
    else:
        array = to_array(list(value) if type(value) is tuple else value, dtype, hint)
    return array.ravel(), labels_of(array.shape, array.dtype, HOST)


def convert(value: Any, dtype: DType | None = None, hint: DType | None = None) -> Tensor:
    """A tensor for ``value``. It must take ``dtype``; it takes ``hint`` if that loses nothing."""
    if type(value) is Tensor and dtype is None:
        return value
    is_small = type(value) is np.ndarray and value.nbytes < SMALLEST_REUSED
    if is_small and dtype is hint is None and value.dtype in _AS_THEY_ARE:
        return labelled(Tensor, value.copy().ravel(), labels_of(value.shape, value.dtype, HOST))
    if type(value) in _NUMBERS and (value or str(value) != "-0.0"):  # A cache takes it for 0.0.
        buffer, labels = _remembered(value, dtype and dtype._name, hint and hint._name)
        return labelled(Tensor, buffer.copy(), labels)  # PyTorch writes even to a read-only view.
    if isinstance(value, Operand):
        tensor = value._read()
        if dtype is not None and tensor._dtype is not dtype:
            raise ValueError(
                f"This needs dtype {dtype.name}, and got a tensor of {tensor._dtype.name}. "
                f"Convert it with tl.cast(x, {dtype!r})."
            )
        return tensor
    if isinstance(value, _SEQUENCES):
        if len(value) <= 8 and set(map(type, value)) == {int}:  # A shape, most likely.
            buffer, labels = _remembered(tuple(value), dtype and dtype._name, hint and hint._name)
            return labelled(Tensor, buffer.copy(), labels)
        if value and (array := packed(value, dtype or hint)) is not None:
            return wrap(array)
        leaves = leaf_types(value)
        if any(issubclass(leaf, Operand) for leaf in leaves):
            inner = dtype or next(operands_in(value))._dtype
            items = tuple([convert_like(item, inner) for item in value])
            return convert(apply(STACK, items, "packed", {"axis": 0}), dtype)
        return wrap(from_python(value, leaves, dtype, hint))
    return wrap(to_array(value, dtype, hint))


def convert_like(value: Any, dtype: DType) -> Tensor:
    """The partner of a tensor of ``dtype``. A plain value must take it; a tensor keeps its own."""
    tensor = convert(value, None, dtype)
    if tensor._dtype is not dtype and not isinstance(value, Operand):
        raise TypeError(
            f"Cannot convert {reprlib.repr(value)} from {tensor._dtype.name} to {dtype.name}, the "
            "dtype that it meets here, and tensors are never promoted silently.\n"
            "Give both one dtype with tl.cast, as in tl.cast(x, tl.float32)."
        )
    return tensor


def _rows_unplanned(x: Any, index: Any) -> Tensor | None:
    """``x[i]`` or ``x[i:j]``, copied by NumPy. In a loop over rows, each would need a plan of its own."""
    is_plain = type(x) is Tensor and context.graph is None and context.device is x._device is HOST
    if not (is_plain and x._shape) or context.recorders or context.kernels:
        return None
    if type(index) is int and -x._shape[0] <= index < x._shape[0]:
        rows = x._data.reshape(x._shape)[index, ...]
    elif (
        type(index) is slice and index.step is None and type(index.start) is type(index.stop) is int
    ):
        rows = x._data.reshape(x._shape)[index]
    else:
        return None
    return wrap(rows.copy()) if rows.nbytes < SMALLEST_REUSED else None


def _compare(op: Op, x: Tensor, other: Any, when_unlike: bool) -> Any:
    if isinstance(other, Composite):
        return NotImplemented
    # A graph's tensors compare by identity, so that they can be the keys of a feed.
    in_graph = x._data is None and not is_tracer(x.graph)  # type: ignore[attr-defined]
    if other is None or in_graph:
        return (x is other) != when_unlike
    y = other if type(other) is Tensor else convert_like(other, x._dtype)
    try:
        if x._shape != y._shape != ():
            broadcast_shape(op.name, x._shape, y._shape)
    except InvalidArgumentError:
        return apply(CONSTANT, (), None, {"value": np.array(when_unlike)})
    return apply(op, (x, y))


def true_divide(x: Any, y: Any, name: str | None = None) -> Tensor:
    if x._dtype is not y._dtype:
        raise TypeError(
            f"divide got {x._dtype.name} and {y._dtype.name}, and tensors are never promoted "
            "silently.\nGive both one dtype with tl.cast, as in tl.cast(x, tl.float32)."
        )
    if x._dtype._kind in "iu":
        exact = {"to": dtypes.float32 if x._dtype.size <= 2 else dtypes.float64}
        x, y = apply(CAST, (x,), None, exact), apply(CAST, (y,), None, exact)
    return apply(DIVIDE, (x, y), name)


def matrix_product(
    a: Any, b: Any, transpose_a: bool = False, transpose_b: bool = False, name: str | None = None
) -> Tensor:
    if fault := not_matrices(a, b):
        raise ValueError(fault)
    if a._dtype._name in ("int8", "uint8") and a._dtype is b._dtype:
        raise invalid_dtype(
            f"matmul would overflow {a._dtype.name} at once. Pass output_type=tl.int32."
        )
    return apply(MATMUL, (a, b), name, {"transpose_a": transpose_a, "transpose_b": transpose_b})


def has_plain_rows(x: Tensor) -> bool:
    """Whether it has elements and a known shape, so that a count of elements tells one of rows."""
    return is_known(x._shape) and 0 not in x._shape


def masked(x: Tensor, mask: Tensor, axis: int, name: str | None) -> Tensor:
    if mask.ndim == 0:
        raise ValueError("boolean_mask's mask cannot be scalar. Give one truth value for each row.")
    if misfit := mask_misfit(x._shape, mask._shape, axis):
        raise ValueError(misfit)
    if mask.ndim != 1 or not is_known(x._shape) or not is_known(mask._shape):
        x = apply(MERGE_MASKED, (x, mask), None, {"axis": axis})
    if axis == 0 and has_plain_rows(x) and mask._dtype.is_bool:
        return apply(MASK_ROWS, (x, mask), name)
    return apply(GATHER, (x, true_places(mask)), name, {"axis": axis, "batch_dims": 0})


def true_places(mask: Tensor) -> Tensor:
    found = apply(NONZERO, (apply(RESHAPE, (mask,), None, {"sizes": (-1,)}),))
    return apply(SQUEEZE, (found,), None, {"axes": (1,)})
