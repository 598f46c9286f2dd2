"""Fields that give PyTorch's tensors."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from tensorlab._core import dtypes
from tensorlab._text import fields
from tensorlab._text.datasets import Dataset
from tensorlab.compat.torchtext import _tensors
from tensorlab.compat.torchtext._vectors import Vocab

PUBLIC = "tensorlab.compat.torchtext.data"


class Field(fields.Field):
    """``tensorlab.text.Field``, with PyTorch's tensors, dtypes and devices."""

    __module__ = PUBLIC
    vocab_cls = Vocab
    _dtype_of = staticmethod(_tensors.dtype_of)
    _tensor_maker = staticmethod(_tensors.tensor_maker)


class LabelField(fields.LabelField, Field):
    """``tensorlab.text.LabelField``, with PyTorch's tensors."""

    __module__ = PUBLIC


class NestedField(Field):
    """Tokens that ``nesting_field`` splits again, such as words into characters.

    A batch has shape (examples, words, characters). With ``include_lengths`` it comes with each
    example's length and each word's.
    """

    __module__ = PUBLIC

    def __init__(
        self,
        nesting_field: Field,
        use_vocab: bool = True,
        init_token: Any = None,
        eos_token: Any = None,
        fix_length: int | None = None,
        dtype: Any = dtypes.int64,
        preprocessing: Callable[..., Any] | None = None,
        postprocessing: Callable[..., Any] | None = None,
        tokenize: Any = None,
        tokenizer_language: str = "en",
        include_lengths: bool = False,
        pad_token: Any = "<pad>",
        pad_first: bool = False,
        truncate_first: bool = False,
    ) -> None:
        inner = nesting_field
        if isinstance(inner, NestedField) or inner.include_lengths:
            raise ValueError("nesting_field must be a plain Field, without include_lengths.")
        super().__init__(
            True, use_vocab, init_token, eos_token, fix_length, dtype, preprocessing, postprocessing,
            inner.lower, tokenize, tokenizer_language, include_lengths, True,
            inner.pad_token if inner.sequential else pad_token, inner.unk_token, pad_first, truncate_first,
        )  # fmt: skip
        self.nesting_field, inner.batch_first = inner, True

    def preprocess(self, xs: Any) -> Any:
        """Split into tokens, and let ``nesting_field`` prepare each."""
        return list(map(self.nesting_field.preprocess, super().preprocess(xs)))

    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        """One vocabulary for both fields, of the inner tokens."""
        rows: list[Any] = []
        for source in args:
            if isinstance(source, Dataset):
                names = [name for name, field in source.fields.items() if field is self]
                source = [getattr(example, name) for name in names for example in source]
            rows += source
        vectors, inner = kwargs.pop("vectors", None), self.nesting_field
        options = {
            "unk_init": kwargs.pop("unk_init", None),
            "cache": kwargs.pop("vectors_cache", None),
        }
        inner.build_vocab([word for row in rows for word in row], **kwargs)
        super().build_vocab()
        self.vocab.extend(inner.vocab)
        self.vocab.freqs, inner.vocab = inner.vocab.freqs, self.vocab
        if vectors is not None:
            self.vocab.load_vectors(vectors, **options)

    def pad(self, minibatch: Iterable[Any]) -> Any:
        """Pad the words to one length, and the examples to one count of words."""
        if not self.nesting_field.sequential:
            return super().pad(minibatch)
        examples, inner = list(minibatch), copy.copy(self.nesting_field)
        inner.include_lengths = True
        if inner.fix_length is None:
            longest = max((len(word) for words in examples for word in words), default=1)
            inner.fix_length = longest + sum(map(len, inner._markers()))
        first, last = ([[token] for token in marker] for marker in self._markers())
        padded = [inner.pad([*first, *words, *last]) for words in self._truncated(examples)]
        counts = [len(words) for words, _ in padded]
        width = max(counts, default=0) if self.fix_length is None else self.fix_length
        for (words, lengths), count in zip(padded, counts, strict=True):
            at = 0 if self.pad_first else count
            words[at:at] = [[self.pad_token] * inner.fix_length] * (width - count)
            lengths[at:at] = [0] * (width - count)
        rows = [words for words, _ in padded]
        return (rows, counts, [lengths for _, lengths in padded]) if self.include_lengths else rows

    def numericalize(self, arrs: Any, device: Any = None) -> Any:
        """The tensor for what ``pad`` returned; with ``include_lengths``, also those of the lengths."""
        rows, *lengths = arrs if self.include_lengths else (arrs,)
        batch = _tensors.torch().stack([self.nesting_field.numericalize(x, device) for x in rows])
        tensor = self._tensor_maker(self.dtype, device)
        return (batch, *(tensor(self._array(each)) for each in lengths)) if lengths else batch


class Pipeline:
    """Functions applied in turn to a token, or to each of a list, for a field's ``preprocessing``."""

    __module__ = PUBLIC

    def __init__(self, convert_token: Callable[..., Any] | None = None) -> None:
        if convert_token is not None and not callable(convert_token):
            raise ValueError(f"A Pipeline takes a function or None, and got {convert_token!r}.")
        self.convert_token = convert_token or self.identity
        self.pipes = [self]

    @staticmethod
    def identity(x: Any) -> Any:
        return x

    def call(self, x: Any, *args: Any) -> Any:
        """Apply this pipeline's own function alone."""
        if isinstance(x, list):
            return [self.convert_token(token, *args) for token in x]
        return self.convert_token(x, *args)

    def __call__(self, x: Any, *args: Any) -> Any:
        for pipe in self.pipes:
            x = pipe.call(x, *args)
        return x

    def add_before(self, pipeline: Any) -> "Pipeline":
        self.pipes = _pipes_of(pipeline) + self.pipes
        return self

    def add_after(self, pipeline: Any) -> "Pipeline":
        self.pipes = self.pipes + _pipes_of(pipeline)
        return self


def _pipes_of(pipeline: Any) -> list[Pipeline]:
    return (pipeline if isinstance(pipeline, Pipeline) else Pipeline(pipeline)).pipes
