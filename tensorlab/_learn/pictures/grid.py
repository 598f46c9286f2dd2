"""Cells laid out in a tensor's shape, cut short where it is large."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.svg import Box, Figure

Index = tuple[int, ...]
Shown = Sequence[int | None]  # The positions drawn on one axis; None stands for those left out.

HEIGHT, GAP = 26, 2
MOST_ROWS, MOST_COLUMNS, MOST_IN_LINE, MOST_MATRICES = 12, 16, 24, 12
LONGEST_STRING = 16


class Cell(NamedTuple):
    text: str = ""
    fills: tuple[str, ...] = ()  # Several make stripes; none leaves only a dotted outline.
    marked: bool = False


def spell(value: Any, digits: int = 3) -> str:
    """One element as a cell shows it."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, bytes):
        value = value[: 8 * LONGEST_STRING].decode(errors="backslashreplace")
    if isinstance(value, str):
        short = value if len(value) <= LONGEST_STRING else value[: LONGEST_STRING - 1] + "…"
        return svg.printable(short) or '""'
    if isinstance(value, complex):
        return f"{value.real:.{digits}g}{value.imag:+.{digits}g}j"
    if isinstance(value, float):
        if abs(value) < 1e9 and (value.is_integer() or abs(value) >= 10**digits - 0.5):
            return f"{value + 0.0:.0f}."
        words = f"{value:.{digits}g}"
        return words + "." if words.lstrip("-").isdigit() else words
    return str(value)


