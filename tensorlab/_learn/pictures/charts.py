"""Series drawn between two axes, and bars."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.axis import Axis
from tensorlab._learn.pictures.svg import Box, Figure
from tensorlab._learn.pictures.thinning import thinned_dots, thinned_line

COLOURS = ("#2b8fd0", svg.ORANGE, svg.GREEN, svg.PURPLE, svg.RED, svg.GREY)
DASHES = (None, "7 3", "2 3", "9 3 2 3", "12 4", "4 4")  # So that colour is not the only sign.
DOTS = ("round", "square")
SIGNS = {"×": "m-4 -4l8 8m0 -8l-8 8", "▲": "m0 -5l4 8h-8z", "▼": "m0 5l4 -8h-8z"}


class Series(NamedTuple):
    """A histogram's ``x`` are the edges of its bins, and its ``y`` their counts."""

    name: str
    kind: str
    x: Array
    y: Array


class Bar(NamedTuple):
    group: str
    name: str
    value: float
    series: int


def _stroke(path: str, number: int, width: float = 2, fill_opacity: float = 0) -> str:
    return svg.tag(
        "path",
        d=path,
        fill=COLOURS[number % 6] if fill_opacity else "none",
        fill_opacity=fill_opacity or None,
        stroke=COLOURS[number % 6],
        stroke_width=width,
        stroke_linejoin="round",
        stroke_dasharray=None if fill_opacity else DASHES[number % 6],
    )


def _dots(x: Array, y: Array, number: int, opacity: float | None = None) -> str:
    return svg.tag(
        "path",
        d="".join(dict.fromkeys(f"M{a:g},{b:g}h0" for a, b in zip(x, y, strict=True))),
        stroke=COLOURS[number % 6],
        stroke_width=6 if len(x) <= 100 else 3.5,
        stroke_linecap=DOTS[number % 2],
        opacity=opacity,
    )


def _histogram(series: Series, number: int, across: Axis, up: Axis) -> str:
    floor, heights = np.clip(up.length - up.place(0), 0, up.length), up.length - up.place(series.y)
    edges, heights = across.place(series.x), np.where(series.y > 0, heights, floor)
    outline = "".join(f"H{x:g}V{y:g}" for x, y in zip(edges, [*heights, floor], strict=True))
    return _stroke(f"M{edges[0]:g},{floor:g}{outline}", number, 1.5, 0.35)


def _points(series: Series, number: int, across: Axis, up: Axis) -> tuple[str, int]:
    """A line or its dots, and how many points thinning left out."""
    offsets = np.flatnonzero(across.can_show(series.x) & up.can_show(series.y))
    x, y = across.place(series.x[offsets]), up.length - up.place(series.y[offsets])
    if series.kind == "scatter":
        inside = ~(across.is_beyond(series.x[offsets]) | up.is_beyond(series.y[offsets]))
        kept = thinned_dots(x[inside], y[inside])
        return _dots(x[inside][kept], y[inside][kept], number, 0.75), inside.sum() - len(kept)
    kept = thinned_line(x, y, across.length)
    x, y = x[kept], y[kept]
    # The pen lifts over what cannot be shown. A point left alone by that needs a dot.
    starts = np.diff(offsets, prepend=-2)[kept] > 1
    starts &= np.diff(kept, prepend=-1) == 1
    line = "".join(f"{'M' if s else ' '}{a:g},{b:g}" for s, a, b in zip(starts, x, y, strict=True))
    body = _stroke(line, number, 2 if len(kept) < 500 or series.kind == "line" else 1)
    few = len(kept) <= (256 if series.kind == "path" else 16)
    dotted = few | (starts & np.roll(starts, -1))
    return body + _dots(x[dotted], y[dotted], number) * bool(dotted.any()), len(offsets) - len(kept)


