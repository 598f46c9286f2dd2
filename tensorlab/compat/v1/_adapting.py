"""Giving today's ops their old signatures."""

from collections.abc import Callable
from typing import Any, TypeVar

from tensorlab._core.errors import public
from tensorlab._core.op import MAKEUPS, applies

Function = TypeVar("Function", bound=Callable[..., Any])

ADAPTERS: dict[int, Any] = {}  # By the id of today's function.


def like(today: Callable[..., Any]) -> Callable[[Function], Function]:
    """Mark a function as another name for ``today``, whose documentation it may share."""

    def mark(function: Any) -> Any:
        function.__doc__ = function.__doc__ or today.__doc__
        if today not in MAKEUPS:
            return public(function)
        own, others = MAKEUPS[today]
        return applies(own, *others)(function)

    return mark


def adapts(today: Callable[..., Any]) -> Callable[[Function], Function]:
    """``like``, for a function that takes the place of ``today`` under each of its names."""
    return lambda function: ADAPTERS.setdefault(id(today), like(today)(function))


def either(op: str, **spellings: Any) -> Any:
    """The value of an argument that has had two names."""
    given = [name for name, value in spellings.items() if value is not None]
    if len(given) > 1:
        raise ValueError(f"{op} got both {given[0]} and {given[1]}, which mean the same. Give one.")
    return spellings[given[0]] if given else None
