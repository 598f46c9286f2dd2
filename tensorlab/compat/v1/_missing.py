"""What to say to someone who asks for a name of TensorFlow 1's that is not here."""

from typing import NoReturn

from tensorlab._graph.defaults import entry_point

# Common in old scripts, and not here at all.
_STAND_INS = {
    "ConfigProto": "Make the session with no config: tf.Session().",
    "SparseTensorValue": "Feed a plain tuple (indices, values, dense_shape).",
    "cond": "Compute both sides and choose with tf.where.",
    "div": "Use / for floats and // for integers.",
    "get_variable": "Use tf.Variable, and keep it in a Python variable to share it.",
    "group": "Pass session.run a list of the operations.",
    "variable_scope": "Use tf.name_scope.",
}


@entry_point
def not_in_v1(name: str) -> NoReturn:
    """The ``__getattr__`` of ``tensorlab.compat.v1``."""
    message = f"module 'tensorlab.compat.v1' has no attribute {name!r}"
    raise AttributeError(f"{message}. {_STAND_INS[name]}" if name in _STAND_INS else message)
