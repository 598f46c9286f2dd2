"""A learner's own copies of the chapters. Nothing that they have changed is ever written over."""

import hashlib
import json
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tensorlab._cli.installation import CommandError

# For each chapter, the digest of the last original that the folder was given.
RECORD = ".tensorlab.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _read_record(folder: Path) -> dict[str, str]:
    """Without a record every copy counts as edited, which is the safe side."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["given"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all: half a chapter would pass for an edited one, and be kept."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _holds(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _names_beside(path: Path) -> Iterator[Path]:
    yield path.with_suffix(".new.ipynb")
    yield from (path.with_suffix(f".new{number}.ipynb") for number in count(2))


def update(originals: list[Path], folder: Path) -> list[str]:
    """Bring ``folder`` up to date, and return what the learner should be told."""
    if folder.resolve() == originals[0].parent.resolve():
        raise CommandError(f"{folder} holds the originals. Name another folder to work in.")
    if folder.exists() and not folder.is_dir():
        raise CommandError(f"{folder} is a file. Name a folder to work in.")
    folder.mkdir(parents=True, exist_ok=True)
    given, news, copied = _read_record(folder), [], 0
    for original in originals:
        content, copy = original.read_bytes(), folder / original.name
        latest, previous, held = _digest(content), given.get(original.name), _holds(copy)
        if not os.path.lexists(copy):
            _write(copy, content)
            copied += 1
        elif latest in (held, previous):
            pass
        elif held is not None and held == previous:
            _write(copy, content)
            news.append(f"Updated {copy.name}, which you had not changed.")
        else:
            beside = next(
                path
                for path in _names_beside(copy)
                if not os.path.lexists(path) or _holds(path) == latest
            )
            _write(beside, content)
            news.append(f"Kept your {copy.name}. The new version is beside it, as {beside.name}.")
        given[original.name] = latest
    _write(folder / RECORD, json.dumps({"format": 1, "given": given}, indent=1).encode())
    if copied:
        news.insert(0, f"Copied {copied} of {len(originals)} notebooks.")
    return news
