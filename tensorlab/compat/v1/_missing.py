"""The names of ``tensorlab.compat.v1`` that load on first use, or are not here."""

from importlib import import_module
from typing import Any

from tensorlab._graph.defaults import entry_point
from tensorlab._removed import missing_from

_missing = missing_from("tensorlab.compat.v1")


@entry_point
def not_in_v1(name: str) -> Any:
    """The ``__getattr__`` of ``tensorlab.compat.v1``."""
    if name in ("app", "flags"):  # They load absl-py.
        return import_module(f"tensorlab.compat.v1.{name}")
    return import_module("tensorlab.compat") if name == "compat" else _missing(name)
