"""CSV and TSV files as people save them: the rows below the header, each held to its width."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from tensorlab._text.headers import Columns, find_header, named_header, warn_of_names_in_data
from tensorlab._text.lines import LONGEST_FIELD, fault, plain_name, warn
from tensorlab._text.rows import Layout, Row
from tensorlab._text.separators import (
    SPREADSHEET_HINT,
    check_separator,
    layout_of_header,
    stated_separator,
)

# The header must be within this many lines of the top.
HEAD_LINES = 100


def read_table(
    path: Any,
    lines: Iterator[str],
    format: str,
    options: dict[str, Any],
    columns: Columns,
    has_header: bool,
) -> Iterator[Row]:
    """The data rows, each with one cell for each of ``columns``."""
    head, stated = _head(lines), stated_separator(options)
    if head and (hint := SPREADSHEET_HINT.fullmatch(head[0])):
        head[0], stated = "\n", stated or hint[1]
    usual = "," if format == "csv" else "\t"
    layout = Layout(path, stated or usual, options if options or format == "csv" else None)
    if has_header and not stated:
        layout = layout_of_header(layout, head, columns)

    preview = layout.preview(head, columns.count)
    named = named_header(preview, columns) if has_header else None
    if not columns.by_name and not (named and columns.are_plainly_in(named)):
        check_separator(layout, head, preview, columns, bool(stated))
    header = find_header(layout, preview, columns) if has_header else None
    if layout.options is not None and _is_spaced(header, preview):
        layout = replace(layout, options={"skipinitialspace": True} | layout.options)

    count = len(columns.names)
    if header is None:
        warn_of_names_in_data(layout, preview, None, columns)
        return _in_order(layout, layout.rows(chain(head, lines), 1, count), None, count)
    width = max(columns.count or 0, len(header.cells))
    rows = layout.rows(chain(head[header.line - 1 :], lines), header.line, width)
    header = next(rows)
    rows = _noting_repeats(path, rows, header)
    if columns.by_name:
        return _by_name(layout, rows, header, columns)
    return _in_order(layout, rows, width, count)


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > LONGEST_FIELD:
            break
    return head


def _is_spaced(header: Row | None, rows: list[Row]) -> bool:
    """Whether a space follows each separator, as in: good film, "pos"."""
    cells = [cell for row in (rows if header is None else [header]) for cell in row.cells[1:]]
    if header is None:
        return any(cell.startswith(' "') for cell in cells) and all(c[:1] == " " for c in cells)
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _noting_repeats(path: Any, rows: Iterator[Row], header: Row) -> Iterator[Row]:
    """Appending to a file, or joining two, leaves a second header, perhaps after a byte-order mark."""
    repeats = [header.cells, ["\ufeff" + header.cells[0], *header.cells[1:]]]
    for row in rows:
        if row.cells in repeats:
            message = (
                "this row repeats the header, and is read as data. If files were joined here, "
            )
            warn(path, row.line, message + "delete it and any like it, or pass filter_pred.")
            repeats = []
        yield row


def _by_name(layout: Layout, rows: Iterator[Row], header: Row, columns: Columns) -> Iterator[Row]:
    alike = defaultdict(list)
    for at, cell in enumerate(header.cells):
        alike[plain_name(cell)].append(at)
    picks = []
    for name in columns.names:
        found = alike[plain_name(name)]
        found = [at for at in found if header.cells[at] == name] or found
        if len(found) != 1:
            message = (
                f"{len(found)} columns are named {name!r}. Rename one, or give fields as a list."
            )
            raise fault(layout.path, header.line, message)
        picks += found
    for row in rows:
        if len(row.cells) != len(header.cells):
            raise _wrong_width(layout, row, "the header has", len(header.cells))
        yield Row(row.line, [row.cells[at] for at in picks])


def _in_order(layout: Layout, rows: Iterator[Row], width: int | None, count: int) -> Iterator[Row]:
    for row in rows:
        # A spreadsheet may add empty columns, but then to every row alike.
        width = width or max(count, len(row.cells))
        if len(row.cells) != count:
            if len(row.cells) != width or row.reach > count:
                raise _wrong_width(layout, row, "fields lists", count)
            row = Row(row.line, row.cells[:count])
        yield row


def _wrong_width(layout: Layout, row: Row, source: str, width: int) -> ValueError:
    remedy = f"Put quotes round any cell that holds {layout.separator!r} or a line break."
    if source.startswith("fields"):
        remedy += " To ignore a column, list it as (name, None)."
    elif len(row.cells) == width + 1 and row.cells[0].isdecimal():
        remedy += " If the first cell is R's row name, write the file with row.names=FALSE."
    return fault(
        layout.path, row.line, f"this row has {row.counted}, and {source} {width}. {remedy}"
    )
