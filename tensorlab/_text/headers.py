"""Which of a table's first rows is its header. Those above it are a title.

The header is the first row that is as wide as the table. The fields' names can confirm a row, but
never pick one from among the data. Where a doubt remains, a warning says what was skipped.
"""

from collections.abc import Sequence
from itertools import pairwise
from statistics import mode
from typing import Any, NamedTuple

from tensorlab._text.lines import plain_name
from tensorlab._text.rows import Row


class Header(NamedTuple):
    row: Row
    is_doubtful: bool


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


def named_header(rows: list[Row], columns: Columns) -> Header | None:
    """The first row that holds the fields' names, unless it is a row of data."""
    at = next((at for at, row in enumerate(rows) if columns.are_in(row)), None)
    if at is None:
        return None
    header, above = rows[at], rows[:at]
    if not above:
        return Header(header, False)
    if _is_numbered(header) and len(above[-1].cells) >= len(header.cells) - 1:
        return None
    width = columns.count or mode(len(row.cells) for row in reversed(rows))
    reach = min(header.reach, columns.count or header.reach)
    alike = [row for row in above if len(row.cells) in (width, len(header.cells))]
    full = [row for row in alike if row.reach >= reach]
    is_plain = columns.are_plainly_in(header)
    if not full:
        could_be_data = header is rows[-1] or any(row.reach > 1 for row in alike)
        return Header(header, could_be_data and not is_plain)
    if any(row.reach > header.reach for row in full):
        return None
    # Width cannot tell a title in a table of one column, nor "Saved,today" in one of two. Other signs
    # must. Fewer will do if there is one column, or if the file cannot be read without the names.
    has_merged_cells = not all(map(str.strip, full[-1].cells[1:reach]))
    signs = is_plain + (_is_set_apart(rows, at) or has_merged_cells) + (len(full) == 1)
    is_one_column = all(row.reach == 1 for row in full + rows[at:])
    return Header(header, True) if signs + is_one_column + columns.by_name >= 3 else None


def unnamed_header(rows: list[Row], columns: Columns) -> Header:
    """The first row that is no title, when the fields' names are not there to go by."""
    width = min(len(columns.names), max(row.reach for row in rows))
    at = 0
    while rows[at].reach < width:
        if len(rows[at].cells) >= width - 1 and _only_lacks_a_name(rows, at, columns):
            return Header(rows[at], at > 0 or not _is_numbered(rows[at + 1]))
        at += 1
    may_be_title = rows[at].reach > width or _is_set_apart(rows, at + 1)
    return Header(rows[at], at > 0 or may_be_title)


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
