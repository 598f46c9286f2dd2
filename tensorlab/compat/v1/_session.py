"""Session: runs the part of a graph that a fetch needs, and keeps the variables' values."""

import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache, partial
from typing import Any

from tensorlab._core import nest
from tensorlab._core.errors import OpError, invalid
from tensorlab._core.op import Settings, SymbolicSetting, results_of
from tensorlab._core.shape import compatible
from tensorlab._graph import actions, defaults
from tensorlab._graph.graph import Graph
from tensorlab._graph.nodes import Operation, SymbolicTensor
from tensorlab._kernels.interrupts import Scope, scoped, uninterrupted
from tensorlab._kernels.streams import Stream
from tensorlab._tensor.settings import resolved
from tensorlab._tensor.tensor import Tensor, run
from tensorlab.compat.v1._feeding import Fetch, fed_values
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE, get_default_graph

# Each node to run, with the tensors that nothing needs after it.
Schedule = list[tuple[Operation, list[SymbolicTensor]]]


def needed_by(wanted: Iterable[Any], given: Collection[SymbolicTensor] = ()) -> list[Operation]:
    """The nodes that these tensors and operations need, short of the ``given`` tensors, in order."""
    found: set[Operation] = set()
    pending = list(wanted)
    while pending:
        item = pending.pop()
        node, results = (item, item._outputs) if type(item) is Operation else (item._node, (item,))
        if node not in found and not (results and all(each in given for each in results)):
            found.add(node)
            pending += (*node._reads(), *node._after)
    return sorted(found, key=lambda node: node._index)


def _schedule(fetched: frozenset[Any], fed: frozenset[SymbolicTensor]) -> Schedule:
    schedule: Schedule = []
    needed_later = set(fetched)
    for node in reversed(needed_by(fetched, fed)):
        if node._type == "Placeholder":  # Found before anything runs, so that no variable changes.
            raise actions.unfed(node)
        last_used = {*node._reads(), *node._outputs} - needed_later
        needed_later |= last_used
        schedule.append((node, list(last_used)))
    return schedule[::-1]


def _computed(values: dict[SymbolicTensor, Tensor], setting: SymbolicSetting) -> Any:
    return setting.read(values[setting.tensor])


class Session(Scope):
    """Runs a graph. Variables' values live here, so each new session must initialise them.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     x = tf.placeholder(tf.int32, [None])
    ...     session.run({"doubled": x * 2}, feed_dict={x: [1, 2]})
    {'doubled': array([2, 4], dtype=int32)}
    """

    __module__ = "tensorlab.compat.v1"

    def __init__(self, target: str = "", graph: Graph | None = None, config: None = None) -> None:
        if isinstance(target, Graph):
            raise TypeError("Session's first argument is a server. Write tf.Session(graph=graph).")
        if target or config is not None:
            raise ValueError(
                "Session's target= and config= belong to TensorFlow's distributed runtime, which "
                "tensorlab lacks. Leave them out."
            )
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"Session's graph must be a tf.Graph; got {graph!r}.")
        self._graph = get_default_graph() if graph is None else graph
        self._state: dict[Any, Tensor] = {}  # Of each variable that has been initialised.
        self._streams: dict[Stream, Stream] = {}  # Each session draws its own random numbers.
        self._schedule = lru_cache(maxsize=64)(_schedule)
        self._lock = threading.Lock()
        self._closed = False
        self._entered = ExitStack()

    @property
    def graph(self) -> Graph:
        return self._graph

    @scoped
    def as_default(self) -> Iterator["Session"]:
        """Make this the session of ``.eval()`` and ``.run()`` for a block, and leave it open."""
        stack = defaults.thread.sessions
        stack.append(self)
        try:
            yield self
        finally:
            del stack[len(stack) - 1 - stack[::-1].index(self)]

    @uninterrupted
    def __enter__(self) -> "Session":
        self._guard_exit()
        self._entered.enter_context(self._graph.as_default())
        return self._entered.enter_context(self.as_default())

    @uninterrupted
    def _leave(self) -> None:
        self.close()
        self._entered.close()

    def close(self) -> None:
        """Free the variables' values. The session cannot run after this."""
        self._closed, self._state = True, {}
        self._schedule.cache_clear()

    @defaults.entry_point
    def run(
        self, fetches: Any, feed_dict: Any = None, options: None = None, run_metadata: None = None
    ) -> Any:
        """The NumPy values of ``fetches``, nested as they are, with None for an operation.

        Only the nodes that they need run, once each. ``feed_dict`` gives the values of
        placeholders, or of any other tensors. Ops read a variable as it was when the run began.
        """
        if self._closed:
            raise RuntimeError(
                "Attempted to use a closed Session. Keep the call inside its `with` block."
            )
        if options is not None or run_metadata is not None:
            raise ValueError(
                "run's options= and run_metadata= belong to TensorFlow's profiler, which tensorlab "
                "lacks. Leave them out."
            )
        if not self._graph._nodes:
            raise RuntimeError(
                f"The Session graph is empty, so there is nothing to run. {HOW_TO_LEAVE_EAGER_MODE}"
            )
        wanted = nest.mapped(partial(Fetch, self._graph), fetches)
        fetched = [each for fetch in nest.leaves(wanted) for each in fetch.symbolic_parts()]
        values = fed_values(self._graph, feed_dict) if feed_dict else {}
        for node, finished in self._schedule(frozenset(fetched), frozenset(values)):
            try:
                self._run_node(node, values)
            except OpError as error:
                if error.op is None:
                    error.op, error.args = node, (f"{error.message}\nIn node '{node.name}'.",)
                raise
            for each in finished:
                del values[each]
        return nest.mapped(lambda fetch: fetch.answer(values), wanted)

    def _run_node(self, node: Operation, values: dict[SymbolicTensor, Tensor]) -> None:
        inputs = [values[tensor] for tensor in node._inputs]
        settings = self._settings(node, values) if node._settings else node._settings
        if node._op is not None:
            result = run(node._op, inputs, settings, node._device)
        elif node._action is not None:
            result = node._action(self, node, inputs, settings)
        else:
            return
        for tensor, value in zip(node._outputs, results_of(result), strict=True):
            if tensor._declared and not compatible(tensor._shape, value._shape):
                raise invalid(
                    f"A tensor was declared to have shape {tensor.shape}, and came out as "
                    f"{value._shape}. Declare None for the sizes that vary."
                )
            values.setdefault(tensor, value)  # One of several results may have been fed.

    def _settings(self, node: Operation, values: dict[SymbolicTensor, Tensor]) -> Settings:
        settings = {}
        for key, value in node._settings.items():
            if type(value) is Stream:
                value = self._streams.get(value) or self._streams.setdefault(
                    value, value.restarted()
                )
            elif node._setting_inputs:
                value = resolved(value, partial(_computed, values))
            settings[key] = value
        return settings


class InteractiveSession(Session):
    """A session that is the default from the start until it is closed, with no ``with`` block.

    >>> import tensorlab.compat.v1 as tf
    >>> session = tf.InteractiveSession(graph=tf.Graph())
    >>> tf.range(3).eval()
    array([0, 1, 2], dtype=int32)
    >>> session.close()
    """

    __module__ = "tensorlab.compat.v1"

    def __init__(self, target: str = "", graph: Graph | None = None, config: None = None) -> None:
        super().__init__(target, graph, config)
        if graph is not None:
            self._entered.enter_context(graph.as_default())
        self._entered.enter_context(self.as_default())

    def close(self) -> None:
        super().close()
        self._entered.close()
