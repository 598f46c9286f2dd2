"""What was handed in: which notebooks, by whom, and for which chapter."""

import ast
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tensorlab._cli import installation
from tensorlab._cli.lab import DEFAULT_FOLDER


class Submission(NamedTuple):
    path: Path
    student: str


class Cell(NamedTuple):
    code: str
    may_raise: bool  # Each chapter walks into an error on purpose.


class Notebook(NamedTuple):
    cells: list[Cell]
    chapters: set[int]  # Those that its headings or its file's name say that it is a copy of.
    edition: int  # Of its chapter, from the heading cell's metadata. The first edition has none.


def _student(notebook: Path, subfolders: tuple[str, ...]) -> str:
    """The first subfolder of the folder that was named, or else the notebook's own folder."""
    folders = [*subfolders, *reversed(notebook.parent.resolve().parts)]
    return next(name for name in folders if name != DEFAULT_FOLDER)


def find(paths: list[Path]) -> list[Submission]:
    found = []
    for path in paths:
        if not path.is_dir():
            found.append(Submission(path, _student(path, ())))
            continue
        inside = [
            Submission(each, _student(each, each.relative_to(path).parts[:-1]))
            for each in sorted(path.rglob("*.ipynb"))
            if not any(part.startswith(".") for part in each.relative_to(path).parts)
        ]
        if not inside:
            raise installation.CommandError(f"there is no notebook in {path}.")
        found += inside
    return found


def read(path: Path) -> Notebook:
    names = [chapter.stem for chapter in installation.chapters()]
    cells, chapters, edition = [], {int(name[:2]) for name in names if name in path.name}, 1
    for cell in json.loads(path.read_bytes())["cells"]:
        source, metadata = "".join(cell["source"]), cell.get("metadata", {})
        match metadata:
            case {"tensorlab": {"edition": int(marked)}}:
                edition = max(edition, marked)
        if cell["cell_type"] == "code":
            cells.append(Cell(source, "raises-exception" in metadata.get("tags", [])))
        elif heading := re.match(r"# (\d\d?)\. ", source):
            chapters.add(int(heading[1]))
    return Notebook(cells, chapters, edition)


def written_checks(code: str) -> Iterator[str]:
    """The id in each ``exercise(id).check(...)`` of a cell, even one that a mistake keeps from running."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        yield from re.findall(r"""^\s*[\w.]*exercise\(["']([\w-]+)["']\)\.check\(""", code, re.M)
        return
    for node in nodes:
        match node:
            case ast.Attribute(
                ast.Call(
                    ast.Attribute(attr="exercise") | ast.Name("exercise"), [ast.Constant(str(id))]
                ),
                "check",
            ):
                yield id
