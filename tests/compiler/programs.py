"""Seeded random programs, for any library with TensorFlow's API."""

import math
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

import tensorlab as tl
from tensorlab._core.op import MAKEUPS, Kind

DTYPES = ["float32"] * 6 + ["float64", "int32"] * 2
DTYPES += ["int8", "uint8", "int16", "uint16", "uint32", "int64", "uint64", "bool", "complex64"]
DTYPES += ["complex128", "float16"]
# Every public function that stands for an elementwise op with a scalar function.
ELEMENTWISE = {
    f"{prefix}{name}": 1 + (makeup.own.family == "binary")
    for prefix, module in (("math.", tl.math), ("nn.", tl.nn))
    for name in module.__all__
    if (makeup := MAKEUPS.get(getattr(module, name))) and makeup.own and name != "add_n"
    if makeup.own.kind is Kind.ELEMENTWISE and makeup.own.family in ("unary", "binary")
}
# These round as IEEE says, or not at all, so any two right implementations give the same bits.
EXACT = ("add", "subtract", "multiply", "negative", "abs", "maximum", "minimum", "relu", "square")
# These magnify no error, so they may take what has been rounded in two ways.
STABLE = ("add", "subtract", "negative", "abs", "maximum", "minimum", "relu", "tanh", "sigmoid")
REDUCTIONS = ["sum", "sum", "mean", "max", "min", "prod", "any", "all"]


@dataclass
class Program:
    arrays: list
    steps: list = field(default_factory=list)  # Each is a function of the library and of operands.
    outputs: list = field(default_factory=list)
    exact: list = field(default_factory=list)  # Of each value: whether no rounding can differ.
    scale: float = 1  # The largest magnitude that was rounded on the way.
    roughest: str = "float64"

    def function(self, tf):
        def program(*inputs):
            values = list(inputs)
            for step, operands in self.steps:
                values.append(step(tf, *(values[each] for each in operands)))
            return [values[each] for each in self.outputs]

        return program

    def check(self, got, expected):
        error = self.scale * {"float16": 2e-2, "float32": 2e-5, "float64": 1e-12}[self.roughest]
        for at, ours, theirs in zip(self.outputs, got, expected, strict=True):
            ours, theirs = np.asarray(ours), np.asarray(theirs)
            assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            if self.exact[at]:
                np.testing.assert_array_equal(ours, theirs)
            else:
                np.testing.assert_allclose(ours, theirs, rtol=0, atol=error)


def random_program(seed, length=12, longest=5, dtypes=DTYPES, may_fail=True, finite=False):
    """Steps are drawn, and kept if they run eagerly. If only the values fail one, it comes last."""
    rng = np.random.default_rng(seed)
    draw = _Draw(rng, longest, dtypes)
    shape, dtype = draw.shape(), draw.choice(dtypes)
    shapes = [shape, shape, draw.shrunk(shape), draw.shrunk(shape)]
    arrays = [draw.array(each, dtype) for each in shapes] + [draw.array(shape, "bool")]
    if finite:
        arrays = [np.asarray(np.where(abs(x) < 100, x, 1), x.dtype) for x in arrays]
    program, values = Program(arrays, exact=[True] * len(arrays)), list(map(tl.constant, arrays))
    for _ in range(length * 8):
        operands = [draw.recent(len(values)), *rng.integers(0, len(values), 2).tolist()]
        x, y, _ = (values[each] for each in operands)
        is_exact = all(program.exact[each] for each in operands[:2])
        step, count, keeps_exact = draw.step(x, y, is_exact)
        try:
            result = step(tl, *(values[each] for each in operands[:count]))
        except (tl.errors.OpError, TypeError, ValueError) as error:
            causes = ("division by zero", "negative power", "valid range", "not in [", "bounds")
            if may_fail and any(each in str(error) for each in causes) and rng.random() < 0.1:
                program.steps.append((step, operands[:count]))
                program.outputs = [len(values)]
                return program
            continue
        array = np.asarray(result)
        is_exact = all(program.exact[each] for each in operands[:count])
        is_exact &= keeps_exact or array.dtype.kind not in "fc"
        if array.size > 20 * longest**3 or not (is_exact or np.all(abs(array) < 1e4)):
            continue
        if not is_exact:
            inputs = [np.asarray(values[each]) for each in operands[:count]]
            if not all(np.all(abs(each) < 1e4) for each in inputs):
                continue
            program.scale = max(program.scale, *(abs(a).max(initial=0) for a in (array, *inputs)))
            real = np.finfo(array.dtype).dtype.name
            program.roughest = min(program.roughest, real)
        program.steps.append((step, operands[:count]))
        program.exact.append(is_exact)
        values.append(result)
        if len(program.steps) == length:
            break
    used = {each for _, operands in program.steps for each in operands}
    made = range(len(arrays), len(values))
    program.outputs = [each for each in made if each not in used or rng.random() < 0.1]
    return program


