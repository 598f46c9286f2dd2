"""The verdict on an answer, as text and as a picture."""

import reprlib
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.tensor import Composite
from tensorlab._learn.draw import draw
from tensorlab._learn.exercises import notes
from tensorlab._learn.exercises.authoring import Array, Spec
from tensorlab._tensor.tensor import Tensor

_PRINTED_LIMIT = 2000
_MOST_DRAWN = 1_000_000  # Elements. A broadcast view can have more than could ever be read.
_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxdict = 16
_brief.maxstring, _brief.maxother = 120, 400


class Evidence(NamedTuple):
    """One failing case."""

    message: str
    inputs: dict[str, Any]
    results: dict[str, Any]  # "yours", unless the answer raised, and "expected".
    wrong: Array | None
    printed: str


def _line(name: str, value: Any) -> str:
    if not isinstance(value, np.ndarray | np.generic):
        return f"{name} = {_brief.repr(value)}"
    value = np.asarray(value)
    values = np.array2string(value, prefix=f"{name} = ", threshold=100, separator=", ")
    return f"{name} = {values}  ({value.dtype}, shape {value.shape})"


def _can_be_drawn(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "biufcOSU" and value.size <= _MOST_DRAWN
    return isinstance(value, Composite) or (type(value) is Tensor and value._data is not None)


def _picture(values: dict[str, Any], wrong: Array | None) -> str:
    """Tensors and arrays are drawn, with the wrong cells marked. The rest is written out."""
    drawn = {name: value for name, value in values.items() if _can_be_drawn(value)}
    lines = [_line(name, value) for name, value in values.items() if name not in drawn]
    page = notes.listing("\n".join(lines)) if lines else ""
    if drawn:
        # Not an identifier, so that no argument's name is taken for one of draw's own.
        titles = {f"{name} ": value for name, value in drawn.items()}
        marks = {} if wrong is None else {"yours ": wrong}
        page += draw(mark=marks, digits=6, **titles)._repr_html_()
    return page


class Result:
    """What ``check`` found. ``passed`` is the verdict; showing or printing it gives the reasons."""

    passed: bool

    def __init__(
        self, colour: str, heading: str, *paragraphs: str, evidence: Evidence | None = None
    ) -> None:
        self.passed = colour == notes.RIGHT
        self._colour, self._heading = colour, heading
        self._started = colour != notes.CALM
        self._paragraphs, self._evidence = paragraphs, evidence

    @classmethod
    def _not_started(cls, spec: Spec) -> "Result":
        return cls(
            notes.CALM,
            "Not started",
            "Replace the `...` with your answer and run this cell again. "
            f'Stuck? Try `learn.exercise("{spec.id}").hint()`.',
        )

    @classmethod
    def _passed(cls, spec: Spec, count: int) -> "Result":
        compare = f'Compare with `learn.exercise("{spec.id}").solution()`.'
        return cls(notes.RIGHT, "Passed", f"Right on all {count} cases. {compare}")

    @classmethod
    def _failed(
        cls, spec: Spec, reason: str, diagnosis: str | None = None, evidence: Evidence | None = None
    ) -> "Result":
        return cls(notes.WRONG, "Not yet", *filter(None, [diagnosis, reason]), evidence=evidence)

    def __bool__(self) -> bool:
        return self.passed

    def _printed(self) -> str:
        printed = self._evidence.printed.rstrip() if self._evidence else ""
        return printed and f"Your function printed:\n{printed[:_PRINTED_LIMIT]}"

    def __getstate__(self) -> dict[str, Any]:
        """It leaves the checker's process as text: what an answer returned may not travel."""
        return vars(self) | {"_text": self._text, "_page": self._page, "_evidence": None}

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._page

    @cached_property
    def _text(self) -> str:
        lines = [f"{self._heading}. " + "\n".join(self._paragraphs)]
        if found := self._evidence:
            values = [_line(*item) for item in (found.inputs | found.results).items()]
            lines += [found.message, *values, self._printed()]
        return "\n".join(filter(None, lines))

    @cached_property
    def _page(self) -> str:
        body = "".join(map(notes.paragraph, self._paragraphs))
        if found := self._evidence:
            body += notes.paragraph(found.message)
            body += _picture(found.inputs | found.results, found.wrong)
            body += self._printed() and notes.listing(self._printed())
        return notes.box(self._colour, self._heading, body)
