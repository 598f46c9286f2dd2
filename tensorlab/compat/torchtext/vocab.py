"""``torchtext.vocab``: vocabularies, and word vectors from local files."""

from tensorlab.compat.torchtext import _missing
from tensorlab.compat.torchtext._vectors import (
    FastText,
    GloVe,
    Vectors,
    Vocab,
    build_vocab_from_iterator,
)

__getattr__ = _missing.out_of_scope("torchtext.vocab", "Use Vocab, and Vectors for a text file.")

__all__ = ["FastText", "GloVe", "Vectors", "Vocab", "build_vocab_from_iterator"]
