"""Variable: a name for a tensor that can be swapped for another."""

import copyreg
import itertools
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NoReturn

import numpy as np

from tensorlab._autodiff.recording import Recording
from tensorlab._autodiff.updates import DECREASE, INCREASE, REPLACE, REPLACE_PART, Update
from tensorlab._core.context import context, is_tracer
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import public
from tensorlab._core.op import NO_SETTINGS, Settings
from tensorlab._core.pickling import reduced, saved_parts
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._kernels import Array
from tensorlab._ops import scattering
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.keys import key_of
from tensorlab._tensor.tensor import Operators, Tensor, convert

_serials = itertools.count()


class _Part(Tensor):
    """What ``variable[key]`` gives: a tensor, with a way back to where it came from."""

    __slots__ = ("assign",)

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg._reconstructor, (Tensor, object, None), super().__reduce__()[2]  # type: ignore[attr-defined]


class Reference:
    """Stands for a variable in a set or as a key, where its own ``==`` would compare elements."""

    __slots__ = ("_variable",)

    def __init__(self, variable: "Variable") -> None:
        self._variable = variable

    def deref(self) -> "Variable":
        return self._variable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reference) and other._variable is self._variable

    def __hash__(self) -> int:
        return id(self._variable)

    def __repr__(self) -> str:
        return f"<Reference wrapping {self._variable!r}>"


def _tracer() -> Any:
    """What is tracing a function in this thread, if anything is."""
    return context.graph if is_tracer(context.graph) else None


def _delegated(method: str) -> Any:
    return lambda self, *args, **kwargs: getattr(self._current(), method)(*args, **kwargs)


def _scattering(function: Callable[..., Tensor]) -> Any:
    def method(self: "Variable", indices: Any, updates: Any, name: str | None = None) -> Any:
        with self._lock:
            return self.assign(function(self._read(), indices, updates), name=name)

    method.__name__ = function.__name__.removeprefix("tensor_")
    method.__doc__ = f"Assign what ``tl.{function.__name__}`` makes of the values."
    return public(method)


def _not_in_place(symbol: str, remedy: str) -> Callable[[Any, Any], NoReturn]:
    def operator(self: Any, other: Any) -> NoReturn:
        raise RuntimeError(
            f"`v {symbol}= x` would turn v into a plain tensor, and leave the variable as it was. "
            f"Write {remedy} to change the variable."
        )

    return operator


