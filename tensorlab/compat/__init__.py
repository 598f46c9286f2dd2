"""Earlier versions of TensorFlow's interface, as in ``tf.compat``."""

from . import v1
from ._text import as_bytes, as_str, as_text

__all__ = ["as_bytes", "as_str", "as_text", "v1"]
