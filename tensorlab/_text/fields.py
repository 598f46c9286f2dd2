"""Fields: how one column goes from text to tokens, and from tokens to a tensor."""

import reprlib
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain, repeat
from numbers import Real
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._kernels import Array
from tensorlab._text.datasets import Dataset
from tensorlab._text.foreign import dtype_of, tensor_maker
from tensorlab._text.lines import BadValue
from tensorlab._text.pickling import Versioned
from tensorlab._text.tokenizers import get_tokenizer
from tensorlab._text.vocab import Numbers, Vocab


class RawField(Versioned):
    """A column that stays as it is: a batch holds a list of its values.

    ``preprocessing`` is applied to each value, and ``postprocessing`` to each batch's list.

    >>> from tensorlab import text
    >>> text.RawField(postprocessing=sorted).process(["b", "a"])
    ['a', 'b']
    """

    __module__ = "tensorlab.text"

    def __init__(
        self,
        preprocessing: Callable[..., Any] | None = None,
        postprocessing: Callable[..., Any] | None = None,
        is_target: bool = False,
    ) -> None:
        self.preprocessing, self.postprocessing = preprocessing, postprocessing
        self.is_target = is_target

    def preprocess(self, x: Any) -> Any:
        """What an example keeps of one value."""
        return x if self.preprocessing is None else self.preprocessing(x)

    def process(self, batch: Any, *args: Any, **kwargs: Any) -> Any:
        """What a batch holds for a list of examples' values."""
        return batch if self.postprocessing is None else self.postprocessing(batch)


