"""CSV and TSV files as people save them: settling the separator, and holding each row to its width."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from tensorlab._text.headers import Columns, Header, named_header, unnamed_header
from tensorlab._text.lines import LONGEST_FIELD, fault, plain_name, warn
from tensorlab._text.rows import Layout, Row

# The header must be within this many lines of the top.
HEAD_LINES = 100
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_SPREADSHEET_HINT = re.compile(r'"?sep=(.)"?\n')


def read_table(
    path: Any,
    lines: Iterator[str],
    format: str,
    options: dict[str, Any],
    columns: Columns,
    has_header: bool,
) -> Iterator[Row]:
    """The data rows, each with one cell for each of ``columns``."""
    head = _head(lines)
    separator = options.get("delimiter")
    if "dialect" in options and separator is None:
        separator = csv.reader([], options["dialect"]).dialect.delimiter
    if head and (hint := _SPREADSHEET_HINT.fullmatch(head[0])):
        head[0], separator = "\n", separator or hint[1]
    usual = "," if format == "csv" else "\t"
    layout = Layout(path, separator or usual, options if options or format == "csv" else None)
    layout, header = _survey(layout, head, columns, has_header, may_switch=separator is None)

    first = 1 if header is None else header.line
    width = max(columns.count or 0, 0 if header is None else len(header.cells))
    rows = layout.rows(chain(head[first - 1 :], lines), first, width)
    if header is None:
        return _in_order(layout, rows, None, len(columns.names))
    header = next(rows)
    rows = _noting_repeats(path, rows, header)
    if columns.by_name:
        return _by_name(layout, rows, header, columns)
    _check_order(path, header, columns)
    return _in_order(layout, rows, width, len(columns.names))


def _head(lines: Iterator[str]) -> list[str]:
    head, size = [], 0
    for line in islice(lines, HEAD_LINES):
        head.append(line)
        if (size := size + len(line)) > LONGEST_FIELD:
            break
    return head


def _survey(
    layout: Layout, head: list[str], columns: Columns, has_header: bool, may_switch: bool
) -> tuple[Layout, Row | None]:
    """The layout and the header, going by the first lines."""
    rows = usual_rows = list(layout.rows(head, 1, columns.count, is_preview=True))
    found = named_header(rows, columns) if has_header else None
    if has_header and may_switch and not (found and found.row is rows[0]):
        for other, other_rows in _other_layouts(layout, head, columns):
            rival = named_header(other_rows, columns)
            is_higher = rival and (not found or rival.row.line < found.row.line)
            if rival and is_higher and _may_switch_at(rival.row, usual_rows, columns):
                layout, rows, found = other, other_rows, rival
    if found is None and columns.by_name:
        raise _no_header(layout, rows, columns)
    if found is None or (found.is_doubtful and not columns.by_name):
        _check_separator(layout, head, rows, columns, may_switch)
    if found is None:
        found = unnamed_header(rows, columns) if has_header and rows else None
        _check_for_names(layout.path, rows, found, columns)
    header = found.row if found else None
    if found and found.is_doubtful:
        above = [layout.separator.join(row.cells)[:40] for row in rows if row.line < found.row.line]
        title = f", and skipping {above} above it as a title" if above else ""
        warn(layout.path, found.row.line, f"taking {_shown(found.row)} as the header{title}.")
    if layout.options is not None and _is_spaced(header, rows):
        layout = replace(layout, options={"skipinitialspace": True} | layout.options)
    return layout, header


def _other_layouts(
    layout: Layout, head: list[str], columns: Columns
) -> Iterator[tuple[Layout, list[Row]]]:
    for separator in SEPARATORS:
        if separator != layout.separator:
            other = Layout(
                layout.path, separator, layout.options or (None if separator == "\t" else {})
            )
            with suppress(ValueError):  # Cut at the wrong places, a field may be too long.
                yield other, list(other.rows(head, 1, columns.count, is_preview=True))


def _may_switch_at(found: Row, rows: list[Row], columns: Columns) -> bool:
    """Not if the format's own separator cuts that line as it does a neighbour: then it is data."""
    *above, width = [len(row.cells) for row in rows if row.line <= found.line] or [1]
    below = next((len(row.cells) for row in rows if row.line > found.line), width)
    is_data = width > 1 and width in (below, *above[-1:])
    return len(found.cells) > 1 and (not is_data or (not above and columns.are_plainly_in(found)))


