"""As in ``tf.experimental``."""

from tensorlab._ops.ragged.shape import DynamicRaggedShape, RowPartition

__all__ = [
    "DynamicRaggedShape",
    "RowPartition",
]
