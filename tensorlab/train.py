"""As in ``tf.train``."""

from tensorlab._removed import missing_from as _missing_from
from tensorlab._training.checkpoint import Checkpoint, CheckpointManager, list_variables
from tensorlab._training.folder import get_checkpoint_state, latest_checkpoint

__getattr__ = _missing_from(__name__)

__all__ = [
    "Checkpoint",
    "CheckpointManager",
    "get_checkpoint_state",
    "latest_checkpoint",
    "list_variables",
]
