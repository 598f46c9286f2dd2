"""The record that says what a primitive op is. Everything else asks it."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tensorlab._core.dtypes import DType
from tensorlab._core.errors import Function, public
from tensorlab._core.shape import Shape
from tensorlab._core.shortcuts import with_shortcuts

Spec: TypeAlias = tuple[Shape, DType]
# The plain values that steer an op, such as shapes and axes. ``...`` means "not given".
Settings: TypeAlias = dict[str, Any]

NO_SETTINGS: Settings = {}


class SymbolicSetting(NamedTuple):
    """A setting that a graph computes, as in ``reshape(x, shape(y))``.

    A rule sees ``None`` for whatever of it is not known yet. When the graph runs, ``read`` makes
    it plain.
    """

    tensor: Any
    rank: int
    read: Callable[[Any], Any]


Kind = Enum("Kind", "ELEMENTWISE MOVE REDUCTION MATRIX_PRODUCT SPARSE RANDOM OTHER")


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """A primitive op. Every other is composed of these."""

    id: str  # Kernels register against it. Two records share one only to share their kernels.
    node: str  # As TensorFlow names its node in a graph.
    kind: Kind
    # rule(*inputs, **settings) gives the result's shape and dtype, or a list of them. It reads no
    # values, accepts unknown sizes, and raises every error that shapes, dtypes and settings can cause.
    rule: Callable[..., Any]
    # plan(target, out, *inputs, **settings) works out the kernel's arguments from layouts, and gives
    # the function that runs on buffers. That checks what only values show, raising Refusal.
    plan: Callable[..., Any]
    _: KW_ONLY
    name: str = ""  # As errors say it, where that is not the id.
    moves: Any = ()  # The inputs whose elements reach the result unchanged; `...` for all of them.
    family: str = ""  # Of ops whose kernels differ only in their scalar function.
    scalar: Any = None
    special: Mapping[str, Any] = field(default_factory=dict)  # Others, by kinds of dtype.
    slopes: tuple[Callable[..., Any], ...] = ()  # Elementwise: slope(out, *inputs), for each input.
    writes: int = 1  # How many of its kernel's last arguments are results.
    no_kernel: str = ""  # Why it has none.
    on_host: str = ""  # Why the CPU does it, even on a GPU.
    trusted: bool = False  # Kernels index memory by its result, so nobody else may supply that.
    # call(*tensors, **settings) stands in for the plan of an op that runs programs, such as a loop.
    call: Callable[..., Any] | None = None
    effects: bool = False  # It prints or checks, so a compiler must run it, once and in its turn.

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", self.name or self.id)
        OPS.setdefault(self.id, self)

    @property
    def is_view(self) -> bool:
        return self.kind is Kind.MOVE and bool(self.no_kernel)

    @property
    def is_random(self) -> bool:
        return self.kind is Kind.RANDOM

    def scalar_for(self, dtype: np.dtype) -> Any:
        return next((f for kinds, f in self.special.items() if dtype.kind in kinds), self.scalar)


OPS: dict[str, Op] = {}


def results_of(output: Any) -> tuple[Any, ...]:
    """What ``apply`` gave, as a tuple even if it is one tensor."""
    return output if type(output) is tuple else (output,)


class Makeup(NamedTuple):
    own: Op | None  # The primitive that a public function stands for; None if it is composed.
    others: tuple[Op, ...]  # The main ones that it uses besides, or for some arguments instead.


MAKEUPS: dict[Callable[..., Any], Makeup] = {}


def applies(own: Op | None, *others: Op) -> Callable[[Function], Function]:
    """Mark a public function that converts its arguments and applies the primitive ``own``."""
    # Neither random numbers nor a constant's values can be told from a key.
    is_alike = not any(op.is_random or op.id == "constant" for op in (own, *others) if op)

    def mark(function: Function) -> Function:
        # The layers above have state, such as variables, which no key could tell apart.
        has_shortcuts = is_alike and function.__module__.startswith("tensorlab._ops.")
        marked = with_shortcuts(function, function.__name__) if has_shortcuts else public(function)
        MAKEUPS[marked] = Makeup(own, others)
        return marked

    return mark


def composed_of(*primitives: Op) -> Callable[[Function], Function]:
    """Mark a public function that has no kernel of its own."""
    return applies(None, *primitives)
