"""Initialisers: objects that make a variable's first values, once they are told its shape."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._graph.nodes import plain_shape
from tensorlab._kernels.cache import named
from tensorlab._tensor.tensor import Tensor
from tensorlab.compat.v1._changed import constant

# The standard deviation of a unit normal that is cut off at 2.
_TRUNCATED_STDDEV = 0.87962566103423978


class Initializer:
    """Call it with a shape to get a tensor."""

    def __init__(self, dtype: Any = tl.float32) -> None:
        self.dtype = tl.as_dtype(dtype)

    def __call__(self, shape: Any, dtype: Any = None, partition_info: None = None) -> Tensor:
        return self._make(list(plain_shape(shape)), tl.as_dtype(dtype or self.dtype))

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        raise NotImplementedError

    def get_config(self) -> dict[str, Any]:
        """The arguments that would make it again."""
        return vars(self) | {"dtype": self.dtype.name}


class Zeros(Initializer):
    """All zeros."""

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        return tl.zeros(shape, dtype)


class Ones(Initializer):
    """All ones."""

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        return tl.ones(shape, dtype)


class Constant(Initializer):
    """One number everywhere, or an array's values in order, the last of them repeated."""

    def __init__(self, value: Any = 0, dtype: Any = tl.float32, verify_shape: bool = False) -> None:
        if not (np.isscalar(value) or isinstance(value, list | tuple | np.ndarray)):
            raise TypeError(
                f"constant_initializer takes a number, a list or a NumPy array; got {value!r}. "
                "A tensor can itself be get_variable's initializer."
            )
        super().__init__(dtype)
        self.value, self.verify_shape = value, verify_shape

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        if np.size(self.value) > max(math.prod(shape), 1):
            raise ValueError(
                f"constant_initializer has {np.size(self.value)} values, too many for shape {shape}."
            )
        return constant(self.value, dtype, shape, verify_shape=self.verify_shape)


class _Random(Initializer):
    def __init__(self, seed: int | None, dtype: Any) -> None:
        super().__init__(dtype)
        if not self.dtype.is_floating:
            raise ValueError(f"{type(self).__name__} draws floats; got dtype={self.dtype.name}.")
        self.seed = seed


class RandomUniform(Initializer):
    """Uniform draws from ``minval`` up to ``maxval``."""

    def __init__(
        self, minval: Any = 0.0, maxval: Any = None, seed: Any = None, dtype: Any = tl.float32
    ) -> None:
        super().__init__(dtype)
        self.minval, self.maxval, self.seed = minval, maxval, seed

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        return tl.random.uniform(shape, self.minval, self.maxval, dtype, self.seed)


class RandomNormal(_Random):
    """Normal draws."""

    def __init__(
        self, mean: Any = 0.0, stddev: Any = 1.0, seed: Any = None, dtype: Any = tl.float32
    ) -> None:
        super().__init__(seed, dtype)
        self.mean, self.stddev = mean, stddev

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        return tl.random.normal(shape, self.mean, self.stddev, dtype, self.seed)


class TruncatedNormal(RandomNormal):
    """Normal draws within two standard deviations of the mean."""

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        return tl.random.truncated_normal(shape, self.mean, self.stddev, dtype, self.seed)


class UniformUnitScaling(_Random):
    """Uniform draws that keep a layer's output at ``factor`` times its input's scale."""

    def __init__(self, factor: float = 1.0, seed: Any = None, dtype: Any = tl.float32) -> None:
        super().__init__(seed, dtype)
        self.factor = factor

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        limit = math.sqrt(3 / max(math.prod(shape[:-1]), 1)) * self.factor
        return tl.random.uniform(shape, -limit, limit, dtype, self.seed)


