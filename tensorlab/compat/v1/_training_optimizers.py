"""TensorFlow 1's optimisers. Each setting may be a number, a tensor, or a function that gives one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core.context import context
from tensorlab._graph.scopes import name_scope
from tensorlab._tensor.tensor import Tensor
from tensorlab._training import rules
from tensorlab._training.rules import Move, as_float
from tensorlab._training.tracking import SLOT
from tensorlab.compat.v1._training_optimizer import Optimizer


def _like(grad: Tensor, *settings: Any) -> list[Tensor]:
    """TensorFlow 1 makes a float32 of each Python number first, even for float64 variables."""
    values = (each() if callable(each) else each for each in settings)
    return [as_float(np.float32(x) if type(x) is float else x, grad._dtype) for x in values]


class GradientDescentOptimizer(Optimizer):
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

    def __init__(
        self, learning_rate: Any, use_locking: bool = False, name: str = "GradientDescent"
    ) -> None:
        super().__init__(learning_rate, name)

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        return grad * as_float(self._learning_rate, grad._dtype), {}


class MomentumOptimizer(Optimizer):
    """Steps along a sum of all gradients so far, in which each fades by ``momentum`` a step.

    >>> import tensorlab.compat.v1 as tf
    >>> w = tf.Variable(1.0)
    >>> tf.train.MomentumOptimizer(0.1, 0.9).minimize(lambda: w * w)
    >>> print(f"{w:.3f}")
    0.800
    """

    __module__ = "tensorlab.compat.v1.train"
    _spares_other_rows = True

    def __init__(
        self,
        learning_rate: Any,
        momentum: Any,
        use_locking: bool = False,
        name: str = "Momentum",
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, name, momentum=0.0)
        self._momentum, self._nesterov = momentum, use_nesterov

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        rate, inertia = _like(grad, self._learning_rate, self._momentum)
        direction, new = rules.with_momentum(grad, inertia, self._nesterov, **slots)
        return direction * rate, new


class AdagradOptimizer(Optimizer):
    """Divides the gradient by the root of the sum of all its squares so far.

    >>> import tensorlab.compat.v1 as tf
    >>> w = tf.Variable(1.0)
    >>> tf.train.AdagradOptimizer(0.1).minimize(lambda: w * w)
    >>> print(f"{w:.3f}")
    0.901
    """

    __module__ = "tensorlab.compat.v1.train"

    def __init__(
        self,
        learning_rate: Any,
        initial_accumulator_value: float = 0.1,
        use_locking: bool = False,
        name: str = "Adagrad",
    ) -> None:
        if initial_accumulator_value <= 0:
            raise ValueError(
                "Adagrad divides by its accumulator, so initial_accumulator_value must be "
                f"positive; got {initial_accumulator_value}."
            )
        super().__init__(learning_rate, name, accumulator=initial_accumulator_value)

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        (rate,) = _like(grad, self._learning_rate)
        return rules.adagrad(grad, rate, 0.0, **slots)


class AdadeltaOptimizer(Optimizer):
    """Scales the gradient by the size of recent steps over the size of recent gradients.

    >>> import tensorlab.compat.v1 as tf
    >>> w = tf.Variable(1.0)
    >>> tf.train.AdadeltaOptimizer(1.0, epsilon=1e-4).minimize(lambda: w * w)
    >>> print(f"{w:.3f}")
    0.955
    """

    __module__ = "tensorlab.compat.v1.train"
    _spares_other_rows = True

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: Any = 0.95,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adadelta",
    ) -> None:
        super().__init__(learning_rate, name, accum=0.0, accum_update=0.0)
        self._rho, self._epsilon = rho, epsilon

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        rate, rho, epsilon = _like(grad, self._learning_rate, self._rho, self._epsilon)
        return rules.adadelta(grad, rate, rho, epsilon, **slots)


class RMSPropOptimizer(Optimizer):
    """Divides the gradient by the root of a running mean of its square, which starts at 1.

    >>> import tensorlab.compat.v1 as tf
    >>> w = tf.Variable(1.0)
    >>> tf.train.RMSPropOptimizer(0.1).minimize(lambda: w * w)
    >>> print(f"{w:.3f}")
    0.825
    """

    __module__ = "tensorlab.compat.v1.train"
    _spares_other_rows = True

    def __init__(
        self,
        learning_rate: Any,
        decay: Any = 0.9,
        momentum: Any = 0.0,
        epsilon: Any = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        name: str = "RMSProp",
    ) -> None:
        mean = {"mg": 0.0} if centered else {}
        super().__init__(learning_rate, name, rms=1.0, **mean, momentum=0.0)
        self._settings = learning_rate, decay, momentum, epsilon

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        rate, decay, inertia, epsilon = _like(grad, *self._settings)
        return rules.rmsprop(grad, rate, decay, inertia, epsilon, **slots)


class AdamOptimizer(Optimizer):
    """Steps along a running mean of the gradient, divided by the root of that of its square.

    >>> import tensorlab.compat.v1 as tf
    >>> w = tf.Variable(1.0)
    >>> tf.train.AdamOptimizer(0.1).minimize(lambda: w * w)
    >>> print(f"{w:.3f}")
    0.900
    """

    __module__ = "tensorlab.compat.v1.train"

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        use_locking: bool = False,
        name: str = "Adam",
        use_own_namescope_for_non_slot_vars: bool = False,
    ) -> None:
        super().__init__(learning_rate, name, m=0.0, v=0.0)
        self._betas, self._epsilon = (beta1, beta2), epsilon
        self._own_scope = use_own_namescope_for_non_slot_vars
        # The betas to the power of the step's number: a pair for each graph, and for eager mode.
        self._powers_by_graph: dict[Any, list[Variable]] = {}
        self._powers: list[Variable] = []

    def _begin(self, variables: list[Variable]) -> None:
        graph = variables[0].initializer and variables[0].graph
        if graph not in self._powers_by_graph:
            scope = context.scope
            if self._own_scope:
                with name_scope(self._name):  # TensorFlow uses up this name, and then ignores it.
                    scope = f"{self._name}/"
            with name_scope(scope):
                self._powers_by_graph[graph] = [
                    Variable(beta, False, name=f"beta{number}_power")
                    for number, beta in enumerate(self._betas, 1)
                ]
        self._powers = self._powers_by_graph[graph]
        super()._begin(variables)

    def _move(self, grad: Tensor, **slots: Tensor) -> Move:
        rate, epsilon, *pairs = _like(
            grad, self._learning_rate, self._epsilon, *self._betas, *self._powers
        )
        return rules.adam(grad, rate, pairs[:2], pairs[2:], epsilon, **slots)

    def _finish(self) -> list[Any]:
        pairs = zip(self._powers, self._betas, strict=True)
        return [power.assign(power * as_float(beta, power.dtype)) for power, beta in pairs]

    def _all_variables(self) -> Iterable[Variable]:
        powers = (power for pair in self._powers_by_graph.values() for power in pair)
        return [*super()._all_variables(), *powers]

    def _saved_parts(self) -> dict[str, Variable]:
        powers = {f"{SLOT}beta{n}_power": power for n, power in enumerate(self._powers, 1)}
        return powers | super()._saved_parts()
