"""Activations, softmax and cross-entropy, from the reductions and the elementwise kernels."""

from typing import Any

import numpy as np
from numba import cuda
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import elementwise, numbers, reductions
from tensorlab._kernels.cuda.checks import check_indices
from tensorlab._kernels.cuda.constants import each_kernel, mapped, widens_half
from tensorlab._kernels.cuda.memory import CardArray, empty, from_host
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.folding import around


def _exponentiate(x: CardArray, axis: int) -> tuple[CardArray, CardArray, CardArray]:
    """``x`` less each row's peak, so that ``exp`` cannot overflow; the ``exp``; and its totals."""
    outer, count, inner = sizes = around(x.shape, axis)
    x, kept = x.reshape(outer, count, inner), (outer, 1, inner)
    peaks = reductions.reduce_max(kept, x.dtype, x, axes=(1,), keepdims=True)
    shifted = elementwise.subtract(sizes, x.dtype, x, peaks)
    powers = elementwise.exp(sizes, x.dtype, shifted)
    return shifted, powers, reductions.reduce_sum(kept, x.dtype, powers, axes=(1,), keepdims=True)


@widens_half
def softmax(shape: Sizes, dtype: np.dtype, x: CardArray, axis: int) -> CardArray:
    _, powers, totals = _exponentiate(x, axis)
    return elementwise.divide(powers.shape, dtype, powers, totals).reshape(*shape)


@widens_half
def log_softmax(shape: Sizes, dtype: np.dtype, x: CardArray, axis: int) -> CardArray:
    shifted, _, totals = _exponentiate(x, axis)
    logs = elementwise.log(totals.shape, dtype, totals)
    return elementwise.subtract(shifted.shape, dtype, shifted, logs).reshape(*shape)


@cuda.jit
def pick_losses(shifted: Array, totals: Array, labels: Array, out: Array) -> None:
    for i in range(cuda.grid(1), out.size, cuda.gridsize(1)):
        out[i] = numbers.log(totals[i]) - shifted[i, labels[i], 0]


@widens_half
def cross_entropy(shape: Sizes, dtype: np.dtype, logits: CardArray, labels: CardArray) -> CardArray:
    check_indices(labels, logits.shape[-1:])
    (shifted, _, totals), out = _exponentiate(logits, -1), empty(shape, dtype)
    launch(pick_losses, out.size, shifted, totals.ravel(), labels.ravel(), out.ravel())
    return out


def relu(shape: Sizes, dtype: np.dtype, x: CardArray) -> CardArray:
    return elementwise.maximum(shape, dtype, x, from_host(np.zeros((), dtype)))


@register_jitable
def soft_maximum(x: Any) -> Any:
    """``log(1 + exp(x))``, in a form whose ``exp`` cannot overflow."""
    rest = numbers.log1p(numbers.exp(-abs(x)))
    return x + rest if x > 0 else rest


soft_maximum_each = each_kernel(soft_maximum)


@widens_half
def softplus(shape: Sizes, dtype: np.dtype, x: CardArray) -> CardArray:
    return mapped(soft_maximum_each, x, dtype)
