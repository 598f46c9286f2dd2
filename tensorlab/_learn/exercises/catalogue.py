"""Finding exercises, and what a learner can do with one."""

import ast
import difflib
import html
import importlib
import inspect
from functools import cache
from pathlib import Path
from typing import Any

from tensorlab._learn.exercises import answers, checking, notes, progress
from tensorlab._learn.exercises.authoring import Spec
from tensorlab._learn.exercises.echo import shown_if_discarded
from tensorlab._learn.exercises.result import Result

# Whether each exercise that was checked in this process has ever passed. `tensorlab grade` reads it.
CHECKED: dict[str, bool] = {}


class Exercise:
    """One exercise of the course. ``learn.exercise(id)`` finds it."""

    def __init__(self, spec: Spec, chapter: int) -> None:
        self._spec, self._chapter, self._hints_given = spec, chapter, 0

    @property
    def id(self) -> str:
        return self._spec.id

    def check(self, fn: Any) -> Result:
        """Try ``fn`` on seeded and edge inputs. The result has ``.passed``, and shows what went wrong."""
        result = checking.check(self._spec, fn)
        CHECKED[self.id] = result.passed or CHECKED.get(self.id, False)
        progress.record(self.id, result.passed)
        return shown_if_discarded(result)

    def hint(self, number: int | None = None) -> notes.Note:
        """A nudge the first time, and a stronger one the second; or ask for hint 1 or 2."""
        if number is None:
            number = self._hints_given % 2 + 1
            self._hints_given += 1
        if number not in (1, 2):
            raise ValueError(f"There is no hint {number!r}. Ask for 1 or 2, or for .solution().")
        return shown_if_discarded(notes.Note(f"Hint {number} of 2", self._spec.hints[number - 1]))

    def solution(self) -> notes.Note:
        """One right answer, and why it works."""
        paragraphs = inspect.getdoc(answers.python_function(self._spec.solution)) or ""
        text = "\n\n".join(part.replace("\n", " ") for part in paragraphs.split("\n\n"))
        return shown_if_discarded(notes.Note("A solution", text, solution_source(self._spec)))

    def __repr__(self) -> str:
        return f"{self.id} (chapter {self._chapter}): {self._spec.task}"

    def _repr_html_(self) -> str:
        heading = f"{self.id} (chapter {self._chapter})"
        return notes.box(notes.CALM, heading, notes.paragraph(self._spec.task))


def solution_source(spec: Spec) -> str:
    """The solution as a learner would write it: without its declaration, types and docstring."""
    found = answers.definition(spec.solution)
    assert found is not None
    lines, tree = found
    decorators = [f"@{ast.unparse(each)}" for each in tree.decorator_list[1:]]
    if spec.kernel and not decorators:
        decorators = [f"@{spec.kernel}"]
    for argument in ast.walk(tree):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    for inner in tree.body:
        if isinstance(inner, ast.FunctionDef):
            lines[inner.lineno - 1] = f"    def {inner.name}({ast.unparse(inner.args)}):"
    body = "\n".join(lines[tree.body[0].end_lineno :]).strip("\n")
    return "\n".join([*decorators, f"def {tree.name}({ast.unparse(tree.args)}):", body])


class Exercises(list[Exercise]):
    """A list of exercises, which shows whether the latest check of each one passed."""

    def __repr__(self) -> str:
        passed = [progress.has_passed(each.id) for each in self]
        rows = [
            f"{'passed' if done else 'to do':6}  {each._chapter:2}  {each.id}"
            for each, done in zip(self, passed, strict=True)
        ]
        return "\n".join([f"{sum(passed)} of {len(self)} passed", *rows])

    def _repr_html_(self) -> str | None:
        """A row for each chapter. One chapter's exercises read better as the plain list."""
        chapters: dict[int, dict[str, bool]] = {}
        for each in self:
            chapters.setdefault(each._chapter, {})[each.id] = progress.has_passed(each.id)
        if len(chapters) < 2:
            return None
        passed = sum(sum(verdicts.values()) for verdicts in chapters.values())
        rows = "".join(_chapter_row(*item) for item in chapters.items())
        style = "display:grid;grid-template-columns:repeat(3,max-content) auto;gap:.2em 1.2em"
        body = f'<div style="{style};margin:.35em 0">{rows}</div>'
        return notes.box(notes.CALM, f"{passed} of {len(self)} exercises passed", body)


def _chapter_row(chapter: int, verdicts: dict[str, bool]) -> str:
    marks = "".join(
        f'<span title="{html.escape(id)}" style="color:{notes.RIGHT if passed else notes.CALM}">'
        f"{'●' if passed else '○'}</span>"
        for id, passed in verdicts.items()
    )
    remaining = [id for id, passed in verdicts.items() if not passed]
    passed = len(verdicts) - len(remaining)
    status = "" if not passed else f"next: {html.escape(remaining[0])}" if remaining else "finished"
    cells = [f"Chapter {chapter}", marks, f"{passed} of {len(verdicts)}", status]
    return "".join(f"<div>{cell}</div>" for cell in cells)


def _modules() -> dict[int, Path]:
    paths = sorted(Path(__file__).parent.glob("chapter[0-9][0-9].py"))
    return {int(path.stem[-2:]): path for path in paths}


@cache
def _load(chapter: int) -> tuple[Exercise, ...]:
    module = importlib.import_module(f"{__package__}.chapter{chapter:02}")
    return tuple(Exercise(spec, chapter) for spec in vars(module).values() if type(spec) is Spec)


def exercises(chapter: int | None = None) -> Exercises:
    """Every exercise in the order of the course, or those of one chapter.

    >>> from tensorlab import learn
    >>> learn.exercises(1)[0].id
    'last-element'
    """
    chapters = list(_modules())
    if chapter is not None and chapter not in chapters:
        raise ValueError(f"There is no chapter {chapter!r}. The chapters are {chapters}.")
    return Exercises(each for n in chapters if chapter in (None, n) for each in _load(n))


def exercise(id: str) -> Exercise:
    """The exercise with this id: ``.check(fn)`` your answer, or ask for a ``.hint()`` or the ``.solution()``.

    >>> from tensorlab import learn
    >>> learn.exercise("last-element").check(lambda x: x[-1, -1]).passed
    True
    """
    for chapter, path in _modules().items():
        if f'"{id}"' in path.read_text("utf-8"):  # So that no other chapter is imported.
            for each in _load(chapter):
                if each.id == id:
                    return each
    close = difflib.get_close_matches(str(id), [each.id for each in exercises()], n=1)
    advice = f"Did you mean {close[0]!r}?" if close else "learn.exercises() lists them."
    raise ValueError(f"There is no exercise {id!r}. {advice}")
