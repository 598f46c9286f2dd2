"""Which separator a table has: its format's own, unless the user or the header says otherwise."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tensorlab._text.headers import Columns, named_header
from tensorlab._text.lines import fault, warn
from tensorlab._text.rows import Layout, Row

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "vertical bars"}
SPREADSHEET_HINT = re.compile(r'"?sep=(.)"?\n')


def stated_separator(options: dict[str, Any]) -> str | None:
    if "dialect" in options and "delimiter" not in options:
        return csv.reader([], options["dialect"]).dialect.delimiter
    return options.get("delimiter")


def layout_of_header(layout: Layout, head: list[str], columns: Columns) -> Layout:
    """The layout that finds the fields' names highest up. A row of data has no say."""
    rows = layout.preview(head, columns.count)
    best = named_header(rows, columns)
    if best is not None and best is rows[0]:
        return layout
    for other, other_rows in _other_layouts(layout, head, columns):
        found = named_header(other_rows, columns)
        if found and (not best or found.line < best.line) and _may_switch_at(found, rows, columns):
            layout, best = other, found
    return layout


def _other_layouts(
    layout: Layout, head: list[str], columns: Columns
) -> Iterator[tuple[Layout, list[Row]]]:
    for separator in SEPARATORS:
        if separator != layout.separator:
            other = Layout(
                layout.path, separator, layout.options or (None if separator == "\t" else {})
            )
            with suppress(ValueError):  # Cut at the wrong places, a field may be too long.
                yield other, other.preview(head, columns.count)


def _may_switch_at(found: Row, rows: list[Row], columns: Columns) -> bool:
    """Not if the format's own separator cuts that line as it does a neighbour: then it is data."""
    *above, width = [len(row.cells) for row in rows if row.line <= found.line] or [1]
    below = next((len(row.cells) for row in rows if row.line > found.line), width)
    is_data = width > 1 and width in (below, *above[-1:])
    return len(found.cells) > 1 and (not is_data or (not above and columns.are_plainly_in(found)))


def check_separator(
    layout: Layout, head: list[str], rows: list[Row], columns: Columns, is_stated: bool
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
                f"this row has {odd[0].counted}, and fields lists {width}. The separator seems to "
                f"be {plural}: pass csv_reader_params={remedy}.",
            )
        # Commas can fit by chance: good;0,5
        if not is_stated and layout.separator == "," and fitting == len(rows) > 0:
            message = f"the rows are split at commas, but {plural} fit as well. To choose, pass"
            warn(layout.path, rows[0].line, f"{message} csv_reader_params={remedy}, or ','.")
