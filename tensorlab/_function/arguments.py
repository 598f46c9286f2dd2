"""Bringing the many ways to write one call to a single form."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from tensorlab._core.operand import Operand
from tensorlab._core.tensor import Composite
from tensorlab._function.specs import TensorSpec
from tensorlab._function.structure import covers, loosened, shapes_in, show, tensors_in
from tensorlab._ops.sparse.tensor import SparseTensor
from tensorlab._tensor.tensor import Tensor, convert

Call: TypeAlias = tuple[tuple[Any, ...], dict[str, Any]]


class Parameters:
    """A function's parameters. ``inspect`` could bind them, but takes longer than a small call."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function_name: str = getattr(function, "__name__", type(function).__name__)
        # A decorator's wrapper may take other arguments than the function that it wraps.
        self._signature = inspect.signature(function, follow_wrapped=False)
        every = self._signature.parameters.values()
        self.positional = [each.name for each in every if each.kind <= each.POSITIONAL_OR_KEYWORD]
        self.defaults = {
            each.name: each.default for each in every if each.default is not each.empty
        }
        self._keyword_defaults = {
            k: v for k, v in self.defaults.items() if k not in self.positional
        }

    def bound(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
        """The call with defaults filled in, and by position whatever can be."""
        if len(args) >= len(self.positional) and not self._keyword_defaults:
            return args, kwargs
        missing, rest = self.positional[len(args) :], self._keyword_defaults | kwargs
        try:
            more = [rest.pop(name) if name in rest else self.defaults[name] for name in missing]
        except KeyError as error:
            raise TypeError(f"{self.function_name}() is missing its argument {error}.") from None
        return (*args, *more), rest

    def completed(self, args: tuple[Any, ...], kwargs: dict[str, Any], traced: Call) -> Call:
        """``bound``, where Python values that are left out are those of the ``traced`` call."""
        unsaid = [*zip(self.positional, traced[0], strict=False)][len(args) :]
        plain = {k: v for k, v in [*unsaid, *traced[1].items()] if not tensors_in(v)}
        return self.bound(args, plain | kwargs)

    def named(self, call: Call) -> Iterator[tuple[str, Any]]:
        """Each argument with its name, in the order of ``form_of``."""
        args, kwargs = call
        for at, value in enumerate(args):
            yield self.positional[at] if at < len(self.positional) else f"args_{at}", value
        yield from ((name, kwargs[name]) for name in sorted(kwargs, key=repr))

    def specs(self, call: Call) -> list[TensorSpec]:
        """What a trace for this call assumes of each of its tensors."""
        return [
            TensorSpec(shape, each._dtype, getattr(each, "_name", None) or name)
            for name, value in self.named(call)
            for each, shape in zip(tensors_in(value), shapes_in(value), strict=True)
        ]

    def show(self, call: Call) -> str:
        return ", ".join(f"{name}: {show(value)}" for name, value in self.named(call))


def conformed(value: Any, model: Any, function_name: str) -> Any:
    """``value`` with a tensor wherever ``model`` has a tensor or a spec, as far as the two match."""
    if isinstance(model, Tensor | TensorSpec):
        if isinstance(value, Tensor | TensorSpec | Composite):
            return value
        try:
            return convert(value, None if isinstance(value, Operand) else model._dtype)
        except (TypeError, ValueError) as error:
            raise TypeError(
                f"{function_name} takes a tensor of {show(model)}, and got {show(value)}. {error}"
            ) from None
    if isinstance(model, SparseTensor) and isinstance(value, SparseTensor):
        return loosened(value, model._shape) if covers(model._shape, value._shape) else value
    if isinstance(model, list | tuple) and isinstance(value, list | tuple):
        if len(value) == len(model):
            items = [conformed(*pair, function_name) for pair in zip(value, model, strict=True)]
            kind: Any = type(model)
            return kind(*items) if hasattr(kind, "_fields") else kind(items)
    elif isinstance(model, dict) and isinstance(value, Mapping) and value.keys() == model.keys():
        result = model.copy()
        result.update({key: conformed(value[key], model[key], function_name) for key in model})
        return result
    return value
