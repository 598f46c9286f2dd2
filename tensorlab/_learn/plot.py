"""``plot``: small charts in the course's style."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.axis import LARGEST, Axis, short, told_apart
from tensorlab._learn.pictures.charts import Bar, Series, bar_chart, chart
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.svg import Figure

KINDS = ("line", "scatter", "path", "histogram", "bars")
MOST_BARS = 60


def plot(
    *series: Any,
    kind: str | Mapping[str, str] = "line",
    x: Any = None,
    title: str = "",
    xlabel: str = "",
    ylabel: str = "",
    log_x: bool = False,
    log_y: bool = False,
    xlim: tuple[float, float] | None = None,
    ylim: tuple[float, float] | None = None,
    equal_axes: bool = False,
    bins: int = 40,
    width: int = 440,
    **named: Any,
) -> Picture:
    """Chart vectors. A series is its y values, or a tuple ``(x, y)``; a keyword is its name.

    ``kind`` is "line", "scatter", "path" (points joined in order, on a square), "histogram" or
    "bars"; a dict gives each name its own, and "line" to the rest. Bars lie on their side: each
    series is one number, or a vector with ``x`` naming the groups.

    ``xlim`` and ``ylim`` fix an axis's two ends; ``ylim=(8, 0)`` runs downwards, as rows do.
    ``equal_axes`` gives a unit the same length on both. A note under the chart counts what could
    not be drawn: NaN, infinities, and points beyond the limits.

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
    xlim, ylim = _limits("xlim", xlim, log_x), _limits("ylim", ylim, log_y)
    if "bars" in kinds:
        figure, lines = _bars(given, x, xlabel or ylabel, log_x or log_y, xlim or ylim, width)
    else:
        raw = [_series(*each, kind, x) for each, kind in zip(given, kinds, strict=True)]
        found = _binned(raw, bins, log_x, xlim)
        # Histograms laid over each other hide each other, so each gets a strip on the same axes.
        strips = len(kinds) > 1 and set(kinds) == {"histogram"}
        squared = equal_axes or "path" in kinds
        width, height = (min(width, 280),) * 2 if squared else (width, 90 if strips else 200)
        floor = np.array([0.5 if log_y else 0])  # On a log axis, a count of one keeps some height.
        ys = [each.y for each in found] + [floor] * ("histogram" in kinds)
        across = Axis(
            np.concatenate([each.x for each in found]), width, log_x, xlim, 40 if equal_axes else 70
        )
        up = Axis(np.concatenate(ys), height, log_y, ylim, 40)
        if equal_axes:
            unit = max(across.span / width, up.span / height)
            across.set_unit(unit)
            up.set_unit(unit)
        ylabel = ylabel or "count" * ("histogram" in kinds)
        figure, lines = _charts(raw, found, across, up, (xlabel, ylabel), strips, squared)
    lines = [title] * bool(title) + lines
    figure = svg.column([svg.label(title, "title")] * bool(title) + [figure])
    return Picture(figure, "; ".join(lines) or "An empty chart", "\n".join(lines))


def _numbers(values: Any) -> Array:
    if np.iscomplexobj(np.asarray(values)):
        raise TypeError("plot needs real numbers. Plot the real part, or the absolute value.")
    return np.asarray(values, np.float64).reshape(-1)


def _limits(name: str, limits: Any, log: bool) -> Any:
    if limits is None:
        return None
    ends = _numbers(limits)
    if len(ends) != 2 or not np.isfinite(ends).all() or ends[0] == ends[1]:
        raise ValueError(f"plot needs two different finite numbers as {name}, and got {limits}.")
    if log and ends.min() <= 0:
        raise ValueError(f"plot needs {name} above zero on a log axis, and got {limits}.")
    return tuple(ends.tolist())


def _series(name: str, values: Any, kind: str, x: Any) -> Series:
    paired = isinstance(values, tuple) and len(values) == 2 and np.ndim(values[0]) > 0
    ys = _numbers(values[1] if paired else values)
    if kind == "histogram":
        return Series(name, kind, ys, ys)
    xs = _numbers(values[0] if paired else np.arange(len(ys)) if x is None else x)
    if len(xs) != len(ys):
        raise ValueError(f"plot got {len(xs)} x values for {len(ys)} y values. Give one each.")
    return Series(name, kind, xs, ys)


def _binned(raw: list[Series], bins: int, log: bool, limits: Any) -> list[Series]:
    """Histograms counted. They share their bins, and whole numbers get bins of a whole width."""
    samples = np.concatenate([each.x for each in raw if each.kind == "histogram"] + [np.zeros(0)])
    samples = samples[np.isfinite(samples) & ((samples > 0) | (not log))]
    ends = limits or ((samples.min(), samples.max()) if samples.size else (1, 1))
    low, high = np.clip(sorted(ends), -LARGEST, LARGEST)
    if log:
        edges = np.geomspace(low * 0.999, high * 1.001, bins + 1)
    elif (samples == samples.round()).all() and max(-low, high) < 2**50:
        low, high = math.ceil(low), math.floor(high)
        step = max(1, math.ceil((high - low + 1) / bins))
        edges = np.arange(low - 0.5, max(low, high) + step, step)
    else:
        margin = max(0.5, abs(low) / 100) * (low == high)
        edges = np.linspace(low - margin, high + margin, bins + 1)
    return [
        each._replace(x=edges, y=np.histogram(each.x[np.isfinite(each.x)], edges)[0])
        if each.kind == "histogram"
        else each
        for each in raw
    ]


