"""TabularDataset: the examples in a CSV, TSV or JSON file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from typing import Any

from tensorlab._text.datasets import Dataset
from tensorlab._text.examples import Example, is_one_value, targets, trimmed
from tensorlab._text.fields import Field
from tensorlab._text.headers import Columns
from tensorlab._text.lines import BadValue, fault, read_lines, warn
from tensorlab._text.records import read_records
from tensorlab._text.tables import read_table


class TabularDataset(Dataset):
    """A dataset read from a "csv", "tsv" or "json" file.

    A list of ``(name, field)`` takes the columns in order. A dict from a column's name, or a JSON
    key, to ``(name, field)`` picks columns by the header. ``csv_reader_params`` go to
    ``csv.reader``. The file is UTF-8 unless ``encoding`` says otherwise.

    >>> import pathlib, tempfile
    >>> from tensorlab import text
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "reviews.csv")
    ...     _ = path.write_text('Stars,Review\\n5,"Good, really"\\n')
    ...     text.TabularDataset(path, "csv", {"review": ("words", text.Field())})[0]
    Example(words=['Good,', 'really'])
    """

    __module__ = "tensorlab.text"

    def __init__(
        self,
        path: Any,
        format: str,
        fields: Any,
        skip_header: bool = False,
        csv_reader_params: Mapping[str, Any] = {},
        *,
        encoding: str = "utf-8",
        **kwargs: Any,
    ) -> None:
        format, by_name = format.lower(), isinstance(fields, Mapping)
        _check_arguments(format, by_name, skip_header)
        entries = list(fields.values() if by_name else fields)
        columns = [list(targets(entry)) for entry in entries]
        lines: Any = read_lines(path, encoding, in_pieces=format == "json")
        with closing(lines):
            if format == "json":
                examples = _from_json(path, lines, list(fields), columns, skip_header)
            else:
                names = list(fields) if by_name else list(map(_name, columns))
                used = [_name(each) for each in columns if any(f is not None for _, f in each)]
                wanted = Columns(names, names if by_name else used, by_name)
                options = dict(csv_reader_params or {})
                rows = read_table(path, lines, format, options, wanted, by_name or skip_header)
                examples = _from_rows(path, rows, names, columns)
            super().__init__(examples, [pair for column in columns for pair in column], **kwargs)


def _check_arguments(format: str, by_name: bool, skip_header: bool) -> None:
    if format not in ("csv", "tsv", "json"):
        raise ValueError(f'format is {format!r}. Use "csv", "tsv" or "json".')
    if format == "json" and not by_name:
        raise ValueError('JSON has keys, so fields must be a dict: {"key": ("name", field)}.')
    if format != "json" and by_name and skip_header:
        raise ValueError(
            "When fields is a dict, the header is needed to find the columns. Leave skip_header out."
        )


def _name(column: list[tuple[Any, Any]]) -> Any:
    """The name of its first field, or else the one under which it is ignored."""
    in_use = (name for name, field in column if field is not None)
    return next(in_use, column[0][0] if column else None)


def _from_rows(
    path: Any, rows: Iterable[Any], names: list[Any], columns: list[list[Any]]
) -> Iterator[Example]:
    feeds = [
        (at, names[at], name, field, is_one_value(field))
        for at, column in enumerate(columns)
        for name, field in column
    ]
    labels = {at: key for at, key, _, field, trims in feeds if trims and _is_class(field)}
    for line, cells in rows:
        for at in labels:
            if not cells[at].strip():
                message = f"{labels[at]!r} is empty, and so makes a class of its own. Fill it in,"
                warn(path, line, f"{message} or leave such rows out with filter_pred.")
                labels = {}  # Once is enough.
                break
        example = Example()
        try:
            for at, key, name, field, trims in feeds:
                example._prepare(key, name, field, trimmed(cells[at]) if trims else cells[at])
        except Exception as error:
            raise _located(error, path, line) from error.__cause__
        yield example


def _is_class(field: Any) -> bool:
    return (
        isinstance(field, Field) and field.is_target and field.use_vocab and not field.preprocessing
    )


def _from_json(
    path: Any, lines: Iterator[str], keys: list[str], columns: list[list[Any]], skip_header: bool
) -> Iterator[Example]:
    feeds = [(key, *pair) for key, column in zip(keys, columns, strict=True) for pair in column]
    for line, record, source in read_records(path, lines, keys, skip_header):
        try:
            example = Example._from_record(record, source, feeds)
        except Exception as error:
            raise _located(error, path, line) from error.__cause__
        yield example


def _located(error: Exception, path: Any, line: int) -> Exception:
    """Our own complaint with its place. An error from the user's tokeniser keeps its class."""
    if isinstance(error, BadValue):
        return fault(path, line, error)
    error.add_note(f"While reading {os.fspath(path)}, line {line}.")
    return error
