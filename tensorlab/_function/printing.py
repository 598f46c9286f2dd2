"""``tl.print``: printing as an op, which happens on every run and not only while tracing."""

import pprint
import sys
from typing import Any

import numpy as np

from tensorlab._core import dtypes, nest
from tensorlab._core.context import context, is_tracer
from tensorlab._core.errors import public
from tensorlab._core.op import Kind, Op
from tensorlab._core.operand import Operand
from tensorlab._core.tensor import Composite, is_ragged
from tensorlab._function.structure import rebuilt, tensors_in
from tensorlab._function.tracer import within
from tensorlab._graph.graph import graph_being_built
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import Tensor, apply, convert


class _Text(str):
    __repr__ = str.__str__


def _element(value: Any) -> str:
    if isinstance(value, bytes):
        return '"' + repr(value + b"'\"")[2:-4].replace('"', '\\"') + '"'
    if isinstance(value, np.complexfloating):
        return f"({value.real:g},{value.imag:g})"
    if isinstance(value, np.floating):  # Few digits, if those are enough to read it back.
        short, full = (15, 17) if value.itemsize == 8 else (6, 9)
        text = f"{value:.{short}g}"
        return text if value.itemsize > 2 and type(value)(text) == value else f"{value:.{full}g}"
    return str(int(value))


def _shortened(items: Any, edge: int) -> list[Any]:
    return (
        [*items[:edge], ..., *items[len(items) - edge :]] if len(items) > 2 * edge >= 0 else items
    )


def _dense(values: Any, edge: int, depth: int = 1) -> str:
    if np.ndim(values) == 0:
        return _element(values)
    gap = "\n" * (values.ndim - 1) + " " * depth if values.ndim > 1 else " "
    items = ["..." if x is ... else _dense(x, edge, depth + 1) for x in _shortened(values, edge)]
    return f"[{gap.join(items)}]"


def _rows(rows: Any, edge: int) -> str:
    if not (is_ragged(rows) or np.ndim(rows)):
        return _element(rows)
    items = [x if is_ragged(x) else np.asarray(x)[()] for x in rows] if is_ragged(rows) else rows
    return f"[{', '.join('...' if x is ... else _rows(x, edge) for x in _shortened(items, edge))}]"


def _text(value: Any, edge: int) -> Any:
    if is_ragged(value):
        return _Text(_rows(value, edge))
    if isinstance(value, Composite):
        indices, values, shape = (_text(each, edge) for each in value._components())
        return _Text(f"'SparseTensor(indices={indices}, values={values}, shape={shape})'")
    return _Text(_dense(value._host()[()], edge)) if isinstance(value, Tensor) else value


def _write(*tensors: Tensor, job: Any) -> Tensor:
    job(tensors)
    return convert(True)


_PRINT = Op(
    "print",
    "PrintV2",
    Kind.OTHER,
    lambda *tensors, job: ((), dtypes.bool),
    IDENTITY.plan,
    no_kernel="Python writes the text.",
    call=_write,
    effects=True,
)


@public
def print(*inputs: Any, **kwargs: Any) -> Any:
    """Print values each time that this op runs. Python's ``print`` runs only while tracing.

    It takes ``sep`` and ``end`` too. ``output_stream`` is ``sys.stderr`` unless you give another,
    or "file://path" to append to. Of a long axis it shows the first and last ``summarize`` items:
    3, or all for -1. In a graph it gives an operation, to be run.

    >>> import sys
    >>> tl.function(lambda x: tl.print("x is", x, output_stream=sys.stdout))(tl.range(10))
    x is [0 1 2 ... 7 8 9]
    """
    defaults: Any = {"output_stream": None, "summarize": 3, "sep": " ", "end": "\n", "name": None}
    if unknown := kwargs.keys() - defaults.keys():
        raise ValueError(f"print got {', '.join(unknown)}, and takes only {', '.join(defaults)}.")
    output_stream, summarize, sep, end, name = (defaults | kwargs).values()
    is_file = isinstance(output_stream, str) and output_stream.startswith("file://")
    if not (output_stream is None or is_file or hasattr(output_stream, "write")):
        raise ValueError(
            f'output_stream is sys.stdout, sys.stderr or "file://path"; got {output_stream!r}.'
        )
    # By name, since a notebook or a test may have another stream there when the op runs.
    standard = {id(sys.stdout): "stdout", id(sys.stderr): "stderr", id(None): "stderr"}
    stream_name = standard.get(id(output_stream))

    def frozen(leaf: Any) -> Any:
        if isinstance(leaf, np.ndarray | np.generic):
            return _Text(repr(leaf))
        return leaf._read() if isinstance(leaf, Operand) else leaf

    items = nest.mapped(frozen, inputs)

    def job(tensors: Any) -> None:
        values = rebuilt(items, tensors)
        texts = nest.mapped(lambda x: _text(x, summarize), values)
        only = values[0] if len(values) == 1 else None
        if isinstance(only, Tensor) and only._dtype is dtypes.string and not only._shape:
            texts = [only.numpy().decode(errors="replace")]  # Alone, text has no quotes.
        line = sep.join(x if isinstance(x, str) else pprint.pformat(x) for x in texts) + end
        if is_file:
            with open(output_stream.removeprefix("file://"), "a", encoding="utf-8") as file:
                file.write(line)
        else:
            (getattr(sys, stream_name) if stream_name else output_stream).write(line)

    graph: Any = context.graph
    done = apply(_PRINT, tuple(tensors_in(items)), name, {"job": lambda x: within(None, job, x)})
    if graph is not None and not is_tracer(graph):
        return done.op
    return done if graph_being_built() else None  # A session runs a branch only for its results.
