"""Turning graph mode on for the whole process, and the default graph."""

from typing import Any

from tensorlab._core.context import Context, context
from tensorlab._graph import defaults
from tensorlab._graph.graph import Graph
from tensorlab.compat.v1._dimensions import OldShape

defaults.process.graph = Graph()

HOW_TO_LEAVE_EAGER_MODE = (
    "Put tf.disable_v2_behavior() after `import tensorlab.compat.v1 as tf`, or build inside "
    "`with tf.Graph().as_default():`."
)


def graph_for(feature: str) -> Any:
    """The graph being built, which ``feature`` cannot do without."""
    if context.graph is None:
        raise RuntimeError(
            f"{feature} is not compatible with eager execution, where ops run at once.\n"
            + HOW_TO_LEAVE_EAGER_MODE
        )
    return context.graph


def disable_eager_execution() -> None:
    """From now on, in every thread, ops add nodes to the default graph instead of running.

    Call it once, at the top of a script. To build a graph for a while, use ``Graph().as_default()``.

    >>> import subprocess, sys
    >>> script = "import tensorlab.compat.v1 as tf; tf.disable_eager_execution(); print(tf.ones(2))"
    >>> print(subprocess.getoutput(f'{sys.executable} -c "{script}"'))
    Tensor("ones:0", shape=(2,), dtype=float32)
    """
    Context.graph = defaults.process.graph


def disable_v2_behavior() -> None:
    """``disable_eager_execution``, and shapes as TensorFlow 1 had them: ``(?, 2)``, with ``.value``.

    >>> import subprocess, sys
    >>> script = "import tensorlab.compat.v1 as tf; tf.disable_v2_behavior(); "
    >>> script += "print(tf.placeholder(tf.float32, [None, 2]).shape)"
    >>> print(subprocess.getoutput(f'{sys.executable} -c "{script}"'))
    (?, 2)
    """
    disable_eager_execution()
    defaults.process.shape_class = OldShape


def get_default_graph() -> Graph:
    """The graph of this thread's innermost ``as_default()`` block, or else the process's own.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default() as graph:
    ...     tf.get_default_graph() is graph
    True
    """
    stack = defaults.thread.graphs
    return stack[-1] if stack else defaults.process.graph


def reset_default_graph() -> None:
    """Start again with an empty default graph. Tensors made earlier stay in the old one.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.reset_default_graph()
    >>> tf.get_default_graph().get_operations()
    []
    """
    if defaults.thread.graphs:
        raise AssertionError(
            "reset_default_graph cannot clear a graph inside its `with` block, or a session's. "
            "Leave the block first, or make a new tf.Graph()."
        )
    defaults.process.graph = Graph()
    if Context.graph is not None:
        disable_eager_execution()
