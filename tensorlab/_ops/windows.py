"""Reading the arguments that convolution and pooling share, in each form that TensorFlow takes."""

import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar

from tensorlab._core.errors import invalid, unimplemented
from tensorlab._kernels import Sizes
from tensorlab._ops import rearranging
from tensorlab._primitives.windows import Padding
from tensorlab._tensor.settings import integer_rows, integers
from tensorlab._tensor.tensor import Tensor

Item = TypeVar("Item")

LARGEST = 2**31 - 1  # Of a window, a stride, a dilation or a padding. Their products fit an int64.
FORMATS = {3: ("NWC", "NCW"), 4: ("NHWC", "NCHW"), 5: ("NDHWC", "NCDHW")}


def has_channels_first(op: str, data_format: Any, rank: int = 4) -> bool:
    if data_format is None:
        return False
    last, first = FORMATS[rank]
    if not isinstance(data_format, str) or data_format not in (last, first):
        raise invalid(
            f'{op} got data_format={reprlib.repr(data_format)}. Write "{last}" if the channels '
            f'come last, or "{first}" if they follow the batch.'
        )
    return data_format == first


def channels_last(items: Sequence[Item], first: bool) -> tuple[Item, ...]:
    """One item for each axis, in the order that the kernels use."""
    return (items[0], *items[2:], items[1]) if first else tuple(items)


def to_channels_last(x: Tensor, first: bool, rank: int = 4) -> Tensor:
    return rearranging.transpose(x, channels_last(range(rank), first)) if first else x


def from_channels_last(x: Tensor, first: bool, rank: int = 4) -> Tensor:
    return rearranging.transpose(x, [0, rank - 1, *range(1, rank - 1)]) if first else x


def _fixed(found: Any, what: str) -> Any:
    if type(found) is not tuple:
        raise TypeError(f"{what} must be known when the graph is built. Pass Python integers.")
    return found


def for_each_axis(op: str, what: str, value: Any, first: bool, rank: int = 4) -> Sizes:
    """From one number, one for each axis of space, or one for every axis. The channels come last."""
    label = f"{op}'s {what}"
    found = (1,) if value is None else _fixed(integers(value, label, or_scalar=True), label)
    if len(found) not in (1, rank - 2, rank):
        raise ValueError(
            f"{label} has {len(found)} numbers. Give one for all, one for each of the {rank - 2} "
            f"axes that the window slides along, or one for each of the input's {rank} axes."
        )
    if not all(1 <= each <= LARGEST for each in found):
        raise invalid(f"{op} got {what} {list(found)}. Each must be from 1 to 2**31 - 1.")
    if len(found) == rank:
        return channels_last(found, first)
    return (1, *found * ((rank - 2) // len(found)), 1)


def in_space(op: str, what: str, numbers: Sizes) -> Sizes:
    """Without those for the batch and the channels."""
    if numbers[0] != 1 or numbers[-1] != 1:
        raise unimplemented(
            f"{op} got {what} of {numbers[0]} for the batch and {numbers[-1]} for the channels. "
            "Both must be 1, as in [1, 2, 2, 1]; or give one number, such as 2."
        )
    return numbers[1:-1]


def named_padding(op: str, padding: Any) -> str:
    if not isinstance(padding, str) or padding not in ("SAME", "VALID"):
        error = invalid if isinstance(padding, str) else TypeError
        raise error(
            f'{op} got padding={reprlib.repr(padding)}. Write "VALID" to keep every window inside '
            'the input, or "SAME" to pad it so that a stride of 1 keeps its size.'
        )
    return padding


def any_padding(op: str, padding: Any, first: bool) -> Padding:
    """A name, or a [before, after] for each of four axes."""
    if not isinstance(padding, list | tuple):
        return named_padding(op, padding)
    example = "[[0, 0], [top, bottom], [left, right], [0, 0]] for NHWC"
    if len(padding) != 4 or any(not isinstance(p, list | tuple) or len(p) != 2 for p in padding):
        raise ValueError(f"{op} got padding={reprlib.repr(padding)}. Give four pairs: {example}.")
    label = f"{op}'s padding"
    batch, *sides, channels = channels_last(_fixed(integer_rows(padding, label), label), first)
    if any(batch + channels) or not all(0 <= each <= LARGEST for pair in sides for each in pair):
        raise invalid(
            f"{op} got padding={reprlib.repr(padding)}. Pad only the height and the width, each "
            f"by 0 to 2**31 - 1: {example}."
        )
    return tuple(sides)