class Field(RawField):
    """A column of text: split into tokens, numbered by a vocabulary, and padded.

    ``tokenize`` is a function, "basic_english", "spacy", or ``None`` to split at whitespace. A
    batch has shape (length, examples), or the reverse with ``batch_first``; ``include_lengths``
    pairs it with the true lengths. ``fix_length`` pads or cuts every row to one length,
    ``init_token`` and ``eos_token`` included. With ``sequential=False`` a value is one token, and
    with ``use_vocab=False`` a number.

    >>> from tensorlab import text
    >>> words = text.Field(batch_first=True, eos_token="<eos>")
    >>> lines = [words.preprocess(line) for line in ("to be", "be")]
    >>> words.build_vocab(lines)
    >>> words.pad(lines)
    [['to', 'be', '<eos>'], ['be', '<eos>', '<pad>']]
    >>> words.process(lines).numpy().tolist()
    [[4, 3, 2], [3, 2, 1]]
    """

    __module__ = "tensorlab.text"
    vocab_cls = Vocab
    vocab: Vocab
    # A subclass replaces these two to give another library's tensors.
    _dtype_of: Any = staticmethod(dtype_of)
    _tensor_maker: Any = staticmethod(tensor_maker)

    def __init__(
        self,
        sequential: bool = True,
        use_vocab: bool = True,
        init_token: Any = None,
        eos_token: Any = None,
        fix_length: int | None = None,
        dtype: Any = dtypes.int64,
        preprocessing: Callable[..., Any] | None = None,
        postprocessing: Callable[..., Any] | None = None,
        lower: bool = False,
        tokenize: Callable[[str], Any] | str | None = None,
        tokenizer_language: str = "en",
        include_lengths: bool = False,
        batch_first: bool = False,
        pad_token: Any = "<pad>",
        unk_token: Any = "<unk>",
        pad_first: bool = False,
        truncate_first: bool = False,
        stop_words: Iterable[Any] | None = None,
        is_target: bool = False,
    ) -> None:
        super().__init__(preprocessing, postprocessing, is_target)
        self.sequential, self.use_vocab, self.dtype = sequential, use_vocab, self._dtype_of(dtype)
        self.tokenize = get_tokenizer(tokenize, tokenizer_language)
        self.lower, self.stop_words = lower, None if stop_words is None else set(stop_words)
        self.init_token, self.eos_token, self.unk_token = init_token, eos_token, unk_token
        self.pad_token = pad_token if sequential else None
        self.fix_length, self.pad_first, self.truncate_first = fix_length, pad_first, truncate_first
        self.include_lengths, self.batch_first = include_lengths, batch_first
        self._room()

    def __getattr__(self, name: str) -> Any:
        remedy = " Call field.build_vocab(train) first." if name == "vocab" else ""
        raise AttributeError(f"This {type(self).__name__} has no {name!r}.{remedy}")

    def preprocess(self, x: Any) -> Any:
        """Tokenise, put in lower case, drop stop words, and apply ``preprocessing``."""
        if type(x) is not str:
            x = self._usable(x)
        if self.sequential and isinstance(x, str):
            x = self.tokenize(x.rstrip("\n"))
        if self.lower:
            x = list(map(_lowered, x)) if self.sequential and type(x) is not str else _lowered(x)
        if self.stop_words is not None and self.sequential and self.use_vocab:
            x = [token for token in x if token not in self.stop_words]
        if self.preprocessing is not None:
            return self.preprocessing(x)
        if not self.use_vocab:  # Checked now, while a reader can still say which line it is.
            if not self.sequential and isinstance(x, str):
                self._number(x)
            elif self.postprocessing is None and not dtype_of(self.dtype).is_floating:
                self._check_whole(x)
        return x

    def _check_whole(self, x: Any) -> None:
        if isinstance(x, list) and not set(map(type, x)) <= {int, str}:
            for each in x:
                self._check_whole(each)
        elif isinstance(x, float) and not x.is_integer() and not dtype_of(self.dtype).is_complex:
            raise BadValue(f"has {self._fraction(x)}")

    def _fraction(self, number: float) -> str:
        name = dtype_of(self.dtype).name
        return (
            f"{number}, which is not a number of dtype {name}. For fractions pass dtype=tl.float32."
        )

    def _usable(self, x: Any) -> Any:
        if self.preprocessing is not None and not self.sequential:
            return x
        if x is None or (isinstance(x, float) and x != x and self.use_vocab):
            raise BadValue("has no value. Fill it in, or leave the example out.")
        if not self.sequential:
            return x
        if isinstance(x, bool) or (isinstance(x, dict) and self.preprocessing is None):
            raise BadValue(f"is {reprlib.repr(x)}, where text or a list of tokens is expected.")
        return str(x) if isinstance(x, Real) else x

    def build_vocab(self, *args: Any, **kwargs: Any) -> None:
        """Count this field's tokens in datasets, or in lists of values. Keywords go to ``Vocab``."""
        counter: Counter[Any] = Counter()
        for source in args:
            columns = [source]
            if isinstance(source, Dataset):
                names = [name for name, field in source.fields.items() if field is self]
                columns = [[getattr(example, name) for example in source] for name in names]
            for column in columns:
                self._count(list(column), counter)
        own = (self.unk_token, self.pad_token, self.init_token, self.eos_token)
        specials = dict.fromkeys(chain(own, kwargs.pop("specials", ())))
        specials.pop(None, None)
        self.vocab = self.vocab_cls(counter, specials=list(specials), **kwargs)
        if self.unk_token is not None:
            self.vocab.unk_index = self.vocab.stoi[self.unk_token]

    def _count(self, column: list[Any], counter: Counter[Any]) -> None:
        tokens = chain.from_iterable(column) if self.sequential else column
        try:
            counter.update(Counter(tokens))
        except TypeError:  # Lists where tokens should be: several labels, or words as characters.
            tokens = chain.from_iterable(column) if self.sequential else column
            counter.update(chain.from_iterable(tokens))

    def process(self, batch: Any, device: Any = None) -> Any:
        """Pad a list of examples' values, and turn them into a tensor."""
        return self.numericalize(self.pad(batch), device=device)

    def _markers(self) -> tuple[list[Any], list[Any]]:
        """What goes before and after each row."""
        first, last = ([] if each is None else [each] for each in (self.init_token, self.eos_token))
        return first, last

    def _room(self) -> int | None:
        """How many of a row's own tokens ``fix_length`` leaves room for."""
        if self.fix_length is None:
            return None
        markers = sum(map(len, self._markers()))
        if self.fix_length < markers:
            raise ValueError(
                f"fix_length is {self.fix_length}, and counts init_token and eos_token too. "
                f"Make it at least {markers}."
            )
        return self.fix_length - markers

    def _truncated(self, rows: list[Any]) -> list[Any]:
        room = self._room()
        if room is None:
            return rows
        kept = slice(-room, None) if self.truncate_first and room else slice(room)
        return [row if len(row) <= room else row[kept] for row in rows]

    def pad(self, minibatch: Iterable[Any]) -> Any:
        """Lists of tokens, all of one length; with ``include_lengths``, also the true lengths."""
        if not self.sequential:
            return list(minibatch)
        first, last = self._markers()
        rows = [[*first, *row, *last] for row in self._truncated(list(minibatch))]
        lengths = list(map(len, rows))
        width = max(lengths, default=0) if self.fix_length is None else self.fix_length
        for row in rows:
            at = 0 if self.pad_first else len(row)
            row[at:at] = [self.pad_token] * (width - len(row))
        return (rows, lengths) if self.include_lengths else rows

    def numericalize(self, arr: Any, device: Any = None) -> Any:
        """The tensor for what ``pad`` returned; with ``include_lengths``, also one of lengths."""
        if self.include_lengths and not isinstance(arr, tuple):
            raise ValueError(
                "This field has include_lengths=True, so it needs the pair (rows, lengths) that "
                "pad returns for a sequential field."
            )
        rows, lengths = arr if isinstance(arr, tuple) else (arr, None)
        if self.sequential:
            if self.use_vocab:
                rows = [list(self._looked_up(row)) for row in rows]
        else:
            rows = list(self._looked_up(rows) if self.use_vocab else map(self._number, rows))
        if self.postprocessing is not None:
            rows = self.postprocessing(rows, self.vocab if self.use_vocab else None)
        array = self._array(rows)
        if self.sequential and not self.batch_first and array.ndim > 1:
            array = np.ascontiguousarray(array.swapaxes(0, 1))
        tensor = self._tensor_maker(self.dtype, device)
        if self.include_lengths:
            return tensor(array), tensor(self._array(lengths))
        return tensor(array)

    def _looked_up(self, tokens: Iterable[Any]) -> Iterable[int]:
        stoi = self.vocab.stoi
        if type(stoi) is Numbers and stoi.unknown is not None:
            return map(stoi.get, tokens, repeat(stoi.unknown))  # No Python call for unknown words.
        return map(stoi.__getitem__, tokens)

    def _number(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        dtype = dtype_of(self.dtype)
        try:
            # A spreadsheet may write the whole number 3 as 3.0.
            return float(value) if dtype.is_floating else int(value.removesuffix(".0"))
        except ValueError:
            raise BadValue(
                f"has {reprlib.repr(value)}, which is not a number of dtype {dtype.name}. For a "
                "header pass skip_header=True, for fractions dtype=tl.float32 (written as in 0.5), "
                "and for words use_vocab=True."
            ) from None

    def _array(self, numbers: Any) -> Array:
        """A new array of this field's dtype, which must be able to hold the numbers."""
        dtype = dtype_of(self.dtype)
        try:
            array = np.array(numbers, order="C")
        except ValueError:
            array = np.array(None)
        if array.dtype.kind not in "biuf":
            raise ValueError(
                f"Cannot make a tensor of {reprlib.repr(numbers)}: it needs numbers, in rows of one "
                "length. With use_vocab=False, the tokens and pad_token must be numbers already."
            )
        if array.dtype.kind == "f" and not (dtype.is_floating or dtype.is_complex):
            for number in array[array != np.trunc(array)][:1].tolist():
                raise ValueError(f"This field was given {self._fraction(number)}")
        if dtype.is_integer and array.size:
            for extreme in (array.min().item(), array.max().item()):
                if not dtype.min <= extreme <= dtype.max:
                    raise ValueError(f"{extreme} does not fit in {dtype.name}. Use a wider dtype.")
        return array.astype(dtype._numpy, copy=False)


def _lowered(token: Any) -> Any:
    if isinstance(token, list):
        return list(map(_lowered, token))
    return token.lower() if isinstance(token, str) else token


class LabelField(Field):
    """A column of classes: a field that is a target, is not split and has no unknown token.

    >>> from tensorlab import text
    >>> label = text.LabelField()
    >>> label.build_vocab(["yes", "no", "yes"])
    >>> label.vocab.itos
    ['yes', 'no']
    """

    __module__ = "tensorlab.text"

    def __init__(self, **kwargs: Any) -> None:
        kwargs.update(sequential=False, unk_token=None, is_target=True)
        super().__init__(**kwargs)
