"""The recipe in docs/towers.md, on worker processes that talk over loopback."""

import os
from collections import Counter

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import text
from tests.recipes import recipe

SHARDS = [[("a b", 1), ("c", 0)] * 40, [], [("b b unseen a c", 2)]]
SCORES = {"<unk>": 0.25, "<pad>": 99.0, "a": 0.5, "b": -1.0, "c": 2.0}


@pytest.fixture(scope="module")
def names():
    names = recipe("towers.md")
    with names["client"]:
        yield names


def test_workers_give_what_a_plain_loop_does(names, tmp_path):
    client, paths = names["client"], [str(tmp_path / f"{n}.tsv") for n in range(len(SHARDS))]
    workers = client.run(os.getpid)
    assert all(address.startswith("tcp://127.0.0.1:") for address in workers)
    assert len({os.getpid(), *workers.values()}) == 3
    for path, rows in zip(paths, SHARDS, strict=True):
        with open(path, "w") as file:
            file.writelines(f"{line}\t{target}\n" for line, target in rows)
    vocab = text.Vocab(Counter("abc"))

    scores, loss = names["evaluate"](client, paths, vocab, tl.constant([SCORES[w] for w in vocab]))

    rows = [row for shard in SHARDS for row in shard]
    expected = [[SCORES.get(word, SCORES["<unk>"]) for word in line.split()] for line, _ in rows]
    assert scores.numpy().tolist() == [row + [0] * (5 - len(row)) for row in expected]
    errors = [sum(row) - target for row, (_, target) in zip(expected, rows, strict=True)]
    assert float(loss) == pytest.approx(np.mean(np.square(errors)))


def test_a_batch_goes_to_a_worker_and_back(names):
    fields = [("words", text.Field(use_vocab=False, pad_token=0))]
    data = text.Dataset([text.Example.fromlist([row], fields) for row in ([1, 2], [3])], fields)
    (batch,) = text.Iterator(data, 2, train=False)
    returned = names["client"].submit(lambda batch: batch, batch).result()
    assert returned.words.numpy().tolist() == [[1, 3], [2, 0]]
