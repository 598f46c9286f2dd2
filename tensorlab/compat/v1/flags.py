"""TensorFlow 1's ``tf.flags``: absl-py's flags, which here read the command line when first asked."""

import sys as _sys
from functools import wraps as _wraps
from typing import Any as _Any

from absl import flags as _flags

_flags.disclaim_key_flags()  # Flags belong to the script that defines them, not to this file.
_OLD_KEYWORDS = {"flag_name": "name", "default_value": "default", "docstring": "help"}


class _ParsedOnDemand:
    def __getattr__(self, name: str) -> _Any:
        if name in _flags.FLAGS and not _flags.FLAGS.is_parsed():
            _flags.FLAGS(_sys.argv, known_only=True)
        return getattr(_flags.FLAGS, name)

    def __setattr__(self, name: str, value: _Any) -> None:
        setattr(_flags.FLAGS, name, value)

    def __delattr__(self, name: str) -> None:
        delattr(_flags.FLAGS, name)


for _name in ("call", "contains", "dir", "getitem", "iter", "len", "setitem", "str"):
    setattr(_ParsedOnDemand, f"__{_name}__", staticmethod(getattr(_flags.FLAGS, f"__{_name}__")))

FLAGS = _ParsedOnDemand()


def __getattr__(name: str) -> _Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = getattr(_flags, name)
    if not name.startswith("DEFINE"):
        return found

    @_wraps(found)
    def define(*args: _Any, **kwargs: _Any) -> _Any:
        return found(*args, **{_OLD_KEYWORDS.get(key, key): x for key, x in kwargs.items()})

    return define


__all__ = ["FLAGS"]
