"""GloVe's and word2vec's text format: a token and its numbers on each line."""

import codecs
import re
from array import array
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._text.lines import (
    LONGEST_FIELD,
    fault,
    is_decoded,
    read_lines,
    warn,
    wrong_encoding,
)

_COUNT_AND_SIZE = re.compile(r"(\d{1,18})[ \t]+(\d{1,18})\s*")
_FRACTION = re.compile(r"-?\d*\.\d+(e[-+]?\d+)?")
# What "café" in cp1252 looks like. It could also be a UTF-8 character cut after one byte.
_ONE_ACCENT = re.compile("[\x00-\x7f]+[\udce0-\udcff]")


def read_vectors(path: str, encoding: str, most: int | None) -> tuple[list[str], Array]:
    """The tokens, and a row of float32 for each. Reading stops after ``most``."""
    lines: Any = read_lines(path, encoding, keep_bad_bytes=True)
    tokens: list[str] = []
    skipped: list[tuple[int, str]] = []
    values, number = array("f"), 1
    with closing(lines):
        count, dim, entries = _header(_entries(path, lines))
        for number, line in entries:
            token, numbers = _cut(line)
            row = _floats(numbers)
            if row and len(row) == (dim or len(row)) and is_decoded(token):
                dim = len(row)
                values.extend(row)
                tokens.append(token)
                if len(tokens) == most:
                    break
            elif _has_only_an_odd_token(line, dim, encoding):
                skipped.append((number, line.partition(" ")[0]))
            else:
                may_be_binary = count is not None and not tokens
                raise fault(path, number, _complaint(line, dim, encoding, may_be_binary))
    if count is not None and len(tokens) + len(skipped) < count and len(tokens) != most:
        raise fault(
            path,
            number,
            f"the file is incomplete: it ends after {len(tokens):,} of the {count:,} vectors that "
            f"its first line promises. Fetch it again, or pass max_vectors={len(tokens)} for those.",
        )
    _report_skipped(path, encoding, skipped, tokens)
    if not tokens:
        raise fault(path, 1, "there are no vectors in this file.")
    if count is None and all(map(_FRACTION.fullmatch, tokens)):
        warn(path, 1, "each line's first number is read as its token. Start each with a word.")
    if all(
        len(token) > 2 and token[0] == token[-1] == '"' for token in tokens
    ):  # As R writes them.
        tokens = [token[1:-1].replace('\\"', '"').replace('""', '"') for token in tokens]
    return tokens, np.frombuffer(values, np.float32).reshape(len(tokens), dim)


def _entries(path: str, lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_FIELD:
            message = (
                f"this line is longer than {LONGEST_FIELD:,} characters, the most that is read."
            )
            raise fault(path, number, f"{message} Put each vector on a line of its own.")
        if line.strip(" \t\n"):
            yield number, line


def _header(
    entries: Iterator[tuple[int, str]],
) -> tuple[int | None, int, Iterator[tuple[int, str]]]:
    """The count and size that a first line gives, if it does, and the lines of vectors."""
    head = list(islice(entries, 1))
    for _, line in head:
        if sizes := _COUNT_AND_SIZE.fullmatch(line):
            return int(sizes[1]), int(sizes[2]), entries
        token, numbers = _cut(line)
        if not token and numbers == list(map(str, range(len(numbers)))):  # pandas' column names.
            return None, len(numbers), entries
    return None, 0, chain(head, entries)


def _cut(line: str) -> tuple[str, list[str]]:
    # Only a plain space or a tab ends the token, which may hold a no-break space.
    token, _, numbers = line.rstrip("\n").replace("\t", " ").partition(" ")
    return token, numbers.split()


def _floats(numbers: list[str]) -> list[float]:
    try:
        return list(map(float, numbers))
    except ValueError:
        return []


def _has_only_an_odd_token(line: str, dim: int, encoding: str) -> bool:
    """word2vec cuts long tokens at a count of bytes, and some trainers leave tabs in theirs."""
    token, _, numbers = line.partition(" ")
    size = len(_floats(numbers.split()))
    if not size or size != (dim or size):
        return False
    if is_decoded(token):
        return "\t" in token
    try:  # Until it is told that the input has ended, a decoder forgives an unfinished character.
        codecs.getincrementaldecoder("utf-8")().decode(token.encode(errors="surrogateescape"))
    except UnicodeError:
        return False
    return codecs.lookup(encoding).name.startswith("utf-8")


def _report_skipped(
    path: str, encoding: str, skipped: list[tuple[int, str]], tokens: list[str]
) -> None:
    for number, token in skipped if all(map(str.isascii, tokens)) else ():
        if _ONE_ACCENT.fullmatch(token):
            raise fault(path, number, wrong_encoding(encoding))
    for number, token in skipped[:1]:
        flaw = "holds a tab" if is_decoded(token) else "is cut off inside a character"
        later = [each for each, _ in skipped[1:11]]
        others = f" So are {len(skipped) - 1:,} more, starting with lines {later}." if later else ""
        warn(path, number, f"this line is skipped, as its token {token[:40]!r} {flaw}.{others}")


def _complaint(line: str, dim: int, encoding: str, may_be_binary: bool) -> str:
    token, numbers = _cut(line)
    convert = "Save it as text, as gensim does with save_word2vec_format(path, binary=False)."
    if may_be_binary and not "".join(numbers).isprintable():
        return f"this is word2vec's binary format, and only its text format is read. {convert}"
    if not line.endswith("\n") and len(numbers) <= dim and not (numbers and not is_decoded(token)):
        ending = " The file ends here, so it may be incomplete: fetch it again."
    elif not is_decoded(line):
        return wrong_encoding(encoding)
    else:
        ending = f" Is this word2vec's binary format? {convert}" if may_be_binary else ""
    if not numbers or len(numbers) != (dim or len(numbers)):
        expected = f", where the file's vectors have {dim}" if dim else ""
        return (
            f"{token[:40]!r} has {len(numbers)} numbers{expected}. Each line is a token with no "
            f"space in it, and then {dim or 'its'} numbers, with spaces between.{ending}"
        )
    word = next(each for each in numbers if not _floats([each]))
    return (
        f"{word[:40]!r} is not a number. Write each number as in -0.25, after a token with no space "
        f"in it.{ending}"
    )
