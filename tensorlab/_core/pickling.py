"""A pickle names only a public class, and holds a format version beside plain values."""

import copyreg
from typing import Any

FORMAT = 1


def reduced(kind: type, *parts: Any) -> tuple[Any, ...]:
    """What ``__reduce__`` returns. ``__setstate__`` gets the parts back from ``saved_parts``."""
    return copyreg.__newobj__, (kind,), (FORMAT, *parts)  # type: ignore[attr-defined]


def saved_parts(owner: object, state: tuple[Any, ...]) -> tuple[Any, ...]:
    if state[0] > FORMAT:
        raise ValueError(
            f"This {type(owner).__name__} was saved in format {state[0]}, and this tensorlab "
            f"reads up to {FORMAT}. Upgrade tensorlab to load it."
        )
    return state[1:]
