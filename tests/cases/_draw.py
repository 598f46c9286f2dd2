"""Drawing the parts of a call. Hypothesis picks the structure, and a seed that picks the elements."""

import numba
import numpy as np
from hypothesis import strategies as st

from tests.cases._call import Ragged, Sparse

# NumPy's names. "object" is a string tensor, whose elements are bytes.
BOOL = ("bool",)
SIGNED = ("int32", "int64", "int8", "int16")
INTEGERS = (*SIGNED, "uint8", "uint16", "uint32", "uint64")
FLOATS = ("float32", "float64", "float16")
COMPLEX = ("complex64", "complex128")
REALS, INEXACT = FLOATS + INTEGERS, FLOATS + COMPLEX
NUMBERS = REALS + COMPLEX
ANY = (*NUMBERS, "bool", "object")
# Each kernel compiles once for each dtype, so the everyday tests keep to these.
QUICK = ("float32", "int32", "bool", "object")
if numba.config.DISABLE_JIT:  # Machine code wraps an integer that is too large, where NumPy raises.
    QUICK = ("float32", "bool", "object")

_SIZES = (2, 3, 1, 4, 2, 3, 1, 5, 3, 2, 0)
_WORDS = np.array([b"", b"a", b"tensor", b"a\0", "张量".encode(), b"\xff"], object)


class Draw:
    """``d(strategy)`` draws from any strategy; the methods draw what ops commonly take.

    With ``d.smooth``, floats are finite, distinct, and away from 0 and from whole numbers, so that
    finite differences cross no kink.
    """

    def __init__(self, draw, dtype, smooth=False):
        self._draw, self.dtype, self.smooth = draw, np.dtype(dtype), smooth
        self.rng = np.random.default_rng(draw(st.integers(0, 2**32)))

    def __call__(self, strategy):
        return self._draw(strategy)

    def integer(self, low, high):
        """From ``low`` to ``high``, both included."""
        return self(st.integers(low, high))

    def choice(self, *options):
        return options[self.integer(0, len(options) - 1)]

    def flag(self):
        return self(st.booleans())

    def rarely(self):
        return self.choice(False, False, False, False, True)

    def optional(self, **arguments):
        """Some of these keyword arguments, so that defaults are tried too."""
        return {key: value for key, value in arguments.items() if self.choice(True, True, False)}

    def size(self, min_size=0):
        return max(self.choice(*_SIZES), min_size)

    def shape(self, min_rank=0, max_rank=3, min_size=0):
        ranks = [rank for rank in (2, 1, 3, 2, 4, 0, 5) if min_rank <= rank <= max_rank]
        return tuple(self.size(min_size) for _ in range(self.choice(*ranks)))

    def stretchable(self, shape):
        """A shape that broadcasts to ``shape``."""
        kept = shape[self.choice(0, self.integer(0, len(shape))) :]
        return tuple(self.choice(size, size, 1) for size in kept)

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank):
        """Distinct axes in any order, some counted from the end."""
        picked = self(st.permutations(range(rank)))[self.integer(0, rank) :]
        return [axis - rank * self.flag() for axis in picked]

    def setting(self, value):
        """Integers that steer an op: as they are, or as a tensor, which a graph may compute late."""
        dtype = self.choice(None, None, "int32", "int64")
        return value if dtype is None else np.array(value, dtype)

    def indices(self, shape, limit, dtype=None):
        """An index tensor. ``limit``, which is excluded, may be one for each last-axis position."""
        dtype = dtype or self.choice("int32", "int64")
        return np.asarray(self.rng.integers(0, np.maximum(limit, 1), shape), dtype)

    def array(self, shape=None, dtype=None, low=-4, high=4, special=True):
        """Elements from ``low`` to ``high``. ``special`` lets in NaN, infinities and integer limits."""
        shape = self.shape() if shape is None else tuple(shape)
        dtype, rng = self.dtype if dtype is None else np.dtype(dtype), self.rng
        if dtype.kind == "O":
            return _WORDS[rng.integers(len(_WORDS), size=int(np.prod(shape)))].reshape(shape)
        if dtype.kind == "b":
            return np.asarray(rng.random(shape) < self.choice(0.5, 0.9, 0.1))
        if dtype.kind == "c":
            real, imaginary = (self.array(shape, "float64", low, high, False) for _ in "ri")
            return np.asarray(real + 1j * imaginary, dtype)
        if dtype.kind == "f":
            values, extremes = self._floats(shape, low, high), [np.nan, np.inf, -np.inf, -0.0]
        else:
            low = max(low, 0) if dtype.kind == "u" else low
            values = rng.integers(int(np.ceil(low)), int(high) + 1, shape)
            extremes = [np.iinfo(dtype).min, np.iinfo(dtype).max]
        values = np.array(values, dtype)
        if special and not self.smooth and self.rarely():
            odd = rng.choice(np.array(extremes, dtype), shape)
            values = np.where(rng.random(shape) < 0.3, odd, values)
        return values

    def _floats(self, shape, low, high):
        values = self.rng.uniform(low, high, shape)
        if self.smooth:
            return np.where(abs(values - np.round(values)) < 0.1, values + 0.25, values)
        # Halves make ties and exact zeros.
        return np.clip(np.round(values * 2) / 2, low, high) if self.flag() else values

    def sparse(self, shape=None, ordered=True, **elements):
        """A sparse tensor with no repeated index."""
        shape = self.shape(min_rank=1) if shape is None else shape
        indices = np.argwhere(self.rng.random(shape) < self.choice(0.5, 0.2, 1.0, 0.0))
        indices = np.ascontiguousarray(indices if ordered else self.rng.permutation(indices))
        return Sparse(indices, self.array([len(indices)], **elements), np.array(shape, np.int64))

    def ragged(self, inner=(), **elements):
        splits = np.cumsum([0, *self.rng.integers(0, 4, self.size())], dtype=np.int64)
        return Ragged(self.array([splits[-1], *inner], **elements), splits)
