"""What surrounds an op when it is called: a device, perhaps a graph, perhaps tapes."""

import threading
from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol


class Device(NamedTuple):
    kind: str  # "CPU" or "GPU"
    number: int

    def __str__(self) -> str:
        return f"/job:localhost/replica:0/task:0/device:{self.kind}:{self.number}"


HOST = Device("CPU", 0)


class Recorder(Protocol):
    """A gradient tape, or anything else that wants to hear of each op that is applied."""

    def record(
        self, op: Any, inputs: tuple[Any, ...], settings: dict[str, Any], output: Any
    ) -> None: ...


class GraphBuilder(Protocol):
    def _add_node(
        self, op: Any, inputs: tuple[Any, ...], settings: dict[str, Any], name: str | None
    ) -> Any: ...


def is_tracer(graph: Any) -> bool:
    """Whether it traces a function, rather than builds one of TensorFlow 1's graphs."""
    return getattr(graph, "traces", False)


class Context(threading.local):
    """Each thread sets its own values. The class holds those that a thread starts with."""

    device: Device = HOST
    graph: GraphBuilder | None = None
    recorders: tuple[Recorder, ...] = ()
    plans: dict[Any, Any] = {}  # noqa: RUF012 (all threads share it)
    kernels: Mapping[str, Any] = {}  # What learn.use_kernel has put in an op's place, by its id.
    look_at: Any = None  # While a shortcut is recorded, it is told whose values Python reads.
    scope: str = ""  # The prefix of new names, such as "layer/".

    def __init__(self) -> None:
        # Every op reads these, which is three times as quick through __dict__. Not so the graph,
        # since TensorFlow 1's mode gives all threads one, on the class.
        self.device, self.recorders, self.plans = self.device, self.recorders, self.plans


context = Context()


def _note_a_change() -> None:
    """Shortcuts notice a change of an attribute, but not one to the class or through ``__dict__``."""
    context.scope = context.scope


def share_graph(graph: GraphBuilder | None) -> None:
    """Set the graph of every thread that has none of its own."""
    Context.graph = graph
    _note_a_change()


def own_settings() -> dict[str, Any]:
    """What this thread has set for itself."""
    return dict(context.__dict__)


def restore_settings(settings: dict[str, Any]) -> None:
    context.__dict__.update(settings)
    for name in own_settings().keys() - settings.keys():
        delattr(context, name)
    _note_a_change()
