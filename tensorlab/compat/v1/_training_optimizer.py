"""What TensorFlow 1's optimisers have in common: finding gradients, and keeping slots."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from tensorlab._autodiff.lookups import ROWS
from tensorlab._autodiff.tape import GradientTape
from tensorlab._autodiff.variable import Variable
from tensorlab._core import nest
from tensorlab._core.context import context, is_tracer
from tensorlab._core.errors import public
from tensorlab._function.control_flow import users
from tensorlab._graph.control import group
from tensorlab._graph.graph import Graph
from tensorlab._graph.nodes import SymbolicTensor
from tensorlab._graph.scopes import name_scope
from tensorlab._ops import arithmetic, constants, scattering, shapes
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab._training.rules import Move, commit, new_slot
from tensorlab._training.tracking import Slotted
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE
from tensorlab.compat.v1._training import gradients
from tensorlab.compat.v1._variables import Variable as OldVariable


def in_graph_of(value: Any) -> AbstractContextManager[Any]:
    """Build in the graph that a variable or tensor belongs to, if it has one."""
    symbolic = isinstance(getattr(value, "_value", value), SymbolicTensor)
    return value.graph.as_default() if symbolic and not is_tracer(context.graph) else nullcontext()


def bare_name(value: Any) -> str:
    return value.name.rpartition(":")[0]


def all_done(scope: str, updates: list[Any]) -> Any:
    """In a graph, an operation that makes these assignments. Elsewhere they have been made."""
    graph = context.graph
    if not isinstance(graph, Graph):
        return group()
    return graph._add(scope[:-1], "NoOp", None, after=tuple(each.op for each in updates))


class Optimizer(Slotted):
    """A subclass names its slots, and gives its rule in ``_move``."""

    GATE_NONE, GATE_OP, GATE_GRAPH = 0, 1, 2
    # Whether it leaves alone the rows that a lookup passed over, and their slots.
    _spares_other_rows = False

    def __init__(self, learning_rate: Any, name: str, **initial_slots: float) -> None:
        if not name:
            raise ValueError("An optimiser's name cannot be empty. Leave it out for the usual one.")
        self._learning_rate, self._name, self._initial_slots = learning_rate, name, initial_slots

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        raise NotImplementedError

    def _begin(self, variables: list[Variable]) -> None:
        """Make the slots that are missing."""
        made = {}
        for variable in variables if self._initial_slots else ():
            if id(variable) not in self._slots:
                with name_scope(bare_name(variable) + "/"):
                    fills, kind = self._initial_slots.items(), OldVariable
                    slots = {key: new_slot(variable, fill, self._name, kind) for key, fill in fills}
                made[id(variable)] = variable, slots
        if made:
            self._slots = {**self._slots, **made}

    def _finish(self) -> list[Any]:
        """The assignments that end a step."""
        return []

    def get_name(self) -> str:
        return self._name

    def get_slot_names(self) -> list[str]:
        """The names of the slots, once it has made some."""
        return sorted(self._initial_slots) if self._slots else []

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """One of the variables that it keeps for ``var``, or None."""
        return self._slots[id(var)][1].get(name) if id(var) in self._slots else None

    def variables(self) -> list[Variable]:
        """Its own variables in the default graph, by name."""
        graph = context.graph if isinstance(context.graph, Graph) else None
        own = (x for x in self._all_variables() if (x.initializer and x.graph) is graph)
        return sorted(own, key=lambda each: each.name)

    def _all_variables(self) -> Iterable[Variable]:
        return Slotted._saved_parts(self).values()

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
                value = users(loss, "loss")()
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
            variables = target.graph.get_collection("trainable_variables")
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
        with in_graph_of(pairs[0][1]):
            self._begin([variable for _, variable in pairs])
            with name_scope(name or self._name) as scope:
                updates = [each for pair in pairs for each in self._update(*pair)]
                updates += self._finish()
                if global_step is not None:
                    updates.append(global_step.assign_add(1))
            return all_done(scope, updates)

    def _update(self, grad: Any, variable: Variable) -> list[Any]:
        slots = self._slots[id(variable)][1] if self._initial_slots else {}
        lookups = ROWS.get(id(grad)) if self._spares_other_rows else None
        old = {key: convert(slot) for key, slot in slots.items()}
        move = self._move(convert(grad, variable.dtype), **old)
        return commit(variable, slots, move, _looked_up(lookups, grad) if lookups else None)


def _looked_up(lookups: tuple[Tensor, ...], grad: Any) -> Tensor:
    """A mask that is true for each row with one of these indices."""
    rows = shapes.size_along(grad, 0)
    counts = [
        scattering.unsorted_segment_sum(constants.ones_like(ids, "int64"), ids, rows)
        for ids in lookups
    ]
    return shapes.reshape(arithmetic.add_n(counts) > 0, [-1] + [1] * (grad.ndim - 1))
