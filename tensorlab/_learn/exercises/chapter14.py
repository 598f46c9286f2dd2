"""Einsum, and attention over padded batches."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands
from tensorlab._learn.exercises.authoring import Array, Make, exercise
from tensorlab._learn.exercises.single_elements import one_at_a_time


def _softmax(scores: Array) -> Array:
    scores = scores.astype(np.float64)
    return np.asarray(np.exp(scores - np.logaddexp.reduce(scores)), np.float32)


@exercise(
    "einsum-row-dots",
    task="With `tl.einsum`, return the dot product of each row of `a` with the same row of `b`.",
    cases=lambda make: [
        (make.ints(*shape), make.ints(*shape)) for shape in [(2, 3), (1, 1), (3, 3), (0, 2), (4, 1)]
    ],
    expected=lambda a, b: (a * b).sum(1, np.int32),
    hints=(
        "Both matrices are read at the same place, so both get the same two letters.",
        "Keep the rows' letter after the arrow, and leave out the columns'.",
    ),
    required=("einsum",),
)
def row_dots(a: Any, b: Any) -> Any:
    """`i` stays, so each row has a result of its own. `j` goes, so it is summed over."""
    return tl.einsum("ij,ij->i", a, b)


@row_dots.mistake("This pairs every row with every row. Use one letter for the rows of both.")
def _all_pairs(a: Any, b: Any) -> Any:
    return tl.einsum("ij,kj->ik", a, b)


@row_dots.mistake("This sums down the columns. The letter that you leave out is the one summed.")
def _column_dots(a: Any, b: Any) -> Any:
    return tl.einsum("ij,ij->j", a, b)


@exercise(
    "einsum-mix-channels",
    task="With `tl.einsum`, multiply each pixel of the NHWC `images` by the matrix `mix`, which has "
    "a row for each old channel, and return the result as NCHW.",
    cases=lambda make: [
        (make.ints(*shape, low=0), make.ints(shape[-1], new, low=-2, high=3))
        for shape, new in [
            ((1, 1, 2, 3), 2),
            ((1, 1, 1, 1), 1),
            ((2, 2, 2, 2), 2),
            ((2, 3, 4, 3), 5),
        ]
    ],
    expected=lambda images, mix: np.moveaxis(images @ mix, -1, 1),
    hints=(
        "Call the images `nhwc`. The old channels and the new ones need different letters.",
        "If `mix` is `cd`, then `c` is summed over, and `d` takes the second place in the result.",
    ),
    required=("einsum",),
)
def mix_channels(images: Any, mix: Any) -> Any:
    """One equation does a product and a transpose: the order after the arrow is yours to choose."""
    return tl.einsum("nhwc,cd->ndhw", images, mix)


@mix_channels.mistake("The channels are still last. Put their letter second after the arrow.")
def _channels_last(images: Any, mix: Any) -> Any:
    return tl.einsum("nhwc,cd->nhwd", images, mix)


@exercise(
    "einsum-shape",
    task="Return the shape of an einsum's result as a tuple, from its `equation` and the list of "
    "its inputs' `shapes`, without calling any `einsum`.",
    cases=lambda make: [
        ("ij->ji", [(2, 3)]),
        ("ij,jk->ik", [(2, 3), (3, 4)]),
        ("i,i->", [(5,), (5,)]),
        ("ii->i", [(3, 3)]),
        ("bid,bjd->bji", [(2, 1, 4), (2, 0, 4)]),
        ("x,yz,w->zwx", [(2,), (3, 4), (5,)]),
    ],
    expected=lambda equation, shapes: np.einsum(equation, *map(np.zeros, shapes)).shape,
    hints=(
        'Split the equation at `"->"`, and its left side at `","`.',
        "Zip each input's letters with its shape into one dict, and look the result's letters up.",
    ),
    forbidden=("einsum",),
)
def result_shape(equation: Any, shapes: Any) -> Any:
    """A letter has one size wherever it stands, so a dict from letters to sizes says it all."""
    inputs, result = equation.split("->")
    sizes = {}
    for letters, shape in zip(inputs.split(","), shapes, strict=True):
        for axis, letter in enumerate(letters):
            sizes[letter] = shape[axis]
    return tuple(sizes[letter] for letter in result)


@result_shape.mistake("The sizes must come in the order of the letters after the arrow.")
def _in_order_of_inputs(equation: Any, shapes: Any) -> Any:
    inputs, result = equation.split("->")
    sizes = dict(zip(inputs.replace(",", ""), sum(shapes, ()), strict=True))
    return tuple(size for letter, size in sizes.items() if letter in result)


def _bilinear_case(make: Make, count: int, rows: int, columns: int) -> tuple[Array, ...]:
    shapes = [(count, rows), (rows, columns), (count, columns)]
    return tuple(make.floats(*shape, low=1, high=4, dtype=np.float64) for shape in shapes)


@exercise(
    "einsum-as-loops",
    task='Write the loops that "bi,ij,bj->b" stands for, on NumPy arrays. NumPy may make the '
    "result, and may not multiply or add up whole arrays.",
    cases=lambda make: [
        _bilinear_case(make, *sizes) for sizes in [(2, 2, 3), (1, 1, 1), (0, 2, 1), (4, 3, 3)]
    ],
    expected=lambda x, w, y: (x @ w * y).sum(1),
    hints=(
        "There are three letters, so three loops. Start from `np.zeros(len(x))`.",
        "Copy the equation: `out[b] += x[b, i] * w[i, j] * y[b, j]`.",
    ),
    tensors=False,
    forbidden=("einsum", "matmul", "tensordot", "reduce_sum"),
    demands=(one_at_a_time(lambda: (np.ones((2, 2)),) * 3),),
)
def bilinear(x: Any, w: Any, y: Any) -> Any:
    """One loop for each letter, and one line that repeats the equation. This is the *bilinear*
    score of attention: `w` lets it compare vectors of different lengths."""
    out = np.zeros(len(x))
    for b in range(len(x)):
        for i in range(w.shape[0]):
            for j in range(w.shape[1]):
                out[b] += x[b, i] * w[i, j] * y[b, j]
    return out


@bilinear.mistake("Each product replaces the one before. Add them up, with `+=`.")
def _last_product(x: Any, w: Any, y: Any) -> Any:
    return x[:, -1] * w[-1, -1] * y[:, -1]


@exercise(
    "einsum-by-matmul",
    task='Return what "bij,bid->bjd" gives, with `tl.matmul` or `@`, and with no einsum or loop.',
    cases=lambda make: [
        (make.ints(b, i, j), make.ints(b, i, d))
        for b, i, j, d in [(1, 2, 3, 1), (1, 1, 1, 1), (2, 2, 2, 2), (0, 1, 2, 3), (3, 4, 2, 5)]
    ],
    expected=lambda weights, values: np.einsum("bij,bid->bjd", weights, values),
    hints=(
        "`matmul` sums over the last axis of its first input. Which letter is summed here?",
        "Swap the last two axes of `weights`, and leave the batch where it is.",
    ),
    forbidden=("einsum",),
    required=("matmul",),
    demands=(demands.no_loop(lambda n: (tl.ones([n, n, n]),) * 2),),
)
def read_backwards(weights: Any, values: Any) -> Any:
    """`matmul` is "bji,bid->bjd", so one transpose makes it fit. `tl.einsum` does just this."""
    return tl.matmul(weights, values, transpose_a=True)


@read_backwards.mistake("This sums over `j`, the last axis of `weights`. The summed letter is `i`.")
def _not_transposed(weights: Any, values: Any) -> Any:
    return tl.matmul(weights, values)


def _masked_cases(make: Make) -> list[tuple[Array, Array]]:
    given = [
        ([[1, 2, 5], [0, 1, 3]], [2, 3]),
        ([[-3]], [1]),
        ([[1000, 1001, 0], [-1000, -1002, 0]], [2, 2]),
        ([[500, -500, 499], [2, 1, 900]], [3, 2]),
        (make.floats(4, 5), [1, 4, 2, 3]),
    ]
    return [
        (np.array(scores, np.float32), np.array(lengths, np.int32)) for scores, lengths in given
    ]


def _masked_rows(scores: Array, lengths: Array) -> Array:
    out = np.zeros_like(scores)
    for row, length in enumerate(lengths):
        out[row, :length] = _softmax(scores[row, :length])
    return out


@exercise(
    "masked-softmax",
    task="Return the softmax of each row's first `lengths[i]` scores, with 0 for the padding, "
    "without `tl.nn.softmax` or `tl.nn.log_softmax`.",
    cases=_masked_cases,
    expected=_masked_rows,
    hints=(
        'Swap the padding for `float("-inf")` first. Its `exp` is exactly 0.',
        "Take each row's maximum off before `tl.exp`, with `keepdims=True`, or large scores overflow.",
    ),
    forbidden=("nn.softmax", "nn.log_softmax"),
)
def masked_softmax(scores: Any, lengths: Any) -> Any:
    """The mask comes first, so that the peak is a real score. After that no power is above 1,
    and one of them is exactly 1, so the total can be neither infinite nor 0."""
    mask = tl.sequence_mask(lengths, scores.shape[1])
    scores = tl.where(mask, scores, float("-inf"))
    powers = tl.exp(scores - tl.reduce_max(scores, 1, keepdims=True))
    return powers / tl.reduce_sum(powers, 1, keepdims=True)


@masked_softmax.mistake("`exp` of a large score is infinite. Take the row's maximum off first.")
def _overflowing(scores: Any, lengths: Any) -> Any:
    powers = tl.where(tl.sequence_mask(lengths, scores.shape[1]), tl.exp(scores), 0.0)
    return powers / tl.reduce_sum(powers, 1, keepdims=True)


@masked_softmax.mistake("The padding took its share before it was zeroed. Mask the scores first.")
def _masked_afterwards(scores: Any, lengths: Any) -> Any:
    return tl.where(tl.sequence_mask(lengths, scores.shape[1]), tl.nn.softmax(scores), 0.0)


def _looking_back(x: Array) -> Array:
    out = np.zeros_like(x)
    for b, i in np.ndindex(x.shape[:2]):
        seen = x[b, : i + 1]
        out[b, i] = _softmax(seen @ x[b, i]) @ seen
    return out


@exercise(
    "causal-attention",
    task="Let each token of `x` attend to itself and to the tokens before it in its line, with no "
    "loop. The vectors of `x` are the queries, the keys and the values.",
    cases=lambda make: [
        make.floats(*shape, low=-1, high=1)
        for shape in [(1, 3, 2), (1, 1, 1), (2, 2, 2), (3, 5, 4)]
    ],
    expected=_looking_back,
    hints=(
        'The scores are `"bid,bjd->bij"` of `x` with itself. Token `i` may see `j` if `j <= i`.',
        "With `places = tl.range(x.shape[1])`, the mask is `places[:, None] >= places`.",
    ),
    demands=(demands.no_loop(lambda n: (tl.ones([n, n, 2]),)),),
)
def look_back(x: Any) -> Any:
    """Only the mask is new: a triangle, which broadcasts over the batch. With it, a language model
    learns to predict every next token of a line at once, and cannot peep at any of them."""
    places = tl.range(x.shape[1])
    scores = tl.einsum("bid,bjd->bij", x, x)
    weights = tl.nn.softmax(tl.where(places[:, None] >= places, scores, float("-inf")))
    return tl.einsum("bij,bjd->bid", weights, x)


@look_back.mistake("Every token sees the whole line, and so its future. Mask those with `j > i`.")
def _unmasked(x: Any) -> Any:
    return tl.nn.softmax(tl.einsum("bid,bjd->bij", x, x)) @ x


@look_back.mistake("The triangle is the wrong way up: each token sees those after it.")
def _looking_ahead(x: Any) -> Any:
    return look_back.solution(x[:, ::-1])[:, ::-1]


def _summary_cases(make: Make) -> list[tuple[Array, ...]]:
    cases: list[tuple[Array, ...]] = []
    for rows, columns, word_counts, character_counts in [
        (3, 3, [2], [2]),
        (1, 1, [1], [1]),
        (2, 2, [2, 1], [1, 2]),
        (4, 5, [4, 2, 3], [2, 5, 3]),
    ]:
        word_mask = np.arange(rows) < np.array(word_counts)[:, None]
        character_mask = np.arange(columns) < np.array(character_counts)[:, None]
        real = word_mask[:, :, None] & character_mask[:, None, :]
        # Padding outscores every real pair, and so does a padding score that was set to 0.
        scores = np.where(real, make.floats(*real.shape, low=-3, high=0), np.float32(2))
        cases.append((scores, make.floats(*word_mask.shape, 2), word_mask, character_mask))
    return cases


def _summaries(scores: Array, words: Array, word_mask: Array, character_mask: Array) -> Array:
    lines = zip(scores, words, word_mask, character_mask, strict=True)
    return np.array(
        [
            _softmax(grid[rows][:, columns].max(1)) @ line[rows]
            for grid, line, rows, columns in lines
        ]
    )


@exercise(
    "bidaf-summary",
    task="Give each word its best score with any real character. Return each line's mean word "
    "vector, weighted by the softmax of those over its real words.",
    cases=_summary_cases,
    expected=_summaries,
    hints=(
        "There are two masks to apply: the characters' before the maximum, and the words' after it.",
        'The weights have the letters `bi`, so the last step is `"bi,bid->bd"`.',
    ),
)
def summarise(scores: Any, words: Any, word_mask: Any, character_mask: Any) -> Any:
    """Each reduction needs the mask of the axis that it runs along: the characters' for the
    maximum, and the words' for the softmax."""
    best = tl.reduce_max(tl.where(character_mask[:, None, :], scores, float("-inf")), 2)
    weights = tl.nn.softmax(tl.where(word_mask, best, float("-inf")))
    return tl.einsum("bi,bid->bd", weights, words)


@summarise.mistake("A word's best score can be with the padding. Mask before the maximum too.")
def _any_character(scores: Any, words: Any, word_mask: Any, character_mask: Any) -> Any:
    return summarise.solution(scores, words, word_mask, tl.ones_like(character_mask))


@summarise.mistake("The padding among the words gets weight. Mask before the softmax too.")
def _any_word(scores: Any, words: Any, word_mask: Any, character_mask: Any) -> Any:
    return summarise.solution(scores, words, tl.ones_like(word_mask), character_mask)
