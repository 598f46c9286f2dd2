"""``torchtext.datasets``: well-known datasets, from local files."""

from tensorlab.compat.torchtext import _missing
from tensorlab.compat.torchtext._datasets import (
    IMDB,
    TREC,
    LanguageModelingDataset,
    Multi30k,
    TranslationDataset,
)

__getattr__ = _missing.out_of_scope(
    "torchtext.datasets", "Read its files with data.TabularDataset."
)

__all__ = ["IMDB", "TREC", "LanguageModelingDataset", "Multi30k", "TranslationDataset"]
