"""Gradients as more nodes of a graph, and descent along them."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from tensorlab._autodiff.backward import (
    UnconnectedGradients,
    backward,
    seeded,
    wants_zeros,
    zeros_for,
)
from tensorlab._autodiff.tape import GradientTape
from tensorlab._autodiff.variable import Variable
from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.operand import Operand
from tensorlab._graph import actions
from tensorlab._graph.graph import building
from tensorlab._graph.nodes import SymbolicTensor
from tensorlab._graph.scopes import name_scope
from tensorlab._ops import constants
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import convert
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE
from tensorlab.compat.v1._session import needed_by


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


class GradientDescentOptimizer:
    """Subtracts ``learning_rate`` times its gradient from each variable, on each step.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session() as session:
    ...     w = tf.Variable(3.0)
    ...     step = tf.train.GradientDescentOptimizer(0.25).minimize(w * w)
    ...     session.run(tf.global_variables_initializer())
    ...     session.run(step)
    ...     print(w.eval())
    1.5
    """

    __module__ = "tensorlab.compat.v1.train"
    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        self._learning_rate, self._name = learning_rate, name

    def get_name(self) -> str:
        return self._name

    @public
    def minimize(
        self,
        loss: Any,
        global_step: Any = None,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        name: str | None = None,
        grad_loss: Any = None,
    ) -> Any:
        """An operation that takes one step. In eager mode ``loss`` is a function, and it steps now."""
        pairs = self.compute_gradients(loss, var_list, grad_loss=grad_loss)
        return self.apply_gradients(pairs, global_step, name)

    @public
    def compute_gradients(
        self,
        loss: Any,
        var_list: Any = None,
        gate_gradients: int = GATE_OP,
        aggregation_method: Any = None,
        colocate_gradients_with_ops: bool = False,
        grad_loss: Any = None,
    ) -> list[tuple[Any, Any]]:
        """A pair (gradient, variable) for each of ``var_list``, or for each trainable variable."""
        variables = None if var_list is None else nest.leaves(var_list)
        if callable(loss):
            with GradientTape() as tape:
                tape.watch(variables or [])
                value = loss()
            variables = list(tape.watched_variables()) if variables is None else variables
            return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))
        target = convert(loss)
        if not isinstance(target, SymbolicTensor):
            raise RuntimeError(
                "In eager mode an optimiser's loss must be a function that computes it.\n"
                + HOW_TO_LEAVE_EAGER_MODE
            )
        if not target.dtype.is_floating:
            raise ValueError(f"The loss has dtype {target.dtype.name}. Compute it in floats.")
        if variables is None:
            variables = [each for each in target.graph._variables if each.trainable]
        if not variables:
            raise ValueError("No variables to optimize. Make the weights with tf.Variable.")
        return list(zip(gradients(target, variables, grad_loss), variables, strict=True))

    @public
    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[Any, Any]],
        global_step: Any = None,
        name: str | None = None,
        skip_gradients_aggregation: bool = False,
    ) -> Any:
        """An operation that steps along these gradients, and adds 1 to ``global_step``."""
        given = list(grads_and_vars)
        if not all(isinstance(variable, Variable) for _, variable in given):
            raise TypeError("apply_gradients takes pairs (gradient, variable), in that order.")
        pairs = [(grad, variable) for grad, variable in given if grad is not None]
        if not pairs:
            raise ValueError(
                f"No gradients provided for any variable: {[each.name for _, each in given]}.\nCheck "
                "that the loss is computed from them, with no argmax, comparison or cast to integers."
            )
        graph = pairs[0][1].graph if pairs[0][1].initializer is not None else None
        with ExitStack() as blocks:
            if graph is not None:
                blocks.enter_context(graph.as_default())
            scope = blocks.enter_context(name_scope(name or self._name))
            updates = [self._descend(grad, variable) for grad, variable in pairs]
            if global_step is not None:
                updates.append(global_step.assign_add(1))
        if graph is None:
            return None
        return graph._add(scope[:-1], "NoOp", None, after=tuple(each.op for each in updates))

    def _descend(self, grad: Any, variable: Variable) -> Any:
        rate = self._learning_rate() if callable(self._learning_rate) else self._learning_rate
        if isinstance(rate, Operand):
            rate = constants.cast(rate, variable.dtype)
        moved = variable.assign_sub(convert(grad, variable.dtype) * rate)
        return moved if variable.constraint is None else variable.assign(variable.constraint(moved))
