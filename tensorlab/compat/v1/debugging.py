"""TensorFlow 1's ``tf.debugging``."""

from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals(), {name: f"math.{name}" for name in ("is_finite", "is_inf", "is_nan")})
