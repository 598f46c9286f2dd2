"""Random tensors.

Many ways of drawing are right, and each gives other numbers. So where an answer draws, the checker
sets the global seed and compares what the numbers have to be like.
"""

import math
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises.authoring import Problem, exercise
from tensorlab._learn.exercises.comparing import describe


def _values(result: Any, shape: Any, dtype: Any) -> Any:
    if not isinstance(result, tl.Tensor):
        raise Problem(f"Return a tensor. You returned {describe(result)}.", "kind")
    if result.shape != shape:
        raise Problem(
            f"The result has shape {result.shape}, and should have {tuple(shape)}.", "shape"
        )
    if result.dtype != dtype:
        raise Problem(f"The result is {result.dtype.name}, and should be {dtype.name}.", "dtype")
    return result.numpy()


def _faces_seen(answer: Any, count: int) -> Any:
    tl.random.set_seed(count)
    faces, times = np.unique(_values(answer(count), (count,), tl.int32), return_counts=True)
    if times.max() > 1.6 * times.min():
        raise Problem(f"The die is loaded: faces {faces} came up {times} times.", "loaded")
    return tl.constant(faces)


@exercise(
    "roll-dice",
    task="Return `count` int32 rolls of a fair die. The checker looks at which faces come up.",
    cases=lambda make: [3000, 6001, 4096],
    expected=lambda count: np.arange(1, 7, dtype=np.int32),
    launch=_faces_seen,
    hints=(
        "`tl.random.uniform` draws integers if you give it `dtype=tl.int32` and a `maxval`.",
        "`minval` can come up, and `maxval` never does.",
    ),
)
def roll_dice(count: int) -> Any:
    """The range leaves out its upper end, as `range` does, so a `maxval` of 7 gives at most 6."""
    return tl.random.uniform([count], minval=1, maxval=7, dtype=tl.int32)


@roll_dice.mistake("A six never comes up. `maxval` itself is left out.")
def _no_six(count: int) -> Any:
    return tl.random.uniform([count], 1, 6, tl.int32)


@roll_dice.mistake("That die runs from 0 to 5. Give a `minval` too.")
def _from_zero(count: int) -> Any:
    return tl.random.uniform([count], 0, 6, tl.int32)


@roll_dice.mistake("Rounding gives 1 and 6 half the chance of the others. Draw integers directly.")
def _rounded(count: int) -> Any:
    return tl.cast(tl.random.uniform([count], 1, 6) + 0.5, tl.int32)


def _mean_and_spread(answer: Any, x: Any, stddev: float) -> Any:
    tl.random.set_seed(2)
    noise = _values(answer(x, stddev), x.shape, tl.float32) - x.numpy()
    return tl.constant(np.array([noise.mean(), noise.std()], np.float32))


@exercise(
    "add-noise",
    task="Add normal noise of this `stddev` to each element. The checker measures its mean and spread.",
    cases=lambda make: [
        (make.floats(200, 300), 0.5),
        (make.floats(40, 500, 3), 2.0),
        (make.floats(50_000), 1.5),
    ],
    expected=lambda x, stddev: np.array([0, stddev], np.float32),
    launch=_mean_and_spread,
    tolerance=0.04,
    hints=(
        "Every element needs a draw of its own, so the noise has the shape of `x`.",
        "`tl.random.normal(x.shape, stddev=...)`. Its second argument is the mean, so name the one you want.",
    ),
)
def add_noise(x: Any, stddev: float) -> Any:
    """One draw for each element, centred on 0 so that the picture is no brighter on the whole."""
    return x + tl.random.normal(x.shape, stddev=stddev)


@add_noise.mistake(
    "The spread is 0: one draw was added to every element. Draw in the shape of `x`."
)
def _one_draw(x: Any, stddev: float) -> Any:
    return x + tl.random.normal([], stddev=stddev)


@add_noise.mistake("The second argument of `normal` is the mean. Write `stddev=stddev`.")
def _as_the_mean(x: Any, stddev: float) -> Any:
    return x + tl.random.normal(x.shape, stddev)


@add_noise.mistake("The spread is 12% short, because `truncated_normal` has no tails.")
def _truncated(x: Any, stddev: float) -> Any:
    return x + tl.random.truncated_normal(x.shape, stddev=stddev)


