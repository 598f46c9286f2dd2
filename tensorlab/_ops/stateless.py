"""Random tensors that depend on their ``seed`` alone, a pair of integers. No stream advances."""

from collections.abc import Callable
from enum import Enum
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid_dtype, unimplemented
from tensorlab._core.op import Op, Settings, composed_of
from tensorlab._ops import joining
from tensorlab._ops.random import Source, floats, in_range
from tensorlab._primitives.random import NORMAL, TRUNCATED_NORMAL, UNIFORM, UNIFORM_INTEGERS
from tensorlab._primitives.stateless import RANDOM_BITS, STATE_OF_SEED, STATELESS
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert


class Algorithm(Enum):
    """The ways to make random bits. AUTO_SELECT is PHILOX here; THREEFRY needs TensorFlow's XLA.

    >>> tl.random.Algorithm.PHILOX.value
    1
    """

    __module__ = "tensorlab.random"
    PHILOX = 1
    THREEFRY = 2
    AUTO_SELECT = 3


def algorithm_of(alg: Any) -> Algorithm:
    """From its name, its number or itself."""
    spelled = str(getattr(alg, "value", alg)).lower().replace("-", "").replace("_", "")
    for each in Algorithm:
        if spelled in (str(each.value), each.name.lower().replace("_", "")):
            if each is Algorithm.THREEFRY:
                raise unimplemented('ThreeFry needs TensorFlow\'s XLA compiler. Use alg="philox".')
            return each
    raise ValueError(f'There is no random algorithm {alg!r}. Use alg="philox".')


def source_at(state_for: Callable[[Any], Tensor]) -> Source:
    """Draws that start at ``state_for(sizes)``."""

    def source(op: Op, inputs: tuple[Tensor, ...], name: str | None, settings: Settings) -> Tensor:
        return apply(STATELESS.get(op, op), (state_for(settings["sizes"]), *inputs), name, settings)

    return source


def source_of(seed: Any, alg: Any = "auto_select") -> Source:
    if alg != "auto_select":
        algorithm_of(alg)
    return source_at(lambda sizes: apply(STATE_OF_SEED, (convert(seed),)))


def whole_range(source: Source, shape: Any, dtype: DType, name: str | None) -> Tensor:
    if not dtype.is_integer or dtype.size < 4:
        raise invalid_dtype(f"uniform draws integers of 32 or 64 bits, and got dtype={dtype.name}.")
    return source(RANDOM_BITS, (), name, {"sizes": integers(shape, "uniform's shape"), "of": dtype})


def uniform_from(
    source: Source, shape: Any, minval: Any, maxval: Any, dtype: DType, name: str | None
) -> Tensor:
    if not dtype.is_integer or minval is not None:
        return in_range(source, shape, minval, maxval, dtype, name)
    if maxval is not None:
        raise ValueError("uniform got a maxval alone. Give both ends, or None for both.")
    return whole_range(source, shape, dtype, name)


@composed_of(UNIFORM, UNIFORM_INTEGERS)
def stateless_uniform(
    shape: Any,
    seed: Any,
    minval: Any = 0,
    maxval: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As ``uniform``, but the same seed always gives the same numbers.

    With ``None`` for both ends, integers cover the whole range of their dtype.

    >>> print(tl.random.stateless_uniform([2], seed=[1, 2]))
    tl.Tensor([0.8440604  0.19204533], shape=(2,), dtype=float32)
    """
    return uniform_from(source_of(seed, alg), shape, minval, maxval, as_dtype(dtype), name)


@composed_of(NORMAL)
def stateless_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As ``normal``, but the same seed always gives the same numbers.

    >>> tl.random.stateless_normal([2], seed=[1, 2]).numpy().round(4)
    array([0.5441, 0.2074], dtype=float32)
    """
    return floats(source_of(seed, alg), NORMAL, shape, mean, stddev, as_dtype(dtype), name)


@composed_of(TRUNCATED_NORMAL)
def stateless_truncated_normal(
    shape: Any,
    seed: Any,
    mean: Any = 0.0,
    stddev: Any = 1.0,
    dtype: Any = dtypes.float32,
    name: str | None = None,
    alg: Any = "auto_select",
) -> Tensor:
    """As ``truncated_normal``, but the same seed always gives the same numbers.

    >>> tl.random.stateless_truncated_normal([2], seed=[1, 2]).numpy().round(4)
    array([0.5441, 0.2074], dtype=float32)
    """
    source = source_of(seed, alg)
    return floats(source, TRUNCATED_NORMAL, shape, mean, stddev, as_dtype(dtype), name)


def _whole_numbers(value: Any, what: str) -> Tensor:
    x = convert(value)
    if not x._dtype.is_integer or x._dtype.size < 4:
        raise ValueError(f"{what} must be int32 or int64, and is {x._dtype.name}. Use tl.cast.")
    return x


@composed_of(UNIFORM_INTEGERS)
def split(seed: Any, num: Any = 2, alg: Any = "auto_select") -> Tensor:
    """``num`` new seeds for stateless ops, one to a row, whose draws are unrelated to each other.

    >>> tl.random.split([1, 2]).numpy().tolist()
    [[1105988140, 1738052849], [-335576002, 370444179]]
    """
    pair = _whole_numbers(seed, "split's seed")
    return whole_range(source_of(pair, alg), [num, 2], pair._dtype, None)


@composed_of(UNIFORM_INTEGERS)
def fold_in(seed: Any, data: Any, alg: Any = "auto_select") -> Tensor:
    """A new seed for stateless ops from an old one and an integer, such as the number of a step.

    >>> tl.random.fold_in([1, 2], 3).numpy().tolist()
    [1105988140, 3]
    """
    number = _whole_numbers(data, "fold_in's data")
    return joining.stack([whole_range(source_of(seed, alg), [], number._dtype, None), number])
