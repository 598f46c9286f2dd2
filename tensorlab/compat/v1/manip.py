"""TensorFlow 1's ``tf.manip``."""

from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(
    globals(),
    {name: name for name in ("gather_nd", "reshape", "reverse", "roll", "scatter_nd", "tile")},
)
