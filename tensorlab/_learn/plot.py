"""``plot``: small charts in the course's style."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.axis import Axis
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.svg import Box, Figure

KINDS = ("line", "scatter", "path", "histogram", "bars")
COLOURS = ("#2b8fd0", svg.ORANGE, svg.GREEN, svg.PURPLE, svg.RED, svg.GREY)
DASHES = (None, "7 3", "2 3", "9 3 2 3", "12 4", "4 4")  # So that colour is not the only sign.
DOTS = ("round", "square")
MOST_POINTS = 2000
MOST_BARS = 60


class Series(NamedTuple):
    name: str
    kind: str
    x: Array
    y: Array


def plot(
    *series: Any,
    kind: str | Mapping[str, str] = "line",
    x: Any = None,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    log_x: bool = False,
    log_y: bool = False,
    bins: int = 40,
    width: int = 440,
    **named: Any,
) -> Picture:
    """Chart vectors. A series is its y values, or a tuple ``(x, y)``; a keyword is its name.

    ``kind`` is "line", "scatter", "path" (points joined in order, on a square), "histogram" or
    "bars"; a dict gives each name its own, and "line" to the rest. Bars lie on their side: each
    series is one number, or a vector with ``x`` naming the groups.

    >>> from tensorlab import learn
    >>> print(learn.plot(loss=[4.0, 2.0, 1.5], title="Training"))
    Training
    loss: line of 3 points, x from 0 to 2, y from 1.5 to 4
    """
    given = [*(("", values) for values in series), *named.items()]
    if not given:
        raise TypeError("plot needs a series, as in plot(loss=losses).")
    kinds = [kind.get(name, "line") if isinstance(kind, Mapping) else kind for name, _ in given]
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"plot has no kind {unknown.pop()!r}. Choose from {', '.join(KINDS)}.")
    if "bars" in kinds:
        figure, lines = _bars(given, x, xlabel or ylabel, log_x or log_y, width)
    else:
        found = _series(given, kinds, x, bins, log_x, log_y)
        ylabel = ylabel or "count" * ("histogram" in kinds)
        figure = _chart(found, xlabel, ylabel, log_x, log_y, width)
        lines = [_describe(each) for each in found]
    lines = [title] * bool(title) + lines
    figure = svg.column([svg.label(title, "title")] * bool(title) + [figure])
    return Picture(figure, "; ".join(lines) or "An empty chart", "\n".join(lines))


def _numbers(values: Any) -> Array:
    return np.asarray(values, np.float64).reshape(-1)


def _short(number: float) -> str:
    return f"{number:,.0f}" if 999.5 <= abs(number) < 1e9 else f"{number + 0.0:.3g}"


def _series(
    given: list[tuple[str, Any]], kinds: list[str], x: Any, bins: int, log_x: bool, log_y: bool
) -> list[Series]:
    found = []
    for (name, values), kind in zip(given, kinds, strict=True):
        paired = isinstance(values, tuple) and len(values) == 2 and np.ndim(values[0]) > 0
        ys = _numbers(values[1] if paired else values)
        if kind == "histogram":
            xs = ys
        else:
            xs = _numbers(values[0] if paired else range(len(ys)) if x is None else x)
        if len(xs) != len(ys):
            raise ValueError(f"plot got {len(xs)} x values for {len(ys)} y values. Give one each.")
        if kind != "histogram" and len(xs) > MOST_POINTS:
            picks = np.linspace(0, len(xs) - 1, MOST_POINTS).round().astype(int)
            xs, ys = xs[picks], ys[picks]
        usable = np.isfinite(xs) & np.isfinite(ys) & ((xs > 0) | (not log_x))
        usable &= (ys > 0) | (not log_y or kind == "histogram")
        found.append(Series(name, kind, xs[usable], ys[usable]))
    if "histogram" not in kinds:
        return found
    # All histograms share their bins, and whole numbers get bins of a whole width.
    samples = np.concatenate([each.x for each in found if each.kind == "histogram"])
    edges = np.histogram_bin_edges(samples, bins)
    if samples.size and log_x:
        edges = np.geomspace(samples.min() * 0.999, samples.max() * 1.001, bins + 1)
    elif samples.size and (samples == samples.round()).all() and np.abs(samples).max() < 2**50:
        step = math.ceil((np.ptp(samples) + 1) / bins)
        edges = np.arange(samples.min() - 0.5, samples.max() + step, step)
    return [
        each._replace(x=edges, y=np.histogram(each.x, edges)[0])
        if each.kind == "histogram"
        else each
        for each in found
    ]


def _describe(series: Series) -> str:
    name, kind, x, y = series
    if kind == "histogram":
        words = f"histogram of {y.sum():,} values, bins from {_short(x[0])} to {_short(x[-1])}"
    else:
        words = f"{kind} of {len(y):,} points"
        for axis, values in (("x", x), ("y", y)) if len(y) else ():
            words += f", {axis} from {_short(values.min())} to {_short(values.max())}"
    return f"{name}: {words}" if name else words


def _marks(kind: str, points: Sequence[tuple[float, float]], number: int, floor: float) -> str:
    colour, dashes = COLOURS[number % 6], DASHES[number % 6]
    line = "M" + " ".join(f"{x:g},{y:g}" for x, y in points)
    body = ""
    if kind == "histogram":
        outline = f"M{points[0][0]:g},{floor:g}" + "".join(f"H{x:g}V{y:g}" for x, y in points)
        return svg.tag(
            "path",
            d=outline,
            fill=colour,
            fill_opacity=0.35,
            stroke=colour,
            stroke_width=1.5,
            stroke_dasharray=dashes,
        )
    if kind != "scatter":
        body += svg.tag(
            "path",
            d=line,
            fill="none",
            stroke=colour,
            stroke_width=2 if len(points) < 500 or kind == "line" else 1,
            stroke_linejoin="round",
            stroke_dasharray=dashes,
        )
    if kind == "scatter" or len(points) <= (256 if kind == "path" else 16):
        body += svg.tag(
            "path",
            d="".join(f"M{x:g},{y:g}h0" for x, y in dict.fromkeys(points)),
            stroke=colour,
            stroke_width=6 if len(points) <= 100 else 3.5,
            stroke_linecap=DOTS[number % 2],
            opacity=0.75 if kind == "scatter" else None,
        )
    return body


def _chart(
    found: list[Series], xlabel: str, ylabel: str, log_x: bool, log_y: bool, width: int
) -> Figure:
    kinds = {each.kind for each in found}
    width, height = (min(width, 280),) * 2 if "path" in kinds else (width, 200)
    ys = np.concatenate([each.y for each in found] + [np.zeros(1)] * ("histogram" in kinds))
    across = Axis(np.concatenate([each.x for each in found]), width, log_x)
    up = Axis(ys, height, log_y, spacing=40)
    body = ""
    for at, words in up.ticks:
        body += svg.tag("path", d=f"M0 {height - at:g}h{width}", class_="rule")
        body += svg.text(-7, height - at + 3, words, "small", "end")
    for at, words in across.ticks:
        reach = height + 4 if "path" in kinds else 4
        body += svg.tag("path", d=f"M{at:g} {height + 4}v{-reach}", class_="rule")
        body += svg.text(at, height + 16, words, "v small")
    body += svg.tag("path", d=f"M0 {height}h{width}", stroke=svg.GREY)
    body += svg.text(width / 2, height + 34, xlabel, "v dim")
    key = []
    for number, (name, kind, x, y) in enumerate(found):
        heights = [height - up.place(value) for value in y] + [height] * (kind == "histogram")
        if heights:
            body += _marks(
                kind, list(zip(map(across.place, x), heights, strict=True)), number, height
            )
        if name:
            sample: Any = {"scatter": [(12, 8)], "histogram": [(6, 3), (20, 14)]}.get(
                kind, [(2, 8), (24, 8)]
            )
            entry = _marks(kind, sample, number, 14) + svg.text(32, 12, name)
            key.append(Figure(svg.text_width(name) + 32, 16, entry))
    left = max((svg.text_width(words, "small") for _, words in up.ticks), default=0) + 8
    figure = Figure()
    figure.place(Figure(width + 14, height + (38 if xlabel else 20), body), left, 6)
    above = [svg.row(key, 18, figure.width), svg.label(ylabel, "dim") if ylabel else Figure()]
    return svg.column([*above, figure], gap=4)


def _bars(
    given: list[tuple[str, Any]], groups: Any, unit: str, log: bool, width: int
) -> tuple[Figure, list[str]]:
    vectors = [_numbers(values) for _, values in given]
    if groups is None and all(len(vector) == 1 for vector in vectors):
        bars = [(name, "", vector[0], 0) for (name, _), vector in zip(given, vectors, strict=True)]
    else:
        names = range(len(vectors[0])) if groups is None else np.asarray(groups).tolist()
        if any(len(vector) != len(names) for vector in vectors):
            raise ValueError(f"plot needs one bar for each of {len(names)} groups in every series.")
        bars = [
            (
                group.decode() if isinstance(group, bytes) else str(group),
                name,
                vectors[number][at],
                number,
            )
            for at, group in enumerate(names[: MOST_BARS + 1])
            for number, (name, _) in enumerate(given)
        ]
    if len(bars) > MOST_BARS:
        raise ValueError(f'plot draws up to {MOST_BARS} bars. For more, use "line" or "histogram".')
    lengths = np.array([0.0] + [bar[2] for bar in bars if math.isfinite(bar[2])])
    if log:  # The shortest bar keeps some length.
        lengths = np.append(lengths, lengths[lengths > 0].min(initial=np.inf) / 2)
    axis = Axis(lengths[np.isfinite(lengths)], width - 100, log)
    left = max((svg.text_width(bar[0]) for bar in bars), default=0) + 10
    figure, lines, y = Figure(left + width - 40), [], 0
    for group, name, value, number in bars:
        y += 6 * (number == 0 and y > 0)
        start, end = sorted((axis.place(0), axis.place(value if math.isfinite(value) else 0)))
        figure.body += svg.text(left - 10, y + 13, group * (number == 0), "ink", "end")
        figure.body += svg.rect(
            Box(left + start, y, max(end - start, 1), 18), COLOURS[number % 6], 3
        )
        words = _short(value) + f"  {name}" * (len(given) > 1 and bool(name))
        figure.body += svg.text(left + end + 6, y + 13, words, "dim")
        figure.width = max(figure.width, left + end + 6 + svg.text_width(words))
        lines.append(f"{group}{', ' * bool(name)}{name}: {_short(value)}")
        figure.height = y = y + 20
    note = ", ".join([unit] * bool(unit) + ["log scale"] * log)
    return svg.column([svg.label(note, "dim")] * bool(note) + [figure]), lines
