"""The boxes in which tasks, hints, solutions and verdicts are shown."""

import html
import re

from tensorlab._learn.pictures.code import highlighted

_CODE = re.compile(r"`([^`\n]+)`")
# From Okabe and Ito's palette. The heading says the same in words.
CALM, RIGHT, WRONG, HELP = "#8a8a8a", "#009e73", "#d55e00", "#0072b2"


def paragraph(text: str) -> str:
    """Text stays text, but for what is in backticks, which is set as code."""
    marked = _CODE.sub(r"<code>\1</code>", html.escape(text, quote=False))
    return f'<div style="margin:.35em 0;white-space:pre-wrap">{marked}</div>'


def listing(text: str) -> str:
    style = "margin:.35em 0;overflow-x:auto;background:none;font-family:monospace"
    return f'<pre style="{style}">{html.escape(text, quote=False)}</pre>'


def box(colour: str, heading: str, body: str) -> str:
    style = (
        f"border-left:4px solid {colour};background:{colour}14;padding:.4em .8em;text-align:left"
    )
    return f'<div style="{style}"><b>{html.escape(heading)}</b>{body}</div>'


class Note:
    """A heading and some text, perhaps with code, for a notebook or a terminal."""

    def __init__(self, heading: str, text: str, code: str = "") -> None:
        self._heading, self._text, self._code = heading, text, code

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self._heading, self._code, self._text]))

    def _repr_html_(self) -> str:
        code = highlighted(self._code) if self._code else ""
        return box(HELP, self._heading, code + paragraph(self._text))
