"""What to say to someone who asks for a part of torchtext that is not here."""

from collections.abc import Callable
from typing import NoReturn


def out_of_scope(module: str, nearest: str) -> Callable[[str], NoReturn]:
    """The ``__getattr__`` of that module."""

    def refuse(name: str) -> NoReturn:
        raise AttributeError(f"{module}.{name} is out of tensorlab's scope. {nearest}")

    return refuse