class VarianceScaling(_Random):
    """Draws of variance ``scale / n``, where n counts a unit's inputs or outputs, or is their mean."""

    def __init__(
        self,
        scale: float = 1.0,
        mode: str = "fan_in",
        distribution: str = "truncated_normal",
        seed: Any = None,
        dtype: Any = tl.float32,
    ) -> None:
        super().__init__(seed, dtype)
        self.scale, self.mode, self.distribution = scale, mode, distribution.lower()
        if scale <= 0:
            raise ValueError(f"An initialiser's scale must be positive; got {scale}.")
        if mode not in ("fan_in", "fan_out", "fan_avg"):
            raise ValueError(f'mode is "fan_in", "fan_out" or "fan_avg"; got {mode!r}.')
        if self.distribution not in ("uniform", "normal", "truncated_normal", "untruncated_normal"):
            raise ValueError(
                'distribution is "uniform", "truncated_normal" or "untruncated_normal"; '
                f"got {distribution!r}."
            )

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        *window, inputs, outputs = shape if len(shape) > 1 else (shape or [1]) * 2
        fan = {"fan_in": inputs, "fan_out": outputs, "fan_avg": (inputs + outputs) / 2}[self.mode]
        variance = self.scale / max(fan * math.prod(window), 1)
        if self.distribution == "uniform":
            limit = math.sqrt(3 * variance)
            return tl.random.uniform(shape, -limit, limit, dtype, self.seed)
        if self.distribution == "untruncated_normal":
            return tl.random.normal(shape, 0.0, math.sqrt(variance), dtype, self.seed)
        stddev = math.sqrt(variance) / _TRUNCATED_STDDEV
        return tl.random.truncated_normal(shape, 0.0, stddev, dtype, self.seed)


class GlorotUniform(VarianceScaling):
    """Glorot and Bengio's uniform draws, also called Xavier's. ``get_variable`` starts from these."""

    def __init__(self, seed: Any = None, dtype: Any = tl.float32) -> None:
        super().__init__(1.0, "fan_avg", "uniform", seed, dtype)


class GlorotNormal(VarianceScaling):
    """Glorot and Bengio's normal draws, cut off at two standard deviations."""

    def __init__(self, seed: Any = None, dtype: Any = tl.float32) -> None:
        super().__init__(1.0, "fan_avg", "truncated_normal", seed, dtype)


class Orthogonal(_Random):
    """A random matrix with orthonormal columns (or rows, if it is wide), times ``gain``."""

    def __init__(self, gain: float = 1.0, seed: Any = None, dtype: Any = tl.float32) -> None:
        super().__init__(seed, dtype)
        self.gain = gain

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        if len(shape) < 2:
            raise ValueError(f"An orthogonal matrix needs two axes or more; got shape {shape}.")
        rows, columns = math.prod(shape[:-1]), shape[-1]
        tall = [max(rows, columns), min(rows, columns)]
        q, r = tl.linalg.qr(tl.random.normal(tall, dtype=dtype, seed=self.seed))
        q = q * tl.sign(tl.linalg.diag_part(r))  # Or some directions would be likelier.
        return self.gain * tl.reshape(tl.transpose(q) if rows < columns else q, shape)


class Identity(Initializer):
    """``gain`` on the diagonal, and zeros elsewhere."""

    def __init__(self, gain: float = 1.0, dtype: Any = tl.float32) -> None:
        super().__init__(dtype)
        self.gain = gain

    def _make(self, shape: list[int], dtype: tl.DType) -> Tensor:
        if len(shape) != 2:
            raise ValueError(f"An identity matrix has two axes; got shape {shape}.")
        return self.gain * tl.eye(shape[0], shape[1], dtype=dtype)


def _by_fan_in(name: str, scale: float, distribution: str) -> Callable[..., VarianceScaling]:
    def make(seed: Any = None) -> VarianceScaling:
        return VarianceScaling(scale, "fan_in", distribution, seed)

    make.__doc__ = f"""``variance_scaling({scale}, "fan_in", "{distribution}")``.

    >>> import tensorlab.compat.v1 as tf
    >>> tf.initializers.{name}()([4, 2]).shape
    TensorShape([4, 2])
    """
    return named(name)(make)


he_normal = _by_fan_in("he_normal", 2.0, "truncated_normal")
he_uniform = _by_fan_in("he_uniform", 2.0, "uniform")
lecun_normal = _by_fan_in("lecun_normal", 1.0, "truncated_normal")
lecun_uniform = _by_fan_in("lecun_uniform", 1.0, "uniform")
