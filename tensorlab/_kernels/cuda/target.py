"""A GPU, as planners see it. Importing this registers its kernels."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cuda import (  # noqa: F401
    checks,
    constants,
    convolution,
    copying,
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
    random,
    reductions,
    scans,
    scattering,
    sparse,
    sparse_products,
)
from tensorlab._kernels.cuda.memory import DeviceArray
from tensorlab._kernels.cuda.runtime import launch
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.shared import scalars
from tensorlab._kernels.target import Run, Target


class GpuTarget(Target):
    registry, is_gpu = CUDA, True

    def launchable(self, kernel: Any) -> Callable[..., None]:
        return lambda *arguments: launch(kernel, arguments[-1].size, *arguments)

    def allocator(self, size: int, dtype: np.dtype) -> Callable[[], DeviceArray]:
        return partial(memory.empty, (size,), dtype)

    def integers(self, values: Sequence[int]) -> Sizes:
        """A tuple travels as a kernel's argument, with no copy. An empty one would have no type."""
        return tuple(values) or (1,)

    def to_host(self, array: DeviceArray) -> Array:
        return array.to_host()

    def from_host(self, array: Array) -> DeviceArray:
        return memory.from_host(array)

    def convert(self, array: DeviceArray, dtype: np.dtype) -> DeviceArray:
        return constants.as_dtype(array, dtype)

    def count_true(self, mask: DeviceArray) -> int:
        flags = mask.view(np.uint8).reshape(1, mask.size, 1)
        return int(reductions.reduced(scalars.add, flags, np.uint64(0)).to_host().item())

    def any_between(self, x: DeviceArray, lowest: int, highest: int) -> bool:
        return checks.any_between(x, lowest, highest)

    def any_outside(self, indices: DeviceArray, limits: Sizes) -> bool:
        return indices.size > 0 and checks.any_outside(indices, limits)

    def any_misplaced(self, indices: DeviceArray) -> bool:
        return indices.shape[0] > 1 and checks.sounds_alarm(checks.find_misplaced, indices)

    def plan_row_numbers(self, count: int, limits: Sizes, each: int, skip_bad: bool) -> Run:
        def run(indices: DeviceArray) -> DeviceArray | None:
            if not skip_bad and self.any_outside(indices, limits):
                return None
            rows = memory.empty((count,), np.int64)
            launch(gathering.number_rows, count, indices, limits or (1,), len(limits), each, rows)
            return rows

        return run
