"""TensorFlow 1's ``tf.random``."""

from tensorlab.random import normal, set_seed, shuffle, truncated_normal, uniform

set_random_seed = set_seed

__all__ = ["normal", "set_random_seed", "set_seed", "shuffle", "truncated_normal", "uniform"]