def _is_spaced(header: Row | None, rows: list[Row]) -> bool:
    """Whether a space follows each separator, as in: good film, "pos"."""
    cells = [cell for row in (rows if header is None else [header]) for cell in row.cells[1:]]
    if header is None:
        return any(cell.startswith(' "') for cell in cells) and all(c[:1] == " " for c in cells)
    return bool(cells) and all(cell.startswith(" ") for cell in cells)


def _check_separator(
    layout: Layout, head: list[str], rows: list[Row], columns: Columns, may_switch: bool
) -> None:
    """With no names to go by, another separator that fits is reported rather than used."""
    width = len(columns.names)
    odd = [row for row in rows if not row.fits(width)]
    for other, other_rows in _other_layouts(layout, head, columns) if width > 1 else ():
        fitting = sum(row.fits(width) for row in other_rows)
        plural, remedy = SEPARATORS[other.separator], {"delimiter": other.separator}
        if odd and fitting > max(len(rows) - len(odd), len(other_rows) // 2):
            raise fault(
                layout.path,
                odd[0].line,
                f"this row has {_cells(odd[0])}, and fields lists {width}. The separator seems to "
                f"be {plural}: pass csv_reader_params={remedy}.",
            )
        # Commas can fit by chance: good;0,5
        if may_switch and layout.separator == "," and fitting == len(rows) > 0:
            message = f"the rows are split at commas, but {plural} fit as well. To choose, pass"
            warn(layout.path, rows[0].line, f"{message} csv_reader_params={remedy}, or ','.")


def _check_for_names(path: Any, rows: list[Row], found: Header | None, columns: Columns) -> None:
    header = found.row if found else None
    for row in rows:
        if header is None and (columns.are_in if row is rows[0] else columns.are_plainly_in)(row):
            remedy = "If it is a header, pass skip_header=True."
        elif header is not None and row.line > header.line and columns.are_plainly_in(row):
            remedy = (
                f"Line {header.line}, {_shown(header)}, was skipped as the header. If it is a "
                "title, delete the lines above this one."
            )
        else:
            continue
        warn(path, row.line, f"this row holds the fields' names, and is read as data. {remedy}")
        return


def _check_order(path: Any, header: Row, columns: Columns) -> None:
    left_out = [""] * (len(columns.names) - len(header.cells))
    cells = list(map(plain_name, header.cells))
    misplaced = columns.needed.intersection(cells)
    for aligned in (cells, left_out + cells):
        pairs = zip(columns.names, aligned, strict=False)
        misplaced -= {cell for name, cell in pairs if plain_name(name) == cell}
    if misplaced:
        message = (
            f"the columns are {_shown(header)}, and a list of fields takes them in that order."
        )
        warn(path, header.line, f"{message} To match them by name, give fields as a dict.")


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


def _no_header(layout: Layout, rows: list[Row], columns: Columns) -> ValueError:
    if not rows:
        message = f"there is no header to find {list(columns.names)} in, nor any row."
        return fault(layout.path, 1, message)
    # The first row of the table's width, as the last row shows it.
    header = next((row for row in rows if row.reach >= max(2, rows[-1].reach)), rows[0])
    header = rows[0] if len(rows[0].cells) == len(header.cells) - 1 > 1 else header
    cells = set(map(plain_name, header.cells))
    missing = [name for name in columns.names if plain_name(name) not in cells] or columns.names
    return fault(
        layout.path,
        header.line,
        f"no column is named {' or '.join(map(repr, missing))}. Split at {layout.separator!r}, this "
        f"row has {_shown(header)}. Use those names, delete the row if it is a title, or give "
        "fields as a list if there is no header.",
    )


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


def _cells(row: Row) -> str:
    return f"{len(row.cells)} cell{'' if len(row.cells) == 1 else 's'}"


def _shown(row: Row) -> list[str]:
    return [cell[:40] for cell in row.cells[:20]]


def _wrong_width(layout: Layout, row: Row, source: str, width: int) -> ValueError:
    remedy = f"Put quotes round any cell that holds {layout.separator!r} or a line break."
    if source.startswith("fields"):
        remedy += " To ignore a column, list it as (name, None)."
    elif len(row.cells) == width + 1 and row.cells[0].isdecimal():
        remedy += " If the first cell is R's row name, write the file with row.names=FALSE."
    return fault(
        layout.path, row.line, f"this row has {_cells(row)}, and {source} {width}. {remedy}"
    )
