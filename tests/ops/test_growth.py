"""Work grows in step with the input. It is counted in bytes and calls, and never timed."""

import sys
import tracemalloc

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._learn.recording import recorded


def calls_made(function):
    count = 0

    def on_event(*_):
        nonlocal count
        count += 1

    previous = sys.getprofile()
    sys.setprofile(on_event)
    try:
        function()
    finally:
        sys.setprofile(previous)
    return count


def elements_made(function):
    return sum(np.size(out) for step in recorded(function)[1] for out in step.outputs)


def peak_bytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


CUTS = {
    "unstack": tl.unstack,
    "unstack columns": lambda x: tl.unstack(tl.transpose(x), axis=1),
    "split": lambda x: tl.split(x, len(x)),
    "split by sizes": lambda x: tl.split(x, [1] * (len(x) - 1) + [-1]),
    "iteration": list,
    "ragged rows": lambda x: list(tl.RaggedTensor.from_row_lengths(x, [1] * len(x))),
}


@pytest.mark.parametrize("measure", [calls_made, elements_made])
@pytest.mark.parametrize("used", [1, 2], ids=["all pieces", "every other piece"])
@pytest.mark.parametrize("cut", CUTS)
def test_cutting_and_its_gradient_are_linear(cut, used, measure):
    def work(count):
        x = tl.ones([count, 4])

        def gradient():
            with tl.GradientTape() as tape:
                tape.watch(x)
                total = tl.add_n(CUTS[cut](x)[::used])
            return tape.gradient(total, x)

        assert gradient().numpy()[:, 0].tolist() == [i % used == 0 for i in range(count)]
        return measure(gradient)

    assert work(1000) < 12 * work(100)


JOINS = {
    "concat": lambda n: tl.concat([tl.ones([2])] * n, 0),
    "stack": lambda n: tl.stack([tl.constant("word")] * n),
    "padded_concat": lambda n: tl.padded_concat([tl.ones([2])] * n),
    "sparse.concat": lambda n: tl.sparse.concat(0, [tl.sparse.eye(2)] * n),
}


@pytest.mark.parametrize("name", JOINS)
def test_joining_many_parts_is_linear(name):
    def work(count):
        JOINS[name](count)
        return calls_made(lambda: JOINS[name](count))

    assert work(3000) < 12 * work(300)


def strings(count):
    return tl.constant(np.array([b"word"] * count, object))


def ragged(values):
    return tl.RaggedTensor.from_row_splits(values, np.arange(0, len(values) + 1, 2))


PICKS = {
    "string": (strings, lambda x: x[7]),
    "slice of strings": (strings, lambda x: x[7:9]),
    "gathered strings": (strings, lambda x: tl.gather(x, [7, 3])),
    "number": (tl.range, lambda x: x[7]),
    "ragged row": (lambda n: ragged(tl.range(n)), lambda x: x[7]),
    "last ragged row": (lambda n: ragged(tl.range(n)), lambda x: x[-1]),
    "ragged rows": (lambda n: ragged(tl.range(n)), lambda x: x[7:9]),
    "ragged element": (lambda n: ragged(tl.range(n)), lambda x: x[7, 1]),
    "ragged row of strings": (lambda n: ragged(strings(n)), lambda x: x[7]),
}


@pytest.mark.parametrize("name", PICKS)
def test_picking_a_little_costs_little_however_much_there_is(name):
    make, pick = PICKS[name]

    def costs(count):
        x = make(count)
        pick(x)
        return [measure(lambda: pick(x)) for measure in (peak_bytes, calls_made, elements_made)]

    assert np.all(np.array(costs(50_000)) <= 2 * np.array(costs(500)))