class Variable(Operators):
    """A tensor that can be given new values, such as a model's weights. Ops accept it as a tensor.

    Its dtype and shape are fixed, unless ``shape`` leaves sizes open. Tapes watch it if it is
    ``trainable``. In a graph its values belong to a session, which must initialise it first.

    >>> v = tl.Variable([1.0, 2.0])
    >>> v.assign_add([10.0, 10.0])
    <tl.Variable 'Variable:0' shape=(2,) dtype=float32, numpy=array([11., 12.], dtype=float32)>
    >>> v[0].assign(5.0).numpy()
    array([ 5., 12.], dtype=float32)
    """

    __module__ = "tensorlab"
    _value: Any  # The current tensor; in a graph, the symbolic one that stands for it.
    _shape: Shape
    _initializer: Any = None

    def __init__(
        self,
        initial_value: Any = None,
        trainable: bool | None = None,
        validate_shape: bool = True,
        caching_device: Any = None,
        name: str | None = None,
        variable_def: None = None,
        dtype: Any = None,
        import_scope: None = None,
        constraint: Callable[[Tensor], Tensor] | None = None,
        synchronization: None = None,
        aggregation: None = None,
        shape: Any = None,
        experimental_enable_variable_lifting: bool = True,
    ) -> None:
        lacking = {
            "variable_def": variable_def,
            "import_scope": import_scope,
            "synchronization": synchronization,
            "aggregation": aggregation,
        }
        for argument, given in lacking.items():
            if given is not None:
                raise ValueError(
                    f"Variable's {argument}= belongs to TensorFlow's saved graphs or distribution "
                    "strategies, which tensorlab lacks. Leave it out."
                )
        if initial_value is None:
            raise ValueError("A Variable needs an initial_value, as in tl.Variable([0.0, 0.0]).")
        if constraint is not None and not callable(constraint):
            raise ValueError(f"Variable's constraint must be a function; got {constraint!r}.")
        first = convert(
            initial_value() if callable(initial_value) else initial_value,
            None if dtype is None else as_dtype(dtype),
        )
        self._shape = first._shape if shape is None else TensorShape(shape)._dims
        if not compatible(self._shape, first._shape):
            raise ValueError(
                f"Variable got shape={TensorShape(shape)} and an initial value of shape {first.shape}. "
                "Make them agree, or leave shape out."
            )
        self._dtype, self._constraint = first._dtype, constraint
        self._trainable = trainable is None or bool(trainable)
        self._lock, self._serial = threading.RLock(), next(_serials)
        start = partial(self._start, name, validate_shape, shape is not None)
        if tracer := _tracer():
            tracer._outermost(start, first)
        else:
            start(first)

    def _start(self, name: str | None, validate: bool, declared: bool, first: Any) -> None:
        if not declared:  # A trace may have known less of it.
            self._shape = first._shape
        graph: Any = context.graph if first._data is not None else first.graph
        if is_tracer(graph):
            raise graph.leaked(first)
        if graph is None:
            self._name = f"{context.scope}{name or 'Variable'}:0"
            self._value = REPLACE.compute(None, first, context.device, NO_SETTINGS)
        else:
            self._shape = self._shape if validate or declared else None
            self._value, self._initializer = graph._add_variable(self, first, name)
            self._name = self._value.name

    @property
    def name(self) -> str:
        return self._name

    @property
    def shape(self) -> TensorShape:
        return self._value.shape if self._value._data is None else TensorShape(self._shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def device(self) -> str:
        return self._value.device

    @property
    def trainable(self) -> bool:
        return self._trainable

    @property
    def constraint(self) -> Callable[[Tensor], Tensor] | None:
        """The function that an optimiser applies to the values after each of its steps."""
        return self._constraint

    @property
    def initializer(self) -> Any:
        """In a graph, the operation that gives the variable its initial value; otherwise None."""
        return self._initializer

    @property
    def op(self) -> Any:
        return self._value.op

    @property
    def graph(self) -> Any:
        return self._value.graph

    def _read(self) -> Tensor:
        value, state = self._value, context
        if state.graph is not None:
            if tracer := _tracer():
                value = tracer._read_variable(self)
            elif value._data is not None:
                raise RuntimeError(
                    f"Variable {self._name} was made in eager mode, and no session can reach it. "
                    "Make it inside the graph, or pass its .numpy() values as a constant."
                )
        if state.recorders:
            if value._data is not None:  # A tensor of its own, which only this read is known by.
                value = object.__new__(Tensor)._become(value)
            for recorder in state.recorders:
                if type(recorder) is Recording:
                    recorder.record_read(self, value)
        return value

    def _current(self) -> Any:
        """The values, unheard by tapes. A trace must not take those of this moment for good."""
        return tracer.latest(self) if context.graph and (tracer := _tracer()) else self._value

    def value(self) -> Tensor:
        """The current values, as a tensor that later assignments leave alone."""
        return self._read()

    def read_value(self) -> Tensor:
        """The same as ``value()``."""
        return self._read()

    def initialized_value(self) -> Tensor:
        """The values, for use in another variable's initial value."""
        return self._read()

    def numpy(self) -> Any:
        """A copy of the current values as a NumPy array."""
        if _tracer():
            raise NotImplementedError(self._current()._no_values("give .numpy()"))
        return self._value.numpy()

    def ref(self) -> Reference:
        """A hashable stand-in for the variable, whose ``deref()`` gives it back."""
        return Reference(self)

    def load(self, value: Any, session: Any = None) -> None:
        """Give a graph's variable new values in a session, without adding to the graph."""
        if self._value._data is not None:
            raise RuntimeError("load() is for graphs. In eager mode, call assign(value).")
        self._initializer.run({self._initializer.inputs[-1]: value}, session)

    def eval(self, session: Any = None) -> Any:
        """A graph's variable's values in a session."""
        if self._value._data is not None:
            raise RuntimeError(
                "eval() is for graphs, and this variable has its values: call .numpy(). To run "
                "TensorFlow 1 code, put tf.disable_v2_behavior() after the import."
            )
        return self._value.eval(session=session)

    def _update(
        self,
        update: Update,
        value: Any,
        name: str | None,
        read_value: bool = True,
        settings: Settings = NO_SETTINGS,
    ) -> Any:
        tensor = convert(value, self._dtype)
        if context.graph is not None and (tracer := _tracer()):
            update.check(self._name, self._shape, tensor._shape)
            tracer._write_variable(self, update.traced(self, tracer.latest(self), tensor, settings))
            return self if read_value else None
        if self._value._data is None:
            result = self.graph._add_update(self, update, tensor, settings, name)
            return result if read_value else result.op
        if tensor._shape != self._shape:
            update.check(self._name, self._shape, tensor._shape)
        if context.graph is not None or tensor._data is None:
            if is_tracer(getattr(tensor, "graph", None)):
                raise tensor.graph.leaked(tensor)  # type: ignore[attr-defined]
            raise RuntimeError(
                f"Variable {self._name} was made in eager mode, so a graph cannot assign to it. "
                "Make it inside the graph."
            )
        for recorder in context.recorders:
            if type(recorder) is Recording:
                recorder.record_assignment(self, tensor)
        with self._lock:
            self._value = update.compute(self._value, tensor, self._value._device, settings)
        return self if read_value else None

    @public
    def assign(
        self, value: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Replace the values. In a graph, this gives a tensor that does so each time it is run."""
        return self._update(REPLACE, value, name, read_value)

    @public
    def assign_add(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Add a tensor of the same shape to the values."""
        return self._update(INCREASE, delta, name, read_value)

    @public
    def assign_sub(
        self, delta: Any, use_locking: Any = None, name: str | None = None, read_value: bool = True
    ) -> Any:
        """Subtract a tensor of the same shape from the values."""
        return self._update(DECREASE, delta, name, read_value)

    scatter_nd_update = _scattering(scattering.tensor_scatter_nd_update)
    scatter_nd_add = _scattering(scattering.tensor_scatter_nd_add)
    scatter_nd_sub = _scattering(scattering.tensor_scatter_nd_sub)
    scatter_nd_max = _scattering(scattering.tensor_scatter_nd_max)
    scatter_nd_min = _scattering(scattering.tensor_scatter_nd_min)

    def _assign_part(self, index: Any, value: Any, name: str | None = None) -> Any:
        return self._update(REPLACE_PART, value, name, settings={"key": key_of(index)})

    def __getitem__(self, index: Any) -> Any:
        taken: Any = Operators.__getitem__(self, index)
        part = taken
        if taken._data is not None:
            part = object.__new__(_Part)._become(taken)
            for recorder in context.recorders:
                recorder.record(IDENTITY, (taken,), NO_SETTINGS, part)
        part.assign = partial(self._assign_part, index)
        return part

    def __setitem__(self, index: Any, value: Any) -> NoReturn:
        raise TypeError("A Variable does not support item assignment. Write v[i].assign(value).")

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self._read())

    __array__, __bool__ = _delegated("__array__"), _delegated("__bool__")
    __int__, __float__ = _delegated("__int__"), _delegated("__float__")
    __complex__, __index__ = _delegated("__complex__"), _delegated("__index__")
    __dlpack__, __dlpack_device__ = _delegated("__dlpack__"), _delegated("__dlpack_device__")
    _numba_type_ = property(lambda self: self._value._numba_type_)
    __iadd__ = _not_in_place("+", "v.assign_add(x)")
    __isub__ = _not_in_place("-", "v.assign_sub(x)")
    __imul__ = _not_in_place("*", "v.assign(v * x)")
    __itruediv__ = _not_in_place("/", "v.assign(v / x)")
    __ipow__ = _not_in_place("**", "v.assign(v ** x)")

    def __hash__(self) -> int:
        if self._value._data is not None:
            raise TypeError(
                "A Variable is unhashable, as == compares its elements. Use v.ref() as the key."
            )
        return id(self)

    def __format__(self, format_spec: str) -> str:
        return format(self._current(), format_spec) if format_spec else repr(self)

    def __repr__(self) -> str:
        text = f"<tl.Variable '{self._name}' shape={self.shape} dtype={self._dtype.name}"
        if self._value._data is None:
            return text + ">"
        return f"{text}, numpy={self._value._describe(repr if self._value._shape else str)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        values, name = np.asarray(self._value), self._name.removesuffix(":0")
        return reduced(type(self), values, self._trainable, name, self._shape, self._constraint)

    def __setstate__(self, state: tuple[int, Array, bool, str, Shape, Any]) -> None:
        values, trainable, name, shape, constraint = saved_parts(self, state)
        Variable.__init__(
            self, values, trainable, name=name, shape=TensorShape(shape), constraint=constraint
        )
