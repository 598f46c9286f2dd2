"""How a band of diagonals is laid out as rows of one length, the highest diagonal first."""

from typing import Any

from numba.extending import register_jitable


@register_jitable
def band_place(d: int, rows: int, columns: int, longest: int, right: Any) -> tuple[int, int]:
    """Where diagonal ``d`` starts in its row of the band, and its length."""
    length = max(min(rows + min(d, 0), columns - max(d, 0)), 0)
    return (longest - length if right[0 if d >= 0 else 1] else 0), length
