"""A learner's own copies of the chapters. Nothing that they have changed is ever written over."""

import hashlib
import json
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tensorlab._cli.fingerprints import RELEASE_0_1, fingerprint
from tensorlab._cli.installation import CommandError
from tensorlab._learn.course_folder import RECORD, write_atomically

# The record's "given" has, for each chapter, the last version that the folder was given.
# Format 1 held the SHA-256 of its bytes, and format 2 holds its fingerprint.
FORMAT = 2


def _read_record(folder: Path) -> tuple[int, dict[str, str]]:
    """Without a record every copy counts as edited, which is the safe side."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        format = int(record["format"])
        return format, dict(record["given"]) if format <= FORMAT else {}
    except (OSError, ValueError, KeyError, TypeError):
        return FORMAT, {}


def without_outputs(original: bytes) -> bytes:
    """The chapter before it is run, so that no **Predict** has its answer beneath it."""
    notebook = json.loads(original)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()


def _holds(path: Path, *versions: str | None) -> bool:
    if path.is_symlink() or not path.is_file():  # We make no links, so one is the learner's.
        return False
    content = path.read_bytes()
    names = (hashlib.sha256(content).hexdigest(), fingerprint(content))  # In either format.
    return any(name in versions for name in names if name)


def _names_beside(path: Path) -> Iterator[Path]:
    yield path.with_suffix(".new.ipynb")
    yield from (path.with_suffix(f".new{number}.ipynb") for number in count(2))


def _upgrade(copy: Path, original: bytes, previous: str | None) -> str | None:
    """Bring one existing copy up to date, and return what the learner should be told."""
    fresh = without_outputs(original)
    latest = fingerprint(fresh)
    untouched = (latest, previous, RELEASE_0_1.get(copy.name))
    if _holds(copy, latest):
        return None
    if _holds(copy, *untouched):
        write_atomically(copy, fresh)
        return f"Updated {copy.name}, which you had not changed."
    if previous in (latest, hashlib.sha256(original).hexdigest()):
        return None
    beside = next(
        path
        for path in _names_beside(copy)
        if not os.path.lexists(path) or _holds(path, *untouched)
    )
    write_atomically(beside, fresh)
    return f"Kept your {copy.name}. The new version is beside it, as {beside.name}."


def update(originals: list[Path], folder: Path) -> list[str]:
    """Bring ``folder`` up to date, and return what the learner should be told."""
    if folder.resolve() == originals[0].parent.resolve():
        raise CommandError(f"{folder} holds the originals. Name another folder to work in.")
    if folder.exists() and not folder.is_dir():
        raise CommandError(f"{folder} is a file. Name a folder to work in.")
    folder.mkdir(parents=True, exist_ok=True)
    format, given = _read_record(folder)
    if format > FORMAT:
        return ["A newer tensorlab has used this folder, so it is left as it is. Please upgrade."]
    news, copied = [], 0
    latest: dict[str, str | None] = {}
    for path in originals:
        original, copy = path.read_bytes(), folder / path.name
        fresh = without_outputs(original)
        if not os.path.lexists(copy):
            write_atomically(copy, fresh)
            copied += 1
        elif change := _upgrade(copy, original, given.get(path.name)):
            news.append(change)
        latest[path.name] = fingerprint(fresh)
    record = {"format": FORMAT, "given": given | latest}
    write_atomically(folder / RECORD, json.dumps(record, indent=1).encode())
    if copied:
        news.insert(0, f"Copied {copied} of {len(originals)} notebooks.")
    return news
