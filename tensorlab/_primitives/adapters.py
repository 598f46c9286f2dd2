"""Letting a planner serve the dtypes that Numba lacks: float16 and strings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.folding import wide
from tensorlab._kernels.storage import HALF, SINGLE, STRING, WORDS
from tensorlab._kernels.target import Layout, Run, Target

Planner: TypeAlias = Callable[..., Run]

_NUMBER = np.dtype(np.int64)
_counting = np.arange(0, dtype=_NUMBER)


def _retyped(layout: Any, old: np.dtype, new: np.dtype) -> Any:
    if type(layout) is list:
        return [_retyped(each, old, new) for each in layout]
    return Layout(layout.shape, new) if layout.dtype == old else layout


def _each(function: Callable[[Any], Any], result: Any) -> Any:
    return list(map(function, result)) if type(result) is list else function(result)


def _recoded(
    plan: Planner, new: np.dtype, recode: Any, on: Target, *layouts: Any, **settings: Any
) -> Run:
    """Plan with ``new`` in place of float16. ``recode(buffer, dtype)`` goes either way."""
    out = layouts[0]
    run = plan(on, *(_retyped(each, HALF, new) for each in layouts), **settings)
    gives_half = (out[0] if type(out) is list else out).dtype == HALF

    def run_recoded(*buffers: Any) -> Any:
        result = run(*(recode(each, new) if each.dtype == HALF else each for each in buffers))
        return _each(lambda each: recode(each, HALF), result) if gives_half else result

    return run_recoded


def widens_half(plan: Planner) -> Planner:
    """Compute float16 through float32."""

    def planner(on: Target, out: Any, *inputs: Layout, **settings: Any) -> Run:
        if all(each.dtype != HALF for each in inputs):
            return plan(on, out, *inputs, **settings)
        return _recoded(plan, SINGLE, on.convert, on, out, *inputs, **settings)

    return planner


def moves_any_dtype(plan: Planner) -> Planner:
    """Move float16 as its bits, and strings as their numbers in a table."""

    def planner(on: Target, out: Any, *inputs: Layout, **settings: Any) -> Run:
        dtype = (out[0] if type(out) is list else out).dtype
        if dtype.hasobject:
            layouts = (_retyped(each, STRING, _NUMBER) for each in (out, *inputs))
            return partial(_move_strings, plan(on, *layouts, **settings))
        if dtype != HALF:
            return plan(on, out, *inputs, **settings)
        if on.replacement is not None:  # A learner expects numbers.
            return widens_half(plan)(on, out, *inputs, **settings)
        return _recoded(plan, WORDS[2], lambda x, to: x.view(to), on, out, *inputs, **settings)

    return planner


def _numbers(first: int, count: int) -> Array:
    """Cut from an array that is kept, so that picking one string does not cost a pass over all."""
    global _counting
    counting = _counting
    if counting.size < first + count:
        _counting = counting = np.arange(first + count, dtype=_NUMBER)
    return counting[first : first + count]


def _move_strings(run: Run, *buffers: Array) -> Any:
    numbered, tables, first = [], [], 1  # Number 0 is the empty string, so zeros pad with that.
    for buffer in buffers:
        if buffer.dtype.hasobject:
            tables.append(buffer)
            buffer, first = _numbers(first, buffer.size), first + buffer.size
        numbered.append(buffer)
    result, table = run(*numbered), tables[0] if len(tables) == 1 else np.concatenate(tables)

    def strings(numbers: Array) -> Array:
        out = table.take(numbers - 1, mode="clip") if table.size else np.empty(numbers.size, object)
        out[numbers <= 0] = b""
        return out

    return _each(strings, result)


def accumulating(on: Target, out: Layout, *, views: Sequence[Any], work: int, **hints: Any) -> Run:
    """``on.launcher`` for a kernel that adds into ``out``: a plain one gets a wide dtype to add in."""
    if out.dtype.kind not in "fc" or on.is_tuned(out.dtype, max(work, out.size)):
        return on.launcher(out, views=views, work=work, **hints)
    run = on.launcher(Layout(out.shape, wide(out.dtype)), views=views, work=work)
    return lambda *arguments: on.convert(run(*arguments), out.dtype)
