"""Reading a text file a line at a time, and saying where it went wrong."""

import gzip
import inspect
import os
import warnings
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

LONGEST_FIELD = 2**24
LONGEST_LINE = 2**26
# A shorter load is over before a progress bar could be read.
LINES_BEFORE_PROGRESS = 50_000


class BadValue(ValueError):
    """A fault in one example. A reader that catches it adds the file and the line."""


def fault(path: Any, line: int, message: Any) -> ValueError:
    return ValueError(f"{os.fspath(path)}, line {line}: {message}")


def warn(path: Any, line: int, message: str) -> None:
    """Warn at the user's own call, however deep in this package the doubt arose."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(str(fault(path, line, message)), stacklevel=level)


def too_long(what: str = "a field", limit: int = LONGEST_FIELD) -> str:
    return (
        f"{what} is longer than {limit:,} characters, the most that is read. "
        "Split the text into several examples."
    )


def wrong_encoding(encoding: str) -> str:
    return (
        f"this is not {encoding} text. Save the file as UTF-8, or name its encoding, as in "
        'encoding="cp1252", "utf-16" or "gb18030". Export or unpack a binary file first, such as a '
        "workbook, a model or a zip archive."
    )


def is_decoded(text: str) -> bool:
    """False if ``text`` holds bytes that are not of its encoding, which are read as surrogates."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeError:
        return False


def read_lines(
    path: Any, encoding: str, *, in_pieces: bool = False, keep_bad_bytes: bool = False
) -> Iterator[str]:
    """Each line, ending in a plain newline if it has one. A name ending in .gz is unpacked.

    A line past the limit is refused before the rest of it is read, or else given ``in_pieces``.
    """
    opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    number = 1
    with opener(
        os.path.expanduser(path), "rt", encoding=encoding, errors="surrogateescape"
    ) as file:
        lines = iter(partial(file.readline, LONGEST_LINE + 1), "")
        try:
            for count, line in enumerate(_with_progress(lines, os.path.basename(path))):
                is_whole = line[-1] == "\n"
                if not (is_whole or in_pieces) and len(line) > LONGEST_LINE:
                    raise fault(path, number, too_long("this line", LONGEST_LINE))
                if not (keep_bad_bytes or is_decoded(line)) or (not count and "\0" in line):
                    raise UnicodeError
                number += is_whole
                yield line if count else line.lstrip("\ufeff")
        except UnicodeError:
            raise fault(path, number, wrong_encoding(encoding)) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise fault(
                path, number, f"this gzip file is incomplete or damaged ({error}). Fetch it again."
            ) from None


def _with_progress(lines: Iterable[str], title: str) -> Iterator[str]:
    def the_rest() -> Iterator[str]:
        following = list(islice(lines, 1))
        rest: Iterable[str] = chain(following, lines)
        if following:
            try:
                from tqdm import tqdm
            except ImportError:  # It comes with the notebooks extra.
                pass
            else:
                rest = tqdm(rest, title, initial=LINES_BEFORE_PROGRESS, unit=" lines", leave=False)
        yield from rest

    return chain(islice(lines, LINES_BEFORE_PROGRESS), the_rest())


def plain_name(name: Any) -> str:
    """A column's name without what people vary freely: letter case, and how words are spaced."""
    return " ".join(str(name).replace("_", " ").casefold().split())
