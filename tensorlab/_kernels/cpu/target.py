"""The CPU, as planners see it. Importing this registers its tuned variants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cpu import (  # noqa: F401
    constants,
    convolution,
    elementwise,
    elimination,
    gathering,
    masking,
    matmul,
    memory,
    moving,
    networks,
    order,
    pooling,
    powers,
    random,
    reductions,
    scans,
    scattering,
    sorting,
    sparse,
    sparse_products,
)
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Target


@np.errstate(all="ignore")
def _converted(array: Array, dtype: np.dtype) -> Array:
    return (array if dtype.kind in "cb" else array.real).astype(dtype)


class CpuTarget(Target):
    registry, is_gpu = CPU, False

    def launchable(self, kernel: Any) -> Callable[..., None]:
        return kernel

    def specialised(self, kernel: Any, arguments: Sequence[Any]) -> Callable[..., Any]:
        return entry_point(super().specialised(kernel, arguments), arguments)

    def allocator(self, size: int, dtype: np.dtype) -> Callable[[], Array]:
        pooled = size * dtype.itemsize >= memory.SMALLEST_REUSED
        return partial(memory.empty, (size,), dtype) if pooled else partial(np.empty, size, dtype)

    def integers(self, values: Sequence[int]) -> Array:
        return np.array(values, np.int64)

    def to_host(self, array: Array) -> Array:
        return array

    def from_host(self, array: Array) -> Array:
        return array

    def scalar(self, buffer: Array) -> Any:
        return buffer[0]

    def convert(self, array: Array, dtype: np.dtype) -> Array:
        return array if array.dtype == dtype else _converted(array, dtype)

    def count_true(self, mask: Array) -> int:
        return int(np.count_nonzero(mask))

    def any_between(self, x: Array, lowest: int, highest: int) -> bool:
        if x.size == 1:
            return lowest <= x.item() <= highest
        if lowest == highest == 0:
            return self.count_true(x) < x.size
        # Usually all lie below the range, which takes one pass and no memory to see.
        return bool(x.size and x.max() >= lowest and ((lowest <= x) & (x <= highest)).any())

    def any_outside(self, indices: Array, limits: Sizes) -> bool:
        return indices.size > 0 and gathering.any_outside(indices, limits)

    def any_misplaced(self, indices: Array) -> bool:
        return sparse.first_misplaced(indices, True) is not None

    def row_numbers(self, indices: Array, limits: Sizes, each: int, skip_bad: bool) -> Any:
        rows, all_inside = gathering.row_numbers(indices, limits, each)
        return rows if all_inside or skip_bad else None
