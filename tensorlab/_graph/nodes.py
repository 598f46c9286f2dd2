"""A graph's parts: operations, and the symbolic tensors that stand for their results."""

from collections.abc import Callable, Collection, Iterable, Iterator
from operator import attrgetter
from typing import Any, NoReturn

from tensorlab._core.context import HOST, Device
from tensorlab._core.dtypes import DType
from tensorlab._core.op import Op, Settings
from tensorlab._core.shape import Shape, TensorShape, compatible, merged
from tensorlab._graph import defaults, static
from tensorlab._tensor.tensor import Tensor


def plain_shape(shape: Any) -> Shape:
    """The sizes in a shape that a user wrote, which may hold an old shape's unknown dimensions."""
    if isinstance(shape, list | tuple):
        shape = [None if getattr(size, "value", 0) is None else size for size in shape]
    return TensorShape(shape)._dims


def _device_name(device: Device) -> str:
    return "" if device is HOST else f"/device:{device.kind}:{device.number}"


class Operation:
    """A node of a graph. Running it does something; most also give a tensor, or several."""

    _graph: Any
    _index: int  # A session runs nodes in this order, which is that of their making.
    _name: str
    _type: str
    _device: Device
    _inputs: tuple["SymbolicTensor", ...]
    _settings: Settings
    _setting_inputs: tuple[
        "SymbolicTensor", ...
    ] = ()  # The tensors that settings are computed from.
    _after: tuple["Operation", ...] = ()  # Nodes that must run first, whose results go unused.
    _outputs: tuple["SymbolicTensor", ...]
    _result: Any  # The same as ``apply`` gives them: one tensor, or a tuple.
    # A node computes an op, or else becomes action(lowering, node) in a program, or does nothing.
    _op: Op | None = None
    _action: Callable[..., Any] | None = None
    _constant: Any = None  # The value of a "Const", as a tensor.
    _variable: Any = None  # The variable that the action reads or changes.
    _in_place = False  # Whether it is one of TensorFlow 1's own variables, and not a "resource".
    # The variables among its inputs that its results are assigned to. It starts from their latest
    # values, so that two scatters in one run both count.
    _rewrites: Collection["SymbolicTensor"] = frozenset()

    @property
    def name(self) -> str:
        return self._name

    @property
    def type(self) -> str:
        return self._type

    @property
    def graph(self) -> Any:
        return self._graph

    @property
    def device(self) -> str:
        return _device_name(self._device)

    @property
    def inputs(self) -> tuple["SymbolicTensor", ...]:
        changes = self._variable is not None and self._variable._value is not self._result
        return ((self._variable._value,) if changes else ()) + self._inputs + self._setting_inputs

    @property
    def control_inputs(self) -> list["Operation"]:
        return list(self._after)

    @property
    def outputs(self) -> list["SymbolicTensor"]:
        return list(self._outputs)

    @defaults.entry_point
    def run(self, feed_dict: Any = None, session: Any = None) -> None:
        """Run this node in ``session``, or in the default session."""
        defaults.evaluate(self, feed_dict, session)

    def _reads(self) -> tuple["SymbolicTensor", ...]:
        return self._inputs + self._setting_inputs

    def __repr__(self) -> str:
        return f"<tl.Operation '{self._name}' type={self._type}>"


class SymbolicTensor(Tensor):
    """A tensor with a name, a dtype and perhaps a shape, whose values a session computes."""

    __slots__ = ("_declared", "_known", "_node", "_number", "assign")

    def __init__(self, node: Operation, number: int, shape: Shape, dtype: DType) -> None:
        self._data, self._shape, self._dtype, self._device = None, shape, dtype, node._device
        self._signature = "symbolic"
        self._node, self._number = node, number
        self._known: Any = ...  # What static.known has found out, once it has been asked.
        self._declared = False  # Whether the shape is a user's word, which a session must check.

    @property
    def name(self) -> str:
        return f"{self._node._name}:{self._number}"

    @property
    def op(self) -> Operation:
        return self._node

    @property
    def graph(self) -> Any:
        return self._node._graph

    @property
    def device(self) -> str:
        return _device_name(self._device)

    @property
    def shape(self) -> TensorShape:
        return defaults.process.shape_class(self._shape)

    def set_shape(self, shape: Any) -> None:
        """Tell the graph sizes that it could not work out. A session checks them."""
        sizes = plain_shape(shape)
        if not compatible(self._shape, sizes):
            raise ValueError(
                f"set_shape got {TensorShape(sizes)} for {self.name}, of shape {self.shape}. "
                "It only fills in unknown sizes; to change the shape, use tl.reshape."
            )
        self._shape, self._declared = merged(self._shape, sizes), True
        self.graph._revision += 1

    @defaults.entry_point
    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        return defaults.evaluate(self, feed_dict, session)

    def _constant(self) -> Tensor | None:
        return static.constant(self)

    # For a sparse tensor that is made of these.
    _evaluate, _static_setting = staticmethod(defaults.evaluate), staticmethod(static.setting)

    def _no_values(self, use: str) -> str:
        return (
            f"{self.name} is a symbolic tensor: it has no values until a session runs it, so it "
            f"cannot {use}. Get them with session.run(tensor) or tensor.eval()."
        )

    def _host(self) -> NoReturn:
        raise NotImplementedError(self._no_values("become a NumPy array"))

    @property
    def numpy(self) -> NoReturn:
        raise AttributeError(self._no_values("give .numpy()"))

    def _scalar(self, wanted: str) -> Any:
        constant = static.constant(self)
        if constant is None:
            raise TypeError(self._no_values(f"convert to {wanted}"))
        return constant._scalar(wanted)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            self._no_values("steer a Python `if`")
            + " To choose within the graph, use tl.where or tl.cond."
        )

    def __len__(self) -> NoReturn:
        raise TypeError(
            f"{self.name} is a symbolic tensor, which has no len(). Use x.shape[0] for what the "
            "graph knows, or tl.shape(x)[0] for the size when it runs."
        )

    def __iter__(self) -> Iterator[Tensor]:
        if not self._shape or self._shape[0] is None:
            raise TypeError(self._no_values("be looped over unless its first size is known"))
        return (self[i] for i in range(self._shape[0]))

    __hash__ = object.__hash__

    def __format__(self, format_spec: str) -> str:
        if format_spec:
            raise TypeError(self._no_values("be formatted as a number"))
        return str(self)

    def __str__(self) -> str:
        shape = "" if self._shape is None else f", shape={self.shape}"
        device = f", device={self.device}" if self.device else ""
        return f'Tensor("{self.name}"{shape}, dtype={self._dtype.name}{device})'

    def __repr__(self) -> str:
        return f"<tl.Tensor '{self.name}' shape={self.shape} dtype={self._dtype.name}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(self._no_values("be pickled or copied"))


def needed_by(wanted: Iterable[Any], given: Collection[SymbolicTensor] = ()) -> list[Operation]:
    """The nodes that these tensors and operations need, short of the ``given`` tensors, in order."""
    found: set[Operation] = set()
    pending = list(wanted)
    while pending:
        item = pending.pop()
        if type(item) is Operation:
            node, is_given = item, item._outputs and all(each in given for each in item._outputs)
        else:
            node, is_given = item._node, item in given
        if node not in found and not is_given:
            found.add(node)
            pending += node._inputs + node._setting_inputs + node._after
    return sorted(found, key=attrgetter("_index"))
