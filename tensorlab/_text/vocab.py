"""Vocab: a number for each token."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from tensorlab._tensor.tensor import Tensor
from tensorlab._text.pickling import Versioned
from tensorlab._text.vectors import Vectors, table_for


class Numbers(dict[Any, int]):
    """A token's number, or ``unknown`` for one that is not here. Looking it up does not add it."""

    unknown: int | None = None

    def __missing__(self, token: Any) -> int:
        if self.unknown is None:
            raise KeyError(
                f"{token!r} is not in the vocabulary, which has no unk_token to stand for it. "
                "Build the vocabulary on data that has it, or give the field an unk_token."
            )
        return self.unknown

    def __reduce__(self) -> tuple[Any, ...]:
        # Travels inside a bare Vocab, so that the pickle names no private class.
        carrier = Vocab(Counter(), specials=[])
        carrier.stoi = self
        return getattr, (carrier, "stoi")


class Vocab(Versioned):
    """Numbers tokens: the ``specials`` first, then by falling count, and ties in sorted order.

    ``itos`` lists the tokens, ``stoi`` gives a token's number, and ``freqs`` is the counter.
    ``max_size`` and ``min_freq`` leave rare tokens out. With ``vectors``, ``vocab.vectors`` has a
    row for each token.

    >>> from collections import Counter, defaultdict
    >>> from tensorlab import text
    >>> vocab = text.Vocab(Counter("to be or not to be".split()))
    >>> vocab.itos, vocab.stoi["or"], vocab.stoi["question"]
    (['<unk>', '<pad>', 'be', 'to', 'not', 'or'], 5, 0)
    """

    __module__ = "tensorlab.text"
    UNK = "<unk>"
    _vectors_class = Vectors

    def __init__(
        self,
        counter: Mapping[Any, int],
        max_size: int | None = None,
        min_freq: int = 1,
        specials: Sequence[Any] = ["<unk>", "<pad>"],
        vectors: Any = None,
        unk_init: Callable[[Any], Any] | None = None,
        vectors_cache: Any = None,
        specials_first: bool = True,
    ) -> None:
        if max_size is not None and max_size < 0:
            raise ValueError(f"max_size is {max_size}. Give a count, or None for no limit.")
        self.freqs = counter
        reserved, least = set(specials), max(min_freq, 1)
        tokens = [
            each for each, count in counter.items() if count >= least and each not in reserved
        ]
        # Labels may mix 1 and "n/a".
        tokens.sort(key=lambda token: (isinstance(token, str), token))
        tokens.sort(key=counter.__getitem__, reverse=True)
        tokens = tokens[:max_size]
        self.itos = [*specials, *tokens] if specials_first else [*tokens, *specials]
        self.stoi = Numbers(zip(self.itos, range(len(self.itos)), strict=True))
        self.unk_index = self.stoi[self.UNK] if self.UNK in reserved else None
        self.vectors: Tensor | None = None
        if vectors is not None:
            self.load_vectors(vectors, unk_init=unk_init, cache=vectors_cache)

    @property
    def unk_index(self) -> int | None:
        """The number that unknown tokens get, or ``None`` if they are an error."""
        return getattr(self.stoi, "unknown", None)

    @unk_index.setter
    def unk_index(self, number: int | None) -> None:
        self.stoi.unknown = number

    def __getitem__(self, token: Any) -> int:
        return self.stoi[token]

    def __contains__(self, token: Any) -> bool:
        return token in self.stoi

    def __iter__(self) -> Iterator[Any]:
        return iter(self.itos)

    def __len__(self) -> int:
        return len(self.itos)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vocab):
            return NotImplemented
        mine, theirs = ((v.freqs, v.itos, v.stoi, v._unknown()) for v in (self, other))
        return mine == theirs and np.array_equal(
            np.asarray(self.vectors), np.asarray(other.vectors)
        )

    def extend(self, v: Any, sort: bool = False) -> None:
        """Add the tokens of another vocabulary that this one lacks. Load any vectors afterwards."""
        for token in sorted(v.itos) if sort else v.itos:
            if token not in self.stoi:
                self.stoi[token] = len(self.itos)
                self.itos.append(token)

    def load_vectors(self, vectors: Any, **kwargs: Any) -> None:
        """Set ``vocab.vectors`` from a ``Vectors``, or from a list of them side by side.

        A name such as "glove.6B.50d" stands for that local file, with or without ".txt".
        """
        tokens = [token.strip() if isinstance(token, str) else token for token in self.itos]
        tables = [
            self._opened(each, kwargs)._table(tokens, kwargs.get("unk_init"))
            for each in (vectors if isinstance(vectors, list) else [vectors])
        ]
        self.vectors = self._vectors_class._tensor(np.concatenate(tables, axis=1))

    def set_vectors(
        self,
        stoi: Mapping[Any, int],
        vectors: Any,
        dim: int,
        unk_init: Callable[[Any], Any] | None = None,
    ) -> None:
        """Set ``vocab.vectors`` from any table: a token's row is ``vectors[stoi[token]]``."""
        tensor = self._vectors_class._tensor
        self.vectors = tensor(table_for(self.itos, stoi, vectors, dim, unk_init, tensor))

    def _unknown(self) -> int | None:
        """Programs for torchtext replace ``stoi`` by a defaultdict, whose lambda cannot be pickled."""
        if isinstance(self.stoi, defaultdict) and self.stoi.default_factory is not None:
            return self.stoi.default_factory()
        return self.unk_index

    def _state(self) -> dict[str, Any]:
        return {**vars(self), "stoi": dict(self.stoi), "unk_index": self._unknown()}

    def _restore(self, state: dict[str, Any]) -> None:
        vars(self).update(state, stoi=Numbers(state["stoi"]))
        self.unk_index = vars(self).pop("unk_index")

    def _opened(self, source: Any, options: dict[str, Any]) -> Vectors:
        if isinstance(source, Vectors):
            return source
        if not isinstance(source, str | os.PathLike):
            raise ValueError(
                f"vectors must be a Vectors or a file's name, and got a {type(source).__name__}. "
                "For a table of your own, use vocab.set_vectors."
            )
        try:
            return self._vectors_class(source, **options)
        except FileNotFoundError:
            if os.fspath(source).endswith(".txt"):
                raise
        return self._vectors_class(f"{os.fspath(source)}.txt", **options)
