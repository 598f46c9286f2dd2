"""Which of a table's first rows is its header. Those above it are a title.

The header is the first row that is as wide as the table. The fields' names can confirm a row, but
never pick one from among the data. Where a doubt remains, a warning says what was skipped.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from tensorlab._text.lines import fault, plain_name, warn
from tensorlab._text.rows import Layout, Row


class Columns:
    """What the fields ask of a table: ``names`` in order, or else found in the header ``by_name``."""

    def __init__(self, names: Sequence[Any], needed: Sequence[Any], by_name: bool) -> None:
        self.names, self.by_name = names, by_name
        self.count = None if by_name else len(names)
        self.needed = set(map(plain_name, needed))
        self._listed = {plain_name(name) for name in names if name is not None}

    def are_in(self, row: Row) -> bool:
        return bool(self.needed) and self.needed <= set(map(plain_name, row.cells))

    def are_plainly_in(self, row: Row) -> bool:
        """One name among other cells proves little: a message may well read "Text"."""
        found = self._listed.intersection(map(plain_name, row.cells))
        return self.are_in(row) and (len(found) > 1 or sum(map(bool, row.cells)) == 1)


def find_header(layout: Layout, rows: list[Row], columns: Columns) -> Row | None:
    """The header among a file's first ``rows``, with a warning if it might be another."""
    if header := named_header(rows, columns):
        above = rows[: rows.index(header)]
        # A title may be padded to the table's width, but one that fills more cells could be data.
        is_doubtful = bool(above) and (
            header is rows[-1]
            or any(_is_as_wide(row, header, columns) for row in above)
            or (not columns.are_plainly_in(header) and any(row.reach > 1 for row in above))
        )
    elif columns.by_name:
        raise _no_header(layout, rows, columns)
    elif rows:
        header, is_doubtful = _first_full_row(rows, columns)
        warn_of_names_in_data(layout, rows[rows.index(header) + 1 :], header, columns)
    else:
        return None
    if is_doubtful:
        skipped = [layout.separator.join(row.cells)[:40] for row in rows if row.line < header.line]
        title = f", and skipping {skipped} above it as a title" if skipped else ""
        warn(layout.path, header.line, f"taking {header.shown} as the header{title}.")
    if not columns.by_name:
        _check_order(layout.path, header, columns)
    return header


def named_header(rows: list[Row], columns: Columns) -> Row | None:
    """The first row that holds the fields' names, unless it is a row of data."""
    at = next((at for at, row in enumerate(rows) if columns.are_in(row)), None)
    if at is None:
        return None
    header = rows[at]
    if at and _is_numbered(header) and len(rows[at - 1].cells) >= len(header.cells) - 1:
        return None
    full = [row for row in rows[:at] if _is_as_wide(row, header, columns)]
    return header if not full or _are_notes(full, rows, at, columns) else None


def _is_as_wide(row: Row, header: Row, columns: Columns) -> bool:
    """A row with more cells than the table is a title too: "Reviews, all, 2024"."""
    width = min(header.reach, columns.count or header.reach)
    return len(row.cells) in (len(header.cells), columns.count) and row.reach >= width


def _are_notes(full: list[Row], rows: list[Row], at: int, columns: Columns) -> bool:
    """Width cannot tell a title in a table of one column, nor "Saved,today" in one of two."""
    header, is_alone, is_set_apart = rows[at], len(full) == 1, _is_set_apart(rows, at)
    if any(row.reach > header.reach for row in full):
        return False
    if all(row.reach == 1 for row in rows[at:] + full):
        return is_alone or is_set_apart or columns.by_name
    if not columns.are_plainly_in(header):
        return is_alone and is_set_apart and columns.by_name
    if columns.by_name:  # No other row can be the header.
        return is_alone or is_set_apart
    has_merged_cells = "" in full[0].cells[1 : header.reach]
    return is_alone and (is_set_apart or has_merged_cells)


def _first_full_row(rows: list[Row], columns: Columns) -> tuple[Row, bool]:
    """The header when no row has the fields' names, and whether it is in doubt."""
    width = min(len(columns.names), max(row.reach for row in rows))
    at = 0
    while rows[at].reach < width:
        if len(rows[at].cells) >= width - 1 and _only_lacks_a_name(rows, at, columns):
            return rows[at], at > 0 or not _is_numbered(rows[at + 1])
        at += 1
    return rows[at], at > 0 or rows[at].reach > width or _is_set_apart(rows, at + 1)


def _is_numbered(row: Row) -> bool:
    return row.cells[0].isdecimal()


def _is_set_apart(rows: list[Row], at: int) -> bool:
    """Whether a blank row is above this one, and not just because one follows every row."""
    gaps = [
        below.line - row.line - "".join(row.cells).count("\n")
        for row, below in pairwise(rows[at - 1 : at + 2])
    ]
    return len(gaps) == 2 and gaps[0] > gaps[1]


def _only_lacks_a_name(rows: list[Row], at: int, columns: Columns) -> bool:
    """Whether a narrow row is no title but a header, as R's is without a name for its row names."""
    row, below = rows[at], rows[at + 1]
    if any(cell.strip().isdecimal() for cell in below.cells):
        return True
    if len(row.cells) > 1 and plain_name(row.cells[0]) == plain_name(columns.names[0]):
        return True
    is_prose = row.reach < max(2, len(columns.names) - 1) or row.cells[1].startswith(" ")
    return not is_prose and not _is_set_apart(rows, at + 1)


def warn_of_names_in_data(
    layout: Layout, rows: list[Row], header: Row | None, columns: Columns
) -> None:
    found = [row for row in rows if columns.are_plainly_in(row)]
    if header is None:
        found = [*filter(columns.are_in, rows[:1]), *found]
        remedy = "If it is a header, pass skip_header=True."
    else:
        remedy = f"Line {header.line}, {header.shown}, was skipped. If it is a title, delete it."
    if found:
        message = f"this row holds the fields' names, and is read as data. {remedy}"
        warn(layout.path, found[0].line, message)


def _check_order(path: Any, header: Row, columns: Columns) -> None:
    left_out = [""] * (len(columns.names) - len(header.cells))
    cells = list(map(plain_name, header.cells))
    misplaced = columns.needed.intersection(cells)
    for aligned in (cells, left_out + cells):
        pairs = zip(columns.names, aligned, strict=False)
        misplaced -= {cell for name, cell in pairs if plain_name(name) == cell}
    if misplaced:
        message = f"the columns are {header.shown}, and a list of fields takes them in that order."
        warn(path, header.line, f"{message} To match them by name, give fields as a dict.")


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
        f"row has {header.shown}. Use those names, delete the row if it is a title, or give "
        "fields as a list if there is no header.",
    )
