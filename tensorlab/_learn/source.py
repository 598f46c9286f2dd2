"""``source``: the kernels behind an op, found by following the names in its code."""

import dis
import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from tensorlab._core import card
from tensorlab._core.op import Op
from tensorlab._kernels.cuda.host import ON_HOST
from tensorlab._learn.pictures.code import highlighted
from tensorlab._learn.pictures.display import Display
from tensorlab._learn.recording import example_steps, recorded

CUDA_PLUMBING = ("runtime", "memory", "checks")  # Every op uses these alike.
MOST_LINES = 200
Part = tuple[str, str]  # A sentence, and the code that it introduces. Either may be empty.


def source(op: Callable[..., Any], device: str = "cpu", kernel: str | None = None) -> Display:
    """The source of the kernels that an op runs on "cpu" or "cuda". ``str()`` gives it as text.

    An op may choose among several kernels, and ``kernel`` names the one to show. Given a function
    of no arguments instead, such as ``lambda: x + y``, this calls it and shows the kernels that
    ran (on "cuda", those of the ops that ran).

    >>> from tensorlab import learn
    >>> "def pairs(" in str(learn.source(tl.add))
    True
    >>> print(str(learn.source(tl.reshape)).splitlines()[0])
    # reshape: No loop runs: the result is the same buffer, read with another shape.
    """
    if device not in ("cpu", "cuda"):
        raise ValueError(f'source knows the devices "cpu" and "cuda", and got {device!r}.')
    parts: list[Part] = []
    ran: list[Any] | None = None
    others: list[Op] = []
    if _lives_in(op, "tensorlab._ops") and isinstance(op, FunctionType):
        ops, others = _ops_of(op)
        if not set(ops) & {each for each in _named(op) if isinstance(each, Op)} and (
            len({each.name for each in ops} - {"constant"}) != 1
        ):
            parts.append((f"{op.__name__} has no kernel of its own. It is written as:", _body(op)))
    elif callable(op) and not inspect.signature(op).parameters:
        ops, ran = _trial(op)
    else:
        raise TypeError(
            f"source needs an op, such as tl.add, or a call to try, such as lambda: x + y. "
            f"It got {getattr(op, '__name__', type(op).__name__)}."
        )
    known: dict[str, Any] = {}
    for each in {(each.name, each.cpu): each for each in ops}.values():
        parts += _parts(each, device, ran if device == "cpu" else None, known)
    if names := sorted({each.name for each in others} - {each.name for each in ops}):
        parts.append((f"Depending on its arguments, it also uses {', '.join(names)}.", ""))
    if sum(code.count("\n") for _, code in dict.fromkeys(parts)) > MOST_LINES:
        loops = set(map(_text, known.values()))
        parts = [
            (words, "" if code in loops else code)
            for words, code in parts
            if not words.startswith(("Its ", "It calls"))
        ]
        parts.append(('That is too much to read at once. Choose one with kernel="name".', ""))
    if kernel is not None:
        for each in others:
            _parts(each, device, None, known)
        if kernel not in known:
            raise ValueError(
                f"source found no kernel {kernel!r} here, only {', '.join(known) or 'none'}."
            )
        parts = _kernel_parts(known[kernel], "")
    parts = list(dict.fromkeys(parts)) or [("No op ran in that call.", "")]
    text = "\n\n".join(
        "\n".join(filter(None, [f"# {words}" * bool(words), code])) for words, code in parts
    )
    html = "".join(
        f'<p style="margin:8px 0 0">{escape(words)}</p>' * bool(words)
        + (highlighted(code) if code else "")
        for words, code in parts
    )
    return Display(text, f"<div>{html}</div>")


def _lives_in(thing: Any, package: str) -> bool:
    return (getattr(thing, "__module__", None) or "").startswith(package)


def _is_plumbing(thing: Any) -> bool:
    return any(_lives_in(thing, f"tensorlab._kernels.cuda.{name}") for name in CUDA_PLUMBING)


def _is_kernel(thing: Any) -> bool:
    return not isinstance(thing, ModuleType) and hasattr(thing, "py_func")


def _loads(code: CodeType, scope: dict[str, Any]) -> Iterator[Any]:
    """The objects that the code names: globals, closure cells, and ``module.attribute``."""
    held = None
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            held = scope.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and isinstance(held, ModuleType):
            held = vars(held).get(step.argval)
        else:
            held = None
        yield from held.values() if isinstance(held, dict) else [held] * (held is not None)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _loads(inner, scope)


