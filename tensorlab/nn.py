"""The pieces of a neural network, as in ``tf.nn``."""

from tensorlab._ops.functions import relu, sigmoid, softplus, tanh
from tensorlab._ops.networks import (
    embedding_lookup,
    log_softmax,
    softmax,
    sparse_softmax_cross_entropy_with_logits,
)

__all__ = [
    "embedding_lookup",
    "log_softmax",
    "relu",
    "sigmoid",
    "softmax",
    "softplus",
    "sparse_softmax_cross_entropy_with_logits",
    "tanh",
]
