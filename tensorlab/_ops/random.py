"""Random tensors. With the same seeds, they hold TensorFlow's numbers."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.op import Op, Settings, applies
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

# source(op, inputs, name, settings) applies a random op, at its own place in Philox's sequence.
Source: TypeAlias = Callable[[Op, tuple[Tensor, ...], str | None, Settings], Tensor]


def _seeded(seed: Any, shape: Any, dtype: DType) -> Source:
    # TensorFlow keeps a stream for each compiled kernel, so even the shape's dtype picks one.
    wide_shape = seed is not None and dtypes.int64 == getattr(shape, "dtype", dtypes.int32)
    return lambda op, inputs, name, settings: apply(
        op, inputs, name, settings | {"stream": stream_for(seed, op, dtype, wide_shape)}
    )


def _numbers(given: tuple[Any, Any], tensors: tuple[Tensor, Tensor]) -> list[Any] | None:
    """Two parameters as numbers for the kernel, if they are scalars that no gradient can want."""
    for value, tensor in zip(given, tensors, strict=True):
        followed = isinstance(value, Operand | list | tuple) and context.recorders
        if followed or tensor._data is None or tensor._shape:
            return None
    return [tensor._host()[()] for tensor in tensors]


def _standard(source: Source, op: Op, settings: Settings) -> Tensor:
    if settings["of"] is not dtypes.float16:
        return source(op, (), None, settings)
    draws = source(op, (), None, settings | {"of": dtypes.float32})
    # A float16 fraction is the low 10 bits of a word, where float32's is the low 23.
    return constants.cast(draws * 2**13 % 1 if op is UNIFORM else draws, dtypes.float16)


def floats(
    source: Source, op: Op, shape: Any, first: Any, second: Any, dtype: DType, name: str | None
) -> Tensor:
    """``first`` and ``second`` are the ends of the range, or the mean and standard deviation."""
    sizes = integers(shape, f"{op.name}'s shape")
    settings = {"sizes": sizes, "of": dtype, "scale": 1.0, "shift": 0.0}
    if (
        dtype is dtypes.float32
        and {type(first), type(second)} <= {int, float}
        and (first, second) == (0, 1)
    ):
        return source(op, (), name, settings)
    shift, scale = convert(first, dtype), convert(second, dtype)
    numbers = _numbers((first, second), (shift, scale)) if dtype.is_floating else None
    if numbers is None or dtype is dtypes.float16:
        scaled = _standard(source, op, settings) * (scale - shift if op is UNIFORM else scale)
        return arithmetic.add(scaled, shift, name or op.node)
    with np.errstate(all="ignore"):
        factor = numbers[1] - numbers[0] if op is UNIFORM else numbers[1]
    return source(op, (), name, settings | {"scale": float(factor), "shift": float(numbers[0])})


def in_range(
    source: Source, shape: Any, minval: Any, maxval: Any, dtype: DType, name: str | None
) -> Tensor:
    if dtype.is_floating:
        return floats(source, UNIFORM, shape, minval, 1 if maxval is None else maxval, dtype, name)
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
    return source(UNIFORM_INTEGERS, ends, name, {"sizes": integers(shape, "uniform's shape")})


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
    return in_range(_seeded(seed, shape, dtype), shape, minval, maxval, dtype, name)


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
    dtype = as_dtype(dtype)
    return floats(_seeded(seed, shape, dtype), NORMAL, shape, mean, stddev, dtype, name)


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
    dtype = as_dtype(dtype)
    return floats(_seeded(seed, shape, dtype), TRUNCATED_NORMAL, shape, mean, stddev, dtype, name)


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
