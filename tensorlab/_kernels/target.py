"""What a planner sees of a device. Each op has one planner, which serves the CPU and the GPU."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.registry import Each, Flat, Prepared, Registry

# Elements. Up to here, setting up a tuned kernel costs more than it saves.
PLAIN_UP_TO = 64
CALLS_BEFORE_DIRECT = 200  # Making a direct launcher costs what about this many calls of it save.

# run(*buffers) gives the result's buffer. Buffers are flat, and an input's is never changed.
Run: TypeAlias = Callable[..., Any]


class Layout(NamedTuple):
    """All that is known of an array before it has values."""

    shape: Sizes
    dtype: np.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)


class OfFirst:
    """A run that needs only the first of an op's inputs. A shortcut passes it no others."""

    def __init__(self, run: Run) -> None:
        self.run = run

    def __call__(self, first: Any, *others: Any) -> Any:
        return self.run(first)


class ForTheHost(Exception):
    """A planner leaves this call to the CPU. docs/gpu.md lists the cases."""


class Target(ABC):
    """A kind of device, as one op uses it. ``replacement`` makes the launches of a learner's kernel."""

    registry: ClassVar[Registry]
    is_gpu: ClassVar[bool]

    def __init__(self, op: Any, replacement: Any = None) -> None:
        self.op, self.replacement = op, replacement

    def is_tuned(self, dtype: np.dtype, work: int) -> bool:
        """Whether a variant takes over, for a job that touches ``work`` elements."""
        large = work > PLAIN_UP_TO and self.replacement is None
        return large and self.registry.variant(self.op, dtype) is not None

    def kernel(self, dtype: np.dtype, work: int, **hints: Any) -> Callable[..., Any]:
        """What to call with the plain kernel's arguments. Only a variant is given the ``hints``."""
        if self.is_tuned(dtype, work):
            run = self.registry.variant(self.op, dtype).run
            if hints and type(run) is Prepared:
                return Prepared(partial(run.prepare, **hints))
            return partial(run, **hints) if hints else run
        if self.replacement is not None:
            launch_all = self.kernel_for_parts(dtype, work)
            return lambda *arguments: launch_all([arguments])
        return self.launchable(self.registry.kernel(self.op, dtype))

    def kernel_for_parts(self, dtype: np.dtype, work: int, **hints: Any) -> Callable[..., Any]:
        """The same for a list of calls that fill one ``out`` together. A variant gets the list."""
        if self.is_tuned(dtype, work):
            return self.kernel(dtype, work, **hints)
        plain = self.launchable(self.registry.kernel(self.op, dtype))
        if self.replacement is not None:
            return partial(self.replacement, plain)
        return Each(plain)

    def launcher(
        self,
        out: Layout,
        *constants: Any,
        views: Sequence[Sizes | None] = (),
        work: int = 0,
        **hints: Any,
    ) -> Run:
        """The usual run: allocate ``out``, then ``kernel(*arguments, *constants, out)``.

        ``views`` has the shape in which the kernel sees each argument, and then ``out``.
        """
        if not out.size:
            allocate = self.allocator(0, out.dtype)
            return lambda *arguments: allocate()
        places = zip((*range(len(views) - 1), -1), views, strict=False)
        reshaped = [
            (place, shape) for place, shape in places if shape is not None and len(shape) != 1
        ]

        def arrange(*buffers: Any) -> list[Any]:
            arguments = [*buffers[:-1], *constants, buffers[-1]]
            for place, shape in reshaped:
                arguments[place] = arguments[place].reshape(shape)
            return arguments

        work = max(work, out.size)
        return self.launcher_of(self.kernel(out.dtype, work, **hints), arrange, out, work)

    def launcher_of(self, general: Any, arrange: Callable[..., Any], out: Layout, work: int) -> Run:
        """Allocate ``out``, then ``general(*arrange(*buffers, out))``."""
        allocate, calls = self.allocator(out.size, out.dtype), count(1)
        flat: Flat | None = None

        def in_python(*buffers: Any) -> Any:
            nonlocal flat
            buffers += (allocate(),)
            if flat is None:
                kernel = self.specialised(general, arrange(*buffers))
                flat = kernel if type(kernel) is Flat else Flat(kernel, len(buffers) - 1, arrange)
            if next(calls) == CALLS_BEFORE_DIRECT and (
                direct := self.direct(flat, buffers, work, in_python)
            ):
                run.__setstate__((direct, (), None, None))  # type: ignore[attr-defined]
            own = flat.run(*buffers)
            return buffers[-1] if own is None else own.ravel()

        run = partial(in_python)  # Plans and shortcuts hold this, whose function can be changed.
        return run

    def direct(self, flat: Flat, buffers: Sequence[Any], work: int, in_python: Run) -> Run | None:
        """A run in machine code for buffers like these, if the device has one."""
        return None

    def specialised(self, kernel: Any, arguments: Sequence[Any]) -> Callable[..., Any]:
        """The quickest way to call ``kernel`` with arguments of these types and shapes."""
        return kernel.prepare(*arguments) if type(kernel) is Prepared else kernel

    def plan(self, op: Any, out: Layout, *inputs: Layout, **settings: Any) -> Run:
        """Another op's run, as a step of this one."""
        return op.plan(type(self)(op), out, *inputs, **settings)

    def scalar(self, buffer: Any) -> Any:
        return self.to_host(buffer)[0]

    @abstractmethod
    def launchable(self, kernel: Any) -> Callable[..., None]:
        """A plain kernel, as a function to call."""

    @abstractmethod
    def allocator(self, size: int, dtype: np.dtype) -> Callable[[], Any]:
        """A function that gives a new buffer, which the caller must fill."""

    @abstractmethod
    def integers(self, values: Sequence[int]) -> Any:
        """A shape or strides, as a kernel takes them."""

    @abstractmethod
    def to_host(self, array: Any) -> Array: ...

    @abstractmethod
    def from_host(self, array: Array) -> Any: ...

    @abstractmethod
    def convert(self, array: Any, dtype: np.dtype) -> Any:
        """The array in another dtype, or itself if it has that one."""

    @abstractmethod
    def count_true(self, mask: Any) -> int: ...

    @abstractmethod
    def any_between(self, x: Any, lowest: int, highest: int) -> bool: ...

    @abstractmethod
    def any_outside(self, indices: Any, limits: Sizes) -> bool:
        """Whether an index is negative or reaches its limit. Several limits take turns."""

    @abstractmethod
    def any_misplaced(self, indices: Any) -> bool:
        """Whether a row of coordinates fails to come strictly after the one before it."""

    @abstractmethod
    def plan_row_numbers(self, count: int, limits: Sizes, each: int, skip_bad: bool) -> Run:
        """From ``count`` sets of coordinates, ``each`` to a batch, to the rows that they name.

        One that is out of range gives -1 with ``skip_bad``. Without, the answer is None.
        """
