"""The tracer: while a Python function runs on tensors with no values, it writes down each op."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

from tensorlab._autodiff.updates import ASSIGNED
from tensorlab._compiler.program import Program, Step
from tensorlab._core.context import context, is_tracer, own_settings
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import InvalidArgumentError, as_build_error
from tensorlab._core.op import NO_SETTINGS, Op, Settings, SymbolicSetting, results_of
from tensorlab._core.shape import Shape, TensorShape, compatible, merged
from tensorlab._graph import static
from tensorlab._ops import seeds
from tensorlab._primitives.sequences import RANGE
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.settings import resolved
from tensorlab._tensor.tensor import Tensor, apply


def within(graph: Any, function: Callable[..., Any], *args: Any) -> Any:
    """Call ``function`` with no tapes on, and its ops going to ``graph``; with None, they run."""
    saved = own_settings()
    try:
        context.graph, context.recorders = graph, ()
        return function(*args)
    finally:
        context.recorders, context.graph = saved["recorders"], saved.get("graph")
        if "graph" not in saved:  # Back to the one that all threads share.
            del context.graph


def needed(steps: Sequence[Step], outputs: Sequence[Tensor]) -> list[Step]:
    """The steps that ``outputs`` depend on."""
    wanted, found = set(map(id, outputs)), []
    for step in reversed(steps):
        if not wanted.isdisjoint(map(id, step.outputs)):
            wanted.update(map(id, (*step.reads(), step.origin)))
            found.append(step)
    return found[::-1]


class NeedsValues(TypeError):
    """Python itself asked for a traced tensor's values, as an ``if`` does."""


class OutOfScope(TypeError, ValueError):
    """A traced tensor was used outside its trace. TensorFlow raises one class or the other."""


class Traced(Tensor):
    """A tensor while its function is traced: it has a dtype and a shape, and no values yet."""

    __slots__ = ("_known", "_number", "_step", "assign", "graph", "name")

    def __init__(self, tracer: Any, shape: Shape, dtype: DType, name: str) -> None:
        self._data, self._shape, self._dtype, self._device = None, shape, dtype, context.device
        self._signature, self.graph, self.name = "symbolic", tracer, f"{name}:0"
        self._step: Step | None = None  # What made it; None for an input.
        self._number = 0  # Which of that step's results it is.
        self._known: Any = ...  # What static.known has found out, once it has been asked.

    def set_shape(self, shape: Any) -> None:
        """Tell the trace sizes that it could not work out."""
        sizes = TensorShape(shape)._dims
        if not compatible(self._shape, sizes):
            raise ValueError(
                f"set_shape got {TensorShape(sizes)} for a tensor of shape {self.shape}. "
                "It only fills in unknown sizes; to change the shape, use tl.reshape."
            )
        self._shape = merged(self._shape, sizes)

    def _constant(self) -> Tensor | None:
        return static.constant(self)

    _static_setting = staticmethod(static.setting)

    def _no_values(self, use: str) -> str:
        if self.graph.finished:
            return str(self.graph.leaked(self))
        return (
            f"{self} has no values while {self.graph.name} is traced, so it cannot {use}. Use "
            "ops and tl.print, or call tl.config.run_functions_eagerly(True) to debug."
        )

    def _host(self) -> NoReturn:
        raise NotImplementedError(self._no_values("become a NumPy array"))

    @property
    def numpy(self) -> NoReturn:
        raise AttributeError(self._no_values("give .numpy()"))

    def _refuse(self, use: str) -> NoReturn:
        raise (TypeError if self.graph.finished else NeedsValues)(self._no_values(use))

    def _scalar(self, wanted: str) -> Any:
        constant = static.constant(self)
        return (
            self._refuse(f"convert to {wanted}") if constant is None else constant._scalar(wanted)
        )

    def __bool__(self) -> NoReturn:
        self._refuse("be true or false for Python")

    def __len__(self) -> int:
        if self._shape is None or self._shape[:1] == (None,):
            self._refuse("give len() or be looped over, as its first size is unknown")
        return super().__len__()

    def __iter__(self) -> Iterator[Tensor]:
        if self._shape != ():
            len(self)
        return super().__iter__()

    def __format__(self, format_spec: str) -> str:
        if format_spec:
            raise TypeError(self._no_values("be formatted as a number"))
        return str(self)

    def __str__(self) -> str:
        shape = "" if self._shape is None else f", shape={self.shape}"
        return f'Tensor("{self.name}"{shape}, dtype={self._dtype.name})'

    def __repr__(self) -> str:
        return f"<tl.Tensor '{self.name}' shape={self.shape} dtype={self._dtype.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(self._no_values("be pickled or copied"))


