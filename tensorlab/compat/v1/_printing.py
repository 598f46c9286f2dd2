"""Printing from inside a graph, as a tensor passes through."""

import sys
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._core.errors import public
from tensorlab._core.op import Kind, Op
from tensorlab._graph.control import control_dependencies
from tensorlab._primitives.views import IDENTITY, unchanged
from tensorlab._tensor.tensor import Tensor, apply, convert


def _rows(values: Any, room: int) -> str:
    """The first ``room`` elements, with brackets round each row."""
    if values.ndim < 2:
        return " ".join(map(_element, values.ravel()[:room]))
    width = max(values[:1].size, 1)
    return "".join(
        f"[{_rows(x, room - i * width)}]" for i, x in enumerate(values[: -(-room // width)])
    )


def _element(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return (
        f"{value:.{9 if value.itemsize <= 4 else 17}g}"
        if isinstance(value, np.floating)
        else str(value * 1)
    )


def _report(
    flag: Tensor, *data: Tensor, message: str, calls: Iterator[int], first_n: int, most: int
) -> Tensor:
    if first_n < 0 or next(calls) < first_n:
        arrays = [np.asarray(each) for each in data]
        rooms = [each.size if most < 0 else most for each in arrays]
        shown = (
            f"[{_rows(x, n)}{'...' * (x.size > n)}]" for x, n in zip(arrays, rooms, strict=True)
        )
        print(message, *shown, sep="", file=sys.stderr)
    return flag


_REPORT = Op(
    "report",
    "Print",
    Kind.OTHER,
    lambda flag, *data, **_: unchanged(flag),
    IDENTITY.plan,
    no_kernel="Python does the printing.",
    call=_report,
    effects=True,
)


@public
def Print(
    input_: Any,
    data: Any,
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Tensor:
    """``input_`` itself. Computing it prints ``message`` and the tensors in ``data`` to standard error.

    It shows ``summarize`` elements of each, or else 3, and falls silent after ``first_n`` times.

    >>> import contextlib, sys
    >>> import tensorlab.compat.v1 as tf
    >>> with contextlib.redirect_stderr(sys.stdout):
    ...     x = tf.Print(0, [tf.range(5), 0.5], "so far: ")
    so far: [0 1 2...][0.5]
    """
    settings = {
        "message": message or "",
        "calls": count(),
        "first_n": -1 if first_n is None else first_n,
        "most": 3 if summarize is None else summarize,
    }
    printed = apply(_REPORT, (convert(True), *map(convert, data)), "report", settings)
    with control_dependencies([printed]):
        return tl.identity(input_, name or "Print")
