"""The table of marks. An earlier one is replaced only by a finished table that has marks in it."""

import csv
import io
import tempfile
from pathlib import Path
from typing import NamedTuple

from tensorlab._cli.installation import CommandError
from tensorlab._learn.course_folder import write_atomically


class Row(NamedTuple):
    """New columns go last, where they move no column that a formula or a script refers to."""

    notebook: str
    passed: int | None  # Left empty when there is nothing to mark, since 0 would be a mark.
    total: int | None
    passed_exercises: str
    remaining_exercises: str
    notes: str
    student: str
    chapter: int | str


def as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def check_destination(table: Path, notebooks: list[Path]) -> None:
    """Refuse now what would otherwise be found only after the whole class is graded."""
    if table.suffix.lower() == ".ipynb" or table.resolve() in map(Path.resolve, notebooks):
        raise CommandError(f"--csv would write over {table}. Name a .csv file.")
    if table.is_file() and (missing := [path for path in notebooks if not path.exists()]):
        raise CommandError(f"{missing[0]} does not exist. {table} is left as it was.")
    try:
        if table.is_file() or table.is_dir():
            table.open("ab").close()  # On Windows this fails while Excel has it open.
        if table.is_file() or not table.exists():
            tempfile.TemporaryFile(dir=table.resolve().parent).close()
    except OSError as error:
        raise CommandError(f"cannot write {table}: {error.strerror}.") from None


def save(table: Path, rows: list[Row]) -> None:
    if table.is_file() and not any(row.total for row in rows):
        raise CommandError(f"there are no marks to save, so {table} is left as it was.")
    text = io.StringIO(newline="")
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row]
        for row in [Row._fields, *rows]
    )
    content = text.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark to read UTF-8.
    try:
        if table.exists() and not table.is_file():  # A pipe, such as /dev/stdout.
            table.write_bytes(content)
        else:
            write_atomically(table.resolve(), content)
    except OSError as error:
        with tempfile.NamedTemporaryFile(prefix="marks-", suffix=".csv", delete=False) as spare:
            spare.write(content)
        raise CommandError(
            f"cannot write {table}: {error.strerror}. The new marks are in {spare.name}."
        ) from None
