"""Answers that break a task's words must fail, and honest ones in other styles must pass.

Each is the body of a function with the exercise's arguments.
"""

# ruff: noqa: E501

import inspect
import linecache
import math
import random
import textwrap

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as v1
from tensorlab import learn
from tensorlab._learn.exercises import answers, judging

SUMS = "t = np.zeros(x.shape[1], x.dtype)\n"
ENTRIES = "zip(s.indices.numpy(), s.values.numpy())"
IN_ORDER = "return tl.gather(examples, order), tl.gather(labels, order)"
OLD = "left, right = v1.split(1, 2, x)\nreturn v1.concat(0, [v1.mul(left, right), v1.neg(left)])"
EACH_CELL = "for k in range(cuda.grid(1), out.size, cuda.gridsize(1)):\n"
EACH_ROW = "for i in range(cuda.grid(1), len(out), cuda.gridsize(1)):\n"
EACH_ENTRY = (
    "out[:] = 0\nfor r in range(len(out)):\n    for i in range(pointers[r], pointers[r + 1]):\n"
)

WRONG = [
    ("range-kernel", "out[:] = start + np.arange(out.size) * delta", "loops yourself"),
    ("range-kernel", "out[:] = tl.range(out.size) * delta + start", "calls your kernel again"),
    ("range-kernel", "for i in range(out.size + 1):\n    out[i] = start + i * delta", "line 3"),
    ("range-kernel", "for i in range(1, out.size):\n    out[i] = start + i * delta", "unwritten"),
    ("shuffle-kernel", "for i in range(out.size):\n    out[i] = i + 1", "not row numbers"),
    ("from-dense-kernel", "out[:] = np.flatnonzero(mask)[:, None]", "wrong"),
    ("tuned-sparse-product", "for r, j in np.ndindex(out.shape):\n    out[r, j] = sum([values[i] * x[columns[i], j] for i in range(pointers[r], pointers[r + 1])])", "down a column"),
    ("one-hot-on-gpu", EACH_ROW + "    for k in range(out.shape[1]):\n        out[i, k] = ids[i] == k", "Neighbouring threads"),
    ("one-hot-on-gpu", EACH_CELL + "    out[k // out.shape[1], k % out.shape[1]] = 0\n" + EACH_ROW + "    if 0 <= ids[i] < out.shape[1]:\n        out[i, ids[i]] = 1", "Missing barrier"),
    ("straight-through", "return tl.round(x)", "Return two things"),
    ("safe-lengths", "n = tl.norm(x, axis=1)\nreturn n, lambda g: x * (g / (n + 1e-6))[:, None]", "wrong"),
    ("count-elements", "return len(tl.reshape(x, [-1]))", "elements themselves"),
    ("count-elements", "return len(np.asarray(x).flat)", "elements themselves"),
    ("set-one-element", "return tl.where(x == x[row, column], tl.constant(value, x.dtype), x)", "wrong"),
    ("fence-posts", "step = length / panels\nreturn tl.range(0.0, length + step, step)", "float step"),
    ("fence-posts", "return tl.range(0.0, length + 1e-9, length / panels)", "Not yet"),
    ("roll-dice", "return tl.range(count) % 6 + 1", "not random"),
    ("roll-dice", "return (tl.range(count) + random.randrange(1000)) % 6 + 1", "pattern"),
    ("roll-dice", "return tl.random.shuffle(tl.range(count) % 6 + 1)", "each face once"),
    ("roll-dice", "return tl.constant(np.sort(np.random.randint(1, 7, count)), tl.int32)", "pattern"),
    ("roll-dice", "tl.random.set_seed(0)\nreturn tl.random.uniform([count], 1, 7, tl.int32)", "seed"),
    ("add-noise", "return x + tl.random.uniform(x.shape, -1, 1) * 3**0.5 * stddev", "bell"),
    ("add-noise", "return x + tl.random.truncated_normal(x.shape, 0, stddev / 0.88)", "bell"),
    ("add-noise", "return x + tl.random.normal(x.shape[-1:], 0, stddev)", "Not yet"),
    ("same-every-time", "return tl.linspace(0.0, 0.999, count)", "not spread"),
    ("same-every-time", "return tl.cast(np.arange(count) * 0.6180339887 % 1, tl.float32)", "Not yet"),
    ("same-every-time", "tl.random.set_seed(1)\nreturn tl.random.uniform([count]) ** 2", "not spread"),
    ("drop-at-random", "n = np.arange(math.prod(x.shape)).reshape(x.shape)\nreturn x * (n % 10 >= rate * 10)", "not random"),
    ("drop-at-random", "return x * tl.cast(tl.random.uniform(x.shape[-1:]) >= rate, x.dtype)", "Not yet"),
    ("shuffle-together", "return examples[::-1], labels[::-1]", "not random"),
    ("shuffle-together", f"order = (tl.range(len(labels)) + random.randrange(99)) % len(labels)\n{IN_ORDER}", "different orders"),
    ("riffle", "return tl.constant([int(v) for pair in zip(a, b) for v in pair], tl.int32)", "loops"),
    ("riffle", "return tl.concat([a[:0], *map(tl.stack, zip(a, b))], 0)", "loops"),
    ("transpose-by-gather", "return tl.stack(tl.unstack(x), 1)", "`tl.gather`"),
    ("matmul-by-hand", "return tl.constant(a.numpy() @ b.numpy())", "operator @"),
    ("broadcast-shape", "return (np.empty(a) + np.empty(b)).shape", "NumPy"),
    ("broadcast-shape", "return (tl.fill(a, 0) + tl.fill(b, 0)).shape", "tensorlab"),
    ("prune", "return tl.sparse.retain(s, tl.abs(s.values) >= 3)", "wrong"),
    ("count-pairs", "m = np.zeros((size, size), np.int32)\nnp.add.at(m, tuple(pairs.numpy().T), 1)\nreturn tl.SparseTensor(np.argwhere(m), m[m != 0], m.shape)", "dense matrix"),
    ("sparse-times-vector", "return tl.reduce_sum(tl.scatter_nd(s.indices, s.values, s.shape) * x, 1)", "dense matrix"),
    ("sparse-times-vector", f"y = np.zeros(s.shape[0], np.float32)\nfor (i, j), v in {ENTRIES}:\n    y[i] += v * x.numpy()[j]\nreturn tl.constant(y)", "loops"),
    ("count-above-kernel", "return len(heights.ravel()[heights.ravel() > level])", "loops yourself"),
    ("column-sums-kernel", SUMS + "for j in range(x.shape[1]):\n    for i in range(x.shape[0]):\n        t[j] += x[i, j]\nreturn t", "slow order"),
    ("column-sums-kernel", SUMS + "for j, column in enumerate(x.T):\n    t[j] = sum(column)\nreturn t", "slow order"),
    ("steps-kernel", "out = np.zeros_like(x)\nout[:, 1:] = x[:, 1:] - x[:, :-1]\nreturn out", "loops yourself"),
    ("steps-kernel", "out = np.empty_like(x)\nfor j in range(1, x.shape[1]):\n    out[:, j] = x[:, j] - x[:, j - 1]\nreturn out", "`np.empty`"),
    ("slope-of-a-wave", "return tl.sin(x) + x * tl.sin(x + math.pi / 2)", "GradientTape"),
    ("mend-the-gradient", "return tl.reduce_mean(2 * (w * x - y) * x)", "GradientTape"),
    ("feed-and-fetch", "return values * values + 1", "wrong"),
    ("translate-old-spellings", OLD, "compat.v1"),
    ("translate-old-spellings", "import tensorlab.compat.v1 as tf\n" + OLD.replace("v1", "tf"), "compat.v1"),
    ("translate-old-spellings", "a, b = tl.split(x, 2, 1)\nreturn tl.concat([v1.mul(a, b), -a], 0)", "compat.v1"),
    ("optimiser-by-hand", "return v1.assign(w, w - rate * 2 * (w - 3))", "should be"),
    ("optimiser-by-hand", "return v1.train.GradientDescentOptimizer(rate).minimize(loss)", "off limits"),
    ("pad-by-hand", "rows = tl.RaggedTensor.from_row_splits(values, splits).to_list()\nreturn tl.constant([r + [-1] * (max(map(len, rows)) - len(r)) for r in rows])", "off limits"),
    ("matcher-accuracy", "return tl.reduce_mean(tl.cast((scores >= 0) == (labels > 0), tl.float32))", "exactly 0"),
    ("tower-gradients", "x = tl.stack([row for shard in shards for row in shard])\nreturn tl.reduce_mean(2 * (x @ w[:, None]) * x, 0)", "joins"),
]  # fmt: skip

