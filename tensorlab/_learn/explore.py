"""``explore``: a control for each argument of a function, above the picture that it returns."""

import inspect
import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from typing import Any

from tensorlab._core.errors import OpError
from tensorlab._core.tensor import is_tensor
from tensorlab._learn.controls import Control, caption, preformatted, show_controls
from tensorlab._learn.draw import draw

MOST_CHOICES = 10_000


def explore(fn: Callable[..., Any], /, **controls: Any) -> None:
    """Show what ``fn`` prints and returns, with a control for each keyword; moving one calls it again.

    A ``range`` or a tuple ``(low, high)`` or ``(low, high, step)`` makes a slider. A list, or a
    dict from labels to values, makes a menu. Each starts at ``fn``'s default for that argument, or
    else at its first value. A saved notebook keeps the picture, so it can be read with no kernel.

    >>> from tensorlab import learn
    >>> learn.explore(lambda rows=2: tl.reshape(tl.range(6), [rows, -1]), rows=[1, 2, 3, 6])
    Controls: rows = 2. Run this cell in JupyterLab to move them.
    (2, 3) int32
    0 1 2
    3 4 5
    """
    from IPython import get_ipython

    defaults = {name: each.default for name, each in inspect.signature(fn).parameters.items()}
    made = {
        name: _control(name, choices, defaults.get(name, inspect.Parameter.empty))
        for name, choices in controls.items()
    }
    # A mistake in the function itself should be raised. An op's refusal is part of the lesson.
    parts = _outputs(fn, {name: c.values[c.start] for name, c in made.items()}, OpError)
    if hasattr(get_ipython(), "kernel"):
        show_controls(made, parts, lambda arguments: _outputs(fn, arguments, Exception))
    else:
        print(caption(made, {name: c.start for name, c in made.items()}), *parts, sep="\n")


def _control(name: str, choices: Any, default: Any) -> Control:
    slides = isinstance(choices, range | tuple)
    if isinstance(choices, tuple):
        choices = _steps(name, choices)
    if not isinstance(choices, range | list | Mapping) or not 0 < len(choices) <= MOST_CHOICES:
        raise ValueError(
            f"explore cannot make a control for {name}. Give a range, (low, high, step), a list or "
            f"a dict, with 1 to {MOST_CHOICES:,} values."
        )
    values = list(choices.values() if isinstance(choices, Mapping) else choices)
    labels = [getattr(choice, "__name__", None) or str(choice) for choice in choices]
    if default is inspect.Parameter.empty:
        return Control(labels, values, 0, slides)
    for start, value in enumerate(values):
        if value is default or (not is_tensor(value) and (value == default) is True):
            return Control(labels, values, start, slides)
    raise ValueError(f"explore starts {name} at its default, {default!r}, which is not a choice.")


def _steps(name: str, ends: tuple[Any, ...]) -> Any:
    if (
        len(ends) not in (2, 3)
        or not all(isinstance(end, int | float) for end in ends)
        or ends[2:] == (0,)
    ):
        raise ValueError(
            f"explore reads a tuple as (low, high) or (low, high, step), and {name} is {ends}. "
            "For a menu, use a list."
        )
    low, high, *given = ends
    if all(isinstance(end, int) for end in ends):
        return range(low, high + 1, *given)
    step = given[0] if given else (high - low) / 20 or 1
    count = min(int((high - low) / step + 1e-9), MOST_CHOICES) + 1
    return [round(low + number * step, 12) for number in range(count)]


def _outputs(
    fn: Callable[..., Any], arguments: dict[str, Any], shown: type[Exception]
) -> list[Any]:
    """What one call prints and returns, or its error, as things to display."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            result = fn(**arguments)
        except shown as error:
            frame = ";border-left:4px solid #d55e00;padding:8px 12px"
            result = preformatted(f"{type(error).__name__}: {error}", frame)
    parts = [printed.getvalue().rstrip() or None, *(result if type(result) is tuple else [result])]
    return [
        draw(part) if is_tensor(part) else preformatted(part) if isinstance(part, str) else part
        for part in parts
        if part is not None
    ]
