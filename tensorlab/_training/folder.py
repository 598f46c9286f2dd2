"""A folder of checkpoints: the small text file that names the newest, and dropping old ones."""

import os
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tensorlab._training import archive

STATE_FILE = "checkpoint"
_LINE = re.compile(rb'^(model_checkpoint_path|all_model_checkpoint_paths): *"(.*)"\s*$', re.M)


class CheckpointState(NamedTuple):
    model_checkpoint_path: str
    all_model_checkpoint_paths: list[str]

    def __str__(self) -> str:
        newest, paths = self
        lines = [("model_checkpoint_path", newest)]
        lines += [("all_model_checkpoint_paths", path) for path in paths]
        return "".join(f'{key}: "{_escaped(path)}"\n' for key, path in lines)


def _escaped(path: str) -> str:
    return os.fsencode(path).decode("latin-1").encode("unicode_escape").decode().replace('"', r"\"")


def _unescaped(text: bytes) -> str:
    return os.fsdecode(text.decode("unicode_escape", "replace").encode("latin-1", "replace"))


def get_checkpoint_state(
    checkpoint_dir: Any, latest_filename: str | None = None
) -> CheckpointState | None:
    """A folder's ``model_checkpoint_path`` and ``all_model_checkpoint_paths``, or None.

    >>> print(tl.train.get_checkpoint_state("no such folder"))
    None
    """
    file = Path(checkpoint_dir, latest_filename or STATE_FILE)
    newest, paths = None, []
    for key, text in _LINE.findall(file.read_bytes() if file.is_file() else b""):
        path = os.path.join(checkpoint_dir, _unescaped(text))
        if key == b"model_checkpoint_path":
            newest = path
        else:
            paths.append(path)
    return None if newest is None else CheckpointState(newest, paths)


def latest_checkpoint(checkpoint_dir: Any, latest_filename: str | None = None) -> str | None:
    """The path to restore a folder's newest checkpoint from, or None if it has none.

    >>> print(tl.train.latest_checkpoint("no such folder"))
    None
    """
    state = get_checkpoint_state(checkpoint_dir, latest_filename)
    return state[0] if state and archive.exists(state[0]) else None


def write_state(paths: list[str], filename: str | None = None) -> None:
    """Note these beside the last, which is the newest. Relative paths let the folder be moved."""
    folder = os.path.dirname(paths[-1]) or "."
    names = [os.path.relpath(path, folder) for path in paths]
    with archive.replacing(Path(folder, filename or STATE_FILE)) as file:
        file.write(str(CheckpointState(names[-1], names)).encode())


class Recent:
    """The newest few checkpoints. Older ones are deleted, but for one in every so many hours."""

    def __init__(self, count: int | None, hours: float | None, paths: Iterable[str] = ()) -> None:
        self.paths, self._count = list(paths), count
        self._interval, self._last_spared = (hours or float("inf")) * 3600, time.time()

    def add(self, path: str, state_file: str | None = None) -> None:
        same = os.path.abspath(path)
        paths = [*(each for each in self.paths if os.path.abspath(each) != same), path]
        cut = -self._count if self._count else 0
        self.paths = paths[cut:]
        write_state(self.paths, state_file)  # First, so that it never names a deleted file.
        for file in (Path(each + archive.SUFFIX) for each in paths[:cut]):
            if file.exists() and file.stat().st_mtime >= self._last_spared + self._interval:
                self._last_spared = file.stat().st_mtime
            else:
                file.unlink(missing_ok=True)
