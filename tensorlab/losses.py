"""As in ``tf.losses``."""

from tensorlab._training.losses import MSE, categorical_crossentropy, mse

__all__ = [
    "MSE",
    "categorical_crossentropy",
    "mse",
]
