"""What is said when a sparse tensor's entries are at fault. For both devices."""

from tensorlab._kernels import Array, Refusal, Sizes


def _entry(indices: Array, i: int) -> str:
    return f"entry {i}, indices[{i}] = {indices[i].tolist()},"


def outside(indices: Array, i: int, sizes: Sizes) -> Refusal:
    return Refusal(
        f"found that {_entry(indices, i)} is out of bounds for dense_shape {list(sizes)}.\n"
        "Each coordinate must be at least 0 and below its axis's size: mend the index or the shape."
    )


def misplaced(indices: Array, i: int) -> Refusal:
    """Entry ``i`` does not come after the one before it."""
    before = indices[i - 1].tolist()
    if before == indices[i].tolist():
        return Refusal(
            f"found that {_entry(indices, i)} is repeated: entry {i - 1} has the same index.\n"
            "Add the repeats together first, with tl.sparse.coalesce."
        )
    return Refusal(
        f"found that {_entry(indices, i)} is out of order: it follows {before}.\n"
        "Sort the entries row by row first, with tl.sparse.reorder."
    )
