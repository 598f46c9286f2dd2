"""Where Python's share is what counts: tiny ops, batching text, a training step, starting up."""

import subprocess
import sys
from functools import partial

import numpy as np

import tensorlab as tl
from benchmarks.dense import adding
from benchmarks.measure import OURS, Race
from benchmarks.peers import tf, torchtext
from benchmarks.workloads import equals, row
from tensorlab import text


@row("15", "add two 2 x 3 tensors", 1)
def tiny_add(variant):
    x = variant.normal(2, 3)
    ours, peers = adding(x, x)
    del peers["NumPy"]  # An array has no tape, graph or device to consult.
    return Race(ours, peers, equals(x + x))


class _Pipeline:
    """Sentence pairs in one library's Dataset, with an iterator over them."""

    def __init__(self, data, pairs):
        self.data, self.pairs = data, pairs
        self.restart()

    def restart(self):
        data, sentence = self.data, self.data.Field(batch_first=True)
        fields = [("source", sentence), ("target", sentence)]
        dataset = data.Dataset([data.Example.fromlist(pair, fields) for pair in self.pairs], fields)
        sentence.build_vocab(dataset)
        self.batches = data.BucketIterator(
            dataset,
            64,
            sort_within_batch=True,
            sort_key=lambda pair: data.interleave_keys(len(pair.source), len(pair.target)),
        )

    def epoch(self):
        return [(batch.source, batch.target) for batch in self.batches]


@row("16b", "the same, each later epoch", 10, first=False)
@row("16a", "BucketIterator, 100,000 pairs, first epoch", 3, first=True)
def epoch(variant, first):
    generator, count = np.random.default_rng(0), variant.count(100_000)
    lengths = generator.integers(1, 40, 2 * count)
    words = np.array([f"w{i}" for i in range(20_000)], object)[
        generator.zipf(1.2, lengths.sum()) % 20_000
    ]
    sentences = [" ".join(each) for each in np.split(words, lengths.cumsum()[:-1])]
    pairs = list(zip(sentences[::2], sentences[1::2], strict=True))
    pipelines = {OURS: _Pipeline(text, pairs)}
    if torchtext:
        pipelines["torchtext"] = _Pipeline(torchtext.data, pairs)

    def check(batches):
        assert sum(len(source) for source, _ in batches) == count
        pad = 1
        assert (
            sum((np.asarray(side) != pad).sum() for batch in batches for side in batch)
            == lengths.sum()
        )

    prepare = {name: pipeline.restart for name, pipeline in pipelines.items()} if first else {}
    epochs = {name: pipeline.epoch for name, pipeline in pipelines.items()}
    return Race(epochs.pop(OURS), epochs, check, prepare=prepare)


def _training_step(library, variant):
    x, labels = library.constant(variant.normal(32, 20)), library.constant(np.arange(32) % 3)
    weights = [
        library.Variable(0.1 * variant.normal(*shape)) for shape in [(20, 64), (64,), (64, 3), (3,)]
    ]

    def step():
        w1, b1, w2, b2 = weights
        with library.GradientTape() as tape:
            logits = library.nn.relu(x @ w1 + b1) @ w2 + b2
            loss = library.reduce_mean(
                library.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
            )
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.1 * gradient)
        return loss

    return step


@row("step", "a training step: two layers, batch of 32", 2)
def training_step(variant):
    steps = [_training_step(library, variant) for library in (tl, tf) if library]
    # The second loss depends on the first step's gradients and updates.
    losses = [[float(step()) for _ in range(2)] for step in steps]
    np.testing.assert_allclose(losses[0], losses[-1], rtol=1e-4)

    def check(loss):
        assert float(loss) < losses[0][1] < losses[0][0]

    return Race(steps[0], {"TensorFlow": steps[1]} if tf else {}, check)


def _in_turns(timed, before, instead, expected):
    """Only one op is timed. The peer is that op too, after other work by the same kind of kernel."""
    peer = "after work of its own kind"
    return Race(timed, {peer: timed}, equals(expected, 1e-4), prepare={OURS: before, peer: instead})


@row("pool-a", "exp on our threads, just after a product by BLAS", 0.9)
def after_blas(variant):
    x, y, wide = (tl.constant(variant.normal(side, side)) for side in (300, 300, 1500))
    return _in_turns(lambda: tl.exp(wide), lambda: x @ y, lambda: x**y, np.exp(wide.numpy()))


@row("pool-b", "a 500 x 500 product by BLAS, just after exp", 0.9)
def after_our_threads(variant):
    x, y, wide = (tl.constant(variant.normal(side, side) / 5) for side in (500, 500, 1500))
    return _in_turns(lambda: x @ y, lambda: tl.exp(wide), lambda: y @ x, x.numpy() @ y.numpy())


SCRIPT = """
import {} as tl
sparse = tl.SparseTensor([[0, 1], [1, 0]], [2.0, 3.0], [2, 2])
print(tl.sparse.sparse_dense_matmul(sparse, [[1.0, 2.0], [3.0, 4.0]]).numpy().tolist())
"""


@row("start", "a script that multiplies one sparse matrix", 3)
def start_up(variant):
    def script(package):
        command = [sys.executable, "-c", SCRIPT.format(package)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def check(printed):
        assert printed.strip() == "[[6.0, 8.0], [3.0, 6.0]]"

    peers = {"TensorFlow": partial(script, "tensorflow")} if tf else {}
    return Race(partial(script, "tensorlab"), peers, check)
