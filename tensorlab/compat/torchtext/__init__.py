"""torchtext 0.6 for PyTorch programs: ``from tensorlab.compat.torchtext import data, datasets``.

It runs on the engine of ``tensorlab.text``, reads local files only, and gives PyTorch's tensors.
"""

from tensorlab.compat.torchtext import _missing, data, datasets, legacy, vocab

__version__ = "0.6.0"
__getattr__ = _missing.out_of_scope("torchtext", "There are data, datasets and vocab, as in 0.6.")

__all__ = ["data", "datasets", "legacy", "vocab"]
