"""Reading ``einsum``'s equations, and choosing the order of their products."""

import re
import sys
from functools import lru_cache
from string import ascii_letters

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.rules import broadcast_shape
from tensorlab._core.shape import MAX_RANK, Shape

_TERM = r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*"
_UNNAMED = "".join(chr(0x100 + n) for n in range(MAX_RANK))  # Letters for the axes of "...".
_GUESSED_SIZE = 32  # For a size that a graph does not know yet.


@lru_cache(maxsize=256)
def parsed(equation: str, count: int) -> tuple[tuple[str, ...], str]:
    """The letters of each input and of the result, with one dot for ``...``."""
    text = equation.replace(" ", "")
    if not re.fullmatch(rf"{_TERM}(,{_TERM})*(->{_TERM})?", text):
        raise ValueError(
            f'einsum cannot read {equation!r}. Write letters, as in "...ij,jk->...ik".'
        )
    given, arrow, result = text.replace("...", ".").partition("->")
    terms = tuple(given.split(","))
    if len(terms) != count:
        raise ValueError(f"einsum got {count} tensors for {equation!r}, which has {len(terms)}.")
    if not arrow:
        result = "." + "".join(sorted(k for k in given if k.isalpha() and given.count(k) == 1))
    if len(set(result)) < len(result) or not set(result) <= {*given, "."}:
        raise ValueError(
            f"einsum got {equation!r}. Each letter after -> must stand before it too, and come once."
        )
    return terms, result


def _spelled_out(equation: str, term: str, shape: Shape) -> str:
    spare = len(shape) - len(term.replace(".", ""))
    if spare < 0 or (spare and "." not in term):
        raise invalid(
            f"einsum got shape {shape} for {term.replace('.', '...')!r} in {equation!r}. "
            "Give one letter for each axis."
        )
    return term.replace(".", _UNNAMED[:spare][::-1])  # Broadcasting lines them up from the right.


@lru_cache(maxsize=1024)
def planned(
    equation: str, shapes: tuple[Shape, ...], optimize: str
) -> tuple[tuple[str, ...], str, list[tuple[int, int]]]:
    """A letter for every axis, and the pairs to multiply. Each product goes to the end of the list."""
    terms, result = parsed(equation, len(shapes))
    terms = tuple(_spelled_out(equation, *each) for each in zip(terms, shapes, strict=True))
    batch: Shape = ()
    size: dict[str, int] = {}
    for term, shape in zip(terms, shapes, strict=True):
        axes = list(zip(term, shape, strict=True))
        batch = broadcast_shape("einsum", batch, tuple(n for k, n in axes if k in _UNNAMED))
        for k, n in axes:
            if n is not None and k not in _UNNAMED and size.setdefault(k, n) != n:
                raise invalid(
                    f"einsum got shapes {list(shapes)} for {equation!r}, so {k} is both {size[k]} "
                    f"and {n}. A letter has one size, and does not broadcast."
                )
    if batch and "." not in result:
        raise invalid(f"einsum got {equation!r}, and cannot sum over '...'. Repeat it after ->.")
    result = result.replace(".", _UNNAMED[: len(batch)][::-1])
    letters = sorted(set("".join(terms)))
    if len(terms) < 3 or len(letters) > len(ascii_letters):
        return terms, result, [(0, 1)] * (len(terms) - 1)
    blanks = [np.broadcast_to(0, [size.get(k, _GUESSED_SIZE) for k in term]) for term in terms]
    in_ascii = str.maketrans(dict(zip(letters, ascii_letters, strict=False)))
    search = ("optimal" if optimize == "optimal" else "greedy", sys.maxsize)
    text = f"{','.join(terms)}->{result}".translate(in_ascii)
    (_, *path), _ = np.einsum_path(text, *blanks, optimize=search)
    pairs = [(min(step), max(step)) for step in path if len(step) == 2]
    # NumPy leaves the operands in one step if no order is cheaper than another.
    return terms, result, pairs + [(0, 1)] * (len(terms) - 1 - len(pairs))
