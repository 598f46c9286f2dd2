"""Vocabularies and word vectors that hold PyTorch's tensors."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import Any

from tensorlab._text import vectors, vocab
from tensorlab.compat.torchtext import _tensors

PUBLIC = "tensorlab.compat.torchtext.vocab"


class Vectors(vectors.Vectors):
    """``tensorlab.text.Vectors``, with PyTorch's tensors. ``unk_init`` is given one."""

    __module__ = PUBLIC
    _tensor = staticmethod(_tensors.from_array)


class GloVe(Vectors):
    """Stanford's vectors, from a file such as ``.vector_cache/glove.6B.100d.txt``."""

    __module__ = PUBLIC

    def __init__(self, name: str = "840B", dim: Any = 300, **kwargs: Any) -> None:
        url = "https://nlp.stanford.edu/projects/glove/"
        super().__init__(f"glove.{name}.{dim}d.txt", url=url, **kwargs)


class FastText(Vectors):
    """fastText's vectors for Wikipedia, from a file such as ``.vector_cache/wiki.en.vec``."""

    __module__ = PUBLIC

    def __init__(self, language: str = "en", **kwargs: Any) -> None:
        name = f"wiki.{language}.vec"
        url = f"https://dl.fbaipublicfiles.com/fasttext/vectors-wiki/{name}"
        super().__init__(name, url=url, **kwargs)


class Vocab(vocab.Vocab):
    """``tensorlab.text.Vocab``, whose ``vectors`` are a PyTorch tensor.

    A name such as "glove.6B.100d" or "fasttext.en.300d" stands for that file in ``vectors_cache``.
    """

    __module__ = PUBLIC
    _vectors_class = Vectors

    def _opened(self, source: Any, options: dict[str, Any]) -> vectors.Vectors:
        name = source if isinstance(source, str) else ""
        if match := re.fullmatch(r"glove\.((?:twitter\.)?\d+B)\.(\d+)d", name):
            return GloVe(*match.groups(), **options)
        if match := re.fullmatch(r"fasttext\.(\w+)\.300d", name):
            return FastText(match[1], **options)
        return super()._opened(source, options)


def build_vocab_from_iterator(iterator: Iterable[Iterable[Any]]) -> Vocab:
    """A vocabulary of all the tokens in these lists.

    >>> from tensorlab.compat.torchtext import vocab
    >>> vocab.build_vocab_from_iterator([["to", "be"], ["be"]]).itos
    ['<unk>', '<pad>', 'be', 'to']
    """
    return Vocab(Counter(chain.from_iterable(iterator)))
