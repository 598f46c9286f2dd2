"""Turning the part of a graph that a run needs into a program, which changes no variable.

Steps come in the order that their nodes were made, and a variable's assignments follow one another
in that order. An op reads a variable as it was when the run began, unless it waits for an assignment.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

from tensorlab._compiler.program import Program, Step, Value
from tensorlab._core.op import NO_SETTINGS, Op, Settings
from tensorlab._graph import actions
from tensorlab._graph.nodes import Operation, SymbolicTensor, needed_by
from tensorlab._kernels.streams import Stream
from tensorlab._primitives.constants import CONSTANT
from tensorlab._primitives.shape_checks import ENSURE_SHAPE
from tensorlab._primitives.views import IDENTITY, IS_A_VIEW
from tensorlab._tensor.settings import resolved

_BROKEN_PROMISE = (
    "A tensor was declared to have shape {wanted}, and came out as {got}. Declare None for the "
    "sizes that vary."
)


class Lowering:
    """The ``program`` takes the fed tensors, then the values of the variables in ``read``. It gives
    the fetched tensors, then the new values of those in ``written``, then results that only had to
    be computed. ``own_stream`` swaps a graph's random stream for a session's.
    """

    def __init__(
        self,
        fetched: Sequence[Any],
        fed: Sequence[SymbolicTensor],
        own_stream: Callable[[Stream], Stream],
    ) -> None:
        self.own_stream, self.fed = own_stream, set(fed)
        self.steps: list[Step] = []
        self.values: dict[SymbolicTensor, Value] = {}  # For tensors that another value stands for.
        self.read: dict[Any, Value] = {}
        self.written: dict[Any, Value] = {}
        # Sets of assignments are integers, with a bit for each value in `assigned`.
        self.assigned: list[Value] = []
        self.assignments_to: dict[Any, int] = defaultdict(int)
        self.awaited: dict[Operation, int] = {}

        computed = [each for each in fetched if type(each) is Operation]
        for node in needed_by(fetched, self.fed):
            self.lower(node)
            computed += node._after
        outputs = [self.as_fetched(each) for each in fetched if type(each) is not Operation]
        outputs += self.written.values()
        outputs += [
            self.values.get(tensor, tensor)
            for node in dict.fromkeys(computed)
            if node._op not in (None, CONSTANT)
            for tensor in node._outputs
        ]
        last = {tensor: i for i, tensor in enumerate(fed)}  # If one is fed twice, that counts.
        inputs = [x if last[x] == i else like(x) for i, x in enumerate(fed)] + [*self.read.values()]
        names = [each._node._name for each in inputs]
        self.program = Program(inputs, self.steps, outputs, names, "run")

    def lower(self, node: Operation) -> None:
        op, results = node._op, node._outputs
        if self.assigned:
            self.awaited[node] = self.awaited_by([*node._after, *(x._node for x in node._reads())])
        if op is CONSTANT:
            value = node._constant
            results = (
                value if value._device is node._device else self.emit(node, IDENTITY, value),
            )
        elif op is not None:
            if len(results) > 1:  # One of several results may be fed.
                results = tuple(like(each) if each in self.fed else each for each in results)
            settings = self.settings_of(node) if node._settings else NO_SETTINGS
            self.steps.append(Step(op, self.inputs_of(node), results, settings, node._device, node))
            if len(results) == 1 and not results[0]._declared:  # The tensor stands for itself.
                return
        elif node._action is not None:
            results = (node._action(self, node),)
        elif results:  # A placeholder. It is found before anything runs.
            raise actions.unfed(node)
        for tensor, value in zip(node._outputs, results, strict=False):
            if tensor._declared:
                promise = {"shape": tensor._shape, "complaint": _BROKEN_PROMISE}
                value = self.emit(node, ENSURE_SHAPE, value, settings=promise, spec=tensor)
            if value is not tensor and tensor not in self.fed:
                self.values[tensor] = value

    def emit(
        self,
        node: Operation,
        op: Op,
        *inputs: Value,
        settings: Settings = NO_SETTINGS,
        spec: SymbolicTensor | None = None,
    ) -> Value:
        """Add a step that no node stands for. Its result is like ``spec``, or like the node's."""
        result = like(node._outputs[0] if spec is None else spec)
        self.steps.append(Step(op, inputs, (result,), settings, result._device, node))
        return result

    def inputs_of(self, node: Operation) -> tuple[Value, ...]:
        if not self.written:
            return tuple(map(self.values.get, node._inputs, node._inputs))
        return tuple([self.seen_by(node, tensor) for tensor in node._inputs])

    def settings_of(self, node: Operation) -> Settings:
        settings = node._settings
        if node._setting_inputs:
            settings = {
                key: resolved(value, lambda s: s._replace(tensor=self.seen_by(node, s.tensor)))
                for key, value in settings.items()
            }
        for key, value in node._settings.items():
            if type(value) is Stream:
                settings = settings | {key: self.own_stream(value)}
        return settings

    def latest(self, variable: Any) -> Value:
        """A variable's value after the assignments so far."""
        if variable in self.written:
            return self.written[variable]
        if variable not in self.read:
            self.read[variable] = like(variable._value)
        return self.read[variable]

    def assign(self, node: Operation, value: Value) -> None:
        bit = 1 << len(self.assigned)
        self.assigned.append(value)
        self.assignments_to[node._variable] |= bit
        self.awaited[node] = self.awaited.get(node, 0) | bit
        self.written[node._variable] = value

    def awaited_by(self, nodes: Collection[Operation]) -> int:
        found = 0
        for node in nodes:
            found |= self.awaited.get(node, 0)
        return found

    def seen_by(self, reader: Operation, tensor: SymbolicTensor) -> Value:
        variable = tensor._node._variable
        if variable in self.written and tensor is variable._value and tensor not in self.fed:
            if tensor in reader._rewrites:
                return self.written[variable]
            in_place = tensor._node._in_place
            awaited = self.awaited_by([reader] if in_place else reader._after)
            if awaited := awaited & self.assignments_to[variable]:
                return self.assigned[awaited.bit_length() - 1]
        return self.values.get(tensor, tensor)

    def as_fetched(self, tensor: SymbolicTensor) -> Value:
        """TensorFlow 1's own variables change in place. So a fetch of one, or of anything that
        shares its memory, shows what it holds when the run ends.
        """
        views, source = [], tensor
        while source not in self.fed and (op := source._node._op) and op.no_kernel == IS_A_VIEW:
            views.append(source._node)
            source = source._node._inputs[0]
        variable = source._node._variable
        if source in self.fed or variable not in self.written or not variable.op._in_place:
            return self.values.get(tensor, tensor)
        value = self.written[variable]
        for node in reversed(views):
            others, settings = self.inputs_of(node)[1:], self.settings_of(node)
            value = self.emit(node, node._op, value, *others, settings=settings)  # type: ignore[arg-type]
        return value


def like(tensor: SymbolicTensor) -> SymbolicTensor:
    """Another value with this tensor's name, shape and dtype."""
    value = SymbolicTensor(tensor._node, tensor._number, tensor._shape, tensor._dtype)
    variable = tensor._node._variable
    value._device = (tensor if variable is None else variable._value)._device
    return value
