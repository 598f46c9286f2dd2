"""Batching sentences."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab import text
from tensorlab._learn.exercises.authoring import exercise

_LENGTHS = [(2, 1), (2, 0, 3), (1,), (3, 3), (1, 4, 2, 2, 5)]


def _vector(values: Any) -> Any:
    return np.array(values, np.int32)


@exercise(
    "row-splits",
    task="Given the length of each row, return the row splits: where each row starts, then "
    "the end. `RaggedTensor.from_row_lengths` is off limits.",
    cases=lambda make: [_vector(lengths) for lengths in [*_LENGTHS, ()]],
    expected=lambda lengths: _vector([lengths[:i].sum() for i in range(len(lengths) + 1)]),
    hints=(
        "A row starts where all the rows before it have ended. There is one more split than rows.",
        "`tl.cumsum` gives the ends. Put a 0 in front with `tl.concat`.",
    ),
    forbidden=("RaggedTensor.from_row_lengths",),
)
def row_splits(lengths: Any) -> Any:
    """The running total of the lengths is where each row ends, and the first row starts at 0."""
    return tl.concat([[0], tl.cumsum(lengths)], 0)


@row_splits.mistake("These are the ends alone. The first row starts at 0.")
def _ends(lengths: Any) -> Any:
    return tl.cumsum(lengths)


@row_splits.mistake("These are the starts alone. Add where the last row ends.")
def _starts(lengths: Any) -> Any:
    return tl.cumsum(lengths, exclusive=True)


@exercise(
    "masked-mean",
    task="Return the mean of each padded row's first `lengths[i]` values. The padding may be any "
    "finite number.",
    cases=lambda make: [
        *(
            (make.floats(len(lengths), width) + np.float32(0.125), _vector(lengths))
            for lengths, width in [((2, 1), 2), ((1,), 1), ((1, 2), 4), ((3, 1, 4), 4)]
        ),
        (np.array([[0, 3, 0, 0], [0, 0, 6, 5]], np.float32), _vector([2, 3])),
    ],
    expected=lambda padded, lengths: np.array(
        [row[:length].mean() for row, length in zip(padded, lengths, strict=True)]
    ),
    hints=(
        "Both the sum and the count must leave the padding out.",
        "`tl.sequence_mask(lengths, padded.shape[1], tl.float32)` is 1 on real cells, 0 elsewhere.",
    ),
)
def masked_mean(padded: Any, lengths: Any) -> Any:
    """The mask zeroes the padding, and its own sum is the count. It is given the width, since
    the longest row need not fill it."""
    mask = tl.sequence_mask(lengths, padded.shape[1], tl.float32)
    return tl.reduce_sum(padded * mask, 1) / tl.reduce_sum(mask, 1)


@masked_mean.mistake("This is the mean of the whole row, padding and all.")
def _plain_mean(padded: Any, lengths: Any) -> Any:
    return tl.reduce_mean(padded, 1)


@masked_mean.mistake("The count is right, but the sum still includes the padding.")
def _unmasked_sum(padded: Any, lengths: Any) -> Any:
    return tl.reduce_sum(padded, 1) / tl.cast(lengths, tl.float32)


def _numbered(train: list[list[str]], sentence: list[str]) -> list[int]:
    counts = Counter(word for line in train for word in line)
    tokens = ["<unk>", "<pad>", *sorted(counts, key=lambda word: (-counts[word], word))]
    return [tokens.index(word) if word in counts else 0 for word in sentence]


@exercise(
    "number-a-sentence",
    task="Build a default `Field`'s vocabulary on `train`, and return `sentence` as a list of numbers.",
    cases=lambda make: [
        ([["to", "be"], ["be"]], ["be", "or", "to"]),
        ([["a"]], ["a"]),
        ([["save", "file"], ["open", "file"], ["save", "all"]], ["close", "close", "file", "all"]),
        ([["b", "a"]], []),
    ],
    expected=_numbered,
    required=("text.Field.build_vocab",),
    hints=(
        "`build_vocab` takes a list of token lists as well as a dataset.",
        "After `field.build_vocab(train)`, look each word up in `field.vocab.stoi`.",
    ),
)
def number_sentence(train: Any, sentence: Any) -> Any:
    """Only the training lines are counted, so a word that is new in the sentence gets 0, `<unk>`."""
    field = text.Field()
    field.build_vocab(train)
    return [field.vocab.stoi[word] for word in sentence]


@number_sentence.mistake("The sentence got into the vocabulary. Build it on `train` alone.")
def _leaky(train: Any, sentence: Any) -> Any:
    field = text.Field()
    field.build_vocab(train, [sentence])
    return [field.vocab.stoi[word] for word in sentence]


@exercise(
    "count-padding",
    task="Cut `lengths` into batches of `size`, in order, and return how many cells are padding.",
    cases=lambda make: [
        ([1, 3, 2], 2),
        ([1, 9, 1, 9], 2),
        ([1, 1, 9, 9], 2),
        ([4], 1),
        ([], 3),
        ([5, 2, 7, 1, 1, 3, 8, 2], 3),
    ],
    expected=lambda lengths, size: sum(
        max(lengths[i // size * size :][:size]) - length for i, length in enumerate(lengths)
    ),
    hints=(
        "Each batch is as wide as its own longest row. The last batch may have fewer rows.",
        "For each `batch = lengths[start : start + size]`, add `max(batch) * len(batch) - sum(batch)`.",
    ),
)
def count_padding(lengths: Any, size: Any) -> Any:
    """A batch is a rectangle, and whatever is not a token in it is padding."""
    batches = [lengths[start : start + size] for start in range(0, len(lengths), size)]
    return sum(max(batch) * len(batch) - sum(batch) for batch in batches)


@count_padding.mistake("This pads everything to the longest row of all. Each batch has its own.")
def _one_width(lengths: Any, size: Any) -> Any:
    return max(lengths, default=0) * len(lengths) - sum(lengths)


@count_padding.mistake("This counts the last batch as full. It has only the rows that are left.")
def _full_last_batch(lengths: Any, size: Any) -> Any:
    batches = [lengths[start : start + size] for start in range(0, len(lengths), size)]
    return sum(max(batch) * size - sum(batch) for batch in batches)


@exercise(
    "interleave-by-hand",
    task="Return `text.interleave_keys(a, b)` for Python integers of any size, without calling it.",
    cases=lambda make: [(1, 0), (0, 1), (0, 0), (3, 5), (2, 7), (98, 12), (70_000, 3), (5, 2**70)],
    expected=lambda a, b: 2 * int(f"{a:b}", 4) + int(f"{b:b}", 4),
    hints=(
        "Bit `i` of `b` moves to place `2 * i`, and bit `i` of `a` to the place above that.",
        "`(a >> i) & 1` is bit `i` of `a`, and `<<` moves it. Loop up to `max(a, b).bit_length()`.",
    ),
    forbidden=("text.interleave_keys",),
)
def interleave(a: Any, b: Any) -> Any:
    """Each bit moves to twice its place, which leaves a gap for the other number's bit."""
    key = 0
    for i in range(max(a, b).bit_length()):
        key |= ((a >> i) & 1) << (2 * i + 1) | ((b >> i) & 1) << (2 * i)
    return key


