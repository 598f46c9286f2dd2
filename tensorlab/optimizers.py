"""As in ``tf.optimizers``."""

from tensorlab._training.optimizers import SGD, Adagrad, Adam, RMSprop

__all__ = [
    "SGD",
    "Adagrad",
    "Adam",
    "RMSprop",
]
