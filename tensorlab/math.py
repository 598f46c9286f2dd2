"""Elementwise ops and reductions, as in ``tf.math``."""

from tensorlab._ops.arithmetic import (
    abs,
    add,
    add_n,
    divide,
    floordiv,
    floormod,
    multiply,
    negative,
    pow,
    subtract,
)
from tensorlab._ops.functions import cos, exp, log, sigmoid, sin, softplus, sqrt, square, tanh
from tensorlab._ops.logic import (
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    not_equal,
)
from tensorlab._ops.networks import log_softmax, softmax
from tensorlab._ops.reductions import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from tensorlab._ops.scans import argmax, argmin, cumsum
from tensorlab._ops.scattering import unsorted_segment_sum

mod = floormod

__all__ = [
    "abs",
    "add",
    "add_n",
    "argmax",
    "argmin",
    "cos",
    "cumsum",
    "divide",
    "equal",
    "exp",
    "floordiv",
    "floormod",
    "greater",
    "greater_equal",
    "less",
    "less_equal",
    "log",
    "log_softmax",
    "logical_and",
    "logical_not",
    "logical_or",
    "maximum",
    "minimum",
    "mod",
    "multiply",
    "negative",
    "not_equal",
    "pow",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "sigmoid",
    "sin",
    "softmax",
    "softplus",
    "sqrt",
    "square",
    "subtract",
    "tanh",
    "unsorted_segment_sum",
]
