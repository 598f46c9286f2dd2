"""TensorFlow 1's ``tf.train``."""

from tensorlab._graph.training import GradientDescentOptimizer

__all__ = ["GradientDescentOptimizer"]
