"""What runs on the host even inside ``with tl.device("GPU:0")``, and why.

The table in docs/gpu.md is tested against this one.
"""

from typing import NamedTuple


class Reason(NamedTuple):
    work: str
    why: str
    launchers: tuple[str, ...] = ()


_ALWAYS = [
    Reason("`constant`", "The values come from the host.", ("constant",)),
    Reason(
        "The order that `random.shuffle` picks",
        "Each swap depends on those before it. The rows themselves move on the GPU.",
        ("permutation",),
    ),
    Reason(
        "Sorting sparse entries and merging repeats, in `sparse.reorder` and the ops that need order",
        "There is no sort for the GPU yet.",
        ("sort_keys", "sorted_indices", "sorted_values", "run_starts", "sum_runs", "max_runs"),
    ),
    Reason(
        "Compressing a sparse matrix's rows for a product",
        "It follows the sort, and is done once for each SparseTensor.",
        ("row_pointers", "narrow_columns"),
    ),
    Reason("Working out a sparse result's shape", "It is a few integers.", ("planned",)),
    Reason(
        "Checking a ragged tensor's rows, a sparse tensor's divisor, or that two have the same entries",
        "The host has to wait for the verdict in any case.",
        ("checked_splits", "checked_lengths", "check_divisor", "check_same"),
    ),
]
LARGEST_ON_CARD = 16
_LARGE_MATRICES = Reason(
    f"`linalg.inv`, `det` and `solve` beyond {LARGEST_ON_CARD} x {LARGEST_ON_CARD}",
    "The kernel gives each matrix to one thread, which suits only small ones.",
    ("inv", "det", "solve"),
)
_STRINGS = Reason("Any op on strings", "They vary in length, so their bytes stay on the host.")

REASONS = [*_ALWAYS, _LARGE_MATRICES, _STRINGS]
ON_HOST = {name: reason.why for reason in _ALWAYS for name in reason.launchers}
PARTLY_ON_HOST = _LARGE_MATRICES.launchers