def _called_twice(answer: Any, count: int) -> Any:
    tl.random.set_seed(3)
    first = _values(answer(count), (count,), tl.float32)
    if len(set(first)) < count or first.min() < 0 or first.max() >= 1:
        raise Problem("The numbers should be uniform draws from 0 to 1.", "not drawn")
    tl.random.uniform([1])
    second = _values(answer(count), (count,), tl.float32)
    if not np.array_equal(first, second):
        raise Problem(f"One call gave {first}, and the next gave {second}.", "unequal")
    return tl.constant(True)


@exercise(
    "same-every-time",
    task="Return `count` uniform numbers from 0 to 1, the same ones every time that you are called.",
    cases=lambda make: [3, 2, 5],
    expected=lambda count: np.array(True),
    launch=_called_twice,
    hints=(
        "An op seed chooses a stream, and each call moves along it.",
        "Only one function sends the streams back to their start. Call it inside yours.",
    ),
)
def same_every_time(count: int) -> Any:
    """`set_seed` restarts every stream, so the draw after it is always the same. It restarts
    everyone else's streams too, which is why real programs call it once, at the top.
    """
    tl.random.set_seed(1234)
    return tl.random.uniform([count])


@same_every_time.mistake("The stream moves on between calls, even with an op seed. Restart it.")
def _op_seed_alone(count: int) -> Any:
    return tl.random.uniform([count], seed=1234)


def _share_lost(answer: Any, x: Any, rate: float) -> Any:
    tl.random.set_seed(4)
    result = _values(answer(x, rate), x.shape, tl.float32)
    if not np.all((result == 0) | (result == x.numpy())):
        raise Problem("Each element should either stay as it is or become 0.", "changed")
    return tl.constant(np.float32((result == 0).mean()))


@exercise(
    "drop-at-random",
    task="Set each element of `x` to 0 with chance `rate`. The checker counts the share that you drop.",
    cases=lambda make: [(make.floats(100, 200, low=1), rate) for rate in (0.2, 0.9, 0.0, 1.0)],
    expected=lambda x, rate: np.array(rate, np.float32),
    launch=_share_lost,
    tolerance=0.02,
    hints=(
        "A uniform draw from 0 to 1 is below `rate` with chance `rate`.",
        "Compare `tl.random.uniform(x.shape)` with `rate`, cast the result to float32, and multiply.",
    ),
)
def drop_at_random(x: Any, rate: float) -> Any:
    """The comparison tosses a weighted coin for each element. This is the heart of dropout, which
    also divides by `1 - rate` to keep the average where it was.
    """
    keep = tl.random.uniform(x.shape) >= rate
    return x * tl.cast(keep, tl.float32)


@drop_at_random.mistake(
    "That keeps a share of `rate`, and should drop it. Turn the comparison round."
)
def _keeps_the_rate(x: Any, rate: float) -> Any:
    return x * tl.cast(tl.random.uniform(x.shape) < rate, tl.float32)


@drop_at_random.mistake("Only a uniform draw falls below `rate` with chance `rate`.")
def _from_the_bell(x: Any, rate: float) -> Any:
    return x * tl.cast(tl.random.normal(x.shape) >= rate, tl.float32)


def _sorted_back(answer: Any, examples: Any, labels: Any) -> Any:
    tl.random.set_seed(5)
    result = answer(examples, labels)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Problem("Return two tensors: the examples, and then the labels.", "count")
    rows, names = (
        _values(got, given.shape, given.dtype)
        for got, given in zip(result, (examples, labels), strict=True)
    )
    if np.array_equal(names, labels):
        raise Problem("The order has not changed.")
    order = np.argsort(names)
    if not np.array_equal(rows[order], examples):
        raise Problem(
            f"The labels came back as {names}, but the examples did not follow them.", "parted"
        )
    return tl.constant(names[order])


@exercise(
    "shuffle-together",
    task="Return the examples and the labels in one random order, so that each row keeps its label.",
    cases=lambda make: [
        (make.distinct(n, 2, dtype=np.float32), np.arange(n, dtype=np.int32) * 10)
        for n in (9, 12, 31)
    ],
    expected=lambda examples, labels: labels,
    launch=_sorted_back,
    hints=(
        "Two shuffles give two orders. Shuffle only once: the row numbers.",
        "`order = tl.random.shuffle(tl.range(len(labels)))`, then `tl.gather` each tensor by `order`.",
    ),
)
def shuffle_together(examples: Any, labels: Any) -> Any:
    """One random order, used twice. It serves any number of tensors, whatever their dtypes."""
    order = tl.random.shuffle(tl.range(len(labels)))
    return tl.gather(examples, order), tl.gather(labels, order)


