"""What today's optimisers have in common: slots, clipping, weight decay and averaging."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.errors import public
from tensorlab._ops.arithmetic import add_n
from tensorlab._ops.constants import cast, zero
from tensorlab._ops.functions import sqrt
from tensorlab._ops.logic import clip_by_value, equal, maximum, not_equal, select
from tensorlab._ops.reductions import reduce_sum
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab._training.rules import Move, as_float, commit, new_slot
from tensorlab._training.tracking import Slotted

_CLIPS = ("clipnorm", "clipvalue", "global_clipnorm")
COMMON = (
    "weight_decay",
    *_CLIPS,
    *("use_ema", "ema_momentum", "ema_overwrite_frequency"),
    *("loss_scale_factor", "gradient_accumulation_steps"),
)


class Optimizer(Slotted):
    """A subclass names its own settings and slots, and gives its rule in ``_move``."""

    _settings: tuple[str, ...]
    weight_decay: Any
    clipnorm: Any
    clipvalue: Any
    global_clipnorm: Any
    use_ema: bool
    ema_momentum: float
    ema_overwrite_frequency: int | None
    loss_scale_factor: Any
    gradient_accumulation_steps: int | None

    def _configure(self, arguments: dict[str, Any]) -> None:
        """Take the arguments of a subclass's constructor, as its ``locals()`` has them."""
        for name in (*self._settings, *COMMON):
            setattr(self, name, arguments[name])
        self._check(arguments["learning_rate"], arguments["kwargs"])
        self.name = arguments["name"] or type(self).__name__.lower()
        self._steps = Variable(0, False, name=f"{self.name}/iteration", dtype=dtypes.int64)
        self._rate = arguments["learning_rate"]
        if not callable(self._rate):
            self._rate = Variable(float(self._rate), False, name=f"{self.name}/learning_rate")
        self._undecayed: tuple[list[Variable], list[str]] = [], []

    def _check(self, rate: Any, others: dict[str, Any]) -> None:
        kind = type(self).__name__
        if others.pop("decay", None) is not None:
            warnings.warn(f"{kind} ignores decay=. Pass a function as the rate.", stacklevel=4)
        if others:
            raise ValueError(f"{kind} does not take {sorted(others)}. The rate is learning_rate=.")
        if not (isinstance(rate, float) or callable(rate)):
            raise ValueError(
                f"{kind}'s learning_rate is a Python float, as in 1.0, or a function with no "
                f"arguments that gives one; got {rate!r}."
            )
        if sum(getattr(self, name) is not None for name in _CLIPS) > 1:
            raise ValueError(f"{kind} takes only one of {', '.join(_CLIPS)}. Leave the others out.")
        every = self.ema_overwrite_frequency or 1
        if self.use_ema and not (0 <= self.ema_momentum <= 1 and type(every) is int and every > 0):
            raise ValueError(
                f"{kind} needs ema_momentum from 0 to 1, and ema_overwrite_frequency None or a "
                f"positive integer; got {self.ema_momentum!r} and {self.ema_overwrite_frequency!r}."
            )
        if (self.gradient_accumulation_steps or 2) < 2:
            raise ValueError(f"{kind}'s gradient_accumulation_steps is None, or 2 or more.")

    def _initial_slots(self) -> dict[str, float]:
        raise NotImplementedError

    def _move(self, grad: Tensor, rate: Tensor, **slots: Tensor) -> Move:
        raise NotImplementedError

    @property
    def learning_rate(self) -> Any:
        """A variable, which may be set between steps; or else what the rate's function gives."""
        return self._rate() if callable(self._rate) else self._rate

    @learning_rate.setter
    def learning_rate(self, value: Any) -> None:
        if callable(value):
            self._rate = value
        elif callable(self._rate):
            self._rate = Variable(value, False, name=f"{self.name}/learning_rate")
        else:
            self._rate.assign(cast(value, dtypes.float32))

    @property
    def iterations(self) -> Any:
        """How many steps it has taken."""
        group = self.gradient_accumulation_steps
        return self._steps // group if group else self._steps

    @property
    def built(self) -> bool:
        """Whether it has made its slots."""
        return bool(self._slots)

    @property
    def variables(self) -> list[Variable]:
        """Its own variables: the count of steps, the rate, and the slots."""
        return list(self._saved_parts().values())

    def _saved_parts(self) -> dict[str, Variable]:
        rate = {} if callable(self._rate) else {"learning_rate": self._rate}
        return {"iterations": self._steps, **rate, **super()._saved_parts()}

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make another like it."""
        rate = self._rate if callable(self._rate) else float(self._rate)
        others = {name: getattr(self, name) for name in (*COMMON, *self._settings)}
        return {"name": self.name, "learning_rate": rate, **others}

    def exclude_from_weight_decay(self, var_list: Any = None, var_names: Any = None) -> None:
        """Spare these variables, and those whose names match one of these patterns."""
        if self.built:
            raise ValueError("Call exclude_from_weight_decay before the optimiser's first step.")
        self._undecayed = list(var_list or []), list(var_names or [])

    def scale_loss(self, loss: Any) -> Any:
        """The loss times ``loss_scale_factor``, by which each step divides the gradients."""
        return loss if self.loss_scale_factor is None else loss * self.loss_scale_factor

    def build(self, variables: Iterable[Variable]) -> None:
        """Make the slots for these variables. The first step does so by itself."""
        if self.built:
            return
        fills = self._initial_slots()
        fills |= {"average": 0.0} if self.use_ema else {}
        fills |= {"gathered": 0.0} if self.gradient_accumulation_steps else {}
        self._slots = {
            id(variable): (
                variable,
                {
                    key: new_slot(variable, fill, f"{self.name}/{key}")
                    for key, fill in fills.items()
                },
            )
            for variable in variables
        }

    @public
    def apply_gradients(self, grads_and_vars: Iterable[tuple[Any, Variable]]) -> Variable:
        """Take one step, from pairs (gradient, variable). It gives the count of calls."""
        pairs = list(grads_and_vars)
        if not pairs:
            raise ValueError(
                "apply_gradients got no pairs (gradient, variable). Is the list empty?"
            )
        self.apply([grad for grad, _ in pairs], [variable for _, variable in pairs])
        return self._steps

    @public
    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        """Take one step. The variables default to those that it was built for."""
        if not len(grads):
            return
        variables, grads = self._usable(list(grads), trainable_variables)
        if self.loss_scale_factor:
            grads = [grad / self.loss_scale_factor for grad in grads]
        due = None
        if group := self.gradient_accumulation_steps:
            due = equal((self._steps + 1) % group, 0)
            grads = [
                self._gathered(*pair, due) / group for pair in zip(variables, grads, strict=True)
            ]
        rate, own = self.learning_rate, self._initial_slots()
        for variable, grad in zip(variables, self._clipped(grads), strict=True):
            slots, own_rate = self._slots[id(variable)][1], as_float(rate, variable._dtype)
            change, new = self._move(grad, own_rate, **{key: convert(slots[key]) for key in own})
            if self.weight_decay is not None and self._decays(variable):
                change += variable * self.weight_decay * own_rate
            commit(variable, slots, (change, new), due)
        if self.use_ema:
            self._average()
        self._steps.assign_add(1)

    def _usable(self, grads: list[Any], given: Any) -> tuple[list[Variable], list[Tensor]]:
        """The variables that have gradients, and those gradients."""
        variables = [each for each, _ in self._slots.values()] if given is None else list(given)
        if len(variables) != len(grads):
            raise ValueError(
                f"Got {len(grads)} gradients for {len(variables)} variables. Pair them."
            )
        if not all(isinstance(each, Variable) for each in variables):
            raise TypeError("An optimiser takes pairs (gradient, tl.Variable), in that order.")
        self.build(variables)
        if unknown := [each.name for each in variables if id(each) not in self._slots]:
            raise ValueError(
                f"Unknown variable: {unknown}. An optimiser serves the variables of its first step. "
                "Make a second one, or call optimizer.build(all_variables) first."
            )
        pairs = [pair for pair in zip(variables, grads, strict=True) if pair[1] is not None]
        if not pairs:
            raise ValueError(
                "No gradients provided for any variable. tape.explain(loss, variable) says why."
            )
        if idle := [each.name for each, grad in zip(variables, grads, strict=True) if grad is None]:
            warnings.warn(f"The gradient is None for {idle}, so they do not move.", stacklevel=4)
        return [each for each, _ in pairs], [as_float(grad, each._dtype) for each, grad in pairs]

    def _gathered(self, variable: Variable, grad: Tensor, due: Tensor) -> Tensor:
        slot = self._slots[id(variable)][1]["gathered"]
        total = grad + slot
        slot.assign(select(due, zero(total._dtype), total))
        return total

    def _clipped(self, grads: list[Tensor]) -> list[Tensor]:
        if self.clipvalue and self.clipvalue > 0:
            return [clip_by_value(grad, -self.clipvalue, self.clipvalue) for grad in grads]
        if self.clipnorm and self.clipnorm > 0:
            return [_shrunk(grad, reduce_sum(grad * grad), self.clipnorm) for grad in grads]
        if self.global_clipnorm and self.global_clipnorm > 0:
            total = add_n([cast(reduce_sum(grad * grad), dtypes.float64) for grad in grads])
            return [_shrunk(grad, cast(total, grad._dtype), self.global_clipnorm) for grad in grads]
        return grads

    def _decays(self, variable: Variable) -> bool:
        variables, patterns = self._undecayed
        listed = any(each is variable for each in variables)
        return not (listed or any(re.search(pattern, variable.name) for pattern in patterns))

    def _average(self) -> None:
        started = not_equal(self.iterations, 0)
        for variable, slots in self._slots.values():
            keep = cast(started, variable._dtype) * self.ema_momentum
            average = keep * slots["average"] + (1 - keep) * variable
            slots["average"].assign(average)
            if every := self.ema_overwrite_frequency:
                due = equal((self.iterations + 1) % every, 0)
                variable.assign(select(due, average, convert(variable)))

    def finalize_variable_values(self, var_list: Iterable[Variable]) -> None:
        """With ``use_ema``, give each variable its moving average."""
        for variable in var_list if self.use_ema else ():
            variable.assign(self._slots[id(variable)][1]["average"])


def _shrunk(grad: Tensor, sum_of_squares: Tensor, limit: float) -> Tensor:
    return grad * limit / maximum(sqrt(sum_of_squares), limit)
