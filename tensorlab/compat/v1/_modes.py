"""Turning graph mode on for the whole process, and the default graph."""

from typing import Any

from tensorlab._core.context import Context, context, share_graph
from tensorlab._core.shape import TensorShape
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
    share_graph(defaults.process.graph)


def disable_v2_behavior() -> None:
    """``disable_eager_execution``, and shapes and variables as TensorFlow 1 had them.

    A shape prints as ``(?, 2)``, and its sizes have a ``.value``. A variable changes in place, so
    ``session.run([step, w])`` gives the new ``w``.

    >>> import subprocess, sys
    >>> script = "import tensorlab.compat.v1 as tf; tf.disable_v2_behavior(); "
    >>> script += "print(tf.placeholder(tf.float32, [None, 2]).shape)"
    >>> print(subprocess.getoutput(f'{sys.executable} -c "{script}"'))
    (?, 2)
    """
    disable_eager_execution()
    defaults.process.shape_class, defaults.process.resource_variables = OldShape, False


def enable_eager_execution(
    config: Any = None, device_policy: Any = None, execution_mode: Any = None
) -> None:
    """Undo ``disable_eager_execution``, before anything has been built. The arguments are hints.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.enable_eager_execution()
    >>> tf.executing_eagerly()
    True
    """
    if Context.graph is not None and defaults.process.graph._nodes:
        raise ValueError(
            "enable_eager_execution must be called at program startup, and the default graph has "
            "nodes already. Move it to just after the import."
        )
    share_graph(None)


def enable_v2_behavior() -> None:
    """Undo ``disable_v2_behavior``, before anything has been built.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.enable_v2_behavior()
    """
    enable_eager_execution()
    defaults.process.shape_class, defaults.process.resource_variables = TensorShape, True


def get_default_session() -> Any:
    """The session that ``.eval()`` would use, or None.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Session(graph=tf.Graph()) as session:
    ...     tf.get_default_session() is session
    True
    """
    return defaults.thread.sessions[-1] if defaults.thread.sessions else None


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