def _charts(
    raw: list[Series],
    found: list[Series],
    across: Axis,
    up: Axis,
    labels: tuple[str, str],
    strips: bool,
    squared: bool,
) -> tuple[Figure, list[str]]:
    """The charts with their notes beneath, and a line of text for each series."""
    numbered = dict(enumerate(found))
    groups = [{number: each} for number, each in numbered.items()] if strips else [numbered]
    figures = []
    thinned: dict[int, int] = {}
    for group in groups:
        xlabel, ylabel = labels[0] * (group is groups[-1]), labels[1] * (group is groups[0])
        figure, left_out = chart(group, across, up, xlabel, ylabel, squared)
        figures.append(figure)
        thinned |= left_out
    lines = []
    for number, (given, drawn) in enumerate(zip(raw, found, strict=True)):
        prefix = f"{given.name}: " * bool(given.name)
        notes = _not_drawn(given, drawn, across, up)
        if thinned.get(number):
            notes.append(f"thinned from {len(given.x):,} points, keeping the extremes")
        if notes:
            figures.append(svg.paragraph(prefix + ", ".join(notes), max(figures[0].width, 240)))
        lines.append(prefix + ", ".join([_summary(given, drawn), *notes]))
    return svg.column(figures), lines


def _summary(given: Series, drawn: Series) -> str:
    if given.kind == "histogram":
        low, high = told_apart(drawn.x[[0, -1]])
        return f"histogram of {len(given.x):,} values, bins from {low} to {high}"
    words = f"{given.kind} of {len(given.y):,} points"
    for axis, values in (("x", given.x), ("y", given.y)):
        if (finite := values[np.isfinite(values)]).size:
            low, high = told_apart([finite.min(), finite.max()])
            words += f", {axis} from {low} to {high}"
    return words


def _not_drawn(given: Series, drawn: Series, across: Axis, up: Axis) -> list[str]:
    """How many points are missing from the chart, for each cause. A point counts once."""
    x, y = given.x, given.y
    binned = given.kind == "histogram"  # Its values lie along x, and y is only a count.
    causes = {
        "NaN": np.isnan(x) | np.isnan(y),
        "+inf": np.isposinf(x) | np.isposinf(y),
        "-inf": np.isneginf(x) | np.isneginf(y),
        "at or below 0, off the log axis": ~across.can_show(x) | (~up.can_show(y) & (not binned)),
        "beyond the axes": across.is_beyond(x) | (up.is_beyond(y) & (not binned)),
    }
    notes, counted = [], np.zeros(len(x), bool)
    for cause, points in causes.items():
        if count := np.count_nonzero(points & ~counted):
            notes.append(f"{count:,} {cause}")
        counted |= points
    if binned and (count := np.count_nonzero(up.is_beyond(drawn.y) & (drawn.y > 0))):
        notes.append(f"{count:,} of the bins beyond the axes")
    return notes


def _bars(
    given: list[tuple[str, Any]], groups: Any, unit: str, log: bool, limits: Any, width: int
) -> tuple[Figure, list[str]]:
    vectors = [_numbers(values) for _, values in given]
    if groups is None and all(len(vector) == 1 for vector in vectors):
        bars = [Bar(name, "", v[0], 0) for (name, _), v in zip(given, vectors, strict=True)]
    else:
        names = range(len(vectors[0])) if groups is None else np.asarray(groups).tolist()
        if any(len(vector) != len(names) for vector in vectors):
            raise ValueError(f"plot needs one bar for each of {len(names)} groups in every series.")
        bars = [
            Bar(group.decode() if isinstance(group, bytes) else str(group), name, vectors[n][at], n)
            for at, group in enumerate(names[: MOST_BARS + 1])
            for n, (name, _) in enumerate(given)
        ]
    if len(bars) > MOST_BARS:
        raise ValueError(f'plot draws up to {MOST_BARS} bars. For more, use "line" or "histogram".')
    lengths = np.array([0.0] + [bar.value for bar in bars])
    if log:  # The shortest bar keeps some length.
        lengths = np.append(lengths, lengths[lengths > 0].min(initial=np.inf) / 2)
    labels = [short(b.value) + f"  {b.name}" * (len(given) > 1 and bool(b.name)) for b in bars]
    figure = bar_chart(bars, Axis(lengths, width - 100, log, limits), labels)
    note = ", ".join([unit] * bool(unit) + ["log scale"] * log)
    lines = [f"{b.group}{', ' * bool(b.name)}{b.name}: {short(b.value)}" for b in bars]
    return svg.column([svg.label(note, "dim")] * bool(note) + [figure]), lines