def shown(size: int, most: int, keep: int | None = None) -> Shown:
    """All positions if they fit; else both ends, and ``keep``."""
    if size <= most:
        return range(size)
    tail = max(1, (most - 1) // 3)
    kept = {*range(max(1, most - 1 - tail)), *range(size - tail, size), keep or 0}
    positions: list[int | None] = []
    for position in sorted(kept):
        if position and position - 1 not in kept:
            positions.append(None)
        positions.append(position)
    return positions


class Window:
    """The part of a shape that gets drawn. ``keep`` is an index that must be in it."""

    def __init__(
        self, shape: Index, keep: Index | None = None, most_columns: int | None = None
    ) -> None:
        self.shape, rank = shape, len(shape)
        self.labels: Sequence[Any] = [None] * rank  # For each axis, what stands for its numbers.
        if rank < 2:
            limits = [most_columns or MOST_IN_LINE]
        else:
            limits = [most_columns or MOST_COLUMNS, MOST_ROWS]
            if rank > 2 and math.prod(shape) > 400:
                limits = [min(limits[0], 6), 6]
        room = MOST_MATRICES if math.prod(shape) <= 400 else 4
        self.axes: list[Shown] = []
        for depth, size in enumerate(reversed(shape)):
            position = keep[rank - 1 - depth] if keep else None
            if depth < 2:
                positions = shown(size, limits[depth], position)
            elif room < 2 <= size:
                positions = [position or 0]
            else:
                positions = shown(size, room if depth == rank - 1 else min(room, 4), position)
                room //= max(1, sum(each is not None for each in positions))
            self.axes.insert(0, positions)

    def label(self, axis: int, position: int) -> str:
        names = self.labels[axis]
        return str(position) if names is None else spell(names[position])

    def prefix(self, index: Index) -> str:
        return f"[{', '.join(self.label(axis, position) for axis, position in enumerate(index))}]"

    def indices(self) -> list[Index]:
        return list(product(*([p for p in axis if p is not None] for axis in self.axes)))

    @property
    def is_whole(self) -> bool:
        return len(self.indices()) == math.prod(self.shape)


def cell_width(cells: Sequence[Cell], least: int = 28) -> int:
    widest = max((svg.text_width(cell.text) for cell in cells), default=0)
    return max(least, (widest + 11) // 2 * 2)


def draw_cell(box: Box, cell: Cell) -> str:
    x, y, width, height = box
    if not cell.fills:
        body = svg.rect(box, None, class_="rule", stroke_dasharray="3 2")
    else:
        # Each stripe is laid over the last, and is shorter.
        count = len(cell.fills)
        body = "".join(
            svg.rect(box._replace(height=round(height * (count - k) / count, 1)), fill)
            for k, fill in enumerate(reversed(cell.fills))
        )
    if cell.marked:  # A frame and a folded corner, so that colour is not the only sign.
        body += svg.rect(box, "none", stroke=svg.RED, stroke_width=2.5)
        body += svg.tag("path", d=f"M{x + width - 9:g} {y:g}h9v9z", fill=svg.RED)
    style = "v" if cell.fills else "v dim"
    return body + svg.text(x + width / 2, y + height / 2 + 4, cell.text, style)


def _matrix(
    rows: Shown | None,
    columns: Shown,
    prefix: Index,
    cells: dict[Index, Cell],
    width: int,
    key: Hashable,
    label: Callable[[int, int], str],
) -> Figure:
    """One matrix with its row and column numbers; a vector if ``rows`` is None."""
    names = [label(-2, i) for i in rows or () if i is not None]
    left = max((svg.text_width(name, "small") + 6 for name in names), default=0)
    figure, top = Figure(), 14
    for place, j in enumerate(columns):
        if j is not None:
            x = left + place * (width + GAP) + width / 2
            figure.body += svg.text(x, 9, label(-1, j), "v small")
    for line, i in enumerate([0] if rows is None else rows):
        y = top + line * (HEIGHT + GAP)
        if rows is not None and i is not None:
            figure.body += svg.text(left - 6, y + 17, label(-2, i), "small", "end")
        for place, j in enumerate(columns):
            box = Box(left + place * (width + GAP), y, width, HEIGHT)
            if i is None or j is None:
                dots = "⋯" if i is not None else "⋮" if j is not None else "⋱"
                figure.body += svg.text(box.x + width / 2, y + 17, dots, "v dim")
            elif (index := (j,) if rows is None else (*prefix, i, j)) in cells:
                figure.body += draw_cell(box, cells[index])
                figure.boxes[key, index] = box
        figure.height = y + HEIGHT
    figure.width = left + len(columns) * (width + GAP) - GAP
    return figure


def grid(window: Window, cells: dict[Index, Cell], key: Hashable = None, least: int = 28) -> Figure:
    """The last two axes make matrices; the axis before runs across, and the others down."""
    shape, axes = window.shape, window.axes
    if 0 in shape:
        return Figure(104, 14 + HEIGHT, draw_cell(Box(0, 14, 104, HEIGHT), Cell("no elements")))
    width = cell_width(list(cells.values()), least)
    if not shape:
        box = Box(0, 14, width, HEIGHT)
        return Figure(width, 14 + HEIGHT, draw_cell(box, cells[()]), {(key, ()): box})
    names = [window.label(-1, j) for j in axes[-1] if j is not None]
    width = max(width, *((svg.text_width(name, "small") + 5) // 2 * 2 for name in names))
    if len(shape) < 3:
        return _matrix(
            axes[0] if len(shape) == 2 else None, axes[-1], (), cells, width, key, window.label
        )
    lines = []
    for outer in product(*([p for p in axis if p is not None] for axis in axes[:-3])):
        matrices = []
        for position in axes[-3]:
            if position is None:
                matrices.append(Figure(10, 50, svg.text(5, 49, "⋯", "v dim")))
            else:
                prefix = (*outer, position)
                matrix = _matrix(axes[-2], axes[-1], prefix, cells, width, key, window.label)
                matrices.append(
                    svg.column([svg.label(window.prefix(prefix), "dim"), matrix], gap=2)
                )
        lines.append(svg.row(matrices, gap=14))
    return svg.column(lines, gap=10)


def fitted(
    shape: Index,
    cells_of: Callable[[list[Index]], list[Cell]],
    keep: Index | None = None,
    labels: Any = None,
) -> tuple[Window, dict[Index, Cell]]:
    """A window with as many columns as fit the page, and its cells."""
    window = Window(shape, keep)
    cells = cells_of(window.indices())
    room = max(4, (svg.WIDTH + 120) // (cell_width(cells) + GAP))
    if shape and len(window.axes[-1]) > room:
        window = Window(shape, keep, room)
        cells = cells_of(window.indices())
    if labels is not None:
        window.labels = _checked_labels(labels, shape)
    return window, dict(zip(window.indices(), cells, strict=True))


def _checked_labels(labels: Any, shape: Index) -> list[Any]:
    found = [None if names is None else np.asarray(names, object) for names in labels]
    if len(found) != len(shape) or any(
        names is not None and names.shape != (size,)
        for names, size in zip(found, shape, strict=True)
    ):
        raise ValueError(
            f"draw needs tick_labels for shape {shape}: for each axis, None or a list with a label "
            "for each position, as in tick_labels=(rows, None). With several panels, give a dict by title."
        )
    return found


def heading(name: str, details: str) -> Figure:
    return svg.column(
        [svg.label(name, "title") if name else Figure(), svg.label(details, "dim")], 1
    )


def as_text(window: Window, cells: dict[Index, Cell]) -> str:
    """The same cells for a terminal. A marked one has a star."""
    if 0 in window.shape:
        return "(no elements)"
    words = {index: (cell.text or ".") + "*" * cell.marked for index, cell in cells.items()}
    if not window.shape:
        return words[()]
    width = max(map(svg.columns, words.values()), default=1)

    def line(prefix: Index) -> str:
        found = ["…" if j is None else words.get((*prefix, j), "") for j in window.axes[-1]]
        return " ".join(" " * (width - svg.columns(each)) + each for each in found).rstrip()

    lines = [
        f"axis {axis}: " + " ".join("…" if p is None else window.label(axis, p) for p in positions)
        for axis, positions in enumerate(window.axes)
        if window.labels[axis] is not None
    ]
    if len(window.shape) == 1:
        return "\n".join([*lines, line(())])
    for outer in product(*([p for p in axis if p is not None] for axis in window.axes[:-2])):
        lines += [window.prefix(outer)] * bool(outer)
        lines += ["…" if i is None else line((*outer, i)) for i in window.axes[-2]]
    return "\n".join(lines)
