"""The pieces of a neural network, as in ``tf.nn``."""

from tensorlab._ops.activations import elu, gelu, leaky_relu, relu6, softsign
from tensorlab._ops.convolution import conv1d, conv2d, conv2d_transpose
from tensorlab._ops.functions import relu, sigmoid, softplus, tanh
from tensorlab._ops.layers import (
    batch_normalization,
    bias_add,
    dropout,
    local_response_normalization,
    lrn,
    moments,
)
from tensorlab._ops.losses import (
    l2_loss,
    nce_loss,
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from tensorlab._ops.networks import (
    embedding_lookup,
    log_softmax,
    softmax,
    sparse_softmax_cross_entropy_with_logits,
)
from tensorlab._ops.norms import l2_normalize
from tensorlab._ops.order import top_k
from tensorlab._ops.pooling import avg_pool, avg_pool2d, max_pool, max_pool2d
from tensorlab._ops.shifting import depth_to_space, space_to_depth
from tensorlab._ops.sparse.rows import embedding_lookup_sparse
from tensorlab._removed import missing_from as _missing_from

__getattr__ = _missing_from(__name__)

__all__ = [
    "avg_pool",
    "avg_pool2d",
    "batch_normalization",
    "bias_add",
    "conv1d",
    "conv2d",
    "conv2d_transpose",
    "depth_to_space",
    "dropout",
    "elu",
    "embedding_lookup",
    "embedding_lookup_sparse",
    "gelu",
    "l2_loss",
    "l2_normalize",
    "leaky_relu",
    "local_response_normalization",
    "log_softmax",
    "lrn",
    "max_pool",
    "max_pool2d",
    "moments",
    "nce_loss",
    "relu",
    "relu6",
    "sigmoid",
    "sigmoid_cross_entropy_with_logits",
    "softmax",
    "softmax_cross_entropy_with_logits",
    "softplus",
    "softsign",
    "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits",
    "tanh",
    "top_k",
    "weighted_cross_entropy_with_logits",
]
