"""TensorFlow 1's ``tf.linalg``."""

from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals(), {"transpose": "linalg.matrix_transpose"})
