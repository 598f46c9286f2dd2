"""``tl.function``: find the trace that fits a call, or make one."""

import inspect
import sys
import threading
import types
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Hashable
from functools import partial, update_wrapper
from operator import attrgetter
from typing import Any

from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.errors import drop_our_frames
from tensorlab._core.shape import compatible
from tensorlab._function import conversion
from tensorlab._function.arguments import Call, Parameters, conformed
from tensorlab._function.concrete import ConcreteFunction
from tensorlab._function.foresight import steered_by_tensors
from tensorlab._function.specs import Spec, TensorSpec, example_of
from tensorlab._function.structure import common, form_of, rebuilt, tensors_in
from tensorlab._function.tracer import NeedsValues, plain_call

MOST_TRACES = 128  # For each function. The oldest makes way.
COMPILED_AT_ONCE = 3  # Later traces are compiled once they have run often enough to repay it.
MOST_KEYS = 1024

_signature = attrgetter("_signature")
_run_eagerly = False


def run_functions_eagerly(run_eagerly: bool) -> None:
    """Make every ``tl.function`` run as plain Python, so that you can print and debug inside it.

    >>> tl.config.run_functions_eagerly(True)
    >>> tl.function(lambda x: x.numpy().tolist())(tl.constant([1, 2]))
    [1, 2]
    >>> tl.config.run_functions_eagerly(False)
    """
    global _run_eagerly
    _run_eagerly = bool(run_eagerly)


def functions_run_eagerly() -> bool:
    """What ``run_functions_eagerly`` was last given.

    >>> tl.config.functions_run_eagerly()
    False
    """
    return _run_eagerly


def executing_eagerly() -> bool:
    """Whether ops run at once. They do not while a function is traced or a graph is built.

    >>> tl.executing_eagerly(), bool(tl.function(tl.executing_eagerly)())
    (True, False)
    """
    return context.graph is None