def _signs(series: Series, number: int, across: Axis, up: Axis) -> str:
    """A cross on the floor for NaN, and an arrow at the edge for a value too large or too small."""
    lost = across.can_show(series.x) & ~across.is_beyond(series.x) & ~up.can_show(series.y)
    x, y = across.place(series.x[lost]), series.y[lost]
    above = up.place(y) > up.length / 2
    places = {"×": np.isnan(y), "▲": above, "▼": ~above & ~np.isnan(y)}
    path = "".join(
        f"M{at:g} {0 if sign == '▲' else up.length}{SIGNS[sign]}"
        for sign, chosen in places.items()
        for at in x[chosen][np.unique(x[chosen] // 8, return_index=True)[1]]
    )
    return _stroke(path, number, 1.5, 1) if path else ""


def _frame(across: Axis, up: Axis, squared: bool) -> str:
    body, width, height = "", across.length, up.length
    for at, words in up.ticks():
        body += svg.tag("path", d=f"M0 {height - at:g}h{width}", class_="rule")
        body += svg.text(-7, height - at + 3, words, "small", "end")
    for at, words in across.ticks():
        body += svg.tag("path", d=f"M{at:g} {height + 4}v{-4 - height * squared}", class_="rule")
        body += svg.text(at, height + 16, words, "v small")
    return body + svg.tag("path", d=f"M0 {height}h{width}", stroke=svg.GREY)


def _key_entry(series: Series, number: int) -> Figure:
    if series.kind == "histogram":
        body = _stroke("M6,14V3H20V14", number, 1.5, 0.35)
    elif series.kind == "scatter":
        body = _dots(np.array([12]), np.array([8]), number, 0.75)
    else:
        body = _stroke("M2,8 24,8", number) + _dots(np.array([2, 24]), np.array([8, 8]), number)
    return Figure(svg.text_width(series.name) + 32, 16, body + svg.text(32, 12, series.name))


def chart(
    found: dict[int, Series], across: Axis, up: Axis, xlabel: str, ylabel: str, squared: bool
) -> tuple[Figure, dict[int, int]]:
    """Series by their number, which picks the colour; and how many points each lost to thinning."""
    marks, signs, thinned = "", "", {}
    for number, series in found.items():
        if series.kind == "histogram":
            marks += _histogram(series, number, across, up)
        else:
            body, thinned[number] = _points(series, number, across, up)
            marks, signs = marks + body, signs + _signs(series, number, across, up)
    if across.limits or up.limits:  # An inner <svg> clips what it holds.
        box = Box(-3, -3, across.length + 6, up.length + 6)
        marks = svg.tag("svg", marks, **box._asdict(), viewBox=" ".join(map(str, box)))
    body = _frame(across, up, squared) + marks + signs
    body += svg.text(across.length / 2, up.length + 34, xlabel, "v dim")
    left = max((svg.text_width(words, "small") for _, words in up.ticks()), default=0) + 8
    right = max(
        [14] + [at + svg.text_width(n, "small") // 2 - across.length for at, n in across.ticks()]
    )
    figure = Figure()
    figure.place(Figure(across.length + right, up.length + (38 if xlabel else 20), body), left, 6)
    key = [_key_entry(series, number) for number, series in found.items() if series.name]
    above = [svg.row(key, 18, figure.width), svg.label(ylabel, "dim") if ylabel else Figure()]
    return svg.column([*above, figure], gap=4), thinned


def bar_chart(bars: Sequence[Bar], axis: Axis, labels: Sequence[str]) -> Figure:
    left = max((svg.text_width(bar.group) for bar in bars), default=0) + 10
    figure, y = Figure(left + axis.length + 60), 0
    for (group, _, value, number), words in zip(bars, labels, strict=True):
        y += 6 * (number == 0 and y > 0)
        ends = axis.place([0, 0 if np.isnan(value) else value])
        start, end = sorted(np.clip(ends, 0, axis.length).tolist())
        figure.body += svg.text(left - 10, y + 13, group * (number == 0), "ink", "end")
        box = Box(left + start, y, max(end - start, 1), 18)
        # A bar that is not drawn to its true length is hollow.
        if np.isfinite(value) and not axis.is_beyond(np.array(value)):
            figure.body += svg.rect(box, COLOURS[number % 6], 3)
        else:
            figure.body += svg.rect(
                box, "none", 3, stroke=COLOURS[number % 6], stroke_dasharray="4 2"
            )
        figure.body += svg.text(left + end + 6, y + 13, words, "dim")
        figure.width = max(figure.width, left + end + 6 + svg.text_width(words))
        figure.height = y = y + 20
    return figure
