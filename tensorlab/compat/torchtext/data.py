"""``torchtext.data``: fields, datasets and iterators."""

from tensorlab._text.examples import Example
from tensorlab._text.fields import RawField
from tensorlab._text.keys import interleave_keys
from tensorlab._text.tokenizers import get_tokenizer
from tensorlab.compat.torchtext import _missing
from tensorlab.compat.torchtext._datasets import Dataset, TabularDataset
from tensorlab.compat.torchtext._fields import Field, LabelField, NestedField, Pipeline
from tensorlab.compat.torchtext._iterators import (
    Batch,
    BPTTIterator,
    BucketIterator,
    Iterator,
    batch,
    pool,
)

__getattr__ = _missing.out_of_scope("torchtext.data", "Use a Field, with functions of your own.")

__all__ = [
    "BPTTIterator",
    "Batch",
    "BucketIterator",
    "Dataset",
    "Example",
    "Field",
    "Iterator",
    "LabelField",
    "NestedField",
    "Pipeline",
    "RawField",
    "TabularDataset",
    "batch",
    "get_tokenizer",
    "interleave_keys",
    "pool",
]
