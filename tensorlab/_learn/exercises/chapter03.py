"""Random tensors.

Many ways of drawing are right, and each gives other numbers. So where an answer draws, its hook
tests what the numbers have to be like, and gives True if it finds no problem.
"""

import math
from collections import Counter
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import demands, randomness
from tensorlab._learn.exercises.authoring import Problem, exercise
from tensorlab._learn.exercises.comparing import describe
from tensorlab._learn.exercises.running import apart
from tensorlab._learn.exercises.under_ops import kernel_of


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


def _fair_die(answer: Any, count: int) -> bool:
    def roll(count: int = count) -> Any:
        return _values(answer(count), (count,), tl.int32)

    faces = np.unique(next(randomness.repeated(roll, 1))).tolist()
    if faces != [1, 2, 3, 4, 5, 6]:
        shown = str(faces) if len(faces) < 12 else f"{faces[0]} to {faces[-1]}"
        raise Problem(f"The faces that came up are {shown}, and should be 1 to 6.", shown)
    rolls = randomness.changing(roll)
    times = np.unique(rolls, return_counts=True)[1]
    if len(times) != 6 or not randomness.fits(times, 1 / 6):
        raise Problem(f"The die is loaded: the six faces came up {times} times.", "loaded")
    randomness.independent(rolls)
    if all(len(set(six)) == 6 for six in randomness.repeated(lambda: roll(6), 12)):
        raise Problem("Six rolls always show each face once. A real die repeats itself.", "dealt")
    return True


