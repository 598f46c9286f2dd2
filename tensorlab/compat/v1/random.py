"""TensorFlow 1's ``tf.random``."""

# ruff: noqa: F401
from tensorlab.compat.v1._publishing import publish as _publish
from tensorlab.compat.v1._signatures import multinomial

__all__ = _publish(globals(), {"set_random_seed": "random.set_seed"})
