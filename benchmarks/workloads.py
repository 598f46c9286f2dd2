"""What is timed, at which sizes, and what each row should reach."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

import tensorlab as tl
from benchmarks.peers import tf, torch


@dataclass(frozen=True)
class Variant:
    """The standard workloads, or the same ones with other sizes or another dtype."""

    scale: float = 1
    odd: bool = False
    dtype: str = "float32"
    skewed: bool = False  # Short last axes, and sparse matrices with a few very long rows.

    def count(self, standard, axes=1):
        """A size, for a workload that grows along ``axes`` axes."""
        return round(standard * self.scale ** (1 / axes)) | self.odd

    def normal(self, *shape):
        return np.random.default_rng(shape).standard_normal(shape, self.dtype)

    def matrix(self):
        side = self.count(4096, axes=2)
        return self.normal(side * side // 3, 3) if self.skewed else self.normal(side, side)


VARIANTS = {
    "standard": Variant(),
    "tenth": Variant(scale=0.1),
    "tenfold": Variant(scale=10),
    "odd": Variant(scale=0.83, odd=True),
    "float64": Variant(dtype="float64"),
    "skewed": Variant(skewed=True),
}


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    target: float
    race: Callable


ROWS: list[Row] = []


def row(key, title, target, **arguments):
    def register(build):
        ROWS.append(Row(key, title, target, partial(build, **arguments)))
        return build

    return register


def calls(arrays, ours, **peers):
    """Each library's function, bound to the arrays in that library's own format."""
    formats = {
        "NumPy": np.asarray,
        "PyTorch": torch and torch.tensor,
        "TensorFlow": tf and tf.constant,
    }
    return partial(ours, *map(tl.constant, arrays)), {
        name: partial(call, *map(formats[name], arrays))
        for name, call in peers.items()
        if formats[name]
    }


def equals(expected, tolerance=0.0):
    def check(result):
        result = np.asarray(result)
        assert result.shape == expected.shape, (result.shape, expected.shape)
        assert result.flags.c_contiguous
        if tolerance:
            assert abs(result - expected).max() <= tolerance * abs(expected).max()
        else:
            assert np.array_equal(result, expected)

    return check
