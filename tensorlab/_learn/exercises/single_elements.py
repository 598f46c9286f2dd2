"""The demand that an answer works on one element at a time, as a fused loop does."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlab._learn.exercises import answers
from tensorlab._learn.exercises.authoring import Function, Problem
from tensorlab._learn.exercises.demands import Demand


class _Elements(np.ndarray[Any, Any]):
    """An array that may be indexed, and refuses arithmetic on the whole of it or on a slice."""

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        raise Problem(
            "this has NumPy work on a whole array or slice. Work on one element at a time."
        )


def one_at_a_time(arguments: Callable[[], tuple[Any, ...]]) -> Demand:
    def demand(answer: Function) -> None:
        given = (x.view(_Elements) if isinstance(x, np.ndarray) else x for x in arguments())
        answers.rebuilt(answer)(*given)

    return demand
