"""Earlier versions of TensorFlow's interface, as in ``tf.compat``."""

from . import v1

__all__ = ["v1"]
