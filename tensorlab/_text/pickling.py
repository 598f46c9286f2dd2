"""How the text classes pickle: under their public names, with a format version."""

from typing import Any

FORMAT = 1


class Versioned:
    """A subclass sets ``__module__`` to its public home, and may override what is kept."""

    def _state(self) -> dict[str, Any]:
        return vars(self)

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state)

    def __getstate__(self) -> tuple[int, dict[str, Any]]:
        return FORMAT, self._state()

    def __setstate__(self, saved: tuple[int, dict[str, Any]]) -> None:
        version, state = saved
        if version > FORMAT:
            raise ValueError(
                f"This {type(self).__name__} was saved in format {version}, and this tensorlab "
                f"reads up to {FORMAT}. Upgrade tensorlab to load it."
            )
        self._restore(state)