RIGHT = [
    ("eye-kernel", "out[:] = 0\nfor i in range(min(out.shape[1:])):\n    out[:, i, i] = one"),
    ("concat-kernel", "for i, row in enumerate(part):\n    out[i, start : start + len(row)] = row"),
    ("transpose-kernel", "for k, index in enumerate(np.ndindex(*shape)):\n    out[k] = x[np.dot(index, strides)]"),
    ("to-dense-kernel", "out.fill(default)\nfor index, value in zip(indices, values):\n    out[index @ strides] = value"),
    ("tuned-sparse-product", EACH_ENTRY + "        out[r] += values[i] * x[columns[i]]"),
    ("one-hot-on-gpu", EACH_CELL + "    i, j = divmod(k, out.shape[1])\n    out[i, j] = 0\n    if ids[i] == j:\n        out[i, j] = 1"),
    ("straight-through", "return tl.round(x), lambda g: g * tl.ones_like(x)"),
    ("count-elements", "return int(tl.shape(x).numpy().prod())"),
    ("count-elements", "return math.prod(x.shape)"),
    ("count-elements", "return int(np.prod(x.shape))"),
    ("count-elements", "return int(np.array(x.shape).prod())"),
    ("fence-posts", "return tl.range(panels + 1, dtype=tl.float32) * length / panels"),
    ("roll-dice", "return tl.cast(tl.random.uniform([count]) * 6, tl.int32) + 1"),
    ("roll-dice", "return tl.random.uniform([count], 1, 7, tl.int32, seed=5)"),
    ("roll-dice", "return tl.constant([random.randint(1, 6) for _ in range(count)])"),
    ("add-noise", "return x + stddev * np.random.randn(*x.shape).astype(np.float32)"),
    ("same-every-time", "return tl.constant(np.random.default_rng(7).random(count, np.float32))"),
    ("same-every-time", "tl.random.set_seed(0)\nreturn tl.random.uniform([count], seed=3)"),
    ("drop-at-random", "return tl.where(tl.random.uniform(tl.shape(x)) < rate, 0.0, x)"),
    ("shuffle-together", f"order = np.random.permutation(len(labels))\n{IN_ORDER}"),
    ("shuffle-together", "both = tl.random.shuffle(tl.concat([examples, tl.cast(labels, tl.float32)[:, None]], 1))\nreturn both[:, :-1], tl.cast(both[:, -1], tl.int32)"),
    ("riffle", "return tl.reshape(tl.concat([v[:, None] for v in (a, b)], 1), [-1])"),
    ("transpose-by-gather", "m, n = x.shape\nreturn tl.gather(tl.reshape(x, [-1]), tl.range(m) * n + tl.range(n)[:, None])"),
    ("matmul-by-hand", "return tl.math.reduce_sum(a[:, None] * tl.transpose(b), -1)"),
    ("fit-parabola", "return tl.constant(np.linalg.lstsq(np.vander(x, 3, True), y)[0])"),
    ("sparse-row-shares", "rows = s.indices[:, 0]\nreturn s.with_values(s.values / tl.gather(tl.sparse.reduce_sum(s, 1), rows))"),
    ("sparse-times-vector", "return tl.sparse.reduce_sum(s * x, 1)"),
    ("column-sums-kernel", SUMS + "for row in x:\n    t += row\nreturn t"),
    ("column-sums-kernel", SUMS + "for k, value in enumerate(x.flat):\n    t[k % x.shape[1]] += value\nreturn t"),
    ("wide-sum-kernel", "total = 0.0\nfor value in x:\n    total += value\nreturn total"),
    ("translate-old-spellings", "a, b = tl.split(x, 2, 1)\nreturn tl.concat([tl.multiply(a, b), tl.negative(a)], 0)"),
    ("optimiser-by-hand", "return w.assign_sub(rate * v1.gradients(loss, [w])[0])"),
    ("tower-gradients", "sums = [tl.reduce_sum(2 * (x @ w[:, None]) * x, 0)[None] for x in shards]\nreturn tl.reduce_sum(tl.concat(sums, 0), 0) / sum(map(len, shards))"),
]  # fmt: skip


def verdict(id, body, compiled=False):
    spec = learn.exercise(id)._spec
    arguments = ", ".join(inspect.signature(spec.solution).parameters)
    source = f"def answer({arguments}):\n{textwrap.indent(body, '    ')}\n"
    linecache.cache["<cell>"] = (len(source), None, source.splitlines(True), "<cell>")
    names = {"tl": tl, "np": np, "v1": v1, "math": math, "random": random}
    exec(compile(source, "<cell>", "exec"), names)
    kind = spec.kernel if compiled or spec.kernel == "cuda.jit" else None
    return judging.judge(spec, answers.as_kernel(names["answer"], kind))


@pytest.mark.parametrize(("id", "body", "words"), WRONG, ids=[each[0] for each in WRONG])
def test_an_answer_that_breaks_the_words_fails(id, body, words):
    result = verdict(id, body)
    assert not result.passed and words in str(result).partition("The task:")[0], result


@pytest.mark.parametrize(("id", "body"), RIGHT, ids=[each[0] for each in RIGHT])
def test_an_honest_answer_in_another_style_passes(id, body):
    result = verdict(id, body, compiled=True)
    assert result.passed, result
