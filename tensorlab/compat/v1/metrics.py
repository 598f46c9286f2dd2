"""TensorFlow 1's ``tf.metrics``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab.compat.v1._metrics import accuracy, mean

__getattr__ = _missing_from(__name__)
__all__ = ["accuracy", "mean"]
