"""What changes as the steps go by: their count, a decaying rate, and moving averages."""

from functools import partial
from typing import Any

import numpy as np

from tensorlab._autodiff import variable
from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.shape import is_known
from tensorlab._graph.scopes import name_scope
from tensorlab._ops import arithmetic, constants, logic
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab._training.rules import as_float
from tensorlab.compat.v1._modes import get_default_graph
from tensorlab.compat.v1._training_optimizer import all_done, bare_name, in_graph_of
from tensorlab.compat.v1._variables import Variable

_GLOBAL_STEP = "global_step"


@public
def get_global_step(graph: Any = None) -> Any:
    """The graph's variable that counts training steps, or None if it has none.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.train.get_global_step(tf.Graph()))
    None
    """
    graph = graph or get_default_graph()
    found = graph.get_collection(_GLOBAL_STEP) or [
        each for each in graph.get_collection("variables") if each.name == f"{_GLOBAL_STEP}:0"
    ]
    if len(found) != 1:
        return None
    if not found[0].dtype.is_integer or found[0].shape.rank not in (0, None):
        raise TypeError(f"{found[0].name} counts steps, so it must be a scalar of integers.")
    return found[0]


@public
def get_or_create_global_step(graph: Any = None) -> Any:
    """The graph's int64 variable that counts steps. Pass it to ``minimize``, which adds 1 to it.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default():
    ...     tf.train.get_or_create_global_step()
    <tl.Variable 'global_step:0' shape=() dtype=int64>
    """
    home = graph or get_default_graph()
    if (step := get_global_step(home)) is None:
        make = partial(Variable, 0, False, name=_GLOBAL_STEP, dtype=dtypes.int64)
        if graph is None and context.graph is None:
            step = make()
        else:
            with home.as_default(), name_scope(""):
                step = make()
        home.add_to_collection(_GLOBAL_STEP, step)
    return step


@public
def exponential_decay(
    learning_rate: Any,
    global_step: Any,
    decay_steps: Any,
    decay_rate: Any,
    staircase: bool = False,
    name: str | None = None,
) -> Any:
    """A rate that is multiplied by ``decay_rate`` in every ``decay_steps``, smoothly or in stairs.

    In eager mode it gives a function, which an optimiser calls at each step.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.train.exponential_decay(1.0, tf.Variable(20), 10, 0.5)())
    tl.Tensor(0.25, shape=(), dtype=float32)
    """

    def rate() -> Tensor:
        with name_scope(name or "ExponentialDecay"):
            first = convert(learning_rate)
            step, period = (constants.cast(x, first._dtype) for x in (global_step, decay_steps))
            periods = step / period // 1 if staircase else step / period
            return arithmetic.multiply(first, as_float(decay_rate, first._dtype) ** periods)

    return rate if context.graph is None else rate()


class ExponentialMovingAverage:
    """Keeps, for variables or a graph's tensors, averages in which old values fade by ``decay``.

    >>> import tensorlab.compat.v1 as tf
    >>> w, averages = tf.Variable(0.0), tf.train.ExponentialMovingAverage(0.75)
    >>> averages.apply([w])
    >>> averages.apply([w.assign(8.0)])
    >>> float(averages.average(w))
    2.0
    """

    __module__ = "tensorlab.compat.v1.train"

    def __init__(
        self,
        decay: Any,
        num_updates: Any = None,
        zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:
        self._decay, self._num_updates, self._zero_debias = decay, num_updates, zero_debias
        self.name = name
        # By id: what is averaged, its average, and for zero_debias a plain average and a count.
        self._kept: dict[int, tuple[Any, ...]] = {}

    @public
    def apply(self, var_list: Any = None) -> Any:
        """An operation that moves each average towards its value; in eager mode it does so now.

        A variable's average starts at its initial value, and a tensor's at zero.
        """
        graph = get_default_graph()
        values = graph.get_collection("trainable_variables") if var_list is None else list(var_list)
        for value in values:
            if not value.dtype.is_floating or getattr(value, "_data", None) is not None:
                raise TypeError(
                    "ExponentialMovingAverage takes variables, or a graph's tensors, of floats; "
                    f"got {value!r}."
                )
        with in_graph_of(values[0] if values else None):
            for value in values:
                if id(value) not in self._kept:
                    self._kept[id(value)] = value, *self._made_for(value)
            with name_scope(self.name) as scope:
                decay = as_float(self._decay, dtypes.float32)
                if self._num_updates is not None:  # So that early values fade quickly.
                    count = as_float(self._num_updates, dtypes.float32)
                    decay = logic.minimum(decay, (1 + count) / (10 + count))
                updates = [_moved(decay, *self._kept[id(value)]) for value in values]
            return all_done(scope, updates)

    def _made_for(self, value: Any) -> list[Variable]:
        with name_scope(bare_name(value) + "/"):
            if isinstance(value, variable.Variable):
                if value.initializer is not None:
                    value.graph.add_to_collection("moving_average_variables", value)
                return [Variable(value.initialized_value(), False, name=self.name)]
            if not is_known(value._shape):
                raise ValueError(
                    f"The average of {value.name} is kept in a variable, so its shape {value.shape} "
                    "must be known. Reduce over the batch first, or call set_shape."
                )
            zeros = np.zeros(value._shape, value._dtype._numpy)
            parts = {self.name: zeros}
            if self._zero_debias:
                parts[f"{self.name}/biased"] = zeros
                parts[f"{self.name}/local_step"] = zeros.dtype.type(0)
            return [Variable(first, False, name=name) for name, first in parts.items()]

    def average(self, var: Any) -> Variable | None:
        """The variable that holds the average of ``var``, or None."""
        return self._kept[id(var)][1] if id(var) in self._kept else None

    def average_name(self, var: Any) -> str:
        """The name that its average has, or would have, in a checkpoint."""
        average = self.average(var)
        return f"{bare_name(var)}/{self.name}" if average is None else bare_name(average)

    def variables_to_restore(self, moving_avg_variables: Any = None) -> dict[str, Variable]:
        """A ``var_list`` for a Saver, with which each variable is restored from its average."""
        listed = get_default_graph().get_collection
        if moving_avg_variables is None:
            moving_avg_variables = listed("trainable_variables") + listed(
                "moving_average_variables"
            )
        named = {self.average_name(each): each for each in moving_avg_variables}
        averaged = set(map(id, named.values()))
        return {bare_name(x): x for x in listed("variables") if id(x) not in averaged} | named


def _moved(
    decay: Tensor, value: Any, average: Variable, biased: Any = None, count: Any = None
) -> Any:
    share = constants.cast(1 - decay, average.dtype)
    if biased is None:
        return average.assign_sub((average - value) * share)
    # An average that started at zero is too small, by a factor that is known.
    total = biased.assign_sub((biased - value) * share)
    return average.assign(total / (1 - (1 - share) ** count.assign_add(1)))
