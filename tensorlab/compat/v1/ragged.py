"""TensorFlow 1's ``tf.ragged``."""

from tensorlab.ragged import constant

__all__ = ["constant"]
