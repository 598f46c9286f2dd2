"""``torchtext.legacy``: where torchtext 0.9 to 0.11 kept the same three modules."""

import sys

from tensorlab.compat.torchtext import data, datasets, vocab

__all__ = ["data", "datasets", "vocab"]

# So that `from tensorlab.compat.torchtext.legacy.data import Field` finds them.
sys.modules.update({f"{__name__}.{name}": globals()[name] for name in __all__})
