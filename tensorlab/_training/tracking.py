"""Finding an object's variables, and naming each by the path that leads to it."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from tensorlab._autodiff.generator import Generator
from tensorlab._autodiff.variable import Variable
from tensorlab._function.module import WATCHERS, Watched

SLOT = "slot_"


class Slotted(Watched):
    """An optimiser: it keeps some variables of its own for each one that it trains."""

    # By each trained variable's id, in the order of their first steps: it, and its slots by name.
    # It is replaced rather than changed, so that a waiting checkpoint hears of it.
    _slots: Mapping[int, tuple[Variable, dict[str, Variable]]] = {}

    def _saved_parts(self) -> dict[str, Variable]:
        return {
            f"{SLOT}{index}_{name}": slot
            for index, (_, slots) in enumerate(self._slots.values())
            for name, slot in slots.items()
        }


def is_trackable(value: Any) -> bool:
    return isinstance(value, Variable | Watched | Generator | list | tuple | Mapping)


def children(holder: Any) -> dict[Any, Any]:
    """What an object holds that is a variable, or may hold one, by attribute, key or position."""
    holder = holder._original if isinstance(holder, _Standing) else holder
    items: Any
    if hasattr(type(holder), "_saved_parts"):
        items = holder._saved_parts().items()
    elif isinstance(holder, Generator):
        items = [("state", holder.state)]
    elif isinstance(holder, Mapping):
        items = holder.items()
    elif isinstance(holder, list | tuple):
        items = zip(getattr(holder, "_fields", range(len(holder))), holder, strict=True)
    else:
        items = vars(holder).items() if isinstance(holder, Watched) else ()
    return {key: value for key, value in items if is_trackable(value)}


def path_to(parent: str, key: Any) -> str:
    name = str(key).replace("%", "%25").replace("/", "%2F") or "%"
    return f"{parent}/{name}" if parent else name


def walk(root: Any) -> Iterator[tuple[str, Any, str]]:
    """Each path, what it leads to, and the first path that led there. The shortest come first."""
    seen, waiting = {id(root): ("", root)}, deque([("", root)])
    while waiting:
        parent, holder = waiting.popleft()
        for key, child in children(holder).items():
            path = path_to(parent, key)
            if id(child) not in seen:
                seen[id(child)] = path, child
                waiting.append((path, child))
            yield path, child, seen[id(child)][0]


def prefixes(paths: Any) -> set[str]:
    """These paths, and those of all that hold them."""
    found = {""}
    for path in paths:
        while path not in found:
            found.add(path)
            path = path.rpartition("/")[0]
    return found


class _Standing:
    """Stands in for a list or dict that a checkpoint has more values for, to hear when it grows."""

    _original: Any

    def __init__(self, items: Any = ()) -> None:
        plain: Any = list if isinstance(self, list) else dict
        self._original = items if type(items) is plain else plain(items)
        plain.__init__(self, self._original)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self._original), (self._original,)


def _heard(method: str) -> Any:
    def change(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = getattr(self._original, method)(*args, **kwargs)
        kind: Any = type(self._original)
        kind.clear(self)
        kind.__init__(self, self._original)
        if watcher := WATCHERS.get(id(self)):
            watcher(self)
        return self if result is self._original else result

    return change


_BOTH = "__setitem__ __delitem__ clear pop "
_CHANGES = {
    list: _BOTH + "__iadd__ __imul__ append extend insert remove reverse sort",
    dict: _BOTH + "__ior__ popitem setdefault update",
}
_STAND_INS: dict[type, type] = {
    kind: type(
        f"Watched{kind.__name__.title()}", (_Standing, kind), {n: _heard(n) for n in names.split()}
    )
    for kind, names in _CHANGES.items()
}


def stand_in(holder: Any, key: Any, container: Any) -> Any:
    """Put a stand-in in a plain list's or dict's place, if its holder allows."""
    place = vars(holder) if isinstance(holder, Watched) else holder
    held = isinstance(place, list) or (isinstance(place, dict) and place.get(key) is container)
    if type(container) not in _STAND_INS or not held:
        return container
    standing = place[key] = _STAND_INS[type(container)](container)
    return standing
