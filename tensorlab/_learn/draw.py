"""``draw``: tensors of any kind, and graphs, as one labelled diagram."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.compiled import executable_of, is_function
from tensorlab._learn.pictures import csr, graphs, programs, svg, tensors
from tensorlab._learn.pictures.display import Picture
from tensorlab._learn.pictures.tensors import Options, Panel
from tensorlab._tensor.tensor import convert


def draw(
    *values: Any,
    show_buffer: bool = False,
    mark: Any = None,
    digits: int = 3,
    caption: str = "",
    tick_labels: Any = None,
    show_csr: bool = False,
    fold_scopes: bool | Sequence[str] | None = None,
    **named: Any,
) -> Picture:
    """Draw dense, sparse or ragged tensors, variables, arrays, graphs or other pictures side by side.

    A keyword is the panel's title. ``show_buffer`` adds what is really stored. ``mark`` frames
    cells: a bool mask, or a dict of masks by title. Floats get ``digits`` significant digits.
    Large tensors are cut short.

    ``tick_labels`` has a list of names, or None, for each axis; or it is a dict of those by title.
    ``show_csr`` adds a sparse matrix's row pointers, and the entries that they point to.
    ``fold_scopes`` draws a graph's name scopes as one node each: all, none, or those listed. A
    ``tl.function`` is drawn as the program of its last call, coloured by what was fused.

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
    for choice in (mark, tick_labels):
        if isinstance(choice, Mapping) and (unknown := set(choice) - set(named)):
            raise ValueError(f"draw has no panel named {min(unknown)!r}, only {list(named)}.")
    panels = []
    for name, value in titled:
        own = (c.get(name) if isinstance(c, Mapping) else c for c in (mark, tick_labels))
        panels.append(
            _panel(name, value, Options(show_buffer, digits, *own), show_csr, fold_scopes)
        )
    figure = svg.row([panel.figure for panel in panels])
    figure = svg.column([figure, svg.paragraph(caption, max(figure.width, 420))], gap=10)
    captions = [caption] * bool(caption)
    alt = "; ".join([panel.alt for panel in panels] + captions)
    return Picture(figure, alt, "\n\n".join([panel.text for panel in panels] + captions))


def _panel(name: str, value: Any, options: Options, show_csr: bool, fold_scopes: Any) -> Panel:
    if isinstance(value, Picture):
        title = [svg.label(name, "title")] * bool(name)
        text = "\n".join([name] * bool(name) + [str(value)])
        return Panel(svg.column([*title, value._figure]), value._alt, text)
    if is_function(value):
        executable = executable_of(value, "draw")
        return programs.panel(name, executable.program, executable.calls())
    if graphs.is_symbolic(value):
        return graphs.panel(name, value, fold_scopes)
    if hasattr(value, "dense_shape"):
        panel = tensors.sparse(name, value, options)
        return csr.beneath(panel, value, options.digits) if show_csr else panel
    if hasattr(value, "row_splits"):
        return tensors.ragged(name, value, options)
    return tensors.dense(name, values_of(value), options)


def values_of(value: Any) -> Array:
    """The elements, not copied. An array keeps its dtype; Python's values become a tensor's."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    return convert(value)._host()
