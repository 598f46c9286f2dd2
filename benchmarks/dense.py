"""Rows 1 to 11: random numbers, moving, reducing, broadcasting and small matrices."""

import operator

import numpy as np

import tensorlab as tl
from benchmarks.measure import Race
from benchmarks.peers import tf, torch
from benchmarks.workloads import calls, equals, row


def _draws(variant, mean, deviation, **functions):
    count, dtype = variant.count(1 << 24), np.dtype(variant.dtype)

    def check(result):
        draws = np.asarray(result)
        assert (draws.shape, draws.dtype) == ((count,), dtype)
        sample = draws[:: count >> 20 or 1].astype(np.float64)
        assert abs(sample.mean() - mean) < 0.01 and abs(sample.std() - deviation) < 0.01

    sized = {name: lambda draw=draw: draw(count, dtype.name) for name, draw in functions.items()}
    return Race(*calls([], **sized), check, count * dtype.itemsize)


@row("1", "random.uniform, 2^24", 4)
def uniform(variant):
    generator = np.random.default_rng(0)
    return _draws(
        variant,
        0.5,
        12**-0.5,
        ours=lambda n, dtype: tl.random.uniform([n], dtype=dtype),
        NumPy=lambda n, dtype: generator.random(n, dtype),
        PyTorch=lambda n, dtype: torch.rand(n, dtype=getattr(torch, dtype)),
        TensorFlow=lambda n, dtype: tf.random.uniform([n], dtype=dtype),
    )


@row("2", "random.normal, 2^24", 5)
def normal(variant):
    generator = np.random.default_rng(0)
    return _draws(
        variant,
        0,
        1,
        ours=lambda n, dtype: tl.random.normal([n], dtype=dtype),
        NumPy=lambda n, dtype: generator.standard_normal(n, dtype),
        PyTorch=lambda n, dtype: torch.randn(n, dtype=getattr(torch, dtype)),
        TensorFlow=lambda n, dtype: tf.random.normal([n], dtype=dtype),
    )


@row("3", "random.truncated_normal, 2^24", 4)
def truncated_normal(variant):
    return _draws(
        variant,
        0,
        0.8796,  # The deviation of a normal distribution that is cut at 2.
        ours=lambda n, dtype: tl.random.truncated_normal([n], dtype=dtype),
        PyTorch=lambda n, dtype: torch.nn.init.trunc_normal_(
            torch.empty(n, dtype=getattr(torch, dtype))
        ),
        TensorFlow=lambda n, dtype: tf.random.truncated_normal([n], dtype=dtype),
    )


def _transposing(array, perm):
    contestants = calls(
        [array],
        ours=lambda x: tl.transpose(x, perm),
        NumPy=lambda x: np.ascontiguousarray(x.transpose(perm)),
        PyTorch=lambda x: x.permute(perm).contiguous(),
        TensorFlow=lambda x: tf.transpose(x, perm),
    )
    return Race(*contestants, equals(array.transpose(perm)), 2 * array.nbytes)


@row("4", "transpose, 4096 x 4096", 2.5)
def transpose(variant):
    return _transposing(variant.matrix(), (1, 0))


@row("5", "transpose, 256 x 128 x 128 x 3 to NCHW", 1.5)
def channels_first(variant):
    side = 128 | variant.odd
    return _transposing(variant.normal(variant.count(256), side, side, 3), (0, 3, 1, 2))


@row("7", "reduce_sum, 4096 x 4096, axis 0", 1.4, axis=0)
@row("6", "reduce_sum, 4096 x 4096, axis 1", 1, axis=1)
def reduce_sum(variant, axis):
    array = variant.matrix()
    contestants = calls(
        [array],
        ours=lambda x: tl.reduce_sum(x, axis),
        NumPy=lambda x: x.sum(axis),
        PyTorch=lambda x: x.sum(axis),
        TensorFlow=lambda x: tf.reduce_sum(x, axis),
    )
    expected = array.sum(axis, np.float64)
    # The tolerance is for the peers, whose float32 totals drift.
    return Race(*contestants, equals(expected, 1e-3), array.nbytes + expected.size * array.itemsize)


def adding(x, y):
    add = dict.fromkeys(["ours", "NumPy", "PyTorch", "TensorFlow"], operator.add)
    return calls([x, y], **add)


@row("8", "add a row to 4096 x 4096", 1.3)
def add_row(variant):
    array = variant.matrix()
    return Race(*adding(array, array[0]), equals(array + array[0]), 2 * array.nbytes)


@row("9", "gather 250,000 rows of 100,000 x 64", 1.3)
def gather(variant):
    table = variant.normal(variant.count(100_000), 3 if variant.skewed else 64 | variant.odd)
    picks = np.random.default_rng(0).integers(len(table), size=variant.count(250_000))
    contestants = calls(
        [table, picks],
        ours=tl.gather,
        NumPy=lambda table, picks: table.take(picks, axis=0),
        PyTorch=lambda table, picks: table.index_select(0, picks),
        TensorFlow=lambda table, picks: tf.gather(table, picks),
    )
    expected = table[picks]
    return Race(*contestants, equals(expected), 2 * expected.nbytes + picks.nbytes)


@row("10", "padded_concat, 8 towers to 60 x 32 x 400", 2)
def padded_concat(variant):
    batch = variant.count(60)
    box = (batch, 3200, 4) if variant.skewed else (batch, 32 | variant.odd, 400 | variant.odd)
    shares = np.random.default_rng(0).uniform(0.5, 1, (8, 2))
    towers = [variant.normal(batch, *map(int, np.ceil(share * box[1:]))) for share in shares]

    def into_one_buffer(library, parts):
        out = library.zeros((8 * batch, *box[1:]), dtype=parts[0].dtype)
        for i, part in enumerate(parts):
            out[i * batch : (i + 1) * batch, : part.shape[1], : part.shape[2]] = part
        return out

    def pad(part):
        return tf.pad(part, [(0, want - have) for want, have in zip(box, part.shape, strict=True)])

    contestants = calls(
        towers,
        ours=lambda *parts: tl.padded_concat(parts, box),
        NumPy=lambda *parts: into_one_buffer(np, parts),
        PyTorch=lambda *parts: into_one_buffer(torch, parts),
        TensorFlow=lambda *parts: tf.concat(list(map(pad, parts)), 0),
    )
    expected = into_one_buffer(np, towers)
    return Race(*contestants, equals(expected), expected.nbytes + sum(t.nbytes for t in towers))


@row("11", "linalg.inv, 100,000 x 4 x 4", 1.5)
def inverse(variant):
    side = 4 | variant.odd
    # Well conditioned, with the rows shuffled so that elimination has to pivot.
    matrices = variant.normal(variant.count(100_000), side, side) + 8 * np.eye(
        side, dtype=variant.dtype
    )
    order = np.random.default_rng(0).random((len(matrices), side)).argsort()
    matrices = np.take_along_axis(matrices, order[..., None], axis=1)
    contestants = calls(
        [matrices],
        ours=tl.linalg.inv,
        NumPy=np.linalg.inv,
        PyTorch=lambda x: torch.linalg.inv(x).contiguous(),
        TensorFlow=lambda x: tf.linalg.inv(x),
    )
    return Race(
        *contestants, equals(np.linalg.inv(matrices.astype(float)), 1e-4), 2 * matrices.nbytes
    )
