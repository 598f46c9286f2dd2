"""Giving a checkpoint's values to the variables that exist, and to the others once they are made."""

import weakref
from functools import partial
from typing import Any

from tensorlab._autodiff.variable import Variable
from tensorlab._function.module import WATCHERS
from tensorlab._function.replay import within
from tensorlab._training.archive import Archive
from tensorlab._training.tracking import SLOT, children, path_to, prefixes, stand_in, walk

COUNTER = "save_counter"


class Restoring:
    """Its ``saved.arrays`` shrink to those that no variable has taken yet."""

    def __init__(self, saved: Archive) -> None:
        self.saved = saved
        self.filled: weakref.WeakValueDictionary[int, Variable] = weakref.WeakValueDictionary()
        self._paths = prefixes([*saved.arrays, *saved.aliases])
        self._below: dict[str, set[str]] = {}
        for path in self._paths - {""}:
            self._below.setdefault(path.rpartition("/")[0], set()).add(path)

    def start(self, checkpoint: Any, root: Any) -> None:
        pairs, holders = self._matched("", checkpoint)
        if root is not None:  # It shares the checkpoint's path, and may gain attributes of its own.
            holders += self._matched("", root)[1]
        found = {id(variable) for _, variable in pairs}
        missing = [path for path in unfilled(checkpoint, found) if not self._may_lack(path)]
        if missing:
            raise self.saved.missing(
                missing,
                "Give Checkpoint only what was saved, under the same names, such as "
                "Checkpoint(model=model).",
            )
        self._fill(pairs, holders)

    def _may_lack(self, path: str) -> bool:
        """The count of saves, or the slots of an optimiser that was saved before its first step."""
        owner, _, name = path.rpartition("/")
        steps = self.saved.arrays.get(path_to(owner, "iterations"))
        return name == COUNTER or (name.startswith(SLOT) and steps is not None and not steps.any())

    def _matched(self, start: str, root: Any) -> tuple[list[tuple[str, Variable]], list[Any]]:
        """Walk an object and the file side by side, for the variables and the holders in both."""
        pairs, holders, seen = [], [(start, root, None, None)], {(start, id(root))}
        for parent, holder, _, _ in holders:
            for key, child in children(holder).items():
                path = path_to(parent, key)
                path = self.saved.aliases.get(path, path)
                if path not in self._paths or (path, id(child)) in seen:
                    continue
                seen.add((path, id(child)))
                if not isinstance(child, Variable):
                    holders.append((path, child, holder, key))
                elif path in self.saved.arrays:
                    pairs.append((path, child))
        return pairs, holders

    def _fill(self, pairs: list[tuple[str, Variable]], holders: list[Any]) -> None:
        arrays = self.saved.arrays
        for path, variable in pairs:
            self.saved.check_fit(path, arrays[path], variable, ValueError)
        for path, variable in pairs:
            within(None, variable.assign, arrays[path])  # Once, and not at each call of a trace.
            self.filled[id(variable)] = variable
        for path, _ in pairs:
            arrays.pop(path, None)
        waiting = prefixes(arrays)
        waiting |= prefixes(path for path, first in self.saved.aliases.items() if first in waiting)
        for path, holder, owner, key in holders:
            WATCHERS.pop(id(holder), None)
            if path in waiting:
                awaited = self._below.get(path, set()) & waiting
                if awaited - {path_to(path, each) for each in children(holder)}:
                    holder = stand_in(owner, key, holder)
                self._watch(path, holder)

    def _watch(self, path: str, holder: Any) -> None:
        if type(holder).__weakrefoffset__:  # Plain lists and tuples cannot be watched.
            WATCHERS[id(holder)] = partial(self._changed, path)
            weakref.finalize(holder, WATCHERS.pop, id(holder), None)

    def _changed(self, path: str, holder: Any) -> None:
        pairs, holders = self._matched(path, holder)
        self._fill(pairs, holders if pairs else [x for x in holders if id(x[1]) not in WATCHERS])


def unfilled(root: Any, filled: Any) -> list[str]:
    return [
        path
        for path, each, first in walk(root)
        if isinstance(each, Variable) and path == first and id(each) not in filled
    ]


class Status:
    """What ``restore`` gives. Each method returns it again, so that they can be chained."""

    def __init__(self, root: Any, restoring: Restoring | None) -> None:
        self._root, self._restoring = root, restoring

    def _restored(self) -> Restoring:
        if self._restoring is None:
            raise AssertionError(
                "No checkpoint was given (save_path=None), so nothing was restored."
            )
        return self._restoring

    def assert_existing_objects_matched(self) -> "Status":
        """Check that every variable that exists now was restored."""
        if paths := unfilled(self._root, self._restored().filled):
            raise AssertionError(f"The checkpoint has no values for {paths}.")
        return self

    def assert_consumed(self) -> "Status":
        """Check that too, and that every value in the file has found its variable."""
        if paths := list(self._restored().saved.arrays):
            raise AssertionError(f"No variable has taken the checkpoint's {paths}.")
        return self.assert_existing_objects_matched()

    def assert_nontrivial_match(self) -> "Status":
        """Check that something was restored."""
        if not self._restored().filled:
            raise AssertionError("No variable was restored: the names differ from those saved.")
        return self

    def expect_partial(self) -> "Status":
        """In TensorFlow this silences a warning about unused values. There is none here."""
        return self
