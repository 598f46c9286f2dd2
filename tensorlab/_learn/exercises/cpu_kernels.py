"""Running an ``@njit`` answer as plain Python first, which says where it goes wrong."""

import io
from contextlib import redirect_stdout
from types import SimpleNamespace
from typing import Any

import numpy as np

from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function, Problem
from tensorlab._learn.exercises.running import fresh


def _with_leftovers(kernel: Function, leftover: int) -> Function:
    """The kernel in plain Python, where ``np.empty`` gives cells that hold ``leftover``."""

    def filled(empty: Function) -> Function:
        def make(*arguments: Any, **keywords: Any) -> Any:
            array = empty(*arguments, **keywords)
            array[...] = np.array(leftover).astype(array.dtype)
            return array

        return make

    ours = {"empty": filled(np.empty), "empty_like": filled(np.empty_like)}

    def swap(value: Any) -> Any:
        if value is np:
            return SimpleNamespace(**vars(np) | ours)
        return next((ours[name] for name in ours if value is getattr(np, name)), value)

    return answers.rebuilt(kernel, swap)


def guarded(kernel: Function) -> Function:
    """Compiled code checks no bounds, and finds whatever was last in the memory that it is given."""

    def call(*arguments: Any) -> Any:
        try:
            with redirect_stdout(io.StringIO()):
                low, high = (
                    _with_leftovers(kernel, leftover)(*fresh(arguments, False))
                    for leftover in (-30_000, 30_000)
                )
        except Exception as error:
            # A float for a count can abort Numba. Only it can say if anything else is a fault.
            if isinstance(error, IndexError) or "interpreted as an integer" in str(error):
                raise
        else:
            if isinstance(low, np.ndarray) and not np.array_equal(low, high, equal_nan=True):
                raise Problem(
                    "The result depends on what was in memory before: `np.empty` does not clear "
                    "it. Give every cell a value before you read it or return it.",
                    "unwritten",
                )
        return kernel(*arguments)

    return call
