"""As in ``tf.optimizers``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab._training.optimizers import SGD, Adagrad, Adam, RMSprop

__getattr__ = _missing_from(__name__)

__all__ = [
    "SGD",
    "Adagrad",
    "Adam",
    "RMSprop",
]
