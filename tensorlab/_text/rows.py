"""Cutting the lines of a CSV or TSV file into rows of cells."""

import csv
import re
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from tensorlab._text.lines import LONGEST_FIELD, LONGEST_LINE, fault, too_long, warn

# As R's write.table and Spark write a cell that holds a quote.
_BACKSLASH_QUOTED = re.compile(r'"[^"]*(?:(?<=\\)"[^"]*)+(?<!\\)"')
_ESCAPED = "If quotes are written as \\\", pass csv_reader_params={'escapechar': '\\\\'}."
_field_limit_lock = threading.Lock()


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """Its width, less the empty cells that a spreadsheet pads it with."""
        return max((n for n, cell in enumerate(self.cells, 1) if cell.strip()), default=0)

    @property
    def shown(self) -> list[str]:
        return [cell[:40] for cell in self.cells[:20]]

    @property
    def counted(self) -> str:
        return f"{len(self.cells)} cell{'' if len(self.cells) == 1 else 's'}"

    def fits(self, width: int) -> bool:
        return self.reach <= width <= len(self.cells)


@dataclass(frozen=True)
class Layout:
    """How one file's lines are cut into cells."""

    path: Any
    separator: str
    # For csv.reader. Without any, as in a plain TSV file, a line of the right width is a row.
    options: dict[str, Any] | None

    def rows(self, lines: Iterable[str], first: int, width: int) -> Iterator[Row]:
        """The rows that hold anything, from the line numbered ``first``."""
        if self.options is None:
            return filter(_is_filled, self._split(iter(lines), first, width, may_warn=True))
        return filter(_is_filled, self._parse(lines, first, {"strict": True, **self.options}))

    def preview(self, head: list[str], width: int | None) -> list[Row]:
        """The rows of a file's first lines, which may end inside a quote."""
        if self.options is None:
            return list(filter(_is_filled, self._split(iter(head), 1, width, may_warn=False)))
        return list(filter(_is_filled, self._parse(head, 1, {**self.options, "strict": False})))

    def _parse(self, lines: Iterable[str], first: int, options: dict[str, Any]) -> Iterator[Row]:
        reader = csv.reader(lines, **{**options, "delimiter": self.separator})
        while True:
            number = first + reader.line_num
            try:
                cells = _next_row(reader)
            except csv.Error as error:
                raise fault(self.path, number, _explain(error)) from None
            if cells is None:
                return
            yield Row(number, list(map(str, cells)) if "quoting" in options else cells)

    def _split(
        self, lines: Iterator[str], number: int, width: int | None, may_warn: bool
    ) -> Iterator[Row]:
        ahead: deque[str] = deque()  # Read in search of a closing quote, and not yet used.
        while (line := ahead.popleft() if ahead else next(lines, None)) is not None:
            cells = self._cut(line)
            if len(line) > LONGEST_FIELD and max(map(len, cells)) > LONGEST_FIELD:
                raise fault(self.path, number, too_long())
            if '"' in line and any(cell[:1] == '"' and _unquoted(cell) == cell for cell in cells):
                quoted, more = self._quoted_row(line, ahead, lines, width)
                last = self._cut(more[-1]) if more else cells
                if quoted and not len(cells) == len(last) == len(quoted):
                    yield Row(number, quoted)
                    number += 1 + len(more)
                    continue
                ahead.extendleft(reversed(more))
                if may_warn and (doubt := _doubt(cells, closes_later=bool(quoted and more))):
                    warn(self.path, number, doubt)
                    may_warn = False
            yield Row(number, list(map(_unquoted, cells)) if '"' in line else cells)
            number += 1

    def _cut(self, line: str) -> list[str]:
        return line.rstrip("\n").split(self.separator)

    def _quoted_row(
        self, line: str, ahead: deque[str], lines: Iterator[str], width: int | None
    ) -> tuple[list[str] | None, list[str]]:
        """The row that well-formed quoting makes from ``line`` on, and the further lines read."""
        more: list[str] = []

        def following() -> Iterator[str]:
            yield line
            # A line with a lone quote ends a cell, so a row has no more of them than cells.
            size, closings = 0, 0
            while size <= LONGEST_LINE and (width is None or closings < width):
                if (each := ahead.popleft() if ahead else next(lines, None)) is None:
                    return
                more.append(each)
                size, closings = size + len(each), closings + ('"' in each.replace('""', ""))
                yield each

        try:
            cells = _next_row(csv.reader(following(), delimiter=self.separator, strict=True)) or []
        except csv.Error:
            return None, more
        return cells if width is None or Row(0, cells).fits(width) else None, more


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row.cells))


def _next_row(reader: Iterator[list[str]]) -> list[str] | None:
    # The limit belongs to the whole process, so it is raised for one row at a time.
    with _field_limit_lock:
        usual = csv.field_size_limit(LONGEST_FIELD)
        try:
            return next(reader, None)
        finally:
            csv.field_size_limit(usual)


def _unquoted(cell: str) -> str:
    inside = cell[1:-1]
    if len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inside.replace('""', ""):
        return inside.replace('""', '"')
    return cell


def _doubt(cells: list[str], closes_later: bool) -> str | None:
    """What to tell the user about quotes that are kept, where the writer may not have meant them."""
    if closes_later:
        return (
            "a quote that opens here closes on a later line, and each line is read as a row. If "
            "they are one cell, pass csv_reader_params={'quoting': csv.QUOTE_MINIMAL}."
        )
    if any(map(_BACKSLASH_QUOTED.fullmatch, cells)):
        return f"the quotes and backslashes in this row are kept as text. {_ESCAPED}"
    return None


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return too_long() + " A quote that never closes has this effect too."
    return (
        f"a quote in the row that starts here never closes, or text follows it ({error}). Close it "
        "and double any quote inside, or pass csv_reader_params={'quoting': csv.QUOTE_NONE}. "
        + _ESCAPED
    )
