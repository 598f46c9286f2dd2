"""custom_gradient: a function whose gradient is written by hand."""

import inspect
from collections.abc import Callable
from functools import partial, update_wrapper
from typing import Any

from tensorlab._autodiff.tape import GradientTape
from tensorlab._autodiff.variable import Variable
from tensorlab._core import nest
from tensorlab._core.context import context
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite
from tensorlab._primitives.custom import IDENTITY_N
from tensorlab._tensor.tensor import Tensor, apply, convert


def custom_gradient(f: Callable[..., Any] | None = None) -> Any:
    """Decorate a function that returns its result and a function for its gradient.

    That one gets the gradient of each result, and returns one for each positional argument. If
    ``f`` reads trainable variables besides, it also gets them as ``variables=``, and returns a
    pair: the arguments' gradients, and a list of the variables'.

    >>> @tl.custom_gradient
    ... def clip_gradient(x):
    ...     return x, lambda upstream: tl.clip_by_value(upstream, -1.0, 1.0)
    >>> x = tl.Variable(3.0)
    >>> with tl.GradientTape() as tape:
    ...     y = 100 * clip_gradient(x)
    >>> print(tape.gradient(y, x))
    tl.Tensor(1.0, shape=(), dtype=float32)
    """
    return custom_gradient if f is None else _WithCustomGradient(f)


class _WithCustomGradient:
    def __init__(self, function: Any) -> None:
        update_wrapper(self, function)
        self._function = function

    def __get__(self, instance: Any, owner: type | None = None) -> "_WithCustomGradient":
        """Bind a method first, so that ``self`` is not taken for a tensor."""
        return _WithCustomGradient(self._function.__get__(instance, owner))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        given = {id(each) for each in nest.leaves([args, kwargs])}
        if context.graph is not None:
            if kwargs:
                raise ValueError(
                    "In a graph or a tl.function, a custom_gradient function takes no keyword "
                    f"arguments, and got {sorted(kwargs)}. Pass them by position."
                )
            args = nest.mapped(lambda x: x if isinstance(x, Composite) else convert(x), args)
        traced_by = getattr(context.graph, "call", None)  # It converts Python's `if` and `while`.
        call = partial(traced_by, self._function) if traced_by else self._function
        # Outer tapes still record the function, whose tensors its gradient may use.
        with GradientTape() as watcher:
            returned = call(*args, **kwargs)
        if not (isinstance(returned, tuple | list) and len(returned) == 2):
            raise (TypeError if returned is None else ValueError)(
                "A custom_gradient function ends with `return result, gradient_function`, and this "
                f"one returned a {type(returned).__name__}."
            )
        result, gradient = returned
        variables = [each for each in watcher.watched_variables() if id(each) not in given]
        if variables and not _takes_variables(gradient):
            raise TypeError(
                f"This custom_gradient function reads {[each.name for each in variables]}, so its "
                "gradient must take variables=None, and return their gradients as a second item."
            )
        # Containers of one kind, so that a dict's leaves come back in the order that they went in.
        slots = nest.mapped(_Slot, result)
        results = nest.leaves(slots)
        inputs = [_dense(each) for each in (*nest.leaves(args), *variables)]
        settings = {
            "count": len(results),
            "gradient": partial(_checked_gradients, gradient, inputs, variables),
        }
        marked = apply(IDENTITY_N, (*(_dense(x.value) for x in results), *inputs), None, settings)
        for slot, tensor in zip(results, marked, strict=True):
            old = slot.value
            slot.value = old._with_stored(tensor) if isinstance(old, Composite) else tensor
        return nest.mapped(lambda slot: slot.value, slots)


class _Slot:
    def __init__(self, value: Any) -> None:
        self.value = value


def _dense(value: Any) -> Tensor:
    return value._stored if isinstance(value, Composite) else convert(value)


def _takes_variables(gradient: Callable[..., Any]) -> bool:
    parameters = inspect.signature(gradient).parameters.values()
    return any(each.name == "variables" or each.kind is each.VAR_KEYWORD for each in parameters)


def _checked_gradients(
    gradient: Callable[..., Any], inputs: list[Tensor], variables: list[Variable], *upstream: Tensor
) -> list[Tensor | None]:
    """Call the user's function, and see that it gave each input a gradient that fits."""
    if variables:
        for_arguments, for_variables = gradient(*upstream, variables=variables)
    else:
        for_arguments, for_variables = gradient(*upstream), []
    found, arguments = nest.leaves(for_arguments), len(inputs) - len(variables)
    found = [] if for_arguments is None and not arguments else found
    if len(found) != arguments or len(for_variables) != len(variables):
        raise ValueError(
            f"A custom gradient returned {len(found)} gradients for {arguments} arguments, and "
            f"{len(for_variables)} for {len(variables)} variables. Return one, or None, for each."
        )
    pairs = zip([*found, *for_variables], inputs, strict=True)
    return [None if grad is None else _fitted(grad, x) for grad, x in pairs]


def _fitted(grad: Any, x: Tensor) -> Tensor | None:
    if not (x._dtype.is_floating or x._dtype.is_complex):
        return None
    tensor = _dense(grad) if isinstance(grad, Composite) else convert(grad, None, x._dtype)
    if tensor._dtype is not x._dtype or not compatible(tensor._shape, x._shape):
        raise ValueError(
            f"A custom gradient has shape {tensor.shape} and dtype {tensor.dtype.name}, for an input "
            f"of shape {x.shape} and dtype {x.dtype.name}. Make them match: if the input was "
            "broadcast, sum its gradient over those axes."
        )
    return tensor
