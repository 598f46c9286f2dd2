"""How ``explore`` stands in a notebook, on ipywidgets 7.7 and 8.

A widget outlives a reload of the page but not its kernel. An ordinary output is saved with the
notebook, but cannot be changed after a reload. So a cell gets both, and CSS shows the right one:

    the widget    the controls and, once one has moved, the live picture
    the caption   the settings, and to run the cell; shown when the widget is gone
    the picture   ordinary outputs, which are saved, and which nbval compares
"""

from collections.abc import Callable
from html import escape
from typing import Any, NamedTuple

from tensorlab._learn.pictures.code import CODE_FONT
from tensorlab._learn.pictures.display import Display

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
# That output is where JupyterLab says "model not found", which tells a learner nothing.
_HIDE_LOST_WIDGET = ".jp-OutputArea-child:has(+* .tl-caption):not(:has(.tl-controls)){display:none}"
# A restart marks the widgets. A shutdown shows only in JupyterLab's toolbar.
_NO_KERNEL = (
    ".jupyter-widgets-disconnected,"
    ".jp-NotebookPanel:has(.jp-Notebook-ExecutionIndicator[data-status=unknown]) *"
)
_STOPPED = (
    "The kernel has stopped. Run this cell again, after those above it, to move the controls."
)


class Control(NamedTuple):
    labels: list[str]
    values: list[Any]
    start: int
    slides: bool


def preformatted(text: str, style: str = "") -> Display:
    return Display(
        text, f'<pre style="white-space:pre-wrap;{CODE_FONT}{style}">{escape(text)}</pre>'
    )


def caption(controls: dict[str, Control], chosen: dict[str, int]) -> Display:
    settings = ", ".join(f"{name} = {controls[name].labels[at]}" for name, at in chosen.items())
    text = f"Controls: {settings}. Run this cell in JupyterLab to move them."
    html = f'<div class="tl-caption"><style>{_HIDE_LOST_WIDGET}</style>{escape(text)}</div>'
    return Display(text, html)


def show_controls(
    controls: dict[str, Control], first: list[Any], redraw: Callable[[dict[str, Any]], list[Any]]
) -> None:
    """Display the controls above ``first``, and after each move what ``redraw`` returns."""
    import ipywidgets
    from IPython.display import clear_output, display

    widgets = {name: _widget(name, control) for name, control in controls.items()}
    row = ipywidgets.HBox(list(widgets.values()), layout={"flex_flow": "row wrap"})
    row.add_class("tl-controls")
    first = first or [preformatted("")]
    live = ipywidgets.Output()
    identity = f"tl-{live.model_id}"
    status = ipywidgets.HTML(_status(identity, len(first)), layout={"margin": "0"})
    box = ipywidgets.VBox([row, status, live])
    box.add_class(identity)

    view = {"model_id": box.model_id, "version_major": 2, "version_minor": 0}
    display({_WIDGET_VIEW: view, "text/plain": ""}, raw=True)
    start = caption(controls, {name: control.start for name, control in controls.items()})
    saved = [display(part, display_id=True) for part in (start, *first)]

    def on_move(_: Any) -> None:
        chosen = {name: widget.value for name, widget in widgets.items()}
        parts = redraw({name: controls[name].values[at] for name, at in chosen.items()})
        with live:
            clear_output(wait=bool(parts))
            display(*parts)
        box.add_class("tl-moved")
        copies = [caption(controls, chosen), *_fitted(parts, len(first))]
        for output, part in zip(saved, copies, strict=True):
            output.update(part)

    for widget in widgets.values():
        widget.observe(on_move, "value")


def _widget(name: str, control: Control) -> Any:
    import ipywidgets

    options = {
        "options": [(label, number) for number, label in enumerate(control.labels)],
        "value": control.start,
        "description": name,
        "style": {"description_width": "initial"},
        "layout": {"margin": "2px 24px 2px 0"},
    }
    if control.slides:  # A slow function would fall behind the mouse.
        return ipywidgets.SelectionSlider(**options, continuous_update=False)
    return ipywidgets.Dropdown(**options)


def _status(identity: str, saved_count: int) -> str:
    """HTML inside the widget: it hides the outputs that the widget stands in for."""

    def output_of(widget: str) -> str:
        # Front ends name their elements differently. In each, a cell's outputs are siblings.
        return f"div:has({widget}):not(:has(.tl-caption))"

    hidden = [
        f"{output_of(f'.{identity}')}+div",
        *(output_of(f".{identity}.tl-moved") + "+div" * (2 + n) for n in range(saved_count)),
        f".{identity}:not({_NO_KERNEL}) .tl-stopped",
        f".{identity}::before,.{identity} .jupyter-widgets-disconnected::before",  # Broken links.
    ]
    dimmed = f".{identity}:is({_NO_KERNEL}) .tl-controls{{opacity:.4}}"
    style = f"<style>{','.join(hidden)}{{display:none!important}}{dimmed}</style>"
    return f'{style}<b class="tl-stopped">{_STOPPED}</b>'


def _fitted(parts: list[Any], count: int) -> list[Any]:
    """Exactly ``count`` things to display: outputs cannot be added once the cell has finished."""
    if len(parts) <= count:
        return parts + [preformatted("")] * (count - len(parts))
    rest = [p if isinstance(p, Display) else preformatted(repr(p)) for p in parts[count - 1 :]]
    html = "".join(f"<div>{part._repr_html_()}</div>" for part in rest)
    return [*parts[: count - 1], Display("\n".join(map(str, rest)), html)]
