"""``tensorlab grade``: run notebooks afresh, and count the exercises that pass."""

from pathlib import Path
from typing import NamedTuple

from tensorlab._cli import installation, marks, running, submissions
from tensorlab._cli.submissions import Cell, Notebook
from tensorlab._learn.exercises import catalogue

# Each cell that hangs or crashes costs a new kernel, and a run from the top without it.
MOST_STUCK_CELLS = 3


class Report(NamedTuple):
    chapters: list[int]
    passed: list[str]
    remaining: list[str]
    notes: list[str]
    was_run: bool = True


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
            if number == 0:  # The fault is this machine's, and must not become anyone's mark.
                raise
            stuck[number] = f"cell {number} {reason}"
            if len(stuck) <= MOST_STUCK_CELLS:
                continue
            return checked, [*stuck.values(), "the rest was not run"]
        return checked, [*stuck.values(), *(f"cell {number} raised an error" for number in raised)]


def _exercises_set(chapter: int, edition: int, tried: set[str]) -> list[str]:
    """A chapter counts whole, so deleting a hard exercise does not raise the score.

    But a copy of an earlier edition keeps its total, unless it has taken up a later exercise.
    """
    editions = {each.id: each._spec.edition for each in catalogue.exercises(chapter)}
    latest = max([edition, *(editions[id] for id in tried & editions.keys())])
    return [id for id in editions if editions[id] <= latest]


def _report(notebook: Notebook, checked: dict[str, bool], notes: list[str]) -> Report:
    chapter_of = {each.id: each._chapter for each in catalogue.exercises()}
    written = {id for cell in notebook.cells for id in submissions.written_checks(cell.code)}
    tried = written.union(checked) & chapter_of.keys()
    visited = {chapter_of[id] for id in tried}
    # A copy of a chapter is marked on that chapter alone, whatever else was tried in it.
    chapters = sorted(visited & notebook.chapters or visited)
    ids = [id for chapter in chapters for id in _exercises_set(chapter, notebook.edition, tried)]
    if others := [id for id in chapter_of if id in checked and id not in ids]:
        notes = [f"from another chapter, and not counted: {' '.join(others)}", *notes]
    if not ids:
        notes = ["no exercise in this notebook", *notes]
    passed = [id for id in ids if checked.get(id)]
    return Report(chapters, passed, [id for id in ids if id not in passed], notes)


def grade(path: Path, seconds: float) -> Report:
    try:
        notebook = submissions.read(path)
    except OSError as error:
        return Report([], [], [], [f"not read: {error.strerror}"], was_run=False)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return Report([], [], [], ["not read: this is not a notebook"], was_run=False)
    try:
        return _report(notebook, *_run_cells(notebook.cells, seconds))
    except running.Stuck:
        note = "not run: the kernel did not start. Try `tensorlab doctor`."
        return Report([], [], [], [note], was_run=False)


def _printable(name: str) -> str:
    """A student chose this name, and it is going to a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in name)


def _row(submission: submissions.Submission, report: Report) -> marks.Row:
    chapters, total = report.chapters, len(report.passed) + len(report.remaining)
    return marks.Row(
        notebook=_printable(str(submission.path)),
        passed=len(report.passed) if total else None,
        total=total or None,
        passed_exercises=" ".join(report.passed),
        remaining_exercises=" ".join(report.remaining),
        notes="; ".join(report.notes),
        student=_printable(submission.student),
        chapter=chapters[0] if len(chapters) == 1 else " ".join(map(str, chapters)),
    )


def _summary(row: marks.Row) -> str:
    if not row.total:
        return f"{row.notebook}: {row.notes}"
    details = {"to do": row.remaining_exercises.replace(" ", ", "), "notes": row.notes}
    lines = [f"  {label}: {text}" for label, text in details.items() if text]
    return "\n".join([f"{row.notebook}: {row.passed} of {row.total} exercises passed", *lines])


def run(paths: list[Path], table: Path | None, seconds: float) -> int:
    installation.require_notebooks_extra()
    found = submissions.find(paths)
    if table:
        marks.check_destination(table, [each.path for each in found])
    print("This runs the code in each notebook, with your permissions.\n", flush=True)
    reports, rows = [], []
    for submission in found:
        reports.append(grade(submission.path, seconds))
        rows.append(_row(submission, reports[-1]))
        print(_summary(rows[-1]), flush=True)
    if table:
        marks.save(table, rows)
    return 0 if all(report.was_run for report in reports) else 1
