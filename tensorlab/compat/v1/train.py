"""TensorFlow 1's ``tf.train``."""

from tensorlab.compat.v1._training import GradientDescentOptimizer

__all__ = ["GradientDescentOptimizer"]
