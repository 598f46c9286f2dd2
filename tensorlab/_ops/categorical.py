"""Drawing classes by their logits: a uniform draw falls somewhere in the running total of weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid
from tensorlab._core.op import composed_of
from tensorlab._core.rules import FLOATS, check_kind
from tensorlab._ops import constants, logic, order, reductions, rounding, scans, shapes
from tensorlab._ops.elementwise import elementwise
from tensorlab._ops.random import floats
from tensorlab._ops.seeds import stream_for
from tensorlab._ops.stateless import source_of
from tensorlab._primitives.order import SEARCHSORTED
from tensorlab._primitives.random import UNIFORM
from tensorlab._tensor.settings import computable, integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


@elementwise(FLOATS, result=dtypes.float64)
def class_weight(logit: Any, peak: Any) -> Any:
    """``exp(logit - peak)`` in float64, or 0 for a class that is ruled out."""
    return math.exp(np.float64(logit) - np.float64(peak)) if logit > -math.inf else 0.0


def _classes(
    op: str,
    logits: Tensor,
    num_samples: Any,
    to: DType,
    fractions: Callable[..., Tensor],
    name: Any,
) -> Tensor:
    """``fractions(rows, count)`` gives the float64 draws."""
    if to not in (dtypes.int32, dtypes.int64):
        raise ValueError(f"{op} got dtype={to.name}. Use tl.int32 or tl.int64.")
    check_kind(op, logits._dtype, FLOATS, "logits")
    complaint = op + " takes a row of logits for each draw, and got shape {got}. Try logits[None]."
    x = shapes.ensured(constants.stop_gradient(logits), (None, None), complaint)
    count = computable(integer(num_samples, f"{op}'s num_samples"))
    if x._shape[1] == 0 or (type(count) is int and count < 0):
        raise invalid(
            f"{op} got logits of shape {x.shape} and num_samples={num_samples}. "
            "Give at least one class, and a count of 0 or more."
        )
    x = logic.select(rounding.is_finite(x), x, -np.inf)
    totals = scans.cumsum(class_weight(x, reductions.reduce_max(x, 1, keepdims=True)), 1)
    count = count if type(count) is int else constants.cast(count, dtypes.int64)
    rows = shapes.size_along(x, 0)
    drawn = shapes.reshape(fractions(rows, count), [rows, count])
    return order.searchsorted(
        totals, drawn * shapes.reshape(totals[:, -1], [rows, 1]), "right", to, name
    )


@composed_of(UNIFORM, SEARCHSORTED)
def categorical(
    logits: Any, num_samples: Any, dtype: Any = None, seed: Any = None, name: str | None = None
) -> Tensor:
    """For each row of logits, ``num_samples`` classes, each with the chance that softmax gives it.

    A class whose logit is infinite or NaN is never drawn.

    >>> print(tl.random.categorical(tl.math.log([[0.0, 1.0, 0.0]]), 4))
    tl.Tensor([[1 1 1 1]], shape=(1, 4), dtype=int64)
    """
    x, to = convert(logits), dtypes.int64 if dtype is None else as_dtype(dtype)

    def fractions(rows: Any, count: Any) -> Tensor:
        # More are drawn than used, which moves the stream on as far as TensorFlow's moves.
        padded = (count + 3) // 4 * 8
        settings = {"of": dtypes.float64, "scale": 1.0, "shift": 0.0}
        settings["sizes"] = integers([rows * padded], "categorical's num_samples")
        settings["stream"] = stream_for(seed, "categorical", x._dtype, to)
        return apply(UNIFORM, (), None, settings)[: rows * count]

    return _classes("categorical", x, num_samples, to, fractions, name)


@composed_of(UNIFORM, SEARCHSORTED)
def stateless_categorical(
    logits: Any, num_samples: Any, seed: Any, dtype: Any = dtypes.int64, name: str | None = None
) -> Tensor:
    """As ``categorical``, but the same seed, a pair of integers, always gives the same classes.

    >>> a, b = (tl.random.stateless_categorical([[0.0, 0.0]], 9, seed=[1, 2]) for _ in range(2))
    >>> bool(tl.reduce_all(a == b))
    True
    """

    def fractions(rows: Any, count: Any) -> Tensor:
        return floats(source_of(seed), UNIFORM, [rows, count], 0, 1, dtypes.float64, None)

    to = dtypes.int64 if dtype is None else as_dtype(dtype)
    return _classes("stateless_categorical", convert(logits), num_samples, to, fractions, name)
