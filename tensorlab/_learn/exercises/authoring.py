"""What a chapter's module declares its exercises with. docs/exercises.md shows how."""

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
Function: TypeAlias = Callable[..., Any]


class Problem(Exception):
    """What a ``launch`` hook or a demand raises to fail an answer, in words for the learner.

    Two problems of one ``kind`` count as the same mistake, though their messages differ.
    """

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind or message


class Make:
    """Seeded inputs that are short to read, and exact in float32."""

    def __init__(self, seed: str) -> None:
        # RandomState, unlike Generator, promises the same numbers on every NumPy.
        self.rng = np.random.RandomState(zlib.crc32(seed.encode()))

    def ints(self, *shape: int, low: int = -9, high: int = 10, dtype: Any = np.int32) -> Array:
        """Whole numbers from ``low`` up to but not including ``high``."""
        return np.array(self.rng.randint(low, high, shape, np.int64), dtype)

    def floats(self, *shape: int, low: int = -9, high: int = 10, dtype: Any = np.float32) -> Array:
        """Multiples of a quarter, from ``low`` up to but not including ``high``."""
        return np.array(self.ints(*shape, low=4 * low, high=4 * high) / 4, dtype)

    def distinct(self, *shape: int, dtype: Any = np.int32) -> Array:
        """1, 2, 3, ... shuffled, so that an element in the wrong place cannot pass for the right one."""
        return (self.rng.permutation(int(np.prod(shape))) + 1).astype(dtype).reshape(shape)


class Mistake(NamedTuple):
    diagnosis: str
    answer: Function


@dataclass(eq=False)
class Spec:
    """An exercise, as its author declares it."""

    id: str
    task: str
    # Each case is a tuple of arguments, or a single argument.
    cases: Callable[[Make], Iterable[Any]]
    # Takes a case as it was declared, and uses no op that the solution does.
    expected: Function
    hints: tuple[str, str]
    # Shown from its source. Its docstring is the explanation.
    solution: Function
    # Ops and functions that the answer may not call; off_limits.py lists the spellings.
    forbidden: tuple[str, ...] = ()
    # Ops of which the answer has to call one.
    required: tuple[str, ...] = ()
    # demand(answer) raises Problem if a right answer works in a way that the task rules out.
    demands: tuple[Function, ...] = ()
    # "njit" or "cuda.jit", when the answer has to be such a kernel.
    kernel: str | None = None
    # launch(answer, *arguments) gives what is compared, when that is not answer(*arguments).
    launch: Function | None = None
    # Whether arrays reach the answer as tensors, and have to come back as tensors.
    tensors: bool = True
    # Relative and absolute, for floats. Everything else is compared exactly.
    tolerance: float = 1e-5
    # The edition of its chapter that first set it. A copy of an earlier one is not marked on it.
    edition: int = 1
    mistakes: list[Mistake] = field(default_factory=list)

    def mistake(self, diagnosis: str) -> Callable[[Function], Function]:
        """Declare a likely wrong answer, and what to tell a learner whose answer behaves like it."""

        def declare(answer: Function) -> Function:
            self.mistakes.append(Mistake(diagnosis, answer))
            return answer

        return declare

    def make_cases(self) -> list[tuple[Any, ...]]:
        return [case if type(case) is tuple else (case,) for case in self.cases(Make(self.id))]


def exercise(id: str, **fields: Any) -> Callable[[Function], Spec]:
    """Declare an exercise, on top of its solution. The keywords are the fields of ``Spec``."""
    fields.setdefault("tensors", "kernel" not in fields)
    return lambda solution: Spec(id, solution=solution, **fields)
