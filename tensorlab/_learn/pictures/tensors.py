"""One dense, sparse or ragged tensor as a labelled panel."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.grid import (
    MOST_COLUMNS,
    MOST_ROWS,
    Cell,
    Index,
    as_text,
    fitted,
    grid,
    heading,
    spell,
)
from tensorlab._learn.pictures.summary import summary
from tensorlab._learn.pictures.svg import Box, Figure

PATTERN_SIDE = 64  # The most squares along one side of a large sparse matrix's pattern.


class Panel(NamedTuple):
    figure: Figure
    alt: str
    text: str


class Options(NamedTuple):
    show_buffer: bool = False
    digits: int = 3
    mark: Any = None
    tick_labels: Any = None


def _amount(words: str) -> float:
    # Shades come from the rounded text, so that a float's last bit cannot change the picture.
    try:
        return float({"True": 1, "False": 0}.get(words, words))
    except ValueError:
        return math.nan


def shaded(values: Sequence[Any], digits: int) -> list[Cell]:
    """Cells that are deeper the larger their number: blue above zero, orange below."""
    texts = [spell(value, digits) for value in values]
    if any(isinstance(value, bytes | str | complex | np.complexfloating) for value in values):
        return [Cell(text, (svg.mix(svg.PALE, svg.SKY, 0.3),)) for text in texts]
    amounts = [_amount(text) for text in texts]
    largest = max((abs(each) for each in amounts if math.isfinite(each)), default=0) or 1

    def fill(amount: float) -> str:
        if not math.isfinite(amount):
            return svg.mix(svg.PALE, svg.PURPLE, 0.7)
        share = 0.15 + 0.7 * abs(amount) / largest if amount else 0
        return svg.mix(svg.PALE, svg.SKY if amount > 0 else svg.ORANGE, share)

    return [Cell(text, (fill(amount),)) for text, amount in zip(texts, amounts, strict=True)]


def dtype_name(values: Array) -> str:
    return "string" if values.dtype.kind in "OSU" else values.dtype.name


def _mask(mark: Any, shape: Index) -> Array | None:
    if mark is None:
        return None
    mask = np.asarray(mark)
    if mask.dtype != bool or mask.shape != shape:
        raise ValueError(
            f"draw marks cells with a bool mask of the tensor's shape {shape}, and got "
            f"{mask.dtype} of shape {mask.shape}. Try a comparison, such as mark=x > 0."
        )
    return mask


def _array(
    values: Array, digits: int, mask: Array | None = None, labels: Any = None
) -> tuple[Figure, str, bool]:
    def cells_of(indices: list[Index]) -> list[Cell]:
        cells = shaded([values[index] for index in indices], digits)
        return [
            cell._replace(marked=mask is not None and bool(mask[index]))
            for index, cell in zip(indices, cells, strict=True)
        ]

    keep = None
    if mask is not None and mask.any():
        keep = tuple(map(int, np.unravel_index(mask.argmax(), mask.shape)))
    window, cells = fitted(values.shape, cells_of, keep, labels)
    return grid(window, cells), as_text(window, cells), window.is_whole


def _unseen(values: Array, mask: Array | None, noun: str = "elements") -> str:
    """What to say of a tensor that is not drawn whole."""
    found = summary(values)
    marked = [] if mask is None else [f"{np.count_nonzero(mask):,} marked"]
    facts = [f"cut short: {values.size:,} {noun} in all", found.range, *found.not_finite, *marked]
    return ", ".join(filter(None, facts))


def _panel(
    name: str,
    details: str,
    figure: Figure,
    text: str,
    note: str,
    parts: dict[str, Array],
    digits: int,
) -> Panel:
    """A heading, the picture and its note, and beneath them the arrays that are really stored."""
    first = f"{name}: {details}" if name else details
    figures, lines = [heading(name, details), figure], [first, text]
    if note:
        figures.append(svg.paragraph(note, max(figure.width, 300), "small"))
        lines.append(f"({note})")
    for title, values in parts.items():
        part, words, whole = _array(values, digits)
        title += "" if whole else ", cut short"
        figures.append(svg.column([svg.label(title, "dim"), part], gap=2))
        lines.append(f"{title}:{chr(10) if values.ndim > 1 else ' '}{words}")
    return Panel(svg.column(figures), first + f" ({note})" * bool(note), "\n".join(lines))


def dense(name: str, values: Array, options: Options) -> Panel:
    mask = _mask(options.mark, values.shape)
    figure, text, whole = _array(values, options.digits, mask, options.tick_labels)
    note = "" if whole else _unseen(values, mask)
    parts = {"flat buffer": values.reshape(-1)} if options.show_buffer else {}
    details = f"{values.shape} {dtype_name(values)}"
    return _panel(name, details, figure, text, note, parts, options.digits)


def _pattern(indices: Array, shape: Index) -> tuple[Figure, str]:
    """Where a large matrix has entries. One square stands for a block of cells."""
    blocks = [-(-size // PATTERN_SIDE) for size in shape]
    rows, columns = (-(-size // block) for size, block in zip(shape, blocks, strict=True))
    squares = indices[:, 0] // blocks[0] * columns + indices[:, 1] // blocks[1]
    counts = np.bincount(squares, minlength=rows * columns).reshape(rows, columns)
    side = min(12, 320 // max(rows, columns))
    body = svg.rect(Box(0, 0, columns * side + 3, rows * side + 3), svg.PALE, rx=2)
    depths = np.ceil(4 * np.sqrt(counts / max(counts.max(), 1)))
    for depth in range(1, 5):
        path = "".join(
            f"M{j * side + 2} {i * side + 2}h{side - 1}v{side - 1}h{1 - side}z"
            for i, j in np.argwhere(depths == depth)
        )
        if path:
            body += svg.tag("path", d=path, fill=svg.mix(svg.PALE, svg.BLUE, 0.2 + depth / 5))
    note = "a square is a stored entry"
    if blocks != [1, 1]:
        note = f"a square is {blocks[0]:,} × {blocks[1]:,} cells; deeper holds more entries"
    figure = Figure(columns * side + 3, rows * side + 3, body)
    text = f"(entries in {np.count_nonzero(counts)} of {counts.size} squares; {note})"
    return svg.column([figure, svg.label(note, "small")], gap=2), text


def sparse(name: str, tensor: Any, options: Options) -> Panel:
    indices, values = np.asarray(tensor.indices), np.asarray(tensor.values)
    shape = tuple(np.asarray(tensor.dense_shape).tolist())
    inside = ((indices >= 0) & (indices < shape)).all(axis=1)
    mask = _mask(options.mark, values.shape)

    def cells_of(wanted: list[Index]) -> list[Cell]:
        near = inside.copy()
        for axis, positions in enumerate(zip(*wanted, strict=True)):
            near &= np.isin(indices[:, axis], list(set(positions)))
        entries = defaultdict(list)
        for entry in np.flatnonzero(near):
            entries[tuple(indices[entry].tolist())].append(entry)
        cells = {}
        firsts = shaded([values[found[0]] for found in entries.values()], options.digits)
        for (index, found), cell in zip(entries.items(), firsts, strict=True):
            # An index that is stored twice shows both values.
            words = [spell(values[entry], options.digits) for entry in found[:2]]
            marked = len(found) > 1 or (mask is not None and bool(mask[found].any()))
            cells[index] = Cell(", ".join(words + ["…"] * (len(found) > 2)), cell.fills, marked)
        return [cells.get(index, Cell()) for index in wanted]

    if len(shape) == 2 and 0 not in shape and (shape[0] > MOST_ROWS or shape[1] > MOST_COLUMNS):
        figure, text = _pattern(indices[inside], shape)
        note = ", ".join(summary(values).not_finite)
    else:
        window, cells = fitted(shape, cells_of, labels=options.tick_labels)
        figure, text = grid(window, cells), as_text(window, cells)
        note = "" if window.is_whole else _unseen(values, mask, "stored")
    details = f"{shape} {dtype_name(values)}, {len(values):,} stored"
    if not inside.all():
        details += f", {np.count_nonzero(~inside):,} outside the shape"
    # Transposed, each entry's index stands above its value.
    parts = {"indices, one to a column": indices.T, "values": values}
    return _panel(
        name, details, figure, text, note, parts if options.show_buffer else {}, options.digits
    )


def ragged(name: str, tensor: Any, options: Options) -> Panel:
    """Drawn in its bounding shape, with no cell where a row has ended."""
    values, nested = np.asarray(tensor.flat_values), list(map(np.asarray, tensor.nested_row_splits))
    shape = (len(nested[0]) - 1, *(int(np.diff(splits).max(initial=0)) for splits in nested))
    mask = _mask(options.mark, values.shape[:1])

    def offset_of(index: Index) -> int | None:
        at = index[0]
        for splits, place in zip(nested, index[1:], strict=True):
            if splits[at] + place >= splits[at + 1]:
                return None
            at = splits[at] + place
        return at

    def cells_of(wanted: list[Index]) -> list[Cell]:
        offsets = {index: at for index in wanted if (at := offset_of(index)) is not None}
        items = [values[at] if values.ndim == 1 else "[…]" for at in offsets.values()]
        cells = {
            index: cell._replace(marked=mask is not None and bool(mask[offsets[index]]))
            for index, cell in zip(offsets, shaded(items, options.digits), strict=True)
        }
        return [cells.get(index, Cell()) for index in wanted]

    window, cells = fitted(shape, cells_of, labels=options.tick_labels)
    cells = {index: cell for index, cell in cells.items() if cell.fills}
    details = f"{tensor.shape} {dtype_name(values)}, ragged"
    parts = {"values": values, "row_splits": nested[0]}
    if len(nested) > 1:
        levels = {f"nested_row_splits[{axis}]": splits for axis, splits in enumerate(nested)}
        parts = {"flat_values": values, **levels}
    note = "" if window.is_whole and values.ndim == 1 else _unseen(values, mask)
    figure, text = grid(window, cells), as_text(window, cells)
    return _panel(
        name, details, figure, text, note, parts if options.show_buffer else {}, options.digits
    )
