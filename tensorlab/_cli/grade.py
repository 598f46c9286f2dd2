"""``tensorlab grade``: run notebooks afresh, and count the exercises that pass."""

import csv
import json
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from tensorlab._cli import installation, running
from tensorlab._learn.exercises import catalogue

# Each cell that hangs or crashes costs a new kernel, and a run from the top without it.
MOST_STUCK_CELLS = 3
COLUMNS = ["notebook", "passed", "total", "passed_exercises", "remaining_exercises", "notes"]


class Report(NamedTuple):
    passed: list[str]
    remaining: list[str]
    notes: list[str]
    readable: bool = True


class Cell(NamedTuple):
    code: str
    may_raise: bool  # Each chapter walks into an error on purpose.


def _code_cells(path: Path) -> list[Cell]:
    return [
        Cell(
            "".join(cell["source"]), "raises-exception" in cell.get("metadata", {}).get("tags", [])
        )
        for cell in json.loads(path.read_bytes())["cells"]
        if cell["cell_type"] == "code"
    ]


def _run_cells(cells: list[Cell], seconds: float) -> tuple[dict[str, bool], list[str]]:
    """What was checked and whether it passed, and what went wrong on the way."""
    checked: dict[str, bool] = {}
    stuck: dict[int, str] = {}
    while True:
        raised, number = [], 0
        try:
            with running.fresh_kernel() as kernel:
                for number, cell in enumerate(cells, 1):
                    if number in stuck:
                        continue
                    if not kernel.run(cell.code, seconds) and not cell.may_raise:
                        raised.append(number)
                    for id, passed in kernel.checked(seconds).items():
                        checked[id] = checked.get(id, False) or passed is True
        except running.Stuck as reason:
            stuck[number] = f"cell {number} {reason}" if number else "the kernel did not start"
            if number and len(stuck) <= MOST_STUCK_CELLS:
                continue
            return checked, [*stuck.values(), "the rest was not run"]
        return checked, [*stuck.values(), *(f"cell {number} raised an error" for number in raised)]


def grade(path: Path, seconds: float) -> Report:
    try:
        cells = _code_cells(path)
    except OSError as error:
        return Report([], [], [f"not read: {error.strerror}"], readable=False)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Report([], [], ["not read: this is not a notebook"], readable=False)
    checked, notes = _run_cells(cells, seconds)
    # A chapter counts whole, so deleting a hard exercise does not raise the score.
    source, course = "\n".join(cell.code for cell in cells), catalogue.exercises()
    chapters = {
        each._chapter
        for each in course
        if each.id in checked or any(f"exercise({q}{each.id}{q})" in source for q in "\"'")
    }
    ids = [each.id for each in course if each._chapter in chapters]
    return Report(
        [id for id in ids if checked.get(id)], [id for id in ids if not checked.get(id)], notes
    )


def _notebooks(paths: list[Path]) -> list[Path]:
    found = []
    for path in paths:
        inside = [
            each
            for each in sorted(path.rglob("*.ipynb"))
            if not any(part.startswith(".") for part in each.relative_to(path).parts)
        ]
        if path.is_dir() and not inside:
            raise installation.CommandError(f"there is no notebook in {path}.")
        found += inside or [path]
    return found


def _printable(path: Path) -> str:
    """A student chose this name, and it is going to a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(path))


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def run(paths: list[Path], table: Path | None, seconds: float) -> int:
    installation.require_notebooks_extra()
    notebooks = _notebooks(paths)
    if table and table.suffix == ".ipynb":
        raise installation.CommandError(f"--csv would write over {table}. Name a .csv file.")
    reports = []
    with ExitStack() as stack:
        if table:  # Opened first, so that a bad path is found before the class is graded.
            # Excel needs the byte-order mark to read UTF-8.
            file = stack.enter_context(
                table.open("w", encoding="utf-8-sig", newline="", buffering=1)
            )
            rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            rows.writerow(COLUMNS)
        print("This runs the code in each notebook, with your permissions.\n", flush=True)
        for path in notebooks:
            reports.append(report := grade(path, seconds))
            name, passed = _printable(path), len(report.passed)
            total, notes = passed + len(report.remaining), "; ".join(report.notes)
            print(f"{name}: {passed} of {total} exercises passed", flush=True)
            for label, text in (("to do", ", ".join(report.remaining)), ("notes", notes)):
                if text:
                    print(f"  {label}: {text}", flush=True)
            if table:
                lists = [" ".join(report.passed), " ".join(report.remaining)]
                rows.writerow([as_text(name), passed, total, *lists, notes])
    return 0 if all(report.readable for report in reports) else 1
