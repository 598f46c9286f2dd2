"""Gradients as more nodes of a graph."""

from typing import Any

from tensorlab._autodiff.backward import (
    UnconnectedGradients,
    backward,
    seeded,
    wants_zeros,
    zeros_for,
)
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._graph import actions
from tensorlab._graph.graph import building
from tensorlab._graph.nodes import SymbolicTensor, needed_by
from tensorlab._graph.scopes import name_scope
from tensorlab._ops import constants
from tensorlab._primitives.views import IDENTITY
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE


def _listed(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple) else [values]


def _symbolic(values: Any) -> list[Any]:
    tensors = [constants.convert_to_tensor(each) for each in _listed(values)]
    if not all(isinstance(each, SymbolicTensor) for each in tensors):
        raise RuntimeError(
            "tf.gradients adds nodes to a graph, and is not supported for eager tensors: use "
            f"tf.GradientTape for those.\n{HOW_TO_LEAVE_EAGER_MODE}"
        )
    return tensors


def _step(node: Any) -> Any:
    op = IDENTITY if node._action is actions.default else node._op
    return op and (op, node._inputs, node._settings, node._result, node._device)


@public
def gradients(
    ys: Any,
    xs: Any,
    grad_ys: Any = None,
    name: str = "gradients",
    colocate_gradients_with_ops: bool = False,
    gate_gradients: bool = False,
    aggregation_method: Any = None,
    stop_gradients: Any = None,
    unconnected_gradients: Any = UnconnectedGradients.NONE,
) -> list[Any]:
    """For each of ``xs``, a tensor for the gradient of the sum of ``ys``, or None if unconnected.

    ``grad_ys`` weights the elements of ``ys``. The tensors in ``stop_gradients`` count as constants.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     x = tf.placeholder(tf.float32, [None])
    ...     session.run(tf.gradients(x * x, x), {x: [1.0, 3.0]})
    [array([2., 6.], dtype=float32)]
    """
    zeros, targets = wants_zeros(unconnected_gradients), _symbolic(ys)
    if not targets:
        raise ValueError("gradients got an empty list for ys. Give it at least one tensor.")
    with targets[0].graph.as_default(), name_scope(name or "gradients"), building():
        sources = _symbolic(xs)
        if any(each.graph is not context.graph for each in targets + sources):
            raise ValueError("gradients got tensors of two graphs. Build them all in one.")
        stops = set(_symbolic([] if stop_gradients is None else stop_gradients))
        steps = filter(None, map(_step, needed_by(targets, stops)))
        seeds = seeded(targets, None if grad_ys is None else _listed(grad_ys))
        grads = backward(steps, seeds, sources, set(map(id, stops)))
        found = [grads.get(id(source)) for source in sources]
        return [
            zeros_for(source) if grad is None and zeros else grad
            for grad, source in zip(found, sources, strict=True)
        ]