class Tracer:
    """Collects the steps of one function, branch or loop body, in the place of a graph.

    A variable or an outer tensor that the code uses becomes one more input. A variable that it
    assigns to is a name for the latest value assigned, so reads and writes keep their order.
    """

    traces = True
    borrows = False  # Whether it may capture the tensors of finished traces.

    def __init__(self, name: str) -> None:
        self.name = name
        self.outer: Any = context.graph  # Another tracer, a graph, or None.
        self.steps: list[Step] = []
        self.arguments: list[Traced] = []
        self.captured: dict[int, Any] = {}  # Variables and outer tensors, by id.
        self.assigned: dict[int, Traced] = {}  # Each changed variable's latest value, by its id.
        self.finished = self.made_variables = False
        self.seed: Any = getattr(self.outer, "seed", seeds._eager.seed)
        # What calls the user's code. It is another function once control flow has to be converted.
        self.call: Callable[..., Any] = getattr(self.outer, "call", plain_call)
        self._inputs: dict[int, Traced] = {}  # What stands for each captured thing, by its id.
        self._given: dict[int, Any] = {}  # What each input is in this call, by the input's id.

    def run(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call ``function`` with its ops coming here, unheard by the tapes outside."""
        self.finished = False
        try:
            return within(self, function, *args)
        finally:
            self.finished = True
            self._given.clear()

    def argument(self, shape: Shape, dtype: DType, name: str, given: Any = None) -> Traced:
        value = Traced(self, shape, dtype, name)
        self.arguments.append(value)
        self._given[id(value)] = given
        return value

    def input_for(self, thing: Any) -> Traced:
        """The input that stands for a variable's first value, or for an outer tensor."""
        if id(thing) not in self._inputs:
            value = Traced(self, thing._shape, thing._dtype, thing.name.rpartition(":")[0])
            if isinstance(thing, Tensor):  # Whatever is known of its values still holds.
                value._step = Step(IDENTITY, (thing,), (value,))
            self._inputs[id(thing)], self._given[id(value)] = value, thing
            self.captured[id(thing)] = thing
        return self._inputs[id(thing)]

    def latest(self, thing: Any) -> Traced:
        return self.assigned[id(thing)] if id(thing) in self.assigned else self.input_for(thing)

    def own(self, tensor: Any) -> Any:
        """``tensor`` as a step here may read it. One that has values stays, as a constant."""
        if tensor._data is not None or tensor.graph is self:
            return tensor
        outer: Any = self
        while outer is not tensor.graph and is_tracer(outer) and not outer.borrows:
            outer = outer.outer
        if outer is tensor.graph or is_tracer(outer):
            return self.input_for(tensor)
        if is_tracer(tensor.graph):
            raise tensor.graph.leaked(tensor)
        raise TypeError(
            f"{tensor.name} belongs to a graph that {self.name} was not called in. Call the "
            "function inside `with graph.as_default():`, or pass it values."
        )

    def program(self, captured: Sequence[Any], outputs: Sequence[Tensor]) -> Program:
        inputs = [*self.arguments, *map(self.input_for, captured)]
        names = [each.name.removesuffix(":0") for each in inputs]
        return Program(inputs, self.steps, list(outputs), names, self.name)

    def leaked(self, tensor: Traced) -> OutOfScope:
        return OutOfScope(
            f"{tensor} is out of scope: it was made while {self.name} was traced, and has no "
            "values outside it. Return it from there, or keep its values in a tl.Variable."
        )

    # What `apply` and Variable ask of a graph.

    def _add_node(
        self, op: Op, inputs: tuple[Any, ...], settings: Settings, name: str | None
    ) -> Any:
        if context.graph is not self:
            if is_tracer(context.graph):
                return context.graph._add_node(op, inputs, settings, name)  # type: ignore[union-attr]
            read = Step(op, inputs, (), settings).reads()
            raise self.leaked(next(x for x in read if getattr(x, "graph", None) is self))
        inputs = tuple(map(self.own, inputs))
        settings = {key: resolved(value, self._own_setting) for key, value in settings.items()}
        known = {key: resolved(value, static.setting) for key, value in settings.items()}
        try:
            spec = op.rule(*inputs, **known)
        except InvalidArgumentError as error:
            raise as_build_error(error) from None
        if op is RANGE:
            spec = (static.range_length(inputs),), spec[1]
        specs = spec if type(spec) is list else [spec]
        outputs = tuple(Traced(self, shape, dtype, name or op.node) for shape, dtype in specs)
        step = Step(op, inputs, outputs, settings, context.device)
        if op is ASSIGNED:  # To a compiler it is no more than a copy.
            step = Step(IDENTITY, inputs[:1], outputs, NO_SETTINGS, context.device, inputs[1])
        self.steps.append(step)
        for number, output in enumerate(outputs):
            output._step, output._number = step, number
        return outputs if type(spec) is list else outputs[0]

    def _own_setting(self, setting: SymbolicSetting) -> SymbolicSetting:
        return setting._replace(tensor=self.own(setting.tensor))

    def _read_variable(self, variable: Any) -> Traced:
        value = self.latest(variable)
        # A tape must know each read by a tensor of its own.
        return self._add_node(IDENTITY, (value,), NO_SETTINGS, None) if context.recorders else value

    def _write_variable(self, variable: Any, value: Tensor) -> None:
        new = self._add_node(ASSIGNED, (value, self.latest(variable)), NO_SETTINGS, None)
        new._shape, new._known = variable._shape, None
        self.assigned[id(variable)] = new

    def _outermost(self, function: Callable[..., Any], value: Tensor) -> Any:
        """Call ``function(value)`` outside every trace: a variable is made there, and only once."""
        self.made_variables = True
        found = within(self.outer, self._computed_outside, self.own(value))
        if is_tracer(self.outer):
            return within(self.outer, self.outer._outermost, function, found)
        return within(self.outer, function, found)

    def _computed_outside(self, value: Tensor) -> Tensor:
        values = dict(self._given)

        def value_of(each: Any) -> Any:
            if (found := values.get(id(each), each)) is None:
                raise ValueError(
                    f"A new variable's initial value depends on {each}, which has no values here. "
                    "Call the function on tensors first, or make the variable outside it."
                )
            return found._read()

        for step in needed(self.steps, [value]):
            inputs = tuple(map(value_of, step.inputs))
            result = apply(step.op, inputs, None, step.plain_settings(value_of))
            values.update(zip(map(id, step.outputs), results_of(result), strict=True))
        return value_of(value)


def plain_call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)
