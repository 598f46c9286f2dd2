"""CSV and TSV files as people save them: finding the header, and holding every row to its width."""

import csv
import re
import threading
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from tensorlab._text.lines import LONGEST_FIELD, fault, plain_name, too_long

# The header must be within this many lines of the top.
HEAD_LINES = 100
SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
_SPREADSHEET_HINT = re.compile(r'"?sep=(.)"?\n')
_field_limit_lock = threading.Lock()


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    """How one file's lines are cut into cells."""

    path: Any
    separator: str
    # For csv.reader. Without any, as in a plain TSV file, a line is a row.
    options: dict[str, Any] | None

    def rows(self, lines: Iterable[str], first: int = 1) -> Iterator[Row]:
        """The rows that hold anything."""
        found = self._split(lines, first) if self.options is None else self._parse(lines, first)
        return (row for row in found if any(map(str.strip, row.cells)))

    def _split(self, lines: Iterable[str], first: int) -> Iterator[Row]:
        for number, line in enumerate(lines, first):
            cells = line.rstrip("\n").split(self.separator)
            if len(line) > LONGEST_FIELD and max(map(len, cells)) > LONGEST_FIELD:
                raise fault(self.path, number, too_long())
            yield Row(number, list(map(_unquoted, cells)) if '"' in line else cells)

    def _parse(self, lines: Iterable[str], first: int) -> Iterator[Row]:
        options: Any = {"strict": True, **(self.options or {}), "delimiter": self.separator}
        reader = csv.reader(lines, **options)
        while True:
            number = first + reader.line_num
            # The limit belongs to the whole process, so it is raised for one row at a time.
            with _field_limit_lock:
                usual = csv.field_size_limit(LONGEST_FIELD)
                try:
                    cells = next(reader, None)
                except csv.Error as error:
                    raise fault(self.path, number, _explain(error)) from None
                finally:
                    csv.field_size_limit(usual)
            if cells is None:
                return
            yield Row(number, list(map(str, cells)) if "quoting" in options else cells)

    def preview(self, head: list[str], separator: str, first: int) -> list[Row]:
        """The first rows as another separator would cut them, forgiving bad quotes."""
        options = self.options if separator == self.separator else self.options or {}
        lenient = None if options is None else {**options, "strict": False}
        return list(Layout(self.path, separator, lenient).rows(head, first))


def _unquoted(cell: str) -> str:
    inside = cell[1:-1]
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inside.replace('""', ""):
        return inside.replace('""', '"')
    return cell


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return too_long() + " A quote that never closes has this effect too."
    return (
        f"a quote in the row that starts here never closes, or text follows it ({error}). Close it "
        'and double any quote inside, or pass csv_reader_params={"quoting": csv.QUOTE_NONE}.'
    )


def read_table(
    path: Any,
    lines: Iterator[str],
    format: str,
    options: dict[str, Any],
    names: Sequence[Any],
    by_name: bool,
    has_header: bool,
) -> Iterator[Row]:
    """The data rows, each with one cell for each of ``names``.

    With ``by_name`` the header says where they are. Otherwise they are the columns in order, and
    ``None`` stands for one that is ignored.
    """
    head, first = list(islice(lines, HEAD_LINES)), 1
    separator = options.get("delimiter")
    if "dialect" in options and separator is None:
        separator = csv.reader([], options["dialect"]).dialect.delimiter
    if head and (hint := _SPREADSHEET_HINT.fullmatch(head[0])):
        head, first, separator = head[1:], 2, separator or hint[1]
    layout = Layout(
        path,
        separator or ("," if format == "csv" else "\t"),
        options if options or format == "csv" else None,
    )
    header = None
    if by_name or has_header:
        others = [] if separator else [each for each in SEPARATORS if each != layout.separator]
        layout, header = _named_header(layout, others, head, first, names)
    if header is None:
        header = _unnamed_header(layout, head, first, names, by_name, has_header)
    if header is not None:
        head, first = head[header.line - first :], header.line
    rows = layout.rows(chain(head, lines), first)
    if header is not None:
        header = next(rows)
    if by_name and header is not None:
        columns = [_column(path, header, name) for name in names]
        for row in rows:
            if len(row.cells) != len(header.cells):
                raise _wrong_width(layout, row, f"the header has {len(header.cells)}")
            yield Row(row.line, [row.cells[column] for column in columns])
    else:
        if header is not None:
            _check_order(layout, header, names)
        yield from _in_order(layout, rows, header, len(names))


def _holds(row: Row, names: Sequence[Any]) -> bool:
    wanted = {plain_name(name) for name in names if name is not None}
    return bool(wanted) and wanted <= set(map(plain_name, row.cells))


def _named_header(
    layout: Layout, others: list[str], head: list[str], first: int, names: Sequence[Any]
) -> tuple[Layout, Row | None]:
    """The first row that holds every name. Finding one also settles the separator."""
    for separator in (layout.separator, *others):
        for row in layout.preview(head, separator, first):
            if _holds(row, names):
                return _like_its_header(layout, separator, row), row
    return layout, None


