"""Which gradients came from looking up rows, as in an embedding, and which rows those were.

Such a gradient is dense here. But TensorFlow 1's optimisers move only the rows that were looked up,
even where momentum would carry the others on, and so they have to know.
"""

import weakref

from tensorlab._tensor.tensor import Tensor

# By a gradient's id: the indices of each lookup that it is the sum of.
ROWS: dict[int, tuple[Tensor, ...]] = {}


def note_rows(grad: Tensor, indices: tuple[Tensor, ...]) -> None:
    ROWS[id(grad)] = indices
    weakref.finalize(grad, ROWS.pop, id(grad), None)
