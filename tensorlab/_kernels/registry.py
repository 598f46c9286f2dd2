"""Which kernels each op has on each device.

A *plain* kernel is the loop that a teacher would write. Its last argument is ``out``, of which it
writes every cell. A *tuned* variant takes the same arguments, and takes over on large inputs. It may
return a new array in place of filling ``out``.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


class Variant(NamedTuple):
    run: Any  # A function, or a Prepared.
    loops: Sequence[Any] = ()  # The compiled functions that it chooses among.
    library: str = ""  # Who else does some of its work, such as BLAS.


class Prepared:
    """A variant's run in two steps, of which a remembered plan repeats only the second.

    ``prepare`` takes the arguments, and may look at their shapes, their dtypes and the planner's
    constants. It gives the function that does the work, for any arguments like them.
    """

    def __init__(self, prepare: Callable[..., Callable[..., Any]]) -> None:
        self.prepare = prepare

    def __call__(self, *arguments: Any, **hints: Any) -> Any:
        return self.prepare(*arguments, **hints)(*arguments)


class Flat:
    """What ``prepare`` may give, if its kernel needs only the flat buffers of the inputs and of ``out``.

    ``arrange`` makes the kernel's arguments of those, by the same views and constants for any values.
    A launcher may therefore do that once for all its calls.
    """

    def __init__(self, kernel: Callable[..., Any], inputs: int, arrange: Any = None) -> None:
        self.kernel, self.inputs, self.arrange = kernel, inputs, arrange
        self.run = (lambda *buffers: kernel(*arrange(*buffers))) if arrange else kernel

    def __call__(self, *arguments: Any) -> None:
        self.run(*map(np.ndarray.ravel, (*arguments[: self.inputs], arguments[-1])))


class Each:
    """One kernel for a list of calls that fill one ``out`` together."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self.kernel = kernel

    def __call__(self, calls: Sequence[Any]) -> None:
        for arguments in calls:
            self.kernel(*arguments)


class Registry:
    """One device's kernels. A key is an op's id, or a family of ops that differ in a scalar function."""

    def __init__(self) -> None:
        self._plain: dict[str, Callable[[Any, np.dtype], Any]] = {}
        self._tuned: dict[str, Callable[[Any, np.dtype], Variant]] = {}

    def plain(self, *keys: str) -> Callable[[Function], Function]:
        return _registering(self._plain, keys, lambda kernel: lambda op, dtype: kernel)

    def tuned(
        self, *keys: str, loops: Sequence[Any] = (), library: str = ""
    ) -> Callable[[Function], Function]:
        def maker(run: Any) -> Any:
            return lambda op, dtype: Variant(run, loops, library)

        return _registering(self._tuned, keys, maker)

    def plain_maker(self, *keys: str) -> Callable[[Function], Function]:
        """Register ``make(op, dtype)``, which gives the kernel when it is first needed."""
        return _registering(self._plain, keys, cache)

    def tuned_maker(self, *keys: str) -> Callable[[Function], Function]:
        return _registering(self._tuned, keys, cache)

    def kernel(self, op: Any, dtype: np.dtype) -> Any:
        make = self._plain.get(op.id) or self._plain.get(op.family)
        return make and make(op, dtype)

    def variant(self, op: Any, dtype: np.dtype) -> Any:
        make = self._tuned.get(op.id) or self._tuned.get(op.family)
        return make and make(op, dtype)


def _registering(table: dict[str, Any], keys: Sequence[str], maker: Any) -> Any:
    def register(function: Function) -> Function:
        table.update(dict.fromkeys(keys, maker(function)))
        return function

    return register


CPU, CUDA = Registry(), Registry()