def _like_its_header(layout: Layout, separator: str, header: Row) -> Layout:
    if separator == "\t" and not layout.options:
        return Layout(layout.path, separator, None)
    is_spaced = len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
    spacing = {"skipinitialspace": True} if is_spaced else {}
    return Layout(layout.path, separator, spacing | (layout.options or {}))


def _warn(layout: Layout, row: Row, message: str) -> None:
    # The level of the line that made the TabularDataset.
    warnings.warn(str(fault(layout.path, row.line, message)), stacklevel=7)


def _check_order(layout: Layout, header: Row, names: Sequence[Any]) -> None:
    pairs = zip(names, header.cells, strict=False)
    if _holds(header, names) and any(n and plain_name(n) != plain_name(cell) for n, cell in pairs):
        message = f"the columns are {header.cells}, and a list of fields takes them in that order."
        _warn(layout, header, f"{message} To match them by name, give fields as a dict.")


def _unnamed_header(
    layout: Layout,
    head: list[str],
    first: int,
    names: Sequence[Any],
    by_name: bool,
    has_header: bool,
) -> Row | None:
    """The header, if there is to be one, when no row holds the fields' names."""
    rows = layout.preview(head, layout.separator, first)
    if by_name:
        raise _no_header(layout, rows, names)
    _check_separator(layout, head, first, rows, len(names))
    if not rows:
        return None
    if not has_header:
        if len(names) > 1 and _holds(rows[0], names):
            message = "this row holds the fields' names. If it is a header, pass skip_header=True."
            _warn(layout, rows[0], message)
        return None
    # A title fills only its first cell, or has fewer cells than the table.
    tabular = (
        row for row in rows if len(row.cells) >= len(names) and any(map(str.strip, row.cells[1:]))
    )
    header = next(tabular, rows[0]) if len(names) > 1 else rows[0]
    if header is not rows[0]:
        message = f"taking {header.cells} as the header, and what is above it as a title."
        _warn(layout, header, message)
    return header


def _no_header(layout: Layout, rows: list[Row], names: Sequence[Any]) -> ValueError:
    if not rows:
        return fault(layout.path, 1, f"there is no header to find {list(names)} in, nor any row.")
    nearest = max(rows, key=lambda row: sum(_holds(row, [name]) for name in names))
    missing = [name for name in names if not _holds(nearest, [name])]
    cells = [cell[:40] for cell in nearest.cells[:20]]
    return fault(
        layout.path,
        nearest.line,
        f"no column is named {' or '.join(map(repr, missing))}. Split at {layout.separator!r}, this "
        f"row has {cells}. Use those names, or give fields as a list if there is no header.",
    )


def _check_separator(
    layout: Layout, head: list[str], first: int, rows: list[Row], width: int
) -> None:
    """With no names to go by, another separator that fits better is reported rather than used."""
    fitting = sum(len(row.cells) == width for row in rows)
    if width == 1 or 2 * fitting > len(rows) + 1 or fitting == len(rows):
        return
    for separator, plural in SEPARATORS.items():
        others = layout.preview(head, separator, first)
        if sum(len(row.cells) == width for row in others) > max(fitting, len(others) // 2):
            odd = next(row for row in rows if len(row.cells) != width)
            raise fault(
                layout.path,
                odd.line,
                f"this row has {_cells(odd)}, and fields lists {width}. The separator seems to be "
                f"{plural}: pass csv_reader_params={{'delimiter': {separator!r}}}.",
            )


def _column(path: Any, header: Row, name: Any) -> int:
    exact = [i for i, cell in enumerate(header.cells) if cell == name]
    found = exact or [i for i, cell in enumerate(header.cells) if _holds(Row(0, [cell]), [name])]
    if len(found) != 1:
        raise fault(
            path,
            header.line,
            f"{len(found)} columns are named {name!r}. Rename one, or give fields as a list.",
        )
    return found[0]


def _in_order(layout: Layout, rows: Iterator[Row], header: Row | None, count: int) -> Iterator[Row]:
    width = None if header is None else max(count, len(header.cells))
    for row in rows:
        # A spreadsheet may add empty columns, but then to every row alike.
        width = width or max(count, len(row.cells))
        if len(row.cells) != count:
            if len(row.cells) != width or any(map(str.strip, row.cells[count:])):
                raise _wrong_width(layout, row, f"fields lists {count}")
            row = Row(row.line, row.cells[:count])
        yield row


def _cells(row: Row) -> str:
    return f"{len(row.cells)} cell{'' if len(row.cells) == 1 else 's'}"


def _wrong_width(layout: Layout, row: Row, expected: str) -> ValueError:
    remedy = "A cell cannot hold a tab or a line break unless csv_reader_params sets quoting."
    if layout.options is not None:
        remedy = f"Put quotes round any cell that holds {layout.separator!r} or a line break."
    if expected.startswith("fields"):
        remedy += " To ignore a column, list it as (name, None)."
    return fault(layout.path, row.line, f"this row has {_cells(row)}, and {expected}. {remedy}")
