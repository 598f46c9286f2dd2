"""A sparse matrix as compressed sparse rows: pointers, with arrows to where each row starts."""

from typing import Any

import numpy as np

from tensorlab._learn.pictures import svg
from tensorlab._learn.pictures.grid import GAP, HEIGHT, Cell, cell_width, draw_cell, spell
from tensorlab._learn.pictures.svg import Box, Figure
from tensorlab._learn.pictures.tensors import Panel

MOST_ROWS, MOST_ENTRIES = 12, 20
LEFT, DROP = 96, 44


def beneath(panel: Panel, tensor: Any, digits: int) -> Panel:
    indices, values = np.asarray(tensor.indices), np.asarray(tensor.values)
    shape = np.asarray(tensor.dense_shape).tolist()
    if len(shape) != 2 or shape[0] > MOST_ROWS or len(values) > MOST_ENTRIES:
        raise ValueError(
            f"draw shows CSR for a matrix of up to {MOST_ROWS} rows and {MOST_ENTRIES} entries, and "
            f"got shape {tuple(shape)} with {len(values):,}. Try a corner of it, with tl.sparse.slice."
        )
    order = np.lexsort(indices.T[::-1])
    rows, columns = indices[order].T
    pointers = np.searchsorted(rows, np.arange(shape[0] + 1))
    fills = [svg.mix("#ffffff", svg.HUES[row % len(svg.HUES)], 0.6) for row in range(shape[0])]
    fills.append(svg.PALE)  # The last pointer starts no row.
    owners = np.clip(rows, -1, shape[0])
    lines = {
        "row pointers": (pointers, range(len(pointers)), 14),
        "columns": (columns, owners, 14 + HEIGHT + DROP),
        "values": (values[order], owners, 14 + 2 * HEIGHT + DROP + GAP),
    }
    cells = {
        title: [
            Cell(spell(value, digits), (fills[row],)) for value, row in zip(items, by, strict=True)
        ]
        for title, (items, by, _) in lines.items()
    }
    width = cell_width([cell for line in cells.values() for cell in line], 32)
    count = max(len(pointers), len(values) + 1)
    middles = [LEFT + n * (width + GAP) + width / 2 for n in range(count)]
    figure = Figure(LEFT + count * (width + GAP), 28 + 3 * HEIGHT + DROP + GAP)
    for title, (_, _, y) in lines.items():
        figure.body += svg.text(LEFT - 8, y + 17, title, "dim", "end")
        for x, cell in zip(middles, cells[title], strict=False):
            figure.body += draw_cell(Box(x - width / 2, y, width, HEIGHT), cell)
    figure.body += svg.text(LEFT - 8, 9, "row", "small", "end")
    figure.body += svg.text(LEFT - 8, figure.height - 2, "offset", "small", "end")
    for offset, x in enumerate(middles[: len(values) + 1]):
        figure.body += svg.text(x, figure.height - 2, str(offset), "v small")
    figure.body += draw_cell(
        Box(middles[len(values)] - width / 2, lines["columns"][2], width, HEIGHT), Cell("end")
    )
    for row, pointer in enumerate(pointers):
        x, across = middles[row], middles[pointer] - middles[row]
        figure.body += svg.text(x, 9, str(row) if row < shape[0] else "end", "v small")
        arrow = f"M{x:g} {15 + HEIGHT}c0 20 {across:g} 14 {across:g} {DROP - 3}m-4 -6l4 6l4 -6"
        figure.body += svg.tag("path", d=arrow, class_="pen", stroke_width=1.2)
    text = [f"{title}: {' '.join(cell.text for cell in line)}" for title, line in cells.items()]
    return Panel(
        svg.column([panel.figure, figure], gap=14),
        ", ".join([panel.alt, *text]),
        "\n".join([panel.text, *text]),
    )
