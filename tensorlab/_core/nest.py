"""Lists, tuples and dicts of tensors, nested to any depth."""

from collections import defaultdict
from collections.abc import Callable, Mapping, ValuesView
from typing import Any


def mapped(function: Callable[[Any], Any], structure: Any) -> Any:
    """The same structure, with ``function`` applied to each leaf."""
    if isinstance(structure, ValuesView):
        structure = list(structure)
    if isinstance(structure, list | tuple):
        items = [mapped(function, item) for item in structure]
        kind: Any = type(structure)
        return kind(*items) if hasattr(kind, "_fields") else kind(items)
    if isinstance(structure, Mapping):
        pairs = {key: mapped(function, item) for key, item in structure.items()}
        if isinstance(structure, defaultdict):
            return defaultdict(structure.default_factory, pairs)
        return type(structure)(pairs)  # type: ignore[call-arg]
    return function(structure)


def leaves(structure: Any) -> list[Any]:
    """The leaves in order. A dict's come by sorted key, so that two dicts line up."""
    if isinstance(structure, Mapping):
        structure = [structure[key] for key in sorted(structure, key=repr)]
    if isinstance(structure, list | tuple | ValuesView):
        return [leaf for item in structure for leaf in leaves(item)]
    return [structure]
