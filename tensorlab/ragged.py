"""Tensors whose rows differ in length."""

from tensorlab._ops.ragged.dispatch import map_flat_values
from tensorlab._ops.ragged.gathering import boolean_mask
from tensorlab._ops.ragged.joining import stack
from tensorlab._ops.ragged.lists import constant
from tensorlab._ops.ragged.ranges import range

__all__ = [
    "boolean_mask",
    "constant",
    "map_flat_values",
    "range",
    "stack",
]