@shuffle_together.mistake(
    "Each call to `shuffle` picks its own order. Pick one order, and use it twice."
)
def _separately(examples: Any, labels: Any) -> Any:
    return tl.random.shuffle(examples), tl.random.shuffle(labels)


def _bell_pair(u: Any, v: Any) -> Any:
    points = np.sqrt(-2 * np.log(u.astype(float))) * np.exp(2j * np.pi * v.astype(float))
    return points.real.astype(np.float32), points.imag.astype(np.float32)


@exercise(
    "box-muller",
    task="Return x and y of the points at distance sqrt(-2 log u), and `v` of a full turn from the x axis.",
    cases=lambda make: [
        tuple(make.ints(*shape, low=1, high=16, dtype=np.float32) / 16 for _ in "uv")
        for shape in [(3,), (1,), (2, 4), (0,)]
    ],
    expected=_bell_pair,
    hints=(
        "`tl.math.log`, `tl.sqrt`, `tl.cos` and `tl.sin` take whole tensors. A full turn is `2 * math.pi`.",
        "x is the distance times the cosine of the angle, and y is the distance times its sine.",
    ),
)
def box_muller(u: Any, v: Any) -> Any:
    """Two independent bell curves make a round cloud, so the angle is uniform; the logarithm thins
    the cloud out with distance at just the right rate. The real kernel also keeps `u` above 0.
    """
    distance = tl.sqrt(-2 * tl.math.log(u))
    angle = 2 * math.pi * v
    return distance * tl.cos(angle), distance * tl.sin(angle)


@box_muller.mistake("`v` is a share of a full turn. Multiply it by `2 * math.pi`.")
def _in_radians(u: Any, v: Any) -> Any:
    return _bell_pair(u.numpy(), v.numpy() / (2 * math.pi))


@box_muller.mistake("x and y are swapped: the cosine goes with x.")
def _sine_first(u: Any, v: Any) -> Any:
    return _bell_pair(u.numpy(), v.numpy())[::-1]


def _by_swaps(items: list[Any], words: list[int]) -> list[Any]:
    if len(items) < 2:
        return items
    pick, rest = words[0] % len(items), items[1:]
    if pick:
        rest[pick - 1] = items[0]
    return [items[pick], *_by_swaps(rest, words[1:])]


@exercise(
    "fisher-yates",
    task="Shuffle the list: place `i` swaps with the place `words[i] % (len(items) - i)` further on.",
    cases=lambda make: [
        (make.distinct(n).tolist(), make.ints(max(n - 1, 0), low=0, high=100).tolist())
        for n in (3, 4, 2, 1, 7, 12)
    ],
    expected=_by_swaps,
    tensors=False,
    hints=(
        "Loop over every place but the last. `a[i], a[j] = a[j], a[i]` swaps two items.",
        "The other place is `i + words[i] % (len(items) - i)`: this one, or any after it.",
    ),
)
def fisher_yates(items: list[Any], words: list[int]) -> list[Any]:
    """The first place has n choices, the next n - 1, and so on: one way to reach each order. With
    Philox's words, this is exactly `tl.random.shuffle`.
    """
    items = list(items)
    for i in range(len(items) - 1):
        other = i + words[i] % (len(items) - i)
        items[i], items[other] = items[other], items[i]
    return items


@fisher_yates.mistake(
    "Swapping with any place, the settled ones included, makes some orders likelier than others."
)
def _with_any_place(items: list[Any], words: list[int]) -> list[Any]:
    for i, word in enumerate(words):
        items[i], items[word % len(items)] = items[word % len(items)], items[i]
    return items


@fisher_yates.mistake("The remainder counts on from place `i`, not from the front. Add `i`.")
def _from_the_front(items: list[Any], words: list[int]) -> list[Any]:
    for i, word in enumerate(words):
        other = word % (len(items) - i)
        items[i], items[other] = items[other], items[i]
    return items
