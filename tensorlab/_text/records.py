"""JSON records: one to a line, or all in one array."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from tensorlab._text.lines import LONGEST_FIELD, BadValue, fault, plain_name, too_long

DEEPEST = 200
_SPACE = re.compile(r"\s*")
_PLAIN = json.JSONDecoder()
_AS_WRITTEN = json.JSONDecoder(parse_float=str, parse_int=str)
_TOO_DEEP = f"this record nests more than {DEEPEST} deep, the most that is read. Flatten it."


def read_records(path: Any, lines: Iterator[str]) -> Iterator[tuple[int, Any, str]]:
    """Each record's first line, its value and its source text."""
    is_first = True
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if is_first and line.lstrip().startswith("["):
            yield from _read_array(path, "".join(chain([line], lines)), number)
            return
        is_first = False
        try:
            record = parse(line)
        except BadValue as error:
            raise fault(path, number, error) from None
        yield number, record, line


def _read_array(path: Any, text: str, first: int) -> Iterator[tuple[int, Any, str]]:
    def skip_space(at: int) -> int:
        return _SPACE.match(text, at).end()  # type: ignore[union-attr]

    line, counted, at = first, 0, skip_space(text.index("[") + 1)
    while not text.startswith("]", at):
        line, counted = line + text.count("\n", counted, at), at
        try:
            record, end = _decode(text, at)
        except BadValue as error:
            within = getattr(error.__cause__, "lineno", None)
            raise fault(path, line if within is None else first + within - 1, error) from None
        yield line, record, text[at:end]
        at = skip_space(end)
        if text.startswith(",", at):
            at = skip_space(at + 1)
        elif not text.startswith("]", at):
            line += text.count("\n", counted, at)
            raise fault(path, line, "a comma or the array's closing ] is missing here.")
    if (at := skip_space(at + 1)) < len(text):
        line += text.count("\n", counted, at)
        raise fault(path, line, "text follows the array. Give one array, or one object to a line.")


def parse(text: str) -> Any:
    """The one record that ``text`` holds."""
    text = text.strip()
    record, end = _decode(text, 0)
    if end < len(text):
        raise BadValue("text follows the record. Give one object to a line, or one array of them.")
    return record


def _decode(text: str, start: int) -> tuple[Any, int]:
    try:
        record, end = _PLAIN.raw_decode(text, start)
    except RecursionError:
        raise BadValue(_TOO_DEEP) from None
    except ValueError as error:
        raise BadValue(
            f"this is not JSON ({getattr(error, 'msg', error)}). "
            "Give one whole object to a line, or one array of objects."
        ) from error
    if end - start > 2 * DEEPEST and (
        text.count("[", start, end) + text.count("{", start, end) > DEEPEST
        or end - start > LONGEST_FIELD
    ):
        _check_limits(record)
    if not isinstance(record, dict):
        raise BadValue('a record must be an object with keys, such as {"text": "..."}.')
    return record, end


def _check_limits(record: Any) -> None:
    level = [record]
    for _ in range(DEEPEST + 1):
        if any(isinstance(value, str) and len(value) > LONGEST_FIELD for value in level):
            raise BadValue(too_long())
        nested = [value for value in level if isinstance(value, list | dict)]
        if not nested:
            return
        level = [v for each in nested for v in (each.values() if isinstance(each, dict) else each)]
    raise BadValue(_TOO_DEEP)


def as_written(source: str, key: str) -> Any:
    """The value at ``key`` with its numbers as text, so that 1.50 keeps its last digit."""
    return look_up(_AS_WRITTEN.decode(source), key)


def look_up(record: Any, key: str) -> Any:
    """The value at ``key``. "a.b" reaches into an object, or into each object of a list."""
    if key in record or "." not in key:
        return _member(record, key, key)
    for part in key.split("."):
        if isinstance(record, list):
            record = [_member(each, part, key) for each in record]
        else:
            record = _member(record, part, key)
    return record


def _member(record: Any, name: str, key: str) -> Any:
    names = record if isinstance(record, dict) else {}
    if name in names:
        return record[name]
    alike = [each for each in names if plain_name(each) == plain_name(name)]
    if len(alike) != 1:
        raise BadValue(f"the key {key!r} is missing. This record has {list(names)[:20]}.")
    return record[alike[0]]
