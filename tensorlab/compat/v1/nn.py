"""TensorFlow 1's ``tf.nn``."""

from tensorlab.compat.v1._signatures import (
    embedding_lookup,
    log_softmax,
    softmax,
    sparse_softmax_cross_entropy_with_logits,
)
from tensorlab.nn import relu, sigmoid, softplus, tanh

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