@exercise(
    "roll-dice",
    task="Return `count` random rolls of a fair die, as int32.",
    cases=lambda make: [3000, 6001, 4096],
    expected=lambda count: True,
    launch=_fair_die,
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


_BANDS = [-2.5, -2, -1, -0.5, 0, 0.5, 1, 2, 2.5]  # In standard deviations.
_BELL = np.diff([0, *((1 + math.erf(edge / math.sqrt(2))) / 2 for edge in _BANDS), 1])


def _normal_noise(answer: Any, x: Any, stddev: float) -> bool:
    def noise() -> Any:
        return _values(answer(x, stddev), x.shape, tl.float32).astype(float) - x.numpy()

    first = next(randomness.repeated(noise, 1))
    mean, spread = first.mean(), first.std()
    measured = f"What you added has a mean of {mean:.2f} and a spread of {spread:.2f}"
    if not abs(spread / stddev - 1) < 0.05 or abs(mean) > 0.07 * stddev:
        kind = "no spread" if spread < 1e-3 else "off centre" if abs(mean) > 0.2 else "spread"
        kind = "no tails" if kind == "spread" and 0.84 < spread / stddev < 0.92 else kind
        kind += " of 1" * bool(abs(spread - 1) < 0.05)
        raise Problem(f"{measured}. They should be 0 and {stddev}.", kind)
    both = randomness.changing(noise)
    randomness.independent(both)
    if not randomness.fits(np.bincount(np.digitize(both / stddev, _BANDS), minlength=10), _BELL):
        raise Problem(f"{measured}, but it does not follow the bell curve.", "shape of the noise")
    return True


@exercise(
    "add-noise",
    task="Add normal noise, with mean 0 and this `stddev`, to `x`: a random draw for each element.",
    cases=lambda make: [
        (make.floats(100, 120), 0.5),
        (make.floats(40, 100, 3), 2.0),
        (make.floats(12_000), 1.5),
    ],
    expected=lambda x, stddev: True,
    launch=_normal_noise,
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


def _same_draws(answer: Any, count: int) -> bool:
    def draw() -> Any:
        return _values(answer(count), (count,), tl.float32)

    # One call straight after another, and then others under other seeds.
    (first, second), (third, _) = randomness.repeated(lambda: (draw(), draw()), 2)
    for other in (second, third):
        if not np.array_equal(first, other):
            raise Problem(f"One call gave {first[:5]}, and the next gave {other[:5]}.", "unequal")
    if not 0 <= first.min() <= first.max() < 1:
        raise Problem(f"The numbers run from {first.min():g} to {first.max():g}.", "range")
    if count >= 1000:
        gaps = np.diff(np.sort(first))  # Between random draws, they vary as much as they are wide.
        even = randomness.fits(np.histogram(first, 5, (0, 1))[0], 1 / 5)
        if not even or not 0.7 < gaps.std() / gaps.mean() < 1.4:
            raise Problem("The numbers are not spread as random uniform draws are.", "not drawn")
        randomness.independent(first)
    return True


@exercise(
    "same-every-time",
    task="Return `count` random uniform numbers from 0 to 1, the same ones at every call.",
    cases=lambda make: [3, 1, 5, 4000],
    expected=lambda count: True,
    launch=_same_draws,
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


def _tossed_coins(answer: Any, x: Any, rate: float) -> bool:
    def dropped(x: Any = x) -> Any:
        result = _values(answer(x, rate), x.shape, tl.float32)
        if not np.all((result == 0) | (result == x.numpy())):
            raise Problem("Each element should either stay as it is or become 0.", "changed")
        return result == 0

    lost = next(randomness.repeated(dropped, 1))
    if not randomness.fits([lost.sum(), (~lost).sum()], [rate, 1 - rate]):
        share = lost.mean()
        kind = "the rest" if abs(share - (1 - rate)) < 0.03 else f"{share:.1f}"
        raise Problem(f"{share:.1%} of the elements became 0, and about {rate:.0%} should.", kind)
    if 0 < rate < 1:
        randomness.independent(randomness.changing(dropped))
        corner = x[(slice(4),) * x.ndim]
        if len({int(each.sum()) for each in randomness.repeated(lambda: dropped(corner), 40)}) == 1:
            raise Problem("The same number are dropped every time. Toss a coin for each.", "quota")
    return True


@exercise(
    "drop-at-random",
    task="Set each element of `x` to 0 at random, with chance `rate`, and leave the others alone.",
    cases=lambda make: [
        (make.floats(*shape) + np.float32(0.125), rate)
        for shape, rate in [((100, 120), 0.2), ((90, 130), 0.9), ((5000,), 0.0), ((60, 70), 1.0)]
    ],
    expected=lambda x, rate: True,
    launch=_tossed_coins,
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


def _order_given(answer: Any, examples: Any, labels: Any) -> tuple[int, ...]:
    result = answer(examples, labels)
    if not isinstance(result, tuple | list) or len(result) != 2:
        raise Problem("Return two tensors: the examples, and then the labels.", "count")
    rows, names = (
        _values(got, given.shape, given.dtype).tolist()
        for got, given in zip(result, (examples, labels), strict=True)
    )
    before = examples.numpy().tolist()
    if sorted(rows) != sorted(before):
        raise Problem("Each example should come back once, and unchanged.", "lost")
    order = [before.index(row) for row in rows]
    if names != labels.numpy()[order].tolist():
        raise Problem(
            f"The examples came back in the order {order}, but the labels came back as {names}.",
            "parted",
        )
    return tuple(order)


def _any_order(answer: Any, examples: Any, labels: Any) -> bool:
    count = len(labels)
    times = 400 if count == 4 else 12
    orders = Counter(randomness.repeated(lambda: _order_given(answer, examples, labels), times))
    if count > 1 and len(orders) == 1:
        raise Problem(
            f"Every call gives the order {list(*orders)}, so it is not random. Draw a new order at "
            "each call, and do not set the seed inside your function.",
            "fixed",
        )
    # The margins let a fair shuffle miss an order or two, or repeat one.
    if len(orders) < min(math.factorial(count), times) - 2:
        raise Problem(
            f"{times} calls gave only {len(orders)} different orders. Every order should have "
            "the same chance.",
            "few",
        )
    return True


@exercise(
    "shuffle-together",
    task="Return the examples and the labels in one random order, so that each row keeps its label.",
    cases=lambda make: [
        (make.distinct(n, 2, dtype=np.float32), labels)
        for n, labels in [
            (4, make.distinct(4)),
            (1, make.ints(1)),
            (9, make.ints(9)),
            (31, make.ints(31)),
        ]
    ],
    expected=lambda examples, labels: True,
    launch=_any_order,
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


def philox(counter: int, global_seed: int, op_seed: int) -> tuple[int, int, int, int]:
    """The notebook's function, which the solutions below call."""
    a, b, c, d = counter, 0, op_seed, 0
    key_0, key_1 = global_seed, 0
    for _ in range(10):
        high_a, low_a = divmod(a * 0xD2511F53, 2**32)
        high_c, low_c = divmod(c * 0xCD9E8D57, 2**32)
        a, b, c, d = high_c ^ b ^ key_0, low_c, high_a ^ d ^ key_1, low_a
        key_0, key_1 = (key_0 + 0x9E3779B9) % 2**32, (key_1 + 0xBB67AE85) % 2**32
    return a, b, c, d


def word(key: Any, lane: Any, counter: Any, i: int) -> int:
    """The notebook's too."""
    return philox(int(counter) + i // 4, int(key), int(lane))[i % 4]


def _second_call(global_seed: int, draw: Any) -> Any:
    """What the library's own kernel draws, once the counter has moved on from 0."""
    with apart():
        tl.random.set_seed(global_seed)
        draw()
        return draw().numpy()


def _under_uniform(
    answer: Any, global_seed: int, op_seed: int, shape: Any, minval: float, maxval: float
) -> Any:
    tl.random.set_seed(global_seed)
    tl.random.uniform(shape, seed=op_seed)  # So that the counter is not 0.
    with kernel_of(tl.random.uniform, answer):
        return tl.random.uniform(shape, minval, maxval, seed=op_seed)


@exercise(
    "uniform-kernel",
    task="Write the loop of `tl.random.uniform`. Element `i` of `out` is word `i` of the stream as "
    "a fraction, times `scale`, plus `shift`.",
    cases=lambda make: [
        (1234, 1, [3], 0.0, 1.0),
        (7, 2, [2, 3], -2.0, 2.0),
        (5, 9, [1], 10.0, 13.0),
        (5, 9, [0], 0.0, 1.0),
        (1, 1234, [3, 7], 1.0, 7.0),
    ],
    expected=lambda global_seed, op_seed, shape, low, high: _second_call(
        global_seed, lambda: tl.random.uniform(shape, low, high, seed=op_seed)
    ),
    hints=(
        "`word(key, lane, counter, i)` is a whole number of 32 bits. Keep the last 23 with `%`.",
        "What is left is less than `2**23`, so dividing by `2**23` gives a fraction from 0 to 1.",
    ),
    launch=_under_uniform,
    demands=(demands.own_loop(lambda n: (1, 2, 0, 1.0, 0.0, np.zeros(n))),),
    edition=2,
)
def uniform_kernel(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Any) -> None:
    """Nothing here is left to chance, so these are the library's own numbers, and TensorFlow's.
    Element `i` needs only word `i`: any core could fill any part of `out`.
    """
    for i in range(out.size):
        fraction = word(key, lane, counter, i) % 2**23 / 2**23
        out[i] = fraction * scale + shift


@uniform_kernel.mistake("Those are the fractions. Stretch them by `scale`, and add `shift`.")
def _fractions(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Any) -> None:
    for i in range(out.size):
        out[i] = word(key, lane, counter, i) % 2**23 / 2**23


@uniform_kernel.mistake(
    "That is fair too, but it reads all 32 bits. The library keeps the last 23."
)
def _whole_word(key: Any, lane: Any, counter: Any, scale: Any, shift: Any, out: Any) -> None:
    for i in range(out.size):
        out[i] = word(key, lane, counter, i) / 2**32 * scale + shift


def _under_shuffle(answer: Any, global_seed: int, op_seed: int, x: Any) -> Any:
    tl.random.set_seed(global_seed)
    tl.random.shuffle(x, seed=op_seed)  # So that the counter is not 0.
    with kernel_of(tl.random.shuffle, answer):
        try:
            return tl.random.shuffle(x, seed=op_seed)
        except tl.errors.InvalidArgumentError as error:
            raise Problem(f"Some cells of `out` are not row numbers: {error}", "rows") from None


@exercise(
    "shuffle-kernel",
    task="Write the loops of `tl.random.shuffle`. Fill the vector `out` with the row numbers 0, 1, "
    "2, ..., and shuffle them in place by Fisher-Yates, with word `i` of the stream for place `i`.",
    cases=lambda make: [
        (1234, 3, np.array([10, 20, 30, 40], np.int32)),
        *((seed, 1, make.distinct(seed)) for seed in (1, 2, 3, 5, 9, 12)),
        (1, 2, make.distinct(6, 2)),
    ],
    expected=lambda global_seed, op_seed, x: _second_call(
        global_seed, lambda: tl.random.shuffle(x, seed=op_seed)
    ),
    hints=(
        "Two loops, one after the other. The first writes `out[i] = i`.",
        "The second is exercise 7's, with `out` for `items` and `word(key, lane, counter, i)` for "
        "`words[i]`.",
    ),
    launch=_under_shuffle,
    demands=(demands.own_loop(lambda n: (1, 2, 0, np.zeros(n, int))),),
    edition=2,
)
def shuffle_kernel(key: Any, lane: Any, counter: Any, out: Any) -> None:
    """The kernel never sees the tensor. It only makes an order, and `gather` then moves each row
    once, however wide the rows are. Each swap depends on those before, so one core does them all.
    """
    for i in range(out.size):
        out[i] = i
    for i in range(out.size - 1):
        other = i + word(key, lane, counter, i) % (out.size - i)
        out[i], out[other] = out[other], out[i]


@shuffle_kernel.mistake("`out` does not start with the row numbers in it. Write them first.")
def _never_numbered(key: Any, lane: Any, counter: Any, out: Any) -> None:
    out[...] = out[::-1]


@shuffle_kernel.mistake("Each place swaps with itself or a later one, never with an earlier one.")
def _swapped_with_any(key: Any, lane: Any, counter: Any, out: Any) -> None:
    words = [word(key, lane, counter, i) for i in range(out.size - 1)]
    out[...] = _with_any_place(list(range(out.size)), words)
