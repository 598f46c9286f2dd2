"""Tensors whose rows differ in length."""

from tensorlab._ops.ragged.lists import constant

__all__ = ["constant"]
