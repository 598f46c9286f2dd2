"""Random tensors, as in ``tf.random``."""

from tensorlab._autodiff.generator import Generator, get_global_generator, set_global_generator
from tensorlab._ops.categorical import categorical, stateless_categorical
from tensorlab._ops.random import normal, shuffle, truncated_normal, uniform
from tensorlab._ops.seeds import set_seed
from tensorlab._ops.stateless import (
    Algorithm,
    fold_in,
    split,
    stateless_normal,
    stateless_truncated_normal,
    stateless_uniform,
)

__all__ = [
    "Algorithm",
    "Generator",
    "categorical",
    "fold_in",
    "get_global_generator",
    "normal",
    "set_global_generator",
    "set_seed",
    "shuffle",
    "split",
    "stateless_categorical",
    "stateless_normal",
    "stateless_truncated_normal",
    "stateless_uniform",
    "truncated_normal",
    "uniform",
]
