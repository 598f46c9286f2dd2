"""Whether each exercise's latest check passed, kept in the course folder.

Each exercise has a small file of its own, which is replaced whole. So two kernels need no lock to
write at once, and a damaged file cannot take another exercise's verdict with it.
"""

import json
import warnings
from pathlib import Path

from tensorlab._learn import course_folder

FOLDER = ".tensorlab-progress"
FORMAT = 1

# The verdicts of this process that no file holds.
_unsaved: dict[Path | str, bool] = {}
_in_memory_only = False


def keep_in_memory() -> None:
    """For a process that runs a notebook on the learner's behalf, and so must leave no trace."""
    global _in_memory_only
    _in_memory_only = True


def _path(id: str) -> Path | None:
    course = None if _in_memory_only else course_folder.find()
    return course and course / FOLDER / f"{id}.json"


def _read(path: Path) -> tuple[int, bool]:
    """A file's format and verdict. A missing or damaged one counts as not passed."""
    try:
        stored = json.loads(path.read_bytes())
        return int(stored["format"]), stored.get("passed") is True
    except (OSError, ValueError, KeyError, TypeError):
        return FORMAT, False


def has_passed(id: str) -> bool:
    path = _path(id)
    return _unsaved.get(path or id, path is not None and _read(path)[1])


def record(id: str, passed: bool) -> None:
    path = _path(id)
    _unsaved[path or id] = passed
    if path is None:
        return
    if _read(path)[0] > FORMAT:
        reason = "a newer tensorlab wrote that file. Upgrade to go on saving progress"
    else:
        try:
            path.parent.mkdir(exist_ok=True)
            stored = {"format": FORMAT, "passed": passed}
            course_folder.write_atomically(path, json.dumps(stored).encode())
        except OSError as error:
            reason = f"{error.strerror}. Fix that, and check your answer again"
        else:
            _unsaved.pop(path, None)
            return
    warnings.warn(f"This verdict was not saved in {path}: {reason}.", stacklevel=3)
