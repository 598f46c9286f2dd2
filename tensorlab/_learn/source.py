"""``source``: the kernel behind an op, as its record and the registry give it."""

import inspect
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from html import escape
from typing import Any

import numpy as np
from numba.extending import is_jitted

from tensorlab._core import gpu
from tensorlab._core.op import Op
from tensorlab._kernels.cpu.target import CpuTarget
from tensorlab._kernels.interrupts import Override
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.storage import SINGLE
from tensorlab._learn.compiled import is_function, kernel_parts
from tensorlab._learn.makeup import makeup_of, spelling
from tensorlab._learn.pasting import pasteable, python_of
from tensorlab._learn.pictures.code import highlighted
from tensorlab._learn.pictures.display import Display
from tensorlab._learn.recording import Step, recorded
from tensorlab._learn.replacing import is_replaced
from tensorlab._primitives.plans import layouts_of

MOST_LINES = 40
Part = tuple[str, str]  # Some sentences, and the code that they introduce. Either may be empty.


def source(op: Any, device: str = "cpu", kernel: str | None = None) -> Display:
    """An op's plain kernel for "cpu" or "cuda". ``str()`` gives it as text that runs in a cell.

    On large inputs tuned variants take over, and ``kernel`` names one of those to show. A composed
    op shows its Python. Given a function of no arguments, such as ``lambda: x + y``, this calls it
    and shows each kernel that ran. For a ``tl.function``, it shows those written for its last call.

    >>> from tensorlab import learn
    >>> print(*str(learn.source(tl.fill)).splitlines()[-2:], sep="\\n")
        for i in range(out.size):
            out[i] = value
    >>> print(learn.source(tl.reshape))
    # reshape: No loop runs: the result is the same buffer, read with another shape.
    """
    if device not in ("cpu", "cuda"):
        raise ValueError(f'source knows the devices "cpu" and "cuda", and got {device!r}.')
    if is_function(op):
        ops, parts = [], kernel_parts(op, device)
    elif makeup := makeup_of(op):
        ops = [*filter(None, [makeup.own]), *makeup.others]
        parts = [_plain(makeup.own, device, makeup.others) if makeup.own else _composed(op, ops)]
    elif _needs_no_arguments(op):
        steps = recorded(op)[1]
        ops = [step.op for step in steps]
        parts = [part for step in steps for part in _ran(step, device)]
    else:
        raise TypeError(
            f"source needs an op, such as tl.add, or a call to try, such as lambda: x + y. "
            f"It got {getattr(op, '__name__', type(op).__name__)}."
        )
    if kernel is not None:
        parts = [_named(kernel, ops, device)]
    parts = list(dict.fromkeys(parts)) or [("No op ran in that call.", "")]
    text = "\n\n".join(
        "\n".join([*_comment(words), *filter(None, [code])]) for words, code in parts
    )
    html = "".join(
        f'<p style="margin:8px 0 0">{escape(words)}</p>' + (highlighted(code) if code else "")
        for words, code in parts
    )
    return Display(text, f"<div>{html}</div>")


def _needs_no_arguments(function: Any) -> bool:
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return not inspect.isclass(function)


def _comment(words: str) -> list[str]:
    return textwrap.wrap(words, 100, initial_indent="# ", subsequent_indent="# ")


def _part(words: str, function: Any, device: str | None) -> Part:
    return words, pasteable(function, device, MOST_LINES - len(_comment(words)))


def _name(kernel: Any) -> str:
    return python_of(kernel).__name__


def _where(kernel: Any) -> str:
    return f"{_name(kernel)}, in {python_of(kernel).__module__.replace('.', '/')}.py"


def _kernels(op: Op, device: str, dtype: np.dtype = SINGLE) -> tuple[Any, Any]:
    registry = gpu.registry() if device == "cuda" else CPU
    return registry.kernel(op, dtype), registry.variant(op, dtype)


def _without_kernel(op: Op, device: str) -> Part | None:
    if device == "cuda" and op.on_host:
        return f'{op.name} runs on the host. {op.on_host} See device="cpu".', ""
    return (f"{op.name}: {op.no_kernel}", "") if op.no_kernel else None


def _plain(op: Op, device: str, others: Sequence[Op]) -> Part:
    if excuse := _without_kernel(op, device):
        return excuse
    plain, variant = _kernels(op, device)
    words = f"{op.name} runs {_where(plain)}."
    if variant:
        names = dict.fromkeys(map(_name, variant.loops))
        tuned = "; ".join(filter(None, [", ".join(names), variant.library]))
        words += f" Tuned for large inputs: {tuned}."
    if others:
        words += f" It may also use {', '.join(map(spelling, others))}."
    return _part(words, plain, device)