class _Draw:
    def __init__(self, rng, longest, dtypes):
        self.rng, self.longest, self.dtypes = rng, longest, dtypes

    def choice(self, options):
        return options[self.rng.integers(len(options))]

    def below(self, limit):
        return int(self.rng.integers(max(limit, 1)))

    def recent(self, count):
        return max(count - int(self.rng.geometric(0.5)), 0)

    def shape(self):
        sizes = [self.longest, self.longest, 2, 3, 4] * 8 + [1, 1, 1, 1, 0]
        return tuple(self.choice(sizes) for _ in range(self.choice([0, 1, 2, 2, 2, 2, 3, 3])))

    def shrunk(self, shape):
        return tuple(self.choice([size, size, 1]) for size in shape[self.below(len(shape) + 1) :])

    def array(self, shape, dtype):
        rng, kind = self.rng, np.dtype(dtype).kind
        if kind in "iu" and rng.random() < 0.5:
            ends = np.iinfo(dtype)
            edges = np.array([ends.min, ends.max, ends.max - 1, 1, 2, ends.max // 3], dtype)
            return np.asarray(rng.choice(edges, shape), dtype)
        values = rng.normal(0, 2, shape) + (1j * rng.normal(0, 2, shape) if kind == "c" else 0)
        if kind == "f" and rng.random() < 0.15:
            odd = rng.choice([np.nan, np.inf, -np.inf, 0, 1e30], shape)
            with np.errstate(over="ignore"):
                return np.where(rng.random(shape) < 0.15, odd, values).astype(dtype)
        return np.asarray(
            values > 0 if kind == "b" else abs(values) if kind == "u" else values, dtype
        )

    def step(self, x, y, is_exact):
        """A function of the library and some operands, their count, and whether it keeps bits."""
        makers = [self.elementwise] * 6 + [self.reduction] * 2 + [self.move] * 4 + [self.other] * 2
        return self.choice(makers)(tuple(x.shape), x.dtype, is_exact)

    def elementwise(self, shape, dtype, is_exact):
        if is_exact and self.rng.random() < 0.15:
            to = self.choice(self.dtypes)
            return lambda tf, x: tf.cast(x, to), 1, True
        common = [f"math.{each}" for each in ("add", "subtract", "multiply")]
        stable = [name for name in ELEMENTWISE if name.partition(".")[2] in STABLE]
        name = self.choice(self.choice([sorted(ELEMENTWISE), common]) if is_exact else stable)
        keeps, op = name.partition(".")[2] in EXACT and not dtype.is_complex, attrgetter(name)
        if ELEMENTWISE[name] == 2 and self.rng.random() < 0.3:
            number = np.array(self.choice([2, 3, 1, 0.5, -1, 0, 7])).astype(dtype.name)
            return lambda tf, x: op(tf)(x, tf.constant(number)), 1, keeps
        return lambda tf, *operands: op(tf)(*operands), ELEMENTWISE[name], keeps

    def reduction(self, shape, dtype, is_exact):
        name = self.choice(REDUCTIONS if is_exact else ["max", "min", "mean"])
        axes = [axis for axis in range(len(shape)) if self.rng.random() < 0.5]
        axes, keep = self.choice([axes, axes, [-1], None]), self.rng.random() < 0.6
        return lambda tf, x: getattr(tf, f"reduce_{name}")(x, axes, keep), 1, name in ("max", "min")

    def move(self, shape, dtype, is_exact):
        rng, rank, axis = self.rng, len(shape), self.below(len(shape))
        order, size = rng.permutation(rank).tolist(), math.prod(shape)
        first = self.choice([n for n in range(1, 13) if size % n == 0])
        ranges = [slice(None), slice(None), slice(1, None), slice(None, -1), slice(None, None, -1)]
        key = tuple(
            self.choice([*ranges, slice(None, None, 2), self.below(n), None]) for n in shape
        )
        margins, times = rng.integers(0, 3, (rank, 2)).tolist(), rng.integers(1, 3, rank).tolist()
        length = shape[axis] if shape else 1
        cut, which = self.below(length + 1), self.below(2)
        unary = [
            lambda tf, x: tf.transpose(x, order),
            lambda tf, x: tf.reshape(x, [first, -1]),
            lambda tf, x: tf.reshape(x, shape[::-1]),
            lambda tf, x: x[key],
            lambda tf, x: x[key],
            lambda tf, x: tf.expand_dims(x, axis),
            lambda tf, x: tf.reverse(x, [axis]),
            lambda tf, x: tf.tile(x, times),
            lambda tf, x: tf.broadcast_to(x, (2, *shape)),
            lambda tf, x: tf.pad(x, margins) if rank else x,
            lambda tf, x: tf.split(x, [cut, length - cut], axis)[which],
            lambda tf, x: tf.unstack(x, axis=axis)[cut - 1] if length else x,
            lambda tf, x: tf.zeros_like(x),
            lambda tf, x: tf.reshape(x, tf.stack([tf.size(x), 1])),
        ]
        binary = [
            lambda tf, x, y: tf.concat([x, y], axis),
            lambda tf, x, y: tf.stack([x, y, x], axis - 1),
        ]
        step = self.choice(unary + binary * 2)
        return step, 1 + (step in binary), True

    def other(self, shape, dtype, is_exact):
        axis = self.below(len(shape))
        length, classes = (shape[axis], shape[-1]) if shape else (1, 1)
        picks = self.rng.integers(0, max(length, 1) + (self.rng.random() < 0.1), self.shape()[:2])
        labels = self.rng.integers(0, max(classes, 1) + (self.rng.random() < 0.1), shape[:-1])

        def gradient(tf, x, y):
            with tf.GradientTape() as tape:
                tape.watch(x)
                out = tf.reduce_mean(tf.tanh(x + y)[..., 1:], -1)
            return tf.convert_to_tensor(tape.gradient(out, x))

        options = [
            (lambda tf, mask, x, y: tf.where(mask, x, y), 3, True),
            (lambda tf, x, y: tf.add_n([x, y, x]), 2, False),
            (lambda tf, x: tf.gather(x, picks, axis=axis), 1, True),
            (lambda tf, x: tf.one_hot(x, 3, axis=axis), 1, True),
            (lambda tf, x: tf.nn.softmax(x, axis), 1, False),
            (lambda tf, x: tf.nn.log_softmax(x, axis), 1, False),
            (lambda tf, x: tf.nn.sparse_softmax_cross_entropy_with_logits(labels, x), 1, False),
            (lambda tf, x: tf.cumsum(x, axis), 1, False),
        ]
        if dtype.is_floating:
            options.append((gradient, 2, False))
        if is_exact:
            flags = [bool(each) for each in self.rng.integers(0, 2, 2)]
            options += [
                (lambda tf, x, y: tf.matmul(x, y, *flags), 2, False),
                (lambda tf, x: tf.matmul(x, x, flags[0], not flags[0]), 1, False),
                (lambda tf, x, y: tf.where(x > y, x, y), 2, True),
                (lambda tf, x, y: x[tf.cast(tf.reduce_any(y > 0), "int32") - 1], 2, True),
                (lambda tf, x, y: x[..., 1:, tf.cast(tf.reduce_max(y), "int64")], 2, True),
                (lambda tf, x, y: tf.gather(x, y, axis=axis), 2, True),
            ]
        return self.choice(options)


def every_elementwise_op(dtype):
    """A function that applies each op that takes this dtype, and casts to every other."""
    one, taken = tl.ones([1], dtype), {}
    for name, count in ELEMENTWISE.items():
        with suppress(tl.errors.OpError, TypeError, ValueError):
            op = attrgetter(name)(tl)
            tl.function(op, autograph=False).get_concrete_function(*[one] * count)
            taken[op] = count

    def function(x, y):
        casts = [tl.cast(x, to) for to in sorted(set(DTYPES) - {"float16"})]
        return [op(*(x, y)[:count]) for op, count in taken.items()] + casts

    return function
