"""Random tensors. With the same seeds, they hold TensorFlow's numbers."""

from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.op import Op, applies
from tensorlab._core.operand import Operand
from tensorlab._ops import arithmetic, constants, gathering, shapes
from tensorlab._ops.seeds import set_seed, stream_for
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.random import (
    NORMAL,
    PERMUTATION,
    TRUNCATED_NORMAL,
    UNIFORM,
    UNIFORM_INTEGERS,
)
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert

__all__ = ["normal", "set_seed", "shuffle", "truncated_normal", "uniform"]

STANDARD = {"of": dtypes.float32, "scale": 1.0, "shift": 0.0}


def _settings(op: Op, shape: Any, dtype: DType, seed: Any) -> dict[str, Any]:
    sizes = integers(shape, f"{op.name}'s shape")
    # TensorFlow keeps a stream for each compiled kernel, so even the shape's dtype picks one.
    wide_shape = seed is not None and dtypes.int64 == getattr(shape, "dtype", dtypes.int32)
    return {"sizes": sizes, "stream": stream_for(seed, op, dtype, wide_shape)}


def _numbers(given: tuple[Any, Any], tensors: tuple[Tensor, Tensor]) -> list[Any] | None:
    """Two parameters as numbers for the kernel, if they are scalars that no gradient can want."""
    for value, tensor in zip(given, tensors, strict=True):
        followed = isinstance(value, Operand | list | tuple) and context.recorders
        if followed or tensor._data is None or tensor._shape:
            return None
    return [tensor._host()[()] for tensor in tensors]


def _standard(op: Op, settings: dict[str, Any]) -> Tensor:
    if settings["of"] is not dtypes.float16:
        return apply(op, (), None, settings)
    draws = apply(op, (), None, settings | {"of": dtypes.float32})
    # A float16 fraction is the low 10 bits of a word, where float32's is the low 23.
    return constants.cast(draws * 2**13 % 1 if op is UNIFORM else draws, dtypes.float16)


def _drawn(
    op: Op, shape: Any, first: Any, second: Any, dtype: DType, seed: Any, name: str | None
) -> Tensor:
    """``first`` and ``second`` are the ends of the range, or the mean and standard deviation."""
    if (
        dtype is dtypes.float32
        and {type(first), type(second)} <= {int, float}
        and (first, second) == (0, 1)
    ):
        return apply(op, (), name, _settings(op, shape, dtype, seed) | STANDARD)
    shift, scale = convert(first, dtype), convert(second, dtype)
    settings = _settings(op, shape, dtype, seed) | STANDARD | {"of": dtype}
    numbers = _numbers((first, second), (shift, scale)) if dtype.is_floating else None
    if numbers is None or dtype is dtypes.float16:
        scaled = _standard(op, settings) * (scale - shift if op is UNIFORM else scale)
        return arithmetic.add(scaled, shift, name or op.node)
    with np.errstate(all="ignore"):
        factor = numbers[1] - numbers[0] if op is UNIFORM else numbers[1]
    return apply(op, (), name, settings | {"scale": float(factor), "shift": float(numbers[0])})


@applies(UNIFORM, UNIFORM_INTEGERS)
def uniform(
    shape: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Numbers spread evenly from ``minval`` up to, but not including, ``maxval``.

    For floats, ``maxval`` is 1 by default, and both ends may be tensors, which broadcast.
    Integers (int32 or int64) need a ``maxval``.

    >>> tl.random.set_seed(1234)
    >>> print(tl.random.uniform([5], 1, 7, tl.int32, seed=1))
    tl.Tensor([3 6 4 4 6], shape=(5,), dtype=int32)
    """
    dtype = as_dtype(dtype)
    if dtype.is_floating:
        return _drawn(UNIFORM, shape, minval, 1 if maxval is None else maxval, dtype, seed, name)
    if dtype not in (dtypes.int32, dtypes.int64):
        raise ValueError(
            f"uniform draws floats, int32 or int64, and got dtype={dtype.name}. "
            "Draw one of those, then tl.cast."
        )
    if maxval is None:
        raise ValueError(
            f"uniform needs a maxval for dtype={dtype.name}. For a die, give minval=1, maxval=7."
        )
    ends = convert(minval, dtype), convert(maxval, dtype)
    return apply(UNIFORM_INTEGERS, ends, name, _settings(UNIFORM_INTEGERS, shape, dtype, seed))


@applies(NORMAL)
def normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Draws from the bell curve. ``mean`` and ``stddev`` may be tensors, which broadcast.

    >>> tl.random.set_seed(1234)
    >>> tl.random.normal([3], seed=1).numpy().round(4)
    array([-0.3236,  1.8577,  0.3956], dtype=float32)
    """
    return _drawn(NORMAL, shape, mean, stddev, as_dtype(dtype), seed, name)


@applies(TRUNCATED_NORMAL)
def truncated_normal(
    shape: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    seed: Any = None,
    name: str | None = None,
) -> Tensor:
    """Like ``normal``, but a draw two ``stddev`` or more from the mean is drawn again.

    With its tails gone, the result's own standard deviation is about 0.88 times ``stddev``.

    >>> draws = tl.random.truncated_normal([1000], stddev=0.5, seed=1)
    >>> bool(tl.reduce_max(tl.abs(draws)) < 1.0)
    True
    """
    return _drawn(TRUNCATED_NORMAL, shape, mean, stddev, as_dtype(dtype), seed, name)


@applies(PERMUTATION, GATHER)
def shuffle(value: Any, seed: Any = None, name: str | None = None) -> Tensor:
    """The rows of ``value`` in a random order. Only the first axis is shuffled.

    >>> tl.random.set_seed(1234)
    >>> print(tl.random.shuffle([10, 20, 30, 40], seed=3))
    tl.Tensor([10 30 40 20], shape=(4,), dtype=int32)
    """
    x = convert(value)
    stream = stream_for(seed, PERMUTATION, x._dtype)
    rows = x if x._shape else shapes.expand_dims(x, -1)  # It may be a scalar, which has no rows.
    order = apply(PERMUTATION, (rows,), "permutation", {"stream": stream})
    shuffled = gathering.gather(rows, order, name=name or "RandomShuffle")
    return shuffled if x._shape else shapes.reshape_like(shuffled, x)
