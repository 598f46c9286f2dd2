"""The edit distance between pairs of sequences."""

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target


def _rule(tokens: TensorBase, guesses: TensorBase, truths: TensorBase) -> Spec:
    (count,) = guesses._shape or (None,)
    if not compatible(guesses._shape, truths._shape) or count == 0:
        raise invalid(f"edit_distance cannot pair splits {guesses.shape} and {truths.shape}.")
    return (count and count - 1,), dtypes.int64


@CPU.plain("edit_distance")
@cached
@njit(nogil=True, _nrt=True)
def edit_distance(tokens: Array, guesses: Array, truths: Array, out: Array) -> None:
    """Levenshtein's table, a row at a time. ``guesses`` and ``truths`` are row splits of ``tokens``."""
    for pair in range(out.size):
        guess = tokens[guesses[pair] : guesses[pair + 1]]
        truth = tokens[truths[pair] : truths[pair + 1]]
        edits = np.arange(truth.size + 1)  # From the guess so far to each beginning of the truth.
        for i in range(guess.size):
            diagonal, edits[0] = edits[0], i + 1
            for j in range(truth.size):
                replacing = diagonal + (guess[i] != truth[j])
                diagonal = edits[j + 1]
                edits[j + 1] = min(replacing, edits[j] + 1, diagonal + 1)
        out[pair] = edits[truth.size]


def _plan(on: Target, out: Layout, tokens: Layout, guesses: Layout, truths: Layout) -> Run:
    return on.launcher(out, work=tokens.size)


EDIT_DISTANCE = Op(
    "edit_distance",
    "EditDistance",
    Kind.SPARSE,
    _rule,
    _plan,
    on_host="Each cell of its table waits for the one before.",
)
