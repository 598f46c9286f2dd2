"""``explore``: a control for each argument of a function, above the picture that it returns."""

import inspect
import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from html import escape
from typing import Any, NamedTuple

from tensorlab._core.errors import OpError
from tensorlab._core.tensor import is_tensor
from tensorlab._learn.draw import draw
from tensorlab._learn.pictures.code import CODE_FONT
from tensorlab._learn.pictures.display import Display

MOST_CHOICES = 10_000


class Control(NamedTuple):
    labels: list[str]
    values: list[Any]
    start: int
    slides: bool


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
    settings = ", ".join(f"{name} = {c.labels[c.start]}" for name, c in made.items())
    note = f"Controls: {settings}. Run this cell in JupyterLab to move them."
    if hasattr(get_ipython(), "kernel"):
        _show(fn, made, note, parts)
    else:
        print(note, *parts, sep="\n")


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


def _words(text: str, style: str = "") -> Display:
    return Display(
        text, f'<pre style="white-space:pre-wrap;{CODE_FONT}{style}">{escape(text)}</pre>'
    )


def _outputs(
    fn: Callable[..., Any], arguments: dict[str, Any], shown: type[Exception]
) -> list[Any]:
    """What one call prints and returns, or its error, as things to display."""
    with redirect_stdout(io.StringIO()) as printed:
        try:
            result = fn(**arguments)
        except shown as error:
            frame = ";border-left:4px solid #d55e00;padding:8px 12px"
            result = _words(f"{type(error).__name__}: {error}", frame)
    parts = [printed.getvalue().rstrip() or None, *(result if type(result) is tuple else [result])]
    return [
        draw(part) if is_tensor(part) else _words(part) if isinstance(part, str) else part
        for part in parts
        if part is not None
    ]


def _show(
    fn: Callable[..., Any], controls: dict[str, Control], note: str, parts: list[Any]
) -> None:
    import ipywidgets
    from IPython.display import display

    widgets = {
        name: (ipywidgets.SelectionSlider if control.slides else ipywidgets.Dropdown)(
            options=[(label, number) for number, label in enumerate(control.labels)],
            value=control.start,
            description=name,
            style={"description_width": "initial"},
            layout={"margin": "2px 24px 2px 0"},
        )
        for name, control in controls.items()
    }
    for widget in widgets.values():
        widget.continuous_update = False  # A slow function would fall behind the mouse.
    box = ipywidgets.HBox(list(widgets.values()), layout={"flex_flow": "row wrap"})
    display(box._repr_mimebundle_() | {"text/plain": note}, raw=True)
    # The pictures are ordinary outputs that get replaced, and not part of the widget: so they are
    # saved with the notebook, and nbval compares them.
    slots = [display(part, display_id=True) for part in parts or [_words("")]]

    def redraw(_: Any) -> None:
        arguments = {name: controls[name].values[each.value] for name, each in widgets.items()}
        parts = _outputs(fn, arguments, Exception)
        if len(parts) > len(slots):
            parts[len(slots) - 1 :] = [_joined(parts[len(slots) - 1 :])]
        for number, slot in enumerate(slots):
            slot.update(parts[number] if number < len(parts) else _words(""))

    for widget in widgets.values():
        widget.observe(redraw, "value")


def _joined(parts: list[Any]) -> Display:
    shown = [part if isinstance(part, Display) else _words(repr(part)) for part in parts]
    html = "".join(f"<div>{part._repr_html_()}</div>" for part in shown)
    return Display("\n".join(map(str, shown)), html)
