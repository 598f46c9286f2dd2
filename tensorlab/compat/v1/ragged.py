"""TensorFlow 1's ``tf.ragged``."""

# ruff: noqa: F401
from tensorlab.compat.v1._feeding import RaggedTensorValue
from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals())
