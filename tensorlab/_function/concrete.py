"""One trace of a function, and how a call of it runs."""

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from operator import attrgetter
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._compiler.runner import Runner
from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.errors import invalid
from tensorlab._function.arguments import Call, Parameters, conformed
from tensorlab._function.replay import Replay, store
from tensorlab._function.specs import TensorSpec
from tensorlab._function.structure import (
    as_tensors,
    covers,
    form_of,
    rebuilt,
    replaced,
    show,
    tensors_in,
    weakly,
)
from tensorlab._function.tracer import Traced, Tracer
from tensorlab._kernels.streams import Stream
from tensorlab._ops import constants, seeds
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import Tensor, run

_value = attrgetter("_value")
_RLock: Any = type(threading.RLock())


class ConcreteFunction:
    """One trace of a ``tl.function``. It takes only arguments like those that it was traced for.

    >>> double = tl.function(lambda x: x * 2).get_concrete_function(tl.TensorSpec([None], tl.int32))
    >>> print(double(tl.constant([1, 2])))
    tl.Tensor([2 4], shape=(2,), dtype=int32)
    """

    def __init__(
        self,
        function: Callable[..., Any],
        parameters: Parameters,
        call: Call,
        specs: Sequence[TensorSpec],
        lazy: bool,
        caller: Callable[..., Any],
    ) -> None:
        """Trace ``function`` for the arguments in ``call``, with ``specs`` for their tensors."""
        tracer = Tracer(parameters.function_name)
        tracer.call = caller
        given: list[Any] = []
        self._form, self._specs = form_of(call, given), specs
        self._parameters, self._device = parameters, context.device

        def trace() -> Any:
            for spec, each in zip(specs, given, strict=True):
                example = None if isinstance(each, TensorSpec) else each
                tracer.argument(spec._shape, spec._dtype, spec._name or "x", example)
            args, kwargs = rebuilt(call, tracer.arguments)
            self._call = nest.mapped(weakly, (args, kwargs))
            results = as_tensors(tracer.call(function, *args, **kwargs), f"{tracer.name}'s results")
            return replaced(lambda each, _: tracer.own(each), results)

        self._results = tracer.run(trace)
        self._made_variables = tracer.made_variables
        self._captured = list(tracer.captured.values())
        self._assigned = [each for each in self._captured if id(each) in tracer.assigned]
        outputs = tensors_in(self._results)
        self._count, self._single = len(outputs), isinstance(self._results, Tensor)
        kind = type(self._results)  # Most functions return a tuple of tensors, if not just one.
        self._flat = kind in (tuple, list) and set(map(type, self._results)) == {Traced} and kind
        program = tracer.program(self._captured, [*outputs, *map(tracer.latest, self._assigned)])
        self._runner = Runner(program, lazy)
        # Always taken in one order, so that two threads cannot wait for each other.
        self._locks = [each._lock for each in sorted(self._assigned, key=attrgetter("_serial"))]
        settings = [value for step in program.walk() for value in step.settings.values()]
        self._streams = [each for each in settings if type(each) is Stream]
        self._seeding = seeds._eager
        # Whether it can run with no graph or trace around it.
        self._stands_alone = all(
            isinstance(each, Variable) and each._value._data is not None for each in self._captured
        )

    def _accepts(self, form: Hashable, tensors: Sequence[Any]) -> bool:
        return form == self._form and all(
            spec._dtype is each._dtype and covers(spec._shape, each._shape)
            for spec, each in zip(self._specs, tensors, strict=True)
        )

    def _is_dead(self) -> bool:
        """Whether an object that it was traced for is gone, or an outer trace that it reads."""
        tracers = [each.graph for each in self._captured if type(each) is Traced]
        objects = [each() for each in nest.leaves(self._call) if type(each) is weakref.ref]
        return any(each.finished for each in tracers) or None in objects

    def _run(self, tensors: Sequence[Tensor]) -> Any:
        """The quick way, for eager tensors when nothing is listening."""
        if self._streams and self._seeding is not seeds._eager:
            self._restart_streams()
        if self._assigned:
            outputs = self._run_and_assign(tensors)
        elif self._captured:
            outputs = self._runner([*tensors, *map(_value, self._captured)])
        else:
            outputs = self._runner(tensors)
        if self._single:
            return outputs[0]
        if self._flat:
            return self._flat(outputs[: self._count])
        return None if self._results is None else rebuilt(self._results, outputs)

    def _run_and_assign(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        # Built-in loops take and free the locks, since Ctrl-C cannot cut those short.
        release = map(_RLock.release, self._locks)
        try:
            list(map(_RLock.acquire, self._locks))
            outputs = self._runner([*tensors, *map(_value, self._captured)])
            for variable, new in zip(self._assigned, outputs[self._count :]):  # noqa: B905 (slower)
                place = variable._value._device
                variable._value = new if new._device == place else run(IDENTITY, (new,), {}, place)
            return outputs
        finally:
            list(release)

    def _restart_streams(self) -> None:
        """As ``set_seed`` has done for eager ops."""
        self._seeding = seeds._eager
        for stream in self._streams:
            stream._counter = 0

    def _invoke(self, tensors: Sequence[Tensor]) -> Any:
        listening = context.graph is not None or context.recorders or context.kernels
        if not listening and self._stands_alone and all(x._data is not None for x in tensors):
            return self._run(tensors)
        if self._seeding is not seeds._eager:
            self._restart_streams()
        inputs = [*tensors, *(each._read() for each in self._captured)]
        outputs = Replay({})(self._runner.program, inputs)
        results = store(self._assigned, outputs[self._count :], outputs[: self._count])
        if context.graph is not None:  # Even a constant is symbolic there.
            results = [x if x._data is None else constants.identity(x) for x in results]
        return rebuilt(self._results, results)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        """Run the trace. Arguments that were Python values may be left out."""
        traced = self._call[0]
        given = [at for at, each in enumerate(traced) if tensors_in(each)]
        if len(args) == len(given) < len(traced) and all(map(tensors_in, args)):
            placed = dict(zip(given, args, strict=True))  # The others may have stood before them.
            args = tuple(placed.get(at, traced[at]) for at in range(max(given, default=-1) + 1))
        call = self._parameters.completed(args, kwargs, self._call)
        call = conformed(call, self._call, self._parameters.function_name)
        tensors: list[Tensor] = []
        if not self._accepts(form := form_of(call, tensors), tensors):
            raise (invalid if form == self._form else TypeError)(
                f"This trace of {self._parameters.function_name} takes "
                f"({self._parameters.show(self._call)}), and got ({self._parameters.show(call)}). "
                "Call the tl.function itself, which traces again when it must."
            )
        return self._invoke(tensors)

    @property
    def structured_input_signature(self) -> Any:
        """The positional and the keyword arguments, with a ``TensorSpec`` for each tensor."""
        return nest.mapped(
            lambda x: TensorSpec(x._shape, x._dtype, x.name[:-2]) if type(x) is Traced else x,
            self._call,
        )

    @property
    def structured_outputs(self) -> Any:
        """The results, as the symbolic tensors of the trace."""
        return self._results

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables that it reads or assigns to."""
        return tuple(each for each in self._captured if isinstance(each, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(each for each in self.variables if each.trainable)

    def __str__(self) -> str:
        parameters = self._parameters
        return f"{parameters.function_name}({parameters.show(self._call)}) -> {show(self._results)}"

    def __repr__(self) -> str:
        return f"<ConcreteFunction {self}>"
