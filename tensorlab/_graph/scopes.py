"""Name scopes."""

from tensorlab._core.context import context
from tensorlab._graph.graph import Graph
from tensorlab._kernels.interrupts import Scope, uninterrupted


class name_scope(Scope):
    """Put ``name/`` before the names of the nodes and variables made in a ``with`` block.

    >>> with tl.Graph().as_default(), tl.name_scope("layer"):
    ...     tl.ones([2]).name
    'layer/ones:0'
    """

    __module__ = "tensorlab"

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise ValueError(f"name_scope takes a string, and got {name!r}.")
        self._name = name
        self._outer: list[str] = []

    @property
    def name(self) -> str:
        return self._name

    @uninterrupted
    def __enter__(self) -> str:
        name, outer, graph = self._name, context.scope, context.graph
        if not name or name.endswith("/"):  # The top level, or a scope that was entered before.
            context.scope = name
        elif isinstance(graph, Graph):
            context.scope = graph._unique(name) + "/"
        else:
            context.scope = f"{outer}{name}/"
        self._outer.append(outer)
        self._guard_exit()
        return context.scope

    _close = uninterrupted(Scope._close)  # So that it pops only once.

    def _leave(self) -> None:
        context.scope = self._outer.pop()
