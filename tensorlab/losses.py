"""As in ``tf.losses``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab._training.losses import MSE, categorical_crossentropy, mse

__getattr__ = _missing_from(__name__)

__all__ = [
    "MSE",
    "categorical_crossentropy",
    "mse",
]
