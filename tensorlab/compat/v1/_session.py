"""Session: runs the part of a graph that a fetch needs, and keeps the variables' values."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any

from tensorlab._compiler.program import Step
from tensorlab._compiler.runner import Runner
from tensorlab._core import nest
from tensorlab._core.errors import OpError
from tensorlab._graph import actions, defaults
from tensorlab._graph.graph import Graph
from tensorlab._graph.lowering import Lowering
from tensorlab._kernels.interrupts import Scope, scoped, uninterrupted
from tensorlab._kernels.streams import Stream
from tensorlab._tensor.tensor import Tensor
from tensorlab.compat.v1._config import ConfigProto
from tensorlab.compat.v1._feeding import Feed, Fetch
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE, get_default_graph

MOST_REQUESTS = 64  # That a session remembers.


def _blame(error: OpError, step: Step) -> None:
    if error.op is None and (node := step.origin):
        error.op, error.args = node, (f"{error.message}\nIn node '{node.name}'.",)


def _keep(table: dict[Any, Any], key: Any, value: Any) -> None:
    if len(table) >= MOST_REQUESTS:
        for old in list(table)[: MOST_REQUESTS // 2]:
            table.pop(old, None)
    table[key] = value


class _Request:
    """Some fetches and the keys of a feed, read once, with the program that answers them."""

    def __init__(self, session: "Session", leaves: Sequence[Any], keys: Sequence[Any]) -> None:
        graph = session._graph
        self.asked = leaves, keys  # A session knows it by their ids, so they must stay alive.
        self.fetches = [Fetch(graph, leaf) for leaf in leaves]
        self.feeds = [Feed(graph, key) for key in keys]
        fetched = tuple(each for fetch in self.fetches for each in fetch.needs)
        fed = tuple(each for feed in self.feeds for each in feed.tensors)
        # Names and tuples may be new objects in each call, and still mean the same program.
        key = fetched, fed, graph._revision
        if (found := session._programs.get(key)) is None:
            lowered = Lowering(fetched, fed, session._own_stream)
            runner = Runner(lowered.program, lazy=True, blame=_blame)
            found = runner, tuple(map(id, lowered.read)), tuple(map(id, lowered.written))
            _keep(session._programs, key, found)
        self.runner: Runner = found[0]
        self.read: tuple[int, ...] = found[1]  # Variables' ids.
        self.written: tuple[int, ...] = found[2]

    def answers(self, session: "Session", values: Iterable[Any]) -> list[Any]:
        inputs: list[Tensor] = []
        for feed, value in zip(self.feeds, values, strict=True):
            inputs += feed.values(value)
        if self.written:
            with (
                session._lock
            ):  # Or two threads would start from one value, and one update be lost.
                return self.run(session._state, inputs)
        return self.run(session._state, inputs)

    def run(self, state: dict[int, Tensor], inputs: list[Tensor]) -> list[Any]:
        try:
            inputs += map(state.__getitem__, self.read)
        except KeyError:
            raise actions.uninitialized(
                self.runner.program.inputs[len(inputs)]._node._variable
            ) from None
        results = iter(self.runner(inputs))
        answers = [fetch.answer(results) for fetch in self.fetches]
        state.update(zip(self.written, results, strict=False))
        return answers


class Session(Scope):
    """Runs a graph. Variables' values live here, so each new session must initialise them.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     x = tf.placeholder(tf.int32, [None])
    ...     session.run({"doubled": x * 2}, feed_dict={x: [1, 2]})
    {'doubled': array([2, 4], dtype=int32)}
    """

    __module__ = "tensorlab.compat.v1"

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        if isinstance(target, Graph):
            raise TypeError("Session's first argument is a server. Write tf.Session(graph=graph).")
        if target:
            raise ValueError(
                "Session's target= belongs to TensorFlow's distributed runtime, which tensorlab "
                "lacks. Leave it out."
            )
        if config is not None and not isinstance(config, ConfigProto):
            raise TypeError(f"Session's config= must be a tf.ConfigProto; got {config!r}.")
        if graph is not None and not isinstance(graph, Graph):
            raise TypeError(f"Session's graph must be a tf.Graph; got {graph!r}.")
        self._graph = get_default_graph() if graph is None else graph
        self._state: dict[
            int, Tensor
        ] = {}  # Of each variable that has been initialised, by its id.
        self._streams: dict[Stream, Stream] = {}  # Each session draws its own random numbers.
        self._requests: dict[tuple[int, ...], _Request] = {}
        self._programs: dict[Any, Any] = {}
        self._lock = threading.RLock()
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
        self._requests, self._programs = {}, {}

    @defaults.entry_point
    def run(
        self, fetches: Any, feed_dict: Any = None, options: None = None, run_metadata: None = None
    ) -> Any:
        """The NumPy values of ``fetches``, nested as they are, with None for an operation.

        Only the nodes that they need run, once each. ``feed_dict`` gives the values of
        placeholders, or of any other tensors. An op reads a variable as it was when the run began,
        unless it waits for an assignment. A run that fails changes no variable.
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
        feed = feed_dict or {}
        # One fetch, or a flat list of them, is found as it stands. No container's id is in a key.
        listed = type(fetches) is list or type(fetches) is tuple
        if request := self._requests.get(self._key(fetches if listed else (fetches,), feed)):
            answers = request.answers(self, feed.values())
            return type(fetches)(answers) if listed else answers[0]
        leaves: list[Any] = []
        nest.mapped(leaves.append, fetches)
        key = self._key(leaves, feed)
        if (request := self._requests.get(key)) is None:
            request = _Request(self, leaves, list(feed))
            _keep(self._requests, key, request)
        found = iter(request.answers(self, feed.values()))
        return nest.mapped(lambda leaf: next(found), fetches)

    def _key(self, leaves: Iterable[Any], feed: Iterable[Any]) -> tuple[int, ...]:
        return self._graph._revision, *map(id, leaves), 0, *map(id, feed)

    def _own_stream(self, stream: Stream) -> Stream:
        return self._streams.setdefault(stream, stream.restarted())


class InteractiveSession(Session):
    """A session that is the default from the start until it is closed, with no ``with`` block.

    >>> import tensorlab.compat.v1 as tf
    >>> session = tf.InteractiveSession(graph=tf.Graph())
    >>> tf.range(3).eval()
    array([0, 1, 2], dtype=int32)
    >>> session.close()
    """

    __module__ = "tensorlab.compat.v1"

    def __init__(self, target: str = "", graph: Graph | None = None, config: Any = None) -> None:
        super().__init__(target, graph, config)
        if graph is not None:
            self._entered.enter_context(graph.as_default())
        self._entered.enter_context(self.as_default())

    def close(self) -> None:
        super().close()
        self._entered.close()
