"""Tensors whose rows differ in length."""

from tensorlab._ops.ragged import constant

__all__ = ["constant"]
