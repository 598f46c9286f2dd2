"""TensorFlow 1's ``tf.math``."""

from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals())
