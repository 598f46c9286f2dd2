"""Four optimisers, with the arguments and numbers of Keras 3's."""

from typing import Any

from tensorlab._tensor.tensor import Tensor
from tensorlab._training import rules
from tensorlab._training.optimizer import Optimizer
from tensorlab._training.rules import Move, as_float


class SGD(Optimizer):
    """Gradient descent. With ``momentum``, that share of each step carries on into the next.

    >>> w = tl.Variable(1.0)
    >>> _ = tl.optimizers.SGD(0.1).apply_gradients([(2.0, w)])
    >>> print(f"{w:.3f}")
    0.800
    """

    __module__ = "tensorlab.optimizers"
    _settings = ("momentum", "nesterov")
    momentum: float
    nesterov: bool

    def __init__(
        self,
        learning_rate: Any = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(momentum, float) or not 0 <= momentum <= 1:
            raise ValueError(f"SGD's momentum is a float from 0.0 to 1.0; got {momentum!r}.")
        self._configure(locals())

    def _initial_slots(self) -> dict[str, float]:
        return {"momentum": 0.0} if self.momentum else {}

    def _move(self, grad: Tensor, rate: Tensor, **slots: Tensor) -> Move:
        if not slots:
            return grad * rate, {}
        return rules.with_momentum(grad * rate, self.momentum, self.nesterov, **slots)


class Adam(Optimizer):
    """Steps along a running mean of the gradient, divided by the root of that of its square.

    >>> w = tl.Variable(1.0)
    >>> _ = tl.optimizers.Adam(0.1).apply_gradients([(2.0, w)])
    >>> print(f"{w:.3f}")
    0.900
    """

    __module__ = "tensorlab.optimizers"
    _settings = ("beta_1", "beta_2", "epsilon", "amsgrad")
    beta_1: float
    beta_2: float
    epsilon: float
    amsgrad: bool

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-7,
        amsgrad: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _initial_slots(self) -> dict[str, float]:
        return {"m": 0.0, "v": 0.0} | ({"largest_v": 0.0} if self.amsgrad else {})

    def _move(self, grad: Tensor, rate: Tensor, **slots: Tensor) -> Move:
        betas, step = (self.beta_1, self.beta_2), as_float(self.iterations + 1, grad._dtype)
        first, second = (as_float(beta, grad._dtype) ** step for beta in betas)
        return rules.adam(grad, rate, betas, (first, second), self.epsilon, **slots)


class RMSprop(Optimizer):
    """Divides the gradient by the root of a running mean of its square.

    >>> w = tl.Variable(1.0)
    >>> _ = tl.optimizers.RMSprop(0.1).apply_gradients([(2.0, w)])
    >>> print(f"{w:.3f}")
    0.684
    """

    __module__ = "tensorlab.optimizers"
    _settings = ("rho", "momentum", "epsilon", "centered")
    rho: float
    momentum: float
    epsilon: float
    centered: bool

    def __init__(
        self,
        learning_rate: Any = 0.001,
        rho: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-7,
        centered: bool = False,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _initial_slots(self) -> dict[str, float]:
        wanted = {"rms": True, "momentum": self.momentum > 0, "mg": self.centered}
        return {name: 0.0 for name, kept in wanted.items() if kept}

    def _move(self, grad: Tensor, rate: Tensor, **slots: Tensor) -> Move:
        return rules.rmsprop(grad, rate, self.rho, self.momentum, self.epsilon, **slots)


class Adagrad(Optimizer):
    """Divides the gradient by the root of the sum of all its squares so far.

    >>> w = tl.Variable(1.0)
    >>> _ = tl.optimizers.Adagrad(0.1).apply_gradients([(2.0, w)])
    >>> print(f"{w:.3f}")
    0.901
    """

    __module__ = "tensorlab.optimizers"
    _settings = ("initial_accumulator_value", "epsilon")
    initial_accumulator_value: float
    epsilon: float

    def __init__(
        self,
        learning_rate: Any = 0.001,
        initial_accumulator_value: float = 0.1,
        epsilon: float = 1e-7,
        weight_decay: float | None = None,
        clipnorm: float | None = None,
        clipvalue: float | None = None,
        global_clipnorm: float | None = None,
        use_ema: bool = False,
        ema_momentum: float = 0.99,
        ema_overwrite_frequency: int | None = None,
        loss_scale_factor: float | None = None,
        gradient_accumulation_steps: int | None = None,
        name: str | None = None,
        **kwargs: Any,
    ) -> None:
        self._configure(locals())

    def _initial_slots(self) -> dict[str, float]:
        return {"accumulator": self.initial_accumulator_value}

    def _move(self, grad: Tensor, rate: Tensor, **slots: Tensor) -> Move:
        return rules.adagrad(grad, rate, self.epsilon, **slots)
