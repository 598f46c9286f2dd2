"""``use_kernel``: running a learner's function in the place of an op's own kernels."""

import inspect
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from itertools import takewhile
from types import TracebackType
from typing import Any

import numpy as np

from tensorlab._core.context import context
from tensorlab._core.errors import drop_our_frames, is_ours
from tensorlab._core.op import OPS, Kind, Op
from tensorlab._kernels import Array, Refusal
from tensorlab._kernels.interrupts import Scope
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.storage import SINGLE
from tensorlab._learn.bounds import BoundsChecked, checked
from tensorlab._learn.makeup import makeup_of, spelling
from tensorlab._learn.pasting import python_of


def use_kernel(op: Any, kernel: Callable[..., Any]) -> AbstractContextManager[None]:
    """Within a ``with`` block, on this thread, have ``op`` run your kernel, whatever the size.

    ``kernel`` is ``@njit`` or plain Python, and takes the arguments that ``source(op)`` shows. It
    also runs inside composed ops, gradients and sessions. An index out of bounds is an IndexError
    that quotes your line. Cells that it leaves unwritten are marked, with a warning.

    >>> from tensorlab import learn
    >>> def count_down(start, delta, out):
    ...     for i in range(out.size):
    ...         out[i] = start + (out.size - 1 - i) * delta
    >>> with learn.use_kernel(tl.range, count_down):
    ...     print(tl.range(4))
    tl.Tensor([3 2 1 0], shape=(4,), dtype=int32)
    """
    primitive = _replaceable(op)
    _check_signature(primitive, kernel)
    return _Replacing(primitive.id, partial(_launch, primitive, BoundsChecked(kernel)))


class _Replacing(Scope):
    """The shared plans hold the library's kernels, so the block starts a table of its own."""

    def __init__(self, id: str, launch: Callable[..., None]) -> None:
        self._id, self._launch = id, launch
        self._previous: Any = None

    def __enter__(self) -> None:
        if self._previous:
            raise RuntimeError("This `with` block is open already. To nest it, make a second one.")
        self._guard_exit()
        self._previous = context.kernels, context.plans
        context.kernels, context.plans = {**_GUARDS, **context.kernels, self._id: self._launch}, {}

    def _leave(self) -> None:
        if self._previous:
            context.kernels, context.plans = self._previous
            self._previous = None

    def _close(self, *raised: Any) -> None:
        super()._close()
        if isinstance(raised[-1], TracebackType) and not sys.flags.dev_mode:
            _drop_our_frames(raised[-1])


def _guarded(plain: Callable[..., None], calls: Sequence[tuple[Any, ...]]) -> None:
    try:
        for arguments in calls:
            checked(plain, frozenset())(*arguments)
    except IndexError:
        raise Refusal(
            "met an index out of bounds. Its indices came through a kernel of yours: try that alone."
        ) from None


# Sparse kernels trust indices that ops such as gather make. Beside a learner's kernel they cannot.
_GUARDS = {id: _guarded for id, op in OPS.items() if op.kind is Kind.SPARSE}


def is_replaced(op: Op) -> bool:
    return context.kernels.get(op.id, _guarded) is not _guarded


def _drop_our_frames(entry: TracebackType) -> None:
    """From an error in the learner's kernel, so that their call leads straight to their line."""
    if any(frame.f_code is _launch.__code__ for frame, _ in traceback.walk_tb(entry)):
        drop_our_frames(entry)


def _replaceable(op: Any) -> Op:
    makeup = makeup_of(op)
    if makeup is None:
        given = getattr(op, "__name__", repr(op))
        raise TypeError(f"use_kernel needs an op first, such as tl.transpose, and got {given}.")
    own = makeup.own
    if own is None:
        names = ", ".join(spelling(each) for each in makeup.others if not each.trusted)
        remedy = (
            f"Replace one of its primitives: {names}." if names else "It runs no loop to replace."
        )
        raise ValueError(
            f"{op.__name__} is composed of other ops, and has no kernel of its own. {remedy}"
        )
    if own.no_kernel:
        raise ValueError(f"{own.name} has no kernel to replace. {own.no_kernel}")
    if own.trusted:
        raise ValueError(
            f"{spelling(own)} cannot be replaced: other kernels index memory by its result, unchecked. "
            "Paste it from learn.source, and call it on arrays of your own."
        )
    return own


def _check_signature(op: Op, kernel: Any) -> None:
    names = list(inspect.signature(python_of(CPU.kernel(op, SINGLE))).parameters)
    wanted = f"It is called as kernel({', '.join(names)}); learn.source({spelling(op)}) shows one."
    if hasattr(kernel, "forall"):
        raise TypeError(
            "use_kernel runs @njit and plain Python kernels, on the host, and got a @cuda.jit one. "
            "Try that with learn.trace_cuda."
        )
    try:
        inspect.signature(getattr(kernel, "py_func", kernel)).bind(*names)
    except TypeError as error:
        raise TypeError(f"That cannot be a kernel for {op.name}: {error}.\n{wanted}") from None


def _launch(
    op: Op, kernel: BoundsChecked, plain: Callable[..., None], calls: Sequence[tuple[Any, ...]]
) -> None:
    """Make the calls that fill one result. The learner's kernel gets copies of all else."""
    out, returned = calls[0][-1], None
    _mark(out)
    for arguments in calls:
        for flags in arguments[-op.writes : -1]:
            flags[...] = 0
        returned = kernel(*_copies(arguments[: -op.writes]), *arguments[-op.writes :])
    if not (unwritten := _marked(out)).any():
        return
    expected = np.empty_like(out)  # The right answer may hold the mark too.
    for arguments in calls:
        plain(*_copies(arguments[:-1]), expected)
    if (unwritten := unwritten & ~_marked(expected)).any():
        first = [int(i) for i in np.unravel_index(unwritten.argmax(), out.shape)]
        if out.dtype == bool:
            out[unwritten] = False
        remedy = (
            "Write to out: what it returns is ignored."
            if returned is not None
            else "Write each before reading it."
        )
        warnings.warn(
            f"Your kernel for {op.name} left {unwritten.sum():,} of {out.size:,} cells unwritten, "
            f"starting at out{first}. They show as {out[tuple(first)]}. {remedy}",
            RuntimeWarning,
            stacklevel=_frames_of_ours(),
        )


def _frames_of_ours() -> int:
    """So that a warning points at the learner's line that called the op."""
    frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
    return sum(1 for _ in takewhile(is_ours, frames))


def _copies(arguments: Sequence[Any]) -> list[Any]:
    return [each.copy() if isinstance(each, np.ndarray) else each for each in arguments]


def _mark_of(dtype: np.dtype) -> Any:
    """NaN, the integer furthest from 0, or a byte that is neither False nor True."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min or np.iinfo(dtype).max
    return 2 if dtype.kind == "b" else np.nan


def _mark(out: Array) -> None:
    (out.view(np.uint8) if out.dtype == bool else out)[...] = _mark_of(out.dtype)


def _marked(out: Array) -> Array:
    cells = out.view(np.uint8) if out.dtype == bool else out
    return np.isnan(cells) if out.dtype.kind in "fc" else cells == _mark_of(out.dtype)
