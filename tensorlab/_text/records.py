"""JSON records: one to a line, or all in one array."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from tensorlab._text.lines import (
    LONGEST_FIELD,
    LONGEST_LINE,
    BadValue,
    fault,
    plain_name,
    too_long,
    warn,
)

DEEPEST = 200
_SMALLEST_WINDOW = 2**16
_SPACE = re.compile(r"\s*")
_PLAIN = json.JSONDecoder()
_AS_WRITTEN = json.JSONDecoder(parse_float=str, parse_int=str)
_TOO_DEEP = f"this record nests more than {DEEPEST} deep, the most that is read. Flatten it."


def read_records(
    path: Any, pieces: Iterator[str], keys: list[str], skip_header: bool
) -> Iterator[tuple[int, Any, str]]:
    """Each record's first line, its value and its source text."""
    records = _records(path, pieces, skip_header)
    head = list(islice(records, 2))
    if len(head) == 1 and _holds_columns(head[0][1], keys):
        message = "the whole file is read as one example. If these are a table's columns, save its"
        warn(path, head[0][0], f'{message} rows instead, as with to_json(path, orient="records").')
    yield from chain(head, records)


def _holds_columns(record: Any, keys: list[str]) -> bool:
    try:
        values = [look_up(record, key) for key in keys]
    except BadValue:
        return False
    sizes = {len(value) if isinstance(value, list | dict) else 0 for value in values}
    return len(sizes) == 1 and min(sizes) > 1


def _records(path: Any, pieces: Iterator[str], skip_header: bool) -> Iterator[tuple[int, Any, str]]:
    is_first = True
    for number, line in enumerate(pieces, 1):
        is_header = skip_header and number == 1
        start = _after_space(line, 0)
        opening = line[start : start + 1]
        if opening == "[" and is_first and not is_header:
            yield from _read_array(_Window(path, line, pieces, number))
            return
        if len(line) > LONGEST_LINE and line[-1] != "\n":
            raise fault(path, number, too_long("this line", LONGEST_LINE))
        if is_header and opening in ("{", "["):
            warn(
                path,
                1,
                "skip_header=True skips this line, though it is JSON. Leave it out to keep it.",
            )
        if is_header or not opening:
            continue
        is_first = False
        try:
            record = parse(line)
        except BadValue as error:
            raise fault(path, number, error) from None
        yield number, record, line


def _after_space(text: str, at: int) -> int:
    return _SPACE.match(text, at).end()  # type: ignore[union-attr]


class _Window:
    """The part of a file that is being read. An array may be far longer than any line's limit."""

    def __init__(self, path: Any, text: str, pieces: Iterator[str], line: int) -> None:
        self.path, self.text, self.pieces, self.line, self.at = path, text, pieces, line, 0

    def move_to(self, at: int) -> None:
        self.line += self.text.count("\n", self.at, at)
        self.at = at

    def grow(self) -> bool:
        """At least double the unread text, so that trying a record again stays linear."""
        more, wanted = [], max(len(self.text) - self.at, _SMALLEST_WINDOW)
        while wanted > 0 and (piece := next(self.pieces, "")):
            more.append(piece)
            wanted -= len(piece)
        if more:
            self.text, self.at = "".join([self.text[self.at :], *more]), 0
        return bool(more)

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        self.move_to(_after_space(self.text, self.at))
        while self.at == len(self.text) and self.grow():
            self.move_to(_after_space(self.text, self.at))
        return self.text[self.at : self.at + 1]

    def take(self, character: str) -> bool:
        if is_next := self.peek() == character:
            self.at += 1
        return is_next

    def _grow_record(self) -> bool:
        if len(self.text) - self.at >= LONGEST_LINE:
            raise fault(self.path, self.line, too_long("this record", LONGEST_LINE))
        return self.grow()

    def record(self) -> tuple[int, Any, str]:
        # Decoding takes many times the text's memory, so it waits until the record may have ended.
        while self.peek() == "{" and self.text.find("}", self.at) < 0 and self._grow_record():
            pass
        while True:
            try:
                record, end = _decode(self.text, self.at)
                break
            except BadValue as error:
                cause = error.__cause__
                if isinstance(cause, json.JSONDecodeError):
                    # An unfinished string is reported where it starts, and all else near the end.
                    is_cut = "Unterminated" in cause.msg or cause.pos > len(self.text) - 16
                    if is_cut and self._grow_record():
                        continue
                    self.move_to(cause.pos)
                raise fault(self.path, self.line, error) from None
        found = self.line, record, self.text[self.at : end]
        self.move_to(end)
        return found


def _read_array(window: _Window) -> Iterator[tuple[int, Any, str]]:
    window.take("[")
    while not window.take("]"):
        yield window.record()
        if not window.take(",") and window.peek() != "]":
            raise fault(
                window.path, window.line, "a comma or the array's closing ] is missing here."
            )
    if window.peek():
        message = "text follows the array. Give one array, or one object to a line."
        raise fault(window.path, window.line, message)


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
