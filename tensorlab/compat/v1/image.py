"""TensorFlow 1's ``tf.image``."""

# ruff: noqa: F401
from tensorlab.compat.v1._networks import extract_image_patches
from tensorlab.compat.v1._publishing import publish as _publish

__all__ = _publish(globals())
