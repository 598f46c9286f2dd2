"""Shapes, text, colours and layout, from which every diagram is put together."""

import re
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PURPLE = "#0072b2", "#e69f00", "#009e73", "#cc79a7"
SKY, RED, YELLOW, GREY = "#56b4e9", "#d55e00", "#f0e442", "#8b949e"
PALE = "#edf1f5"
HUES = (SKY, ORANGE, "#2fbf95", PURPLE, YELLOW, "#f08a5d")  # Light enough to carry dark text.
WIDTH = 720  # What fits a notebook on a laptop's screen.
MARGIN = 14

# A picture brings its own background, so it can be read even where the page's theme is hidden
# from it. Cells are light on both themes, and the text in them is always dark.
THEMED = (  # Selector, property, on a light page, on a dark one.
    (".ink,.title", "fill", "#1f2933", "#e6edf3"),
    (".dim,.small", "fill", "#59636e", "#9da7b3"),
    (".backdrop", "fill", "#fff", "#1b1f24"),
    (".backdrop,.rule", "stroke", "#d8dee4", "#3d444d"),
    (".pen", "stroke", "#1f2933", "#e6edf3"),
)
STYLE = (
    "text{font:12px ui-monospace,Menlo,Consolas,DejaVu Sans Mono,monospace;fill:#1f2933;"
    "white-space:pre}.title{font-weight:700;font-size:13px}.small,.fine{font-size:10px}"
    ".pen,.rule{fill:none}.v{text-anchor:middle}"
    + "".join(f"{which}{{{what}:{light}}}" for which, what, light, _ in THEMED)
    + "@media(prefers-color-scheme:dark){"
    + "".join(f"{which}{{{what}:{dark}}}" for which, what, _, dark in THEMED)
    + "}"
)
# In an <img>, that query asks about the page. In SVG that is part of the page it asks about the
# computer, and it is light-dark() that follows the page.
LIVE_STYLE = "".join(
    f"{which}{{{what}:light-dark({light},{dark})}}" for which, what, light, dark in THEMED
)
FONT_SIZES = {"title": 13, "small": 10}


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float


@dataclass
class Figure:
    """A piece of SVG of known size. ``boxes`` remembers where its cells ended up."""

    width: float = 0
    height: float = 0
    body: str = ""
    boxes: dict[Hashable, Box] = field(default_factory=dict)

    def place(self, other: "Figure", x: float, y: float) -> None:
        self.body += (
            tag("g", other.body, transform=f"translate({x:g} {y:g})") if x or y else other.body
        )
        self.width = max(self.width, x + other.width)
        self.height = max(self.height, y + other.height)
        for key, box in other.boxes.items():
            self.boxes[key] = box._replace(x=box.x + x, y=box.y + y)


def tag(name: str, content: str = "", /, **attributes: Any) -> str:
    """An element. ``content`` is markup; users' text goes through ``text``."""
    written = "".join(
        f" {key.rstrip('_').replace('_', '-')}='{value if isinstance(value, str) else format(value, 'g')}'"
        for key, value in attributes.items()
        if value is not None
    )
    return f"<{name}{written}>{content}</{name}>" if content else f"<{name}{written}/>"


def printable(words: str) -> str:
    """Control characters are not allowed in XML, so they are spelt out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in words)


def columns(words: str) -> int:
    """How many terminal columns the words take: Chinese characters take two."""
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in words)


def text_width(words: str, style: str = "ink") -> int:
    return round(columns(printable(words)) * 0.605 * FONT_SIZES.get(style, 12))


def text(x: float, y: float, words: str, style: str = "ink", anchor: str | None = None) -> str:
    """Text on the baseline ``y``. The styles are ink, title, dim, small, and v for a cell's value."""
    content = escape(printable(words), quote=False)
    return tag("text", content, x=x, y=y, class_=style, text_anchor=anchor) if words else ""


def rect(box: Box, fill: str | None, rx: float = 4, **attributes: Any) -> str:
    return tag("rect", **box._asdict(), rx=rx or None, fill=fill, **attributes)


def label(words: str, style: str = "ink") -> Figure:
    return Figure(text_width(words, style), 16, text(0, 12, words, style))


def swatch(fill: str, words: str) -> Figure:
    """One entry of a legend."""
    return Figure(
        text_width(words) + 17, 16, rect(Box(0, 2, 12, 12), fill, 3) + text(17, 12, words)
    )


def paragraph(words: str, width: float, style: str = "dim") -> Figure:
    tied = re.sub(r" (?=\d)", "\0", words)  # An index such as [2, 1] stays on one line.
    lines = [
        line.replace("\0", " ")
        for part in tied.splitlines()
        for line in textwrap.wrap(part, int(width / 7.3))
    ]
    return column([label(line, style) for line in lines], gap=1)


def column(figures: Iterable[Figure], gap: float = 6) -> Figure:
    whole = Figure()
    for figure in figures:
        if figure.height:
            whole.place(figure, 0, whole.height + gap if whole.height else 0)
    return whole


def row(figures: Sequence[Figure], gap: float = 30, width: float = WIDTH) -> Figure:
    """Side by side, going on to a new line where ``width`` is used up."""
    lines = [Figure()]
    for figure in figures:
        if lines[-1].width and lines[-1].width + gap + figure.width > width:
            lines.append(Figure())
        lines[-1].place(figure, lines[-1].width + gap if lines[-1].width else 0, 0)
    return column(lines, gap=min(gap, 16))


def mix(first: str, second: str, share: float) -> str:
    """The colour ``share`` of the way from the first to the second."""
    pairs = zip(bytes.fromhex(first[1:]), bytes.fromhex(second[1:]), strict=True)
    return "#" + bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def document(figure: Figure, alt: str) -> str:
    """The figure on its backdrop, as a whole SVG file."""
    width, height = round(figure.width) + 2 * MARGIN, round(figure.height) + 2 * MARGIN
    parts = (
        tag("title", escape(printable(alt), quote=False)),
        tag("style", STYLE),
        rect(Box(0.5, 0.5, width - 1, height - 1), None, rx=8, class_="backdrop"),
        tag("g", figure.body, transform=f"translate({MARGIN} {MARGIN})"),
    )
    return tag(
        "svg",
        "".join(parts),
        xmlns="http://www.w3.org/2000/svg",
        width=width,
        height=height,
        viewBox=f"0 0 {width} {height}",
        role="img",
    )
