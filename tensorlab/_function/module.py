"""Module: an object that knows which variables it is made of."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import wraps
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._core.context import context
from tensorlab._function.control_flow import users
from tensorlab._function.tracer import within
from tensorlab._graph import scopes
from tensorlab._graph.graph import graph_being_built

# By an object's id: whom to tell when it gains an attribute. A checkpoint fills late variables so.
WATCHERS: dict[int, Callable[[Any], None]] = {}


class Watched:
    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if watcher := WATCHERS.get(id(self)):
            # Not in the trace, which may be thrown away or run many times.
            within(graph_being_built(), watcher, self)


def _held(value: Any, seen: set[int]) -> Iterator[Any]:
    """The variables and modules in a value, or in its lists and dicts, that were not seen before."""
    if id(value) in seen or not isinstance(value, Variable | Module | list | tuple | Mapping):
        return
    seen.add(id(value))
    if isinstance(value, Variable | Module):
        yield value
    elif isinstance(value, Mapping):
        for key in sorted(value, key=lambda key: (0, key) if type(key) is int else (1, str(key))):
            yield from _held(value[key], seen)
    else:
        for item in value:
            yield from _held(item, seen)


class Module(Watched):
    """A base class for layers and models, which finds the variables among its attributes.

    >>> class Scale(tl.Module):
    ...     def __init__(self):
    ...         super().__init__()
    ...         self.factor = tl.Variable(2.0, name="factor")
    ...
    ...     def __call__(self, x):
    ...         return x * self.factor
    >>> [each.name for each in Scale().trainable_variables]
    ['factor:0']
    """

    __module__ = "tensorlab"

    def __init__(self, name: str | None = None) -> None:
        if name is None:
            words = r"((?<=[a-z0-9])[A-Z]|(?!^)[A-Z](?=[a-z]))"
            name = re.sub(words, r"_\1", type(self).__name__).lower()
        elif not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise ValueError(
                f"A module's name must be one that Python allows a variable; got {name!r}."
            )
        self._name, self._scope = name, f"{context.scope}{name}/"

    @property
    def name(self) -> str:
        return self._name

    @property
    def name_scope(self) -> scopes.name_scope:
        """A ``with`` block in which new variables' names start with this module's."""
        return scopes.name_scope(self._scope)

    @classmethod
    def with_name_scope(cls, method: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a method, so that it runs in its module's ``name_scope``."""

        @wraps(method)
        def scoped(self: Module, /, *args: Any, **kwargs: Any) -> Any:
            with self.name_scope:
                return users(method, "A method")(self, *args, **kwargs)

        return scoped

    def _parts(self, seen: set[int]) -> Iterator[Any]:
        """Its own, by the attributes' names, and then those of each module among them."""
        own = list(_held(vars(self), seen))
        yield from own
        for each in own:
            if isinstance(each, Module):
                yield from each._parts(seen)

    @property
    def variables(self) -> tuple[Variable, ...]:
        """The variables of this module, and then those of the modules in it."""
        return tuple(each for each in self._parts({id(self)}) if isinstance(each, Variable))

    @property
    def trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(each for each in self.variables if each.trainable)

    @property
    def non_trainable_variables(self) -> tuple[Variable, ...]:
        return tuple(each for each in self.variables if not each.trainable)

    @property
    def submodules(self) -> tuple["Module", ...]:
        """The modules in this one, at any depth."""
        return tuple(each for each in self._parts({id(self)}) if isinstance(each, Module))