class Function:
    """What ``tl.function`` makes of a Python function. It keeps a trace for each kind of call."""

    def __init__(
        self,
        python_function: Callable[..., Any],
        input_signature: Any = None,
        autograph: bool = True,
        reduce_retracing: bool = False,
    ) -> None:
        update_wrapper(self, python_function, updated=())
        self._function, self._parameters = python_function, Parameters(python_function)
        self.input_signature = input_signature
        self._allowed = nest.mapped(example_of, input_signature)
        self._autograph, self._reduce_retracing = autograph, reduce_retracing
        self._options = input_signature, autograph, reduce_retracing
        self._traces: list[ConcreteFunction] = []
        self._by_key: dict[Hashable, ConcreteFunction] = {}  # By exact shapes, for speed alone.
        self._methods: dict[int, Function] = {}  # One for each instance, by its id.
        self._untraceable: deque[Hashable] = deque(maxlen=MOST_TRACES)  # Forms of call.
        self._converts = False  # Whether its control flow has turned out to depend on tensors.
        self._lock = threading.RLock()
        self._last: ConcreteFunction | None = None
        self._calls = self._tracings = 0
        self._traced_at: deque[int] | None = deque(maxlen=5)  # None once it has warned.

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            self._calls += 1
            state = context
            if _run_eagerly or state.graph is not None or state.recorders or state.kernels:
                return self._call_slowly(args, kwargs, None)
            tensors: Any = args
            try:
                key = None if kwargs else (state.device, *map(_signature, args))
            except AttributeError:  # Not every argument is a plain tensor.
                key = None
            if key is None:
                tensors, (by_position, by_name) = [], self._bound(args, kwargs)
                forms = form_of(by_position, tensors), form_of(by_name, tensors) if by_name else ()
                key = (forms, state.device, *map(_signature, tensors))
            trace = self._by_key.get(key)
            if trace is None:
                return self._call_slowly(args, kwargs, (key, tensors))
            self._last = trace
            return trace._run(tensors)
        except Exception as error:
            entry: Any = error.__traceback__
            drop_our_frames(entry)
            error.__traceback__ = entry.tb_next
            raise

    def _bound(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        args, kwargs = self._parameters.bound(args, kwargs)
        if (wanted := self._allowed) is None:
            return args, kwargs
        typed = conformed(args[: len(wanted)], wanted, self._parameters.function_name)
        return (*typed, *args[len(wanted) :]), kwargs

    def _call_slowly(self, args: tuple[Any, ...], kwargs: dict[str, Any], quick: Any) -> Any:
        call = self._bound(args, kwargs)
        tensors: list[Any] = []
        form = form_of(call, tensors)
        if _run_eagerly or (form in self._untraceable and context.graph is None):
            return self._call_eagerly(call)
        if any(isinstance(each, TensorSpec) for each in tensors):
            raise TypeError("A TensorSpec has no values. Pass it to get_concrete_function instead.")
        try:
            trace = self._last = self._trace_for(call, form, tensors)
        except NeedsValues as error:
            if not self._autograph or context.graph is not None:
                raise
            if not self._untraceable:
                name, why = self._parameters.function_name, conversion.why_not(error)
                message = f"{name} runs eagerly, as it could not be traced. {why}"
                warnings.warn(message, RuntimeWarning, stacklevel=3)
            self._untraceable.append(form)
            return self._call_eagerly(call)
        eager = trace._stands_alone and all(each._data is not None for each in tensors)
        # Not so if defaults or a conversion have changed which tensors the call has.
        if quick and eager and list(map(_signature, quick[1])) == list(map(_signature, tensors)):
            if len(self._by_key) >= MOST_KEYS:
                self._by_key.clear()
            self._by_key[quick[0]] = trace
        return trace._invoke(tensors)

    def _call_eagerly(self, call: Call) -> Any:
        if self._allowed is not None:  # Sparse tensors get their full shapes back.
            call = rebuilt(call, tensors_in(call))
        return self._function(*call[0], **call[1])

    def _trace_for(self, call: Call, form: Hashable, tensors: list[Any]) -> ConcreteFunction:
        with self._lock:
            alike = [x for x in self._traces if x._form == form and x._device == context.device]
            if fitting := [x for x in alike if x._accepts(form, tensors) and not x._is_dead()]:
                return max(fitting, key=_known_sizes)
            trace = self._trace(call, self._specs(call, alike))
            kept = [each for each in self._traces if not each._is_dead()]
            self._traces = [*kept, trace][-MOST_TRACES:]
            self._by_key.clear()
            if context.graph is None:
                self._note_tracing()
            return trace

    def _specs(self, call: Call, alike: list[ConcreteFunction]) -> list[TensorSpec]:
        parameters = self._parameters
        specs = parameters.specs(call)
        if (signature := self._allowed) is not None:
            wanted = self._bound(signature, {})
            general = parameters.specs(wanted)
            if form_of(wanted, []) != form_of(call, []) or not all(
                a._dtype is b._dtype and compatible(a._shape, b._shape)
                for a, b in zip(general, specs, strict=True)
            ):
                raise TypeError(
                    f"{parameters.function_name}'s input_signature allows "
                    f"({parameters.show(wanted)}), and it got ({parameters.show(call)})."
                )
            return general
        for trace in alike if self._reduce_retracing else ():
            pairs = list(zip(specs, trace._specs, strict=True))
            if all(a._dtype is b._dtype for a, b in pairs):
                specs = [
                    TensorSpec(common(a._shape, b._shape), a._dtype, a._name) for a, b in pairs
                ]
        return specs

    def _trace(self, call: Call, specs: list[TensorSpec]) -> ConcreteFunction:
        first = not self._tracings
        trace = self._trace_once(call, specs)
        if trace._made_variables and first:  # Whatever made them must not happen on every call.
            trace = self._trace_once(call, specs)
        if trace._made_variables:
            raise ValueError(
                f"{self._parameters.function_name} makes a new tl.Variable each time it is traced, "
                "and a tl.function may make variables only on its first call. Make them outside "
                "it, or only once, as in `if self.w is None: self.w = tl.Variable(...)`."
            )
        return trace

    def _trace_once(self, call: Call, specs: list[TensorSpec]) -> ConcreteFunction:
        function = self.python_function
        lazy = len(self._traces) >= COMPILED_AT_ONCE
        trace_by = partial(ConcreteFunction, function, self._parameters, call, specs, lazy)
        if self._autograph and not self._converts:
            self._converts = steered_by_tensors(function, dict(self._parameters.named(call)))
        try:
            trace = trace_by(conversion.converted_call if self._converts else plain_call)
        except NeedsValues:
            if self._converts or not self._autograph:
                raise
            trace, self._converts = None, True
        trace = trace or trace_by(conversion.converted_call)
        self._tracings += 1
        return trace

    def _note_tracing(self) -> None:
        recent = self._traced_at
        if recent is None or not self._calls or self._calls in recent:
            return
        recent.append(self._calls)
        if len(recent) == 5 and self._calls - recent[0] < 10:
            self._traced_at = None
            warnings.warn(
                f"5 of the last {self._calls - recent[0] + 1} calls of "
                f"{self._parameters.function_name} triggered retracing, which is slow. Each new "
                "shape or Python value needs its own trace: pass numbers as tensors, and for "
                "sizes that vary give an input_signature or reduce_retracing=True.",
                RuntimeWarning,
                stacklevel=5,
            )

    def get_concrete_function(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace for these arguments, of which any tensor may be a ``TensorSpec``."""
        if self.input_signature is not None and not args and not kwargs:
            args = self.input_signature
        args, kwargs = nest.mapped(example_of, (args, kwargs))
        call = self._bound(args, kwargs)
        tensors: list[Any] = []
        return self._trace_for(call, form_of(call, tensors), tensors)

    def experimental_get_tracing_count(self) -> int:
        """How many times the Python function has been traced."""
        return self._tracings

    def pretty_printed_concrete_signatures(self, verbose: bool = True) -> str:
        """A line for each trace that is kept, with its arguments and results."""
        return "\n".join(map(str, self._traces))

    @property
    def python_function(self) -> Callable[..., Any]:
        """The function as it was written, which runs eagerly."""
        function = self._function
        return function.bound() if isinstance(function, _WeakMethod) else function

    @property
    def _last_runner(self) -> Any:
        return self._last and self._last._runner

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        """As a method, it has traces for each instance, which may each make their own variables."""
        if instance is None or not hasattr(type(self._function), "__get__"):
            return self
        if not type(instance).__weakrefoffset__:
            return types.MethodType(self, instance)
        key = id(instance)
        if key not in self._methods:
            own = Function(_WeakMethod(self._function, instance), *self._options)
            self._methods.setdefault(key, own)
            weakref.finalize(instance, self._methods.pop, key, None)
        method = _Method(self._methods[key])
        method.__self__ = instance
        return method

    def __reduce__(self) -> Any:
        """A copy has no traces. One that stands in a module goes by its name, as functions do."""
        name = self._parameters.function_name
        if getattr(sys.modules.get(self.__module__), name, None) is self:
            return name
        return Function, (self.python_function, *self._options)

    def __repr__(self) -> str:
        return f"<tl.function {self._parameters.function_name}>"


class _Method(partial):
    # An instance's own Function, which keeps the instance alive while it is held.
    __slots__ = ("__self__",)
    __self__: Any
    __doc__ = property(lambda self: self.func.__doc__)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.func, name)


class _WeakMethod:
    """A bound method that lets its instance die, and so its traces."""

    def __init__(self, function: Any, instance: Any) -> None:
        self._function, self._instance = function, weakref.ref(instance)
        self.__name__, self.__doc__ = getattr(function, "__name__", "method"), function.__doc__
        self.__signature__ = inspect.signature(self.bound(), follow_wrapped=False)

    def bound(self) -> Callable[..., Any]:
        instance = self._instance()
        return self._function.__get__(instance, type(instance))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.bound()(*args, **kwargs)


def _known_sizes(trace: ConcreteFunction) -> int:
    shapes = [spec._shape for spec in trace._specs if spec._shape is not None]
    return sum(1 + len(shape) - shape.count(None) for shape in shapes)


def function(
    func: Callable[..., Any] | None = None,
    input_signature: Any = None,
    autograph: bool = True,
    jit_compile: bool | None = None,
    reduce_retracing: bool = False,
    experimental_implements: Any = None,
    experimental_autograph_options: Any = None,
    experimental_attributes: Any = None,
    experimental_relax_shapes: bool | None = None,
    experimental_compile: bool | None = None,
    experimental_follow_type_hints: Any = None,
) -> Any:
    """Turn a Python function into a program that is compiled as a whole. Use it as a decorator.

    The first call with new shapes, dtypes or Python values *traces* it: the body runs on tensors
    with no values, and its ops are written down. Later calls run those ops and skip the Python.
    ``input_signature`` lists a ``TensorSpec`` for each argument, so that one trace serves all
    calls. Every function is compiled, whatever ``jit_compile`` says.

    >>> @tl.function
    ... def square(x):
    ...     print("tracing")
    ...     return x * x
    >>> print(square(tl.constant(2)), square(tl.constant(3)))
    tracing
    tl.Tensor(4, shape=(), dtype=int32) tl.Tensor(9, shape=(), dtype=int32)
    """
    if input_signature is not None:
        if not isinstance(input_signature, list | tuple) or not all(
            isinstance(each, Spec) for each in nest.leaves(input_signature)
        ):
            raise TypeError(
                "input_signature is a list with a tl.TensorSpec for each argument, or lists and "
                f"dicts of them; got {input_signature!r}."
            )
        input_signature = tuple(input_signature)

    def decorate(python_function: Callable[..., Any]) -> Function:
        if not callable(python_function):
            raise TypeError(f"tl.function takes a function, and got {python_function!r}.")
        relax = bool(reduce_retracing or experimental_relax_shapes)
        return Function(python_function, input_signature, autograph, relax)

    return decorate if func is None else decorate(func)
