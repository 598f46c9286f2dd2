"""How the text classes pickle: under their public names, with a format version."""

from typing import Any

from tensorlab._core.pickling import FORMAT, saved_parts


class Versioned:
    """A subclass sets ``__module__`` to its public home, and may override what is kept."""

    def _state(self) -> dict[str, Any]:
        return vars(self)

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return FORMAT, self._state()

    def __setstate__(self, saved: tuple[int, dict[str, Any]]) -> None:
        self._restore(*saved_parts(self, saved))
