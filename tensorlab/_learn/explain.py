"""``explain``: a function's inputs and result, coloured by where each cell comes from."""

import inspect
import json
import math
from collections.abc import Callable, Sequence
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core.operand import Operand
from tensorlab._core.tensor import Composite
from tensorlab._learn.origins import trace
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.grid import (
    HEIGHT,
    Cell,
    Index,
    Window,
    as_text,
    cell_width,
    draw_cell,
    grid,
    heading,
    spell,
)
from tensorlab._learn.pictures.layouts import Layout, layout
from tensorlab._learn.pictures.svg import Box, Figure
from tensorlab._learn.recording import recorded
from tensorlab._tensor.tensor import Tensor, convert, wrap

LARGEST = 256
LONGEST_BUFFER = 24
MOST_NAMED = 8


class Spot(NamedTuple):
    """One cell of an input or a result."""

    tensor: str
    at: Index
    offset: int
    text: str

    def __str__(self) -> str:
        return self.tensor + (str(list(self.at)) if self.at else "")


class Explanation(Picture):
    """A picture in which, in a trusted notebook, any cell can be picked with the mouse or keys."""

    # For each cell of the result, the cells that it comes from.
    _sources: dict[str, list[str]]


def explain(
    fn: Callable[..., Any], *tensors: Any, pick: Any = None, show_buffer: bool = False
) -> Explanation:
    """Draw what ``fn(*tensors)`` does: each cell of the result has the colours of its sources.

    ``fn`` is any function made of ops, and returns a tensor or several. They may be dense, sparse
    or ragged. Point at a cell to see its sources and their offsets in the buffer of stored values;
    ``pick`` is the index of the one shown at first.
    ``show_buffer`` adds the flat buffers, joined by each element's path. Values that leave
    through ``.numpy()``, or serve as a shape or an axis, are not followed.

    >>> from tensorlab import learn
    >>> print(learn.explain(lambda x: tl.transpose(x), [[1, 2, 3], [4, 5, 6]], pick=(0, 1)))
    x: (2, 3) int32
    1 2 3
    4 5 6
    result: (3, 2) int32
    1 4
    2 5
    3 6
    result[0, 1] (offset 1) is a copy of x[1, 0] (offset 3).
    """
    # Each argument is a tensor of its own, even if the same one is passed twice.
    inputs = [_fresh(_small(tensor, "an input")) for tensor in tensors]

    def call() -> list[Any]:
        result = fn(*inputs)
        results = result if isinstance(result, list | tuple) else [result]
        if not results or not all(isinstance(each, Operand | Composite) for each in results):
            raise TypeError(
                f"explain needs a function that returns tensors, and got {type(result).__name__}."
            )
        return [_small(each, "a result") for each in results]

    outputs, steps = recorded(call)
    origins = trace([_stored(x) for x in inputs], steps, [_stored(x) for x in outputs])
    given = [layout(*each) for each in zip(_names(fn, len(inputs)), inputs, strict=True)]
    made = [
        layout("result" if len(outputs) == 1 else f"result[{n}]", each)
        for n, each in enumerate(outputs)
    ]
    starts, ends = _spots(given), _spots(made)
    uses = [np.flatnonzero(row).tolist() for each in origins for row in each.uses]
    copies = [int(number) for each in origins for number in each.copy_of]

    colours = _colours(given)
    fills: list[tuple[str, ...]] = [(colour,) for _, colour in colours]
    fills += [
        _stripes([colours[n] for n in ([copy] if copy >= 0 else used)])
        for used, copy in zip(uses, copies, strict=True)
    ]
    cells = {spot: Cell(spot.text, fill) for spot, fill in zip(starts + ends, fills, strict=True)}
    chosen = _chosen(pick, ends, uses)
    keep = [ends[chosen], *(starts[n] for n in uses[chosen])] if ends else []
    before, lines = _panels(given, cells, keep)
    after, more = _panels(made, cells, keep)
    figure = _left_to_right(before, after)
    if show_buffer:
        figure = svg.column([figure, _buffers(starts, ends, cells, uses, copies)], gap=14)

    boxes = [
        [figure.boxes[key] for key in ((spot.tensor, spot.at), spot) if key in figure.boxes]
        for spot in starts + ends
    ]
    links = [
        [len(starts) + n for n, used in enumerate(uses) if number in used]
        for number in range(len(starts))
    ]
    notes = [
        _use(spot, [ends[n - len(starts)] for n in link])
        for spot, link in zip(starts, links, strict=True)
    ]
    notes += [
        _origin(spot, [starts[n] for n in used], starts[copy] if copy >= 0 else None)
        for spot, used, copy in zip(ends, uses, copies, strict=True)
    ]
    links += uses
    width = max(figure.width, 440)
    top, picked, note = figure.height + 12, Figure(), "The result has no elements."
    if ends:
        chosen += len(starts)
        note = notes[chosen]
        for number in (chosen, *links[chosen]):
            dashes = None if number == chosen else "4 2"
            picked.body += "".join(
                svg.rect(_around(box), None, class_="pen", stroke_width=2, stroke_dasharray=dashes)
                for box in boxes[number]
            )
    picked.place(svg.paragraph(note, width, "ink"), 0, top)
    figure.body += svg.tag("g", picked.body, class_="pick")
    figure.width = width
    figure.height = top + max(svg.paragraph(each, width).height for each in [note, *notes])

    names = ", ".join(each.name for each in given) or "Nothing"
    is_cut = any((spot.tensor, spot.at) not in figure.boxes for spot in cells)
    alt = f"{names} and the result, coloured by origin{', cut short' * is_cut}. {note}"
    picture = Explanation(figure, alt, "\n".join([*lines, *more, note]))
    picture._sources = {
        str(spot): [str(starts[n]) for n in used] for spot, used in zip(ends, uses, strict=True)
    }
    if ends:
        spots = [
            [[list(map(round, _around(box))) for box in b], link, words]
            for b, link, words in zip(boxes, links, notes, strict=True)
        ]
        facts = {
            "spots": spots,
            "first": chosen,
            "top": top,
            "width": round(width),
            "style": svg.LIVE_STYLE,
        }
        script = (files(__package__) / "pictures/picking.js").read_text(encoding="utf-8")
        data = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
        picture._html = (
            f"<div>{picture._html}<script>({script.strip().rstrip(';')})({data})</script></div>"
        )
    return picture


