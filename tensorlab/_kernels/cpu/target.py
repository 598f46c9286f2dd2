"""The CPU, as planners see it. Importing this registers its tuned variants."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.cpu import (  # noqa: F401
    casting,
    constants,
    convolution,
    direct,
    distinct,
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
    ternary,
)
from tensorlab._kernels.cpu.entry_points import entry_point
from tensorlab._kernels.registry import CPU, Each
from tensorlab._kernels.target import Target


class CpuTarget(Target):
    registry, is_gpu = CPU, False

    def launchable(self, kernel: Any) -> Callable[..., None]:
        return kernel

    def specialised(self, kernel: Any, arguments: Sequence[Any]) -> Callable[..., Any]:
        kernel = super().specialised(kernel, arguments)
        if type(kernel) is Each:
            return Each(entry_point(kernel.kernel, arguments[0][0]))
        return entry_point(kernel, arguments)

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
        return array if array.dtype == dtype else casting.converted(array, dtype)

    def count_true(self, mask: Array) -> int:
        return int(np.count_nonzero(mask))

    def any_between(self, x: Array, lowest: int, highest: int) -> bool:
        if x.size == 1:
            return lowest <= x.item() <= highest
        if lowest == highest == 0:
            return self.count_true(x) < x.size
        return gathering.any_between(x, lowest, highest)

    direct = staticmethod(direct.launcher)
    any_outside = staticmethod(gathering.any_outside)

    def any_misplaced(self, indices: Array) -> bool:
        return sparse.first_misplaced(indices, True) is not None

    plan_row_numbers = staticmethod(gathering.plan_row_numbers)
