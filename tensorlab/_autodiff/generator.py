"""Generator: a random stream whose place is kept in a variable."""

import math
import os
import threading
from typing import Any

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.dtypes import as_dtype
from tensorlab._core.errors import public
from tensorlab._core.op import SymbolicSetting
from tensorlab._core.operand import Operand
from tensorlab._core.rules import checked_sizes
from tensorlab._core.shape import compatible
from tensorlab._ops import constants, joining, reductions, shapes
from tensorlab._ops.random import floats
from tensorlab._ops.stateless import Algorithm, algorithm_of, source_at, uniform_from, whole_range
from tensorlab._primitives.random import NORMAL, TRUNCATED_NORMAL
from tensorlab._primitives.stateless import SKIP_DISTANCE, WRAP
from tensorlab._tensor.tensor import Tensor, apply, convert


def _words(value: Any, what: str) -> Tensor:
    """Integers as int64, with those from 2**63 on wrapped round to negative ones."""
    if isinstance(value, Operand) and value._dtype.is_integer:
        return constants.cast(value, dtypes.int64)
    try:
        words = np.vectorize(lambda n: int(n) % WRAP, [np.uint64])(np.array(value, object))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"A generator's {what} must be made of integers; got {value!r}.") from None
    return convert(words.view(np.int64))


def _shaped(value: Any, shape: tuple[int, ...], what: str) -> Tensor:
    words = _words(value, what)
    if not compatible(words._shape, shape):
        raise ValueError(f"A generator's {what} must have shape {shape}; got shape {words.shape}.")
    return words


def _state_of_seed(seed: Any) -> Tensor:
    """A Python integer fills the state from the front, 64 bits at a time; others, from the back."""
    if isinstance(seed, int):
        seed = [seed >> shift for shift in (0, 64, 128)]
    words = shapes.reshape(_words(seed, "seed"), [-1])[:3]
    return shapes.reshape(joining.concat([np.zeros(3, np.int64), words], 0)[-3:], [3])


def _state_of_parts(key: Any, counter: Any) -> Tensor:
    return joining.concat([_shaped(counter, (2,), "counter"), _shaped(key, (), "key")[None]], 0)