def _stored(tensor: Any) -> Tensor:
    return tensor._stored if isinstance(tensor, Composite) else tensor


def _fresh(tensor: Any) -> Any:
    values = wrap(_stored(tensor)._host())
    return tensor._with_stored(values) if isinstance(tensor, Composite) else values


def _small(value: Any, role: str) -> Any:
    tensor: Any = value if isinstance(value, Composite) else convert(value)
    if any(
        part._data is None
        for part in (tensor._components() if isinstance(tensor, Composite) else [tensor])
    ):
        raise TypeError("explain needs tensors with values. For a graph, use learn.draw.")
    if (size := _stored(tensor)._host().size) > LARGEST:
        raise ValueError(
            f"explain draws tensors of up to {LARGEST} elements, and {role} of shape {tensor.shape} "
            f"has {size:,}. Try a corner of it, such as x[:4, :4], or tl.sparse.slice for a sparse one."
        )
    return tensor


def _names(fn: Callable[..., Any], count: int) -> list[str]:
    parameters = inspect.signature(fn).parameters.values()
    names = [each.name for each in parameters if each.kind < each.VAR_POSITIONAL]
    return [
        names[n] if n < len(names) and names[n] != "result" else f"input {n}" for n in range(count)
    ]


def _spots(layouts: list[Layout]) -> list[Spot]:
    return [
        Spot(each.name, at, offset, spell(value))
        for each in layouts
        for offset, (at, value) in enumerate(zip(each.places, each.values, strict=True))
    ]


def _colours(given: list[Layout]) -> list[tuple[str, str]]:
    """Each input cell's hue and its shade of that. A lone input has a hue to a row; several, one each."""
    colours = []
    for number, each in enumerate(given):
        depth = 0
        if len(given) == 1:
            few_rows = len(each.shape) > 2 and math.prod(each.shape[:-1]) <= len(svg.HUES)
            depth = -1 if few_rows else 1
        groups = [place[:depth] for place in each.places]
        order = sorted(set(groups))
        for offset, group in enumerate(groups):
            hue = svg.HUES[(number + order.index(group)) % len(svg.HUES)]
            share = groups[: offset + 1].count(group) / max(groups.count(group), 2)
            colours.append((hue, svg.mix("#ffffff", hue, 0.3 + 0.7 * share)))
    return colours


def _stripes(colours: Sequence[tuple[str, str]]) -> tuple[str, ...]:
    """A stripe for each source, or for each hue if they are many."""
    if len(colours) > 4:
        return tuple(svg.mix("#ffffff", hue, 0.65) for hue in dict(colours))
    return tuple(shade for _, shade in colours) or (svg.PALE,)


