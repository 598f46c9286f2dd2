"""Making one op wait for others, whose results it does not use."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tensorlab._core import nest
from tensorlab._core.context import context, is_tracer
from tensorlab._core.errors import public
from tensorlab._graph.graph import Graph, graph_being_built, operations_of
from tensorlab._graph.nodes import Operation, SymbolicTensor
from tensorlab._ops import constants


def control_dependencies(control_inputs: Iterable[Any] | None) -> AbstractContextManager[Any]:
    """Ops that are made in the ``with`` block run after these, and see what they assign.

    ``None`` lifts the dependencies of the blocks around it. Eager and traced ops run in order anyway.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     count = tf.Variable(0)
    ...     with tf.control_dependencies([count.assign_add(1)]):
    ...         doubled = count * 2
    ...     count.initializer.run()
    ...     print(doubled.eval(), doubled.eval())
    2 4
    """
    if isinstance(context.graph, Graph):
        return context.graph.control_dependencies(control_inputs)
    _hand_outwards(list(control_inputs or ()))
    return nullcontext()


def _hand_outwards(items: list[Any]) -> None:
    """If a branch or a loop's body waits for a graph's nodes, the whole conditional or loop does."""
    if graph := graph_being_built():
        outer = [each for each in items if isinstance(each, Operation | SymbolicTensor)]
        graph._building.awaited_by_block += operations_of(outer)


@public
def group(*inputs: Any, **kwargs: Any) -> Any:
    """One operation that runs all of these. In eager mode they have run already, and it is None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     a, b = tf.Variable(0), tf.Variable(0)
    ...     session.run(tf.group(a.assign(1), b.assign(2)))
    ...     print(a.eval(), b.eval())
    1 2
    """
    name = kwargs.pop("name", None) or "group_deps"
    if kwargs:
        raise ValueError(f"group takes no keyword but name=; got {', '.join(kwargs)}.")
    items = nest.leaves(inputs)
    if is_tracer(context.graph):
        _hand_outwards(items)
        return constants.constant(True)  # A branch must give a tensor.
    if context.graph is None and not any(isinstance(x, Operation | SymbolicTensor) for x in items):
        return None
    nodes = operations_of(items)
    return (nodes[0].graph if nodes else context.graph)._add_group(name, nodes)  # type: ignore[union-attr]


def no_op(name: str | None = None) -> Any:
    """An operation that does nothing but wait for its control dependencies.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.no_op()
    <tl.Operation 'NoOp' type=NoOp>
    """
    return group(name=name or "NoOp")
