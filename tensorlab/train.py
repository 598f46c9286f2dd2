"""As in ``tf.train``."""

from tensorlab._training.checkpoint import Checkpoint, CheckpointManager, list_variables
from tensorlab._training.folder import get_checkpoint_state, latest_checkpoint

__all__ = [
    "Checkpoint",
    "CheckpointManager",
    "get_checkpoint_state",
    "latest_checkpoint",
    "list_variables",
]
