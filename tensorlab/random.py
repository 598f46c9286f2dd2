"""Random tensors, as in ``tf.random``."""

from tensorlab._ops.random import normal, shuffle, truncated_normal, uniform
from tensorlab._ops.seeds import set_seed

__all__ = ["normal", "set_seed", "shuffle", "truncated_normal", "uniform"]
