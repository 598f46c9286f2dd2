"""TensorFlow 1's ``tf.layers``: functions that make their own variables, by ``get_variable``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab.compat.v1._layers import (
    average_pooling2d,
    batch_normalization,
    conv1d,
    conv2d,
    conv2d_transpose,
    dense,
    dropout,
    flatten,
    max_pooling1d,
    max_pooling2d,
)

__getattr__ = _missing_from(__name__)
__all__ = [
    "average_pooling2d",
    "batch_normalization",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "dense",
    "dropout",
    "flatten",
    "max_pooling1d",
    "max_pooling2d",
]