def _closure(function: Any) -> dict[str, Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return dict(zip(function.__code__.co_freevars, cells, strict=True))


def _named(function: Any) -> list[Any]:
    function = inspect.unwrap(getattr(function, "py_func", function))
    return list(_loads(function.__code__, function.__globals__ | _closure(function)))


def _levels(function: Any, package: str) -> Iterator[list[Any]]:
    """What a function names, then what the package's functions among those name, and so on."""
    level, seen = [function], {id(function)}
    while level:
        found = {
            id(thing): thing for each in level for thing in _named(each) if id(thing) not in seen
        }
        seen |= set(found)
        yield list(found.values())
        level = [
            t
            for t in found.values()
            if isinstance(t, FunctionType) and _lives_in(t, package) and not _is_plumbing(t)
        ]


def _ops_of(function: Any) -> tuple[list[Op], list[Op]]:
    """A public function's main primitives, and all that its code can reach.

    The main ones are those that it names itself, and those that run in its docstring's example.
    Only a run shows the ops behind operators, such as ``x * y``.
    """
    levels = [
        [thing for thing in level if isinstance(thing, Op)]
        for level in _levels(function, "tensorlab._ops")
    ]
    ran = [step.op for step in example_steps(function)]
    main = list(dict.fromkeys(ran + levels[0]))
    if any(op.name != "constant" for op in main):  # Converting an argument is not the work.
        main = [op for op in main if op.name != "constant"]
    return main, [op for level in levels for op in level if op.name != "constant"]


def _reach(launcher: Any) -> list[Any]:
    things = [thing for level in _levels(launcher, "tensorlab._kernels") for thing in level]
    return [thing for thing in things if not _is_plumbing(getattr(thing, "py_func", thing))]


@contextmanager
def _watching(kernels: list[Any], ran: list[Any]) -> Iterator[None]:
    """Note each kernel that is called. Launchers hold them directly, so each one's class is swapped."""
    classes: list[Any] = [type(kernel) for kernel in kernels]

    def call(kernel: Any, *arguments: Any) -> Any:
        ran.append(kernel)
        return classes[kernels.index(kernel)].__call__(kernel, *arguments)

    try:
        for kernel, plain in zip(kernels, classes, strict=True):
            kernel.__class__ = type(plain)(plain.__name__, (plain,), {"__call__": call})
        yield
    finally:
        for kernel, plain in zip(kernels, classes, strict=True):
            kernel.__class__ = plain


def _trial(call: Callable[[], Any]) -> tuple[list[Op], list[Any]]:
    """The primitives that a call applies, and the CPU kernels that they run."""
    _, steps = recorded(call)
    ran: list[Any] = []
    for step in steps:
        if step.output._data is not None:
            with _watching(list(filter(_is_kernel, _reach(step.op.cpu))), ran):
                step.rerun(step.inputs)
    return [step.op for step in steps], ran


def _text(function: Any) -> str:
    lines = textwrap.dedent(inspect.getsource(getattr(function, "py_func", function))).splitlines()
    return "\n".join(
        line for line in lines if not line.startswith(("@cached", "@named", "@public"))
    )


def _body(function: Any) -> str:
    head, _, rest = _text(function).split('"""', 2)
    return head.rstrip() + rest


def _kernel_parts(kernel: Any, lead: str) -> list[Part]:
    function = kernel.py_func
    file = function.__module__.replace(".", "/")
    parts = [(f"{lead}{function.__name__}, in {file}.py", _text(kernel))]
    for name, value in _closure(function).items():
        if _is_kernel(value) or isinstance(value, FunctionType):
            parts.append((f"Its {name} is:", _text(value)))
    return parts + [("It calls:", _text(each)) for each in _named(kernel) if _is_kernel(each)]


def _parts(op: Op, device: str, ran: list[Any] | None, known: dict[str, Any]) -> list[Part]:
    """What to say of one primitive. ``known`` collects the kernels that have been shown."""
    launcher, parts = op.cpu, []
    if device == "cuda" and op.cpu.__name__ in ON_HOST:
        parts.append((f"{op.name} runs on the host. {ON_HOST[op.cpu.__name__]}", ""))
    elif device == "cuda":
        launcher = card.launcher_of(op) or launcher
    reach = _reach(launcher)
    kernels = [t for t in reach if _is_kernel(t) and (ran is None or t in ran)]
    if not kernels:
        about = " ".join((inspect.getdoc(launcher) or "").split("\n\n")[0].split())
        words = f"{op.name}: {about or 'No kernel of ours runs here. This does the work:'}"
        code = "" if about and launcher is op.cpu else _text(launcher)
        parts.append((words, code))
    calls = sorted(
        {
            f"np.linalg.{t.__name__} (LAPACK)"
            if _lives_in(t, "numpy.linalg")
            else f"np.{t.__name__}" + " (BLAS)" * (t is np.matmul)
            for t in reach
            if isinstance(t, np.ufunc) or (_lives_in(t, "numpy.linalg") and not isinstance(t, type))
        }
    )
    if calls and launcher is op.cpu and (ran is None or not kernels):
        share = "For some inputs or steps, " if kernels else ""
        parts.append((f"{share}{op.name} calls NumPy: {', '.join(calls)}.", ""))
    for kernel in kernels:
        if kernel not in known.values():
            known[kernel.py_func.__name__] = kernel
            verb = "runs" if ran is not None or len(kernels) == 1 else "can run"
            parts += _kernel_parts(kernel, f"{op.name} {verb} ")
    return parts
