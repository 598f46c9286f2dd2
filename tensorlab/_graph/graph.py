"""Graph: where ops go, instead of running, while it is the default."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np

from tensorlab._autodiff.updates import REPLACE, Update
from tensorlab._core.context import context, is_tracer
from tensorlab._core.errors import InvalidArgumentError, as_build_error
from tensorlab._core.op import NO_SETTINGS, Op, Settings, Spec
from tensorlab._core.shape import is_known
from tensorlab._core.tensor import Composite
from tensorlab._graph import actions, defaults, static
from tensorlab._graph.nodes import Operation, SymbolicTensor
from tensorlab._kernels.interrupts import Override, scoped
from tensorlab._primitives.constants import CONSTANT
from tensorlab._primitives.sequences import RANGE
from tensorlab._primitives.views import IDENTITY, RANK, SHAPE, SIZE
from tensorlab._tensor.settings import resolved
from tensorlab._tensor.tensor import Tensor, wrap

_TOP_NAME, _INNER_NAME = (
    re.compile(r"[A-Za-z0-9.][\w.\\/>-]*", re.A),
    re.compile(r"[\w.\\/>-]*", re.A),
)
_READ = "ReadVariableOp"
# TensorFlow's type of node, where that is not its default name.
_TYPES = {
    "Add": "AddV2",
    "concat": "ConcatV2",
    "floordiv": "FloorDiv",
    "range": "Range",
    "one_hot": "OneHot",
    "split": "Split",
    "stack": "Pack",
    "unstack": "Unpack",
    "strided_slice": "StridedSlice",
    "transpose": "Transpose",
    "truediv": "RealDiv",
}


@contextmanager
def building() -> Iterator[None]:
    """A fault that shows while a graph is built is a TypeError or a ValueError, as in TensorFlow."""
    try:
        yield
    except InvalidArgumentError as error:
        raise as_build_error(error) from None


def operations_of(items: Iterable[Any]) -> list[Operation]:
    """The nodes behind some operations, tensors and variables, each once."""
    nodes: list[Operation] = []
    for item in items:
        if isinstance(item, Composite):
            nodes += operations_of(x for x in item._components() if x._data is None)
        elif isinstance(node := getattr(item, "op", item), Operation):
            nodes.append(node)
        else:
            raise TypeError(f"Cannot wait for {item!r}. Give a graph's operations or tensors.")
    return list(dict.fromkeys(nodes))


class _Building(threading.local):
    """What surrounds the next node that a thread adds."""

    after: tuple[Operation, ...] = ()

    def __init__(self) -> None:
        self.awaited_by_block: list[Operation] = []  # By the branch or loop that is being traced.


class Graph:
    """A list of operations that are yet to run. Within ``as_default()``, ops add to it.

    >>> with tl.Graph().as_default() as graph:
    ...     total = tl.constant([1, 2]) + 10
    >>> total
    <tl.Tensor 'add:0' shape=(2,) dtype=int32>
    >>> [node.name for node in graph.get_operations()]
    ['Const', 'add/y', 'add']
    """

    __module__ = "tensorlab"

    def __init__(self) -> None:
        self.seed: int | None = None
        self._nodes: list[Operation] = []
        self._by_name: dict[str, Operation] = {}
        self._uses: dict[str, int] = {}  # Of each name, in lower case.
        self._collections: dict[Any, list[Any]] = {}
        self._building = _Building()
        self._revision = 0  # It counts changes to old nodes, which outdate a session's programs.
        self._finalized = False
        self._lock = threading.RLock()

    @scoped
    def as_default(self) -> Iterator["Graph"]:
        """Send this thread's ops here, for a ``with`` block."""
        outer_scope = context.scope
        if context.graph is not self:
            context.scope = ""
        enter(self)
        try:
            yield self
        finally:
            leave(self)
            context.scope = outer_scope

    def get_operations(self) -> list[Operation]:
        """The nodes, in the order that they were added."""
        return list(self._nodes)

    def get_operation_by_name(self, name: str) -> Operation:
        """The node with a name such as "add"."""
        if ":" in name:
            raise ValueError(f"{name!r} names a tensor. Its operation is {name.split(':')[0]!r}.")
        if name not in self._by_name:
            raise KeyError(f"The graph has no operation {name!r}. get_operations() lists them.")
        return self._by_name[name]

    def get_tensor_by_name(self, name: str) -> SymbolicTensor:
        """The tensor with a name such as "add:0"."""
        node, colon, number = name.partition(":")
        if not colon:
            raise ValueError(f"{name!r} names an operation. Its tensor is {name + ':0'!r}.")
        outputs = self.get_operation_by_name(node).outputs
        if not number.isdecimal() or int(number) >= len(outputs):
            raise KeyError(
                f"The graph has no tensor {name!r}: {node!r} has {len(outputs)} outputs."
            )
        return outputs[int(number)]

    def get_collection_ref(self, name: Any) -> list[Any]:
        """The graph's own list of that name. Changing it changes the collection."""
        return self._collections.setdefault(name, [])

    def get_collection(self, name: Any, scope: str | None = None) -> list[Any]:
        """A copy of the list; with ``scope``, the items whose names start with that pattern."""
        items = self._collections.get(name, [])
        if scope is None:
            return list(items)
        return [each for each in items if hasattr(each, "name") and re.match(scope, each.name)]

    def add_to_collection(self, name: Any, value: Any) -> None:
        """Keep ``value`` in the list of that name."""
        self._check_open(name)
        self.get_collection_ref(name).append(value)

    def add_to_collections(self, names: Any, value: Any) -> None:
        """``add_to_collection``, for each of several names."""
        for name in [names] if isinstance(names, str) else dict.fromkeys(names):
            self.add_to_collection(name, value)

    def clear_collection(self, name: Any) -> None:
        """Forget the list of that name."""
        self._collections.pop(name, None)

    def get_all_collection_keys(self) -> list[str]:
        """The names of the collections."""
        return [name for name in self._collections if isinstance(name, str)]

    def get_name_scope(self) -> str:
        """The scope that new names go in, such as "layer/weights"."""
        return context.scope.removesuffix("/")

    def control_dependencies(
        self, control_inputs: Iterable[Any] | None
    ) -> AbstractContextManager[Any]:
        """Nodes made in the ``with`` block run after these. ``None`` lifts the outer blocks'."""
        nodes = [] if control_inputs is None else [*self._building.after, *control_inputs]
        after = tuple(operations_of(nodes))
        self._check_own("control_dependencies", after)
        return Override(self._building, "after", after)

    def finalize(self) -> None:
        """Refuse any more nodes. This catches a training loop that adds some on each step."""
        self._finalized = True

    @property
    def finalized(self) -> bool:
        return self._finalized

    def _check_open(self, name: str) -> None:
        if self._finalized:
            raise RuntimeError(
                f"The graph is finalized, and cannot take {name!r}. Build every op before "
                "finalize(), and only run them afterwards."
            )

    def _check_own(self, name: str, nodes: Iterable[Operation]) -> None:
        for node in nodes:
            if node._graph is not self:
                raise ValueError(
                    f"{name} mixes two graphs: {node.name} belongs to another. Build it again in "
                    "this one; tensors made before reset_default_graph() belong to the old graph."
                )

    def _unique(self, name: str) -> str:
        """``name`` in the current scope, with a number after it if it is taken."""
        if not isinstance(name, str):
            raise TypeError(
                f"A name is a string, and got {name!r}. Check the order of the arguments."
            )
        if not (_INNER_NAME if context.scope else _TOP_NAME).fullmatch(name):
            raise ValueError(
                f"{name!r} is not a valid name in a graph. Use letters, digits and _ . - / alone, "
                "and start with a letter or a digit."
            )
        unique = base = context.scope + name
        with self._lock:
            while (key := unique.lower()) in self._uses:
                unique = f"{base}_{self._uses[base.lower()]}"
                self._uses[base.lower()] += 1
            self._uses[key] = 1
        return unique

    def _part_name(self, owner: str, part: str) -> str:
        """A name for a node that serves another, such as "add/y"."""
        outer, context.scope = context.scope, owner + "/"
        try:
            return self._unique(part)
        finally:
            context.scope = outer

    def _add(
        self,
        name: str,
        kind: str,
        spec: Spec | list[Spec] | None,
        inputs: tuple[Any, ...] = (),
        settings: Settings = NO_SETTINGS,
        **fields: Any,
    ) -> Operation:
        self._check_open(name)
        node = Operation()
        node._graph, node._name, node._type, node._device = self, name, kind, context.device
        node._inputs, node._settings = inputs, settings
        if settings and kind != "Const":
            computed: list[Any] = []
            resolved(tuple(settings.values()), lambda each: computed.append(each.tensor))
            node._setting_inputs = tuple(computed)
        for field, value in fields.items():
            setattr(node, f"_{field}", value)
        if node._op is CONSTANT:
            node._constant = wrap(settings["value"])
        state = self._building
        if state.after:
            node._after = tuple(dict.fromkeys(node._after + state.after))
        if state.awaited_by_block and node._op and node._op.call:
            node._after += tuple(state.awaited_by_block)
            state.awaited_by_block.clear()
        self._check_own(name, (*(tensor._node for tensor in node._reads()), *node._after))
        specs = spec if isinstance(spec, list) else [spec] if spec else []
        node._outputs = tuple(SymbolicTensor(node, i, *each) for i, each in enumerate(specs))
        node._result = node._outputs[0] if type(spec) is tuple else node._outputs
        with self._lock:
            node._index = len(self._nodes)
            self._nodes.append(node)
            self._by_name[name] = node
        return node

    def _add_constant(self, name: str, values: Any, dtype: Any) -> SymbolicTensor:
        spec, settings = (values.shape, dtype), {"value": values}
        return self._add(name, "Const", spec, (), settings, op=CONSTANT)._result

    def _captured(self, tensor: Tensor, owner: str, role: str) -> Any:
        if tensor._data is None:
            return tensor
        return self._add_constant(self._part_name(owner, role), tensor._host(), tensor._dtype)

    def _read_now(self, tensor: Any, owner: str) -> Any:
        """A variable that is read under control dependencies gets a node for that moment's value,
        so that the op's gradient is computed from the same.
        """
        if tensor._node._action is not actions.read:
            return tensor
        name, spec = self._part_name(owner, _READ), (tensor._shape, tensor._dtype)
        return self._add(name, _READ, spec, (tensor,), op=IDENTITY)._result

    def _add_node(
        self, op: Op, inputs: tuple[Any, ...], settings: Settings, name: str | None
    ) -> Any:
        known = {key: resolved(value, static.setting) for key, value in settings.items()}
        try:
            spec = op.rule(*inputs, **known)
        except InvalidArgumentError as error:
            raise as_build_error(error) from None
        name = self._unique(name or op.node)
        if (answer := _answered_by_shape(op, inputs)) is not None:
            return self._add_constant(name, np.array(answer, spec[1]._numpy), spec[1])
        inputs = tuple(
            each if each._data is None else self._captured(each, name, _role(op, i))
            for i, each in enumerate(inputs)
        )
        if self._building.after:
            inputs = tuple(self._read_now(each, name) for each in inputs)
        if op is RANGE:
            spec = (static.range_length(inputs),), spec[1]
        return self._add(name, _TYPES.get(op.node, op.node), spec, inputs, settings, op=op)._result

    def _add_variable(
        self, variable: Any, first: Tensor, name: str | None
    ) -> tuple[SymbolicTensor, Operation]:
        name = self._unique(name or "Variable")
        spec = (variable._shape, variable._dtype)
        in_place = getattr(variable, "_in_place", False)
        with self.control_dependencies(None):
            # The initialiser comes first, so that one run can initialise a variable and read it.
            initializer = self._add(
                self._part_name(name, "Assign"),
                REPLACE.node,
                spec,
                (self._captured(first, name, "initial_value"),),
                action=actions.updating(REPLACE),
                variable=variable,
            )
            node = self._add(
                name, "VariableV2", spec, action=actions.read, variable=variable, in_place=in_place
            )
        collections = getattr(variable, "_collections", ["variables"])
        trainable = ["trainable_variables"] if variable._trainable else []
        self.add_to_collections([*collections, *trainable], variable)
        return node._result, initializer

    def _add_update(
        self, variable: Any, update: Update, value: Tensor, settings: Settings, name: str | None
    ) -> SymbolicTensor:
        with building():
            update.check(variable.name, variable._shape, value._shape)
        name = self._unique(name or update.node)
        if update is REPLACE and (maker := getattr(value, "_node", None)):
            for reader in (maker, *(x._node for x in maker._inputs if x._node._type == _READ)):
                if variable._value in set(reader._inputs):
                    reader._rewrites = {*reader._rewrites, variable._value}
        return self._add(
            name,
            update.node,
            (variable._shape, variable._dtype),
            (self._captured(value, name, "value"),),
            settings,
            action=actions.updating(update),
            variable=variable,
        )._result

    def _add_group(self, name: str, nodes: list[Operation]) -> Operation:
        return self._add(self._unique(name), "NoOp", None, after=tuple(nodes))


def _role(op: Op, index: int) -> str:
    """What the op's rule calls an input."""
    code = op.rule.__code__
    return code.co_varnames[index] if index < code.co_argcount else f"values_{index}"


def _answered_by_shape(op: Op, inputs: tuple[Tensor, ...]) -> Any:
    """The result of ``shape``, ``size`` or ``rank``, where the graph knows it already."""
    if op is RANK:
        return inputs[0].ndim
    if op in (SHAPE, SIZE) and is_known(inputs[0]._shape):
        return inputs[0]._shape if op is SHAPE else inputs[0].shape.num_elements()
    return None


def graph_being_built() -> Any:
    """The graph that ops go to, if there is one, even while one of its branches is traced."""
    graph: Any = context.graph
    while is_tracer(graph):
        graph = graph.outer
    return graph


def enter(graph: Graph) -> None:
    defaults.thread.graphs.append(graph)
    context.graph = graph


def leave(graph: Graph) -> None:
    stack = defaults.thread.graphs
    # An InteractiveSession may close out of turn, so this is not always the last.
    del stack[len(stack) - 1 - stack[::-1].index(graph)]
    if stack:
        context.graph = stack[-1]
    else:
        del context.graph  # Back to what every thread starts with.
