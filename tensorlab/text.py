"""From files of text to padded batches, with the interface of ``torchtext.data`` 0.6."""

from tensorlab._text.batches import Batch
from tensorlab._text.datasets import Dataset
from tensorlab._text.examples import Example
from tensorlab._text.fields import Field, LabelField, RawField
from tensorlab._text.iterators import BucketIterator, Iterator
from tensorlab._text.keys import interleave_keys
from tensorlab._text.tabular import TabularDataset
from tensorlab._text.vectors import Vectors
from tensorlab._text.vocab import Vocab

__all__ = [
    "Batch",
    "BucketIterator",
    "Dataset",
    "Example",
    "Field",
    "Iterator",
    "LabelField",
    "RawField",
    "TabularDataset",
    "Vectors",
    "Vocab",
    "interleave_keys",
]
