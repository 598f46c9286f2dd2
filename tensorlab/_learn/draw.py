"""``draw``: tensors of any kind, and graphs, as one labelled diagram."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tensorlab._core.convert import convert
from tensorlab._kernels import Array
from tensorlab._learn.pictures import graphs, svg, tensors
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.tensors import Options, Panel


def draw(
    *values: Any,
    show_buffer: bool = False,
    mark: Any = None,
    digits: int = 3,
    caption: str = "",
    **named: Any,
) -> Picture:
    """Draw dense, sparse or ragged tensors, variables, arrays, graphs or other pictures side by side.

    A keyword is the panel's title. ``show_buffer`` adds what is really stored. ``mark`` frames
    cells: a bool mask, or a dict of masks by title. Floats get ``digits`` significant digits.
    Large tensors are cut short.

    >>> from tensorlab import learn
    >>> print(learn.draw(x=tl.constant([[1, 2], [30, 4]]), show_buffer=True))
    x: (2, 2) int32
     1  2
    30  4
    flat buffer:  1  2 30  4
    """
    titled = [*(("", value) for value in values), *named.items()]
    if not titled:
        raise TypeError("draw needs something to draw, as in draw(x) or draw(before=x, after=y).")
    if isinstance(mark, Mapping) and (unknown := set(mark) - set(named)):
        raise ValueError(f"draw has no panel named {min(unknown)!r} to mark, only {list(named)}.")
    panels = [
        _panel(
            name,
            value,
            Options(show_buffer, digits, mark.get(name) if isinstance(mark, Mapping) else mark),
        )
        for name, value in titled
    ]
    figure = svg.row([panel.figure for panel in panels])
    figure = svg.column([figure, svg.paragraph(caption, max(figure.width, 420))], gap=10)
    captions = [caption] * bool(caption)
    alt = "; ".join([panel.alt for panel in panels] + captions)
    return Picture(figure, alt, "\n\n".join([panel.text for panel in panels] + captions))


def _panel(name: str, value: Any, options: Options) -> Panel:
    if isinstance(value, Picture):
        title = [svg.label(name, "title")] * bool(name)
        text = "\n".join([name] * bool(name) + [str(value)])
        return Panel(svg.column([*title, value._figure]), value._alt, text)
    if graphs.is_symbolic(value):
        return graphs.panel(name, value)
    if hasattr(value, "dense_shape"):
        return tensors.sparse(name, value, options)
    if hasattr(value, "row_splits"):
        return tensors.ragged(name, value, options)
    return tensors.dense(name, values_of(value), options)


def values_of(value: Any) -> Array:
    """The elements, not copied. An array keeps its dtype; Python's values become a tensor's."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    return convert(value)._host()
