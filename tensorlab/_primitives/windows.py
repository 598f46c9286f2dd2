"""Where windows fall on an image, which convolution and pooling share; and the op that copies them out.

Images have the axes (batch, height, width, channels). Each pair of numbers is for height and width.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

from numba import njit

from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._primitives.adapters import moves_any_dtype

# "SAME", "VALID", or the cells to add before and after each of the two axes.
Padding: TypeAlias = str | tuple[Sizes, ...]

IMAGE_AXES = "(batch, height, width, channels)"


def image_shape(op: str, shape: Shape) -> tuple[Any, ...]:
    if shape is not None and len(shape) != 4:
        raise invalid(
            f"{op} takes images with the 4 axes {IMAGE_AXES}, and got shape {shape}.\n"
            "For one image write x[None], and for one channel x[..., None]."
        )
    return shape or (None,) * 4


def _span(window: int, dilation: int) -> int:
    """From a window's first cell to its last, gaps included."""
    return (window - 1) * dilation + 1


def window_counts(
    op: str, sides: Sequence[Any], window: Any, strides: Sizes, dilations: Sizes, padding: Padding
) -> list[int | None]:
    """How many windows fit down an image, and how many across."""
    counts: list[int | None] = []
    for axis, (side, stride) in enumerate(zip(sides, strides, strict=True)):
        if side is None or (window[axis] is None and padding != "SAME"):
            counts.append(None)
        elif padding == "SAME":
            counts.append(-(-side // stride))
        else:
            span = _span(window[axis], dilations[axis])
            room = side - span + (0 if isinstance(padding, str) else sum(padding[axis]))
            if room <= -2 * stride:  # TensorFlow lets a near miss pass, with an empty result.
                raise invalid(
                    f"{op} cannot fit a window that spans {span} into an axis of size {side}. "
                    'Use a smaller window, or padding="SAME".'
                )
            counts.append(max(room // stride + 1, 0))
    return counts


def kernel_arguments(
    on: Target, sides: Sizes, window: Sizes, strides: Sizes, dilations: Sizes, padding: Padding
) -> list[Any]:
    """``strides``, ``dilations`` and ``before``: the padding above the image, and to its left."""
    if padding == "SAME":  # Just enough for the last window, with any odd cell at the end.
        left_over = ((side - 1) % stride + 1 for side, stride in zip(sides, strides, strict=True))
        spans = map(_span, window, dilations)
        before = [max(span - rest, 0) // 2 for span, rest in zip(spans, left_over, strict=True)]
    else:
        before = [0, 0] if isinstance(padding, str) else [pair[0] for pair in padding]
    return [on.integers(each) for each in (strides, dilations, before)]


def _patches_rule(images: TensorBase, window: Sizes, **sliding: Any) -> Spec:
    batch, *sides, channels = image_shape("extract_patches", images._shape)
    counts = window_counts("extract_patches", sides, window, **sliding)
    return (batch, *counts, channels and window[0] * window[1] * channels), images._dtype


@CPU.plain("extract_patches")
@cached
@njit(nogil=True)
def extract_patches(x: Array, strides: Array, dilations: Array, before: Array, out: Array) -> None:
    """``out[n, i, j]`` is window (i, j) of image n. Whatever lies outside the image is 0."""
    batch, down, across, window_height, window_width, channels = out.shape
    for n in range(batch):
        for i in range(down):
            for j in range(across):
                for p in range(window_height):
                    for q in range(window_width):
                        row = i * strides[0] + p * dilations[0] - before[0]
                        column = j * strides[1] + q * dilations[1] - before[1]
                        out[n, i, j, p, q, :] = 0
                        if 0 <= row < x.shape[1] and 0 <= column < x.shape[2]:
                            for c in range(channels):
                                out[n, i, j, p, q, c] = x[n, row, column, c]


@moves_any_dtype
def _plan_patches(on: Target, out: Layout, x: Layout, window: Sizes, **sliding: Any) -> Run:
    arguments = kernel_arguments(on, x.shape[1:3], window, **sliding)
    return on.launcher(out, *arguments, views=(x.shape, (*out.shape[:3], *window, x.shape[3])))


PATCHES = Op(
    "extract_patches", "ExtractImagePatches", Kind.MOVE, _patches_rule, _plan_patches, moves=(0,)
)
