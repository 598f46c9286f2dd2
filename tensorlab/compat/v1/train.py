"""TensorFlow 1's ``tf.train``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab._training.checkpoint import CheckpointManager, list_variables
from tensorlab._training.folder import get_checkpoint_state, latest_checkpoint
from tensorlab.compat.v1._saving import Checkpoint, Saver, checkpoint_exists
from tensorlab.compat.v1._training_optimizers import (
    AdadeltaOptimizer,
    AdagradOptimizer,
    AdamOptimizer,
    GradientDescentOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from tensorlab.compat.v1._training_steps import (
    ExponentialMovingAverage,
    exponential_decay,
    get_global_step,
    get_or_create_global_step,
)

__all__ = [
    "AdadeltaOptimizer",
    "AdagradOptimizer",
    "AdamOptimizer",
    "Checkpoint",
    "CheckpointManager",
    "ExponentialMovingAverage",
    "GradientDescentOptimizer",
    "MomentumOptimizer",
    "RMSPropOptimizer",
    "Saver",
    "checkpoint_exists",
    "exponential_decay",
    "get_checkpoint_state",
    "get_global_step",
    "get_or_create_global_step",
    "latest_checkpoint",
    "list_variables",
]

__getattr__ = _missing_from(__name__)
