"""Filling each of TensorFlow 1's modules with today's names, in their old signatures."""

from collections.abc import Mapping
from operator import attrgetter
from typing import Any

import tensorlab as tl
import tensorlab.compat.v1._networks
import tensorlab.compat.v1._signatures
from tensorlab._removed import missing_from
from tensorlab.compat.v1._adapting import ADAPTERS

_ONLY_TODAY = {"compat", "learn", "optimizers", "text"}


def publish(names: dict[str, Any], renamed: Mapping[str, str] | None = None) -> list[str]:
    """Add to a module's ``names`` all that it lacks of its namesake in ``tl``, and give its ``__all__``.

    ``renamed`` has further names, each with its path below ``tl``.
    """
    part = names["__name__"].removeprefix("tensorlab.compat.v1").lstrip(".")
    today = getattr(tl, part, None) if part else tl
    found = {x: getattr(today, x) for x in getattr(today, "__all__", []) if x not in _ONLY_TODAY}
    found |= {old: attrgetter(path)(tl) for old, path in (renamed or {}).items()}
    for name, value in found.items():
        names.setdefault(name, ADAPTERS.get(id(value), value))
    names.setdefault("__getattr__", missing_from(names["__name__"]))
    return sorted(name for name in names if name[0] != "_")