def _composed(function: Any, primitives: Sequence[Op]) -> Part:
    using = f" Its main primitives: {', '.join(map(spelling, primitives))}." if primitives else ""
    return _part(f"{function.__name__} has no kernel of its own.{using}", function, None)


def _named(name: str, ops: Sequence[Op], device: str) -> Part:
    known: dict[str, Any] = {}
    for op in ops:
        for dtype in (SINGLE, np.dtype(np.float64), np.dtype(np.int32)):
            side = "cpu" if op.on_host else device
            plain, variant = _kernels(op, side, dtype)
            for kernel in filter(None, [plain, *(variant.loops if variant else ())]):
                known.setdefault(_name(kernel), (op, kernel, side))
    if name not in known:
        raise ValueError(
            f"source found no kernel {name!r} here, only {', '.join(known) or 'none'}."
        )
    op, kernel, side = known[name]
    return _part(f"{op.name} can run {_where(kernel)}.", kernel, side)


def _ran(step: Step, device: str) -> list[Part]:
    """What one step of a call ran. For "cuda", what would run in its place."""
    op = step.op
    if excuse := _without_kernel(op, device):
        return [excuse]
    if is_replaced(op):
        return [(f"{op.name} runs your own kernel.", "")]
    if step.outputs[0]._data is None:  # A graph has run nothing yet.
        return [_plain(op, device, ())]
    parts = []
    for dtype, is_tuned, started in _choices(step):
        plain, variant = _kernels(op, device, dtype)
        if not is_tuned or not variant:
            parts.append(_part(f"{op.name} runs {_where(plain)}.", plain, device))
            continue
        loops = [loop for loop in variant.loops if device == "cuda" or loop in started]
        verb = "can run" if device == "cuda" else "runs"
        parts += [
            _part(f"{op.name} {verb} the tuned {_where(loop)}.", loop, device) for loop in loops
        ]
        if not loops:
            parts.append(
                (f"At this size, {op.name} needs no loop of ours. {variant.library}".strip(), "")
            )
    return parts or [(f"{op.name} has nothing to compute here, so no loop runs.", "")]


def _choices(step: Step) -> list[tuple[np.dtype, bool, list[Any]]]:
    """Run a step again. For each kernel that it asks for: the dtype, if it is tuned, and its loops."""
    choices: dict[tuple[np.dtype, bool], list[Any]] = {}

    class Watched(CpuTarget):
        def kernel(self, dtype: np.dtype, work: int, **hints: Any) -> Any:
            return self._noted(super().kernel(dtype, work, **hints), dtype, work)

        def kernel_for_parts(self, dtype: np.dtype, work: int, **hints: Any) -> Any:
            return self._noted(super().kernel_for_parts(dtype, work, **hints), dtype, work)

        def _noted(self, kernel: Any, dtype: np.dtype, work: int) -> Any:
            is_tuned = self.is_tuned(dtype, work)

            def call(*arguments: Any) -> Any:
                started = choices.setdefault((dtype, is_tuned), [])
                with _watching(CPU.variant(self.op, dtype).loops if is_tuned else (), started):
                    return kernel(*arguments)

            return call if self.op is step.op else kernel

    settings = step.repeatable_settings()
    specs = step.op.rule(*step.inputs, **settings)
    run = step.op.plan(
        Watched(step.op),
        layouts_of(specs),
        *layouts_of([(x._shape, x._dtype) for x in step.inputs]),
        **settings,
    )
    run(*(tensor._host().ravel() for tensor in step.inputs))
    return [(*choice, started) for choice, started in choices.items()]


@contextmanager
def _watching(loops: Sequence[Any], started: list[Any]) -> Iterator[None]:
    """Note each loop that is called. Variants hold them directly, so each one's class is swapped."""

    def call(loop: Any, *arguments: Any) -> Any:
        started.append(loop)
        return loop.__class__.__base__.__call__(loop, *arguments)

    with ExitStack() as swaps:
        for loop in filter(is_jitted, loops):
            own: Any = type(loop)
            noting = own.__class__(own.__name__, (own,), {"__call__": call})
            swaps.enter_context(Override(loop, "__class__", noting))
        yield