def _panels(
    layouts: list[Layout], cells: dict[Spot, Cell], keep: list[Spot]
) -> tuple[list[Figure], list[str]]:
    """A panel that is cut short still shows the first of its cells in ``keep``."""
    figures, lines = [], []
    for each in layouts:
        window = Window(each.shape, next((s.at for s in keep if s.tensor == each.name), None))
        window.labels = each.labels or window.labels
        own = dict.fromkeys(window.indices() if each.has_blanks else (), Cell())
        own |= {spot.at: cell for spot, cell in cells.items() if spot.tensor == each.name}
        details = each.details + ("" if window.is_whole else ", cut short")
        figures.append(svg.column([heading(each.name, details), grid(window, own, each.name)]))
        lines += [f"{each.name}: {details}", as_text(window, own)]
    return figures, lines


def _left_to_right(before: list[Figure], after: list[Figure]) -> Figure:
    left, right = svg.row(before, gap=24), svg.row(after, gap=24)
    fits = left.width + right.width + 60 <= svg.WIDTH + 60
    path = "M0 66h28m-7 -6l7 6l-7 6" if fits else "M40 0v24m-6 -7l6 7l6 -7"
    arrow = Figure(28, 24, svg.tag("path", d=path, class_="pen", stroke_width=1.5))
    return (
        svg.row([left, arrow, right], 16, math.inf)
        if fits
        else svg.column([left, arrow, right], 10)
    )


def _buffers(
    starts: list[Spot],
    ends: list[Spot],
    cells: dict[Spot, Cell],
    uses: list[list[int]],
    copies: list[int],
) -> Figure:
    """The flat buffers, inputs above and results below, with a thread for each element's path."""
    if max(len(starts), len(ends)) > LONGEST_BUFFER:
        return svg.label(f"Buffers are drawn up to {LONGEST_BUFFER} elements.", "small")
    width, drop = cell_width(list(cells.values())), 64
    figure = Figure(height=14 + 2 * HEIGHT + drop + 14)
    for spots, y, numbers_at in ((starts, 14, 9), (ends, 14 + HEIGHT + drop, figure.height - 1)):
        x = 0
        for spot in spots:
            x += 12 * (spot.offset == 0 and x > 0)
            figure.boxes[spot] = Box(x, y, width, HEIGHT)
            figure.body += draw_cell(figure.boxes[spot], cells[spot]) + svg.text(
                x + width / 2, numbers_at, str(spot.offset), "v small"
            )
            x += width + 2
        figure.width = max(figure.width, x)
    for spot, used, copy in zip(ends, uses, copies, strict=True):
        for number in [copy] if copy >= 0 else used:
            start = figure.boxes[starts[number]].x + width / 2
            across = figure.boxes[spot].x + width / 2 - start
            path = f"M{start:g} {16 + HEIGHT}c0 30 {across:g} 30 {across:g} {drop - 4}"
            figure.body += svg.tag(
                "path",
                d=path,
                fill="none",
                stroke=cells[starts[number]].fills[0],
                stroke_width=3 if copy >= 0 else 1.5,
            )
    return svg.column([svg.label("flat buffers, before and after", "dim"), figure], gap=4)


def _around(box: Box) -> Box:
    return Box(box.x - 1, box.y - 1, box.width + 2, box.height + 2)


def _chosen(pick: Any, ends: list[Spot], uses: list[list[int]]) -> int:
    if pick is None or not ends:  # The first cell seldom moves, so a later one tells more.
        return next((n for n in range(1, len(ends)) if uses[n]), 0)
    wanted = tuple(np.atleast_1d(pick).tolist())
    for number, spot in enumerate(ends):
        if spot.at == wanted:
            return number
    raise ValueError(
        f"explain cannot pick {list(wanted)}: the result stores no such cell. Its last is at "
        f"{list(ends[-1].at)}."
    )


def _listed(spots: list[Spot]) -> str:
    named, rest = spots[:MOST_NAMED], len(spots) - MOST_NAMED
    offsets = ", ".join(str(spot.offset) for spot in named)
    words = f"{', '.join(map(str, named))} (offset{'s' * (len(named) > 1)} {offsets})"
    return words + f" and {rest} more" * (rest > 0)


def _origin(spot: Spot, sources: list[Spot], copied: Spot | None) -> str:
    if copied is None:
        return f"{_listed([spot])} " + (
            f"is computed from {_listed(sources)}." if sources else "comes from no input cell."
        )
    choosers = [each for each in sources if each != copied]
    return f"{_listed([spot])} is a copy of {_listed([copied])}" + (
        f", chosen by {_listed(choosers)}." if choosers else "."
    )


def _use(spot: Spot, users: list[Spot]) -> str:
    return f"{_listed([spot])} " + (
        f"goes into {_listed(users)}." if users else "goes into no cell of the result."
    )
