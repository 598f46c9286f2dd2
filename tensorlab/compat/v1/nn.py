"""TensorFlow 1's ``tf.nn``."""

# ruff: noqa: F401
from tensorlab.compat.v1._networks import (
    avg_pool,
    max_pool,
    softmax_cross_entropy_with_logits_v2,
    xw_plus_b,
)
from tensorlab.compat.v1._publishing import publish as _publish

avg_pool2d = avg_pool
__all__ = _publish(globals(), {"avg_pool_v2": "nn.avg_pool", "max_pool_v2": "nn.max_pool"})
