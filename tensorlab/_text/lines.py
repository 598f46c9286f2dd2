"""Reading a text file a line at a time, and saying where it went wrong."""

import codecs
import gzip
import os
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

LONGEST_FIELD = 2**24
# A shorter load is over before a progress bar could be read.
LINES_BEFORE_PROGRESS = 50_000


class BadValue(ValueError):
    """A fault in one example. A reader that catches it adds the file and the line."""


def fault(path: Any, line: int, message: Any) -> ValueError:
    return ValueError(f"{os.fspath(path)}, line {line}: {message}")


def too_long() -> str:
    return (
        f"a field is longer than {LONGEST_FIELD:,} characters, the most that is read. "
        "Split the text into several examples."
    )


def read_lines(path: Any, encoding: str) -> Iterator[str]:
    """Each line, ending in a plain newline if it has one. A name ending in .gz is unpacked."""
    opener: Any = gzip.open if os.fspath(path).lower().endswith(".gz") else open
    codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
    number = 0
    # Bad bytes are let through as surrogates, which cannot be encoded again: that gives their line.
    with opener(os.path.expanduser(path), "rt", encoding=codec, errors="surrogateescape") as file:
        try:
            for line in _with_progress(file, os.path.basename(path)):
                line.encode()
                if not number and "\0" in line:
                    raise UnicodeError
                number += 1
                yield line
        except UnicodeError:
            raise fault(
                path,
                number + 1,
                f"this is not {encoding} text. Save the file as UTF-8, or name its encoding, as in "
                'encoding="cp1252", "utf-16" or "gb18030".',
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise fault(path, number + 1, f"this is not a whole gzip file ({error}).") from None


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