class Generator:
    """A stream of random numbers of your own, which ``set_seed`` and other draws leave alone.

    Its ``state`` is a variable, so it advances inside ``tl.function`` and is saved in checkpoints.
    Make one with ``from_seed`` or ``from_non_deterministic_state``.

    >>> generator = tl.random.Generator.from_seed(1)
    >>> print(generator.uniform([3], 0, 10, tl.int32))
    tl.Tensor([4 9 3], shape=(3,), dtype=int32)
    >>> generator.state.numpy().tolist()
    [769, 0, 0]
    """

    __module__ = "tensorlab.random"

    def __init__(self, copy_from: Any = None, state: Any = None, alg: Any = None) -> None:
        if copy_from is not None and state is None and alg is None:
            state, alg = convert(copy_from.state), copy_from.algorithm
        elif copy_from is not None or state is None or alg is None:
            raise ValueError(
                "Generator takes either copy_from, or both state and alg. "
                "The usual way to make one is Generator.from_seed(1234)."
            )
        self._alg, self._lock = algorithm_of(alg), threading.Lock()
        words = _shaped(state, (3,), "state")
        is_shared = isinstance(state, Variable) and state.dtype is dtypes.int64
        self._state_var = state if is_shared else Variable(words, False, name="StateVar")

    @classmethod
    @public
    def from_state(cls, state: Any, alg: Any) -> "Generator":
        """A generator with this state: the counter's low and high halves, and the key."""
        return cls(state=state, alg=alg)

    @classmethod
    @public
    def from_seed(cls, seed: Any, alg: Any = None) -> "Generator":
        """A generator whose numbers are the same in every run."""
        return cls(state=_state_of_seed(seed), alg=Algorithm.PHILOX if alg is None else alg)

    @classmethod
    @public
    def from_non_deterministic_state(cls, alg: Any = None) -> "Generator":
        """A generator that the operating system seeds."""
        return cls.from_seed(np.frombuffer(os.urandom(24), np.int64), alg)

    @classmethod
    @public
    def from_key_counter(cls, key: Any, counter: Any, alg: Any) -> "Generator":
        """A generator from Philox's key, one integer, and its counter, two."""
        return cls(state=_state_of_parts(key, counter), alg=alg)

    @property
    def state(self) -> Variable:
        return self._state_var

    @property
    def algorithm(self) -> int:
        return self._alg.value

    @property
    def key(self) -> Tensor:
        return convert(self._state_var)[-1]

    @public
    def reset(self, state: Any) -> None:
        """Go on from this state."""
        self._state_var.assign(_shaped(state, (3,), "state"))

    @public
    def reset_from_seed(self, seed: Any) -> None:
        """Start again, as ``from_seed`` would."""
        self._state_var.assign(_state_of_seed(seed))

    @public
    def reset_from_key_counter(self, key: Any, counter: Any) -> None:
        """Start again, as ``from_key_counter`` would."""
        self._state_var.assign(_state_of_parts(key, counter))

    @public
    def skip(self, delta: Any) -> Tensor:
        """Advance as a draw of ``delta`` elements would, and give the state from before."""
        count = convert(delta, dtypes.int64) if type(delta) is int else _words(delta, "delta")
        with self._lock:
            distance = apply(SKIP_DISTANCE, (convert(self._state_var), count))
            # Taken back from the new state, so that a session that runs a draw also advances.
            return convert(self._state_var.assign_add(distance)) - distance

    def _reserve(self, sizes: Any) -> Tensor:
        if type(sizes) is SymbolicSetting:
            return self.skip(reductions.reduce_prod(constants.cast(sizes.tensor, dtypes.int64)))
        return self.skip(math.prod(checked_sizes("A random op", sizes)))

    @public
    def normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """As ``tl.random.normal``."""
        return floats(source_at(self._reserve), NORMAL, shape, mean, stddev, as_dtype(dtype), name)

    @public
    def truncated_normal(
        self,
        shape: Any,
        mean: Any = 0.0,
        stddev: Any = 1.0,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """As ``tl.random.truncated_normal``."""
        source = source_at(self._reserve)
        return floats(source, TRUNCATED_NORMAL, shape, mean, stddev, as_dtype(dtype), name)

    @public
    def uniform(
        self,
        shape: Any,
        minval: Any = 0,
        maxval: Any = None,
        dtype: Any = dtypes.float32,
        name: str | None = None,
    ) -> Tensor:
        """As ``tl.random.uniform``. With ``None`` for both ends, as ``uniform_full_int``."""
        return uniform_from(source_at(self._reserve), shape, minval, maxval, as_dtype(dtype), name)

    @public
    def uniform_full_int(
        self, shape: Any, dtype: Any = dtypes.uint64, name: str | None = None
    ) -> Tensor:
        """Integers from the whole range of a 32-bit or 64-bit dtype."""
        return whole_range(source_at(self._reserve), shape, as_dtype(dtype), name)

    @public
    def make_seeds(self, count: Any = 1) -> Tensor:
        """Seeds for stateless ops, one to a column."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return joining.stack([keys, constants.zeros_like(keys)])

    @public
    def split(self, count: int = 1) -> list["Generator"]:
        """New generators, whose numbers are unrelated to each other's and to this one's."""
        keys = self.uniform_full_int([count], dtypes.int64)
        return [self.from_key_counter(keys[i], [0, 0], self._alg) for i in range(count)]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (None, self._state_var, self.algorithm)


_global_generator: Generator | None = None


def get_global_generator() -> Generator:
    """The one generator that a whole program can share. The operating system seeds it at first.

    >>> tl.random.get_global_generator() is tl.random.get_global_generator()
    True
    """
    global _global_generator
    if _global_generator is None:
        _global_generator = Generator.from_non_deterministic_state()
    return _global_generator


def set_global_generator(generator: Generator) -> None:
    """Replace the global generator. A function that is already traced keeps the old one.

    >>> tl.random.set_global_generator(tl.random.Generator.from_seed(1))
    >>> tl.random.get_global_generator().state.numpy().tolist()
    [1, 0, 0]
    """
    global _global_generator
    _global_generator = generator