@interleave.mistake("The two are swapped: in each pair of bits, that of `a` is the higher.")
def _swapped(a: Any, b: Any) -> Any:
    return 2 * int(f"{b:b}", 4) + int(f"{a:b}", 4)


@interleave.mistake("This keeps only 16 bits of each, so large lengths collide.")
def _sixteen_bits(a: Any, b: Any) -> Any:
    return 2 * int(f"{a % 2**16:b}", 4) + int(f"{b % 2**16:b}", 4)


def _padded(values: Any, splits: Any) -> Any:
    rows = [values[start:stop].tolist() for start, stop in pairwise(splits)]
    return _vector([row + [-1] * (max(map(len, rows)) - len(row)) for row in rows])


@exercise(
    "pad-by-hand",
    task="Pad a ragged buffer with -1, as `to_tensor(-1)` would, without making a ragged tensor.",
    cases=lambda make: [
        (make.distinct(sum(lengths)) - 2, _vector(np.cumsum([0, *lengths])))
        for lengths in [*_LENGTHS, (1, 0)]
    ],
    expected=_padded,
    hints=(
        "Cell (i, j) comes from `values[splits[i] + j]`, if that is before `splits[i + 1]`.",
        "Broadcast those places into a matrix. Keep them in range for `tl.gather`, then use `tl.where`.",
    ),
    forbidden=(
        "RaggedTensor.to_tensor",
        "RaggedTensor.from_row_splits",
        "RaggedTensor.from_row_lengths",
        "ragged.constant",
    ),
)
def pad_rows(values: Any, splits: Any) -> Any:
    """A column of starts plus a row of offsets gives every cell's place in the buffer. Places past
    a row's end belong to the next row, or to nothing, so they are replaced."""
    starts, ends = splits[:-1, None], splits[1:, None]
    places = starts + tl.range(tl.reduce_max(ends - starts))
    real = places < ends
    return tl.where(real, tl.gather(values, tl.where(real, places, 0)), -1)


@pad_rows.mistake("The short rows run on into the rows after them. Replace those cells with -1.")
def _runs_on(values: Any, splits: Any) -> Any:
    places = splits[:-1, None] + tl.range(tl.reduce_max(splits[1:] - splits[:-1]))
    return tl.gather(tl.concat([values, [-1]], 0), tl.minimum(places, len(values)))


@exercise(
    "pack-a-batch",
    task="Pack a padded batch whose longest row is first: its real values, a time step at a time.",
    cases=lambda make: [
        (make.distinct(len(lengths), lengths[0]) - 1, _vector(lengths))
        for lengths in [(2, 1), (1,), (3, 3), (4, 2, 2, 1)]
    ],
    expected=lambda padded, lengths: np.concatenate(
        [padded[: (lengths > step).sum(), step] for step in range(padded.shape[1])]
    ),
    hints=(
        "A time step is a column. `tl.boolean_mask` keeps the real cells, but reads along rows.",
        "Transpose both the batch and `tl.sequence_mask(lengths)` first.",
    ),
)
def pack(padded: Any, lengths: Any) -> Any:
    """Transposed, each time step is a row, and the mask picks the sentences that are still going."""
    return tl.boolean_mask(tl.transpose(padded), tl.transpose(tl.sequence_mask(lengths)))


@pack.mistake("This goes a sentence at a time, which is the ragged buffer. Go down the columns.")
def _by_rows(padded: Any, lengths: Any) -> Any:
    return tl.boolean_mask(padded, tl.sequence_mask(lengths))
