"""Iterators whose batches hold PyTorch's tensors, in torchtext's order."""

import random
from collections import abc
from typing import Any

from tensorlab._text import batches, datasets, iterators
from tensorlab.compat.torchtext import _tensors
from tensorlab.compat.torchtext._fields import PUBLIC


class Batch(batches.Batch):
    """``tensorlab.text.Batch``, printed as torchtext prints it."""

    __module__ = PUBLIC

    def __repr__(self) -> str:
        name = getattr(vars(self).get("dataset"), "name", None)
        source = f" from {name.upper()}" if isinstance(name, str) else ""
        held = (each for each in self.fields if each in vars(self))
        lines = "".join(f"\n\t[.{each}]:{_summary(getattr(self, each))}" for each in held)
        return f"\n[torchtext.data.batch.Batch of size {self.batch_size}{source}]{lines}"


def _summary(value: Any) -> str:
    if isinstance(value, tuple):
        return str(tuple(map(_summary, value)))
    if not _tensors.torch().is_tensor(value):
        return str(value)
    return f"[{value.type()} of size {'x'.join(map(str, value.shape))}]"


class Iterator(iterators.Iterator):
    """``tensorlab.text.Iterator``, with PyTorch's devices."""

    __module__ = PUBLIC
    _batch_class = Batch
    _device_of = staticmethod(_tensors.device_of)


class BucketIterator(iterators.BucketIterator, Iterator):
    """Batches examples of similar ``sort_key``.

    As in torchtext, training batches are bucketed only with ``sort_within_batch=True``, so that a
    seeded program trains on the batches that it had there.
    """

    __module__ = PUBLIC

    def _sorts_pools(self) -> bool:
        return self.sort_within_batch


class BPTTIterator(Iterator):
    """Cuts one long ``text`` into ``batch_size`` columns, and gives ``bptt_len`` rows at a time.

    A batch's ``target`` is its ``text``, one token later.
    """

    __module__ = PUBLIC

    def __init__(self, dataset: Any, batch_size: int, bptt_len: int, **kwargs: Any) -> None:
        if bptt_len < 1:
            raise ValueError(f"bptt_len is {bptt_len!r}. Give a whole number, 1 or more.")
        super().__init__(dataset, batch_size, **kwargs)
        self.bptt_len = bptt_len

    def __len__(self) -> int:
        rows = -(-len(self.dataset[0].text) // self.batch_size)
        return len(range(0, rows - 1, self.bptt_len))

    def __iter__(self) -> abc.Iterator[batches.Batch]:
        field, tokens = self.dataset.fields["text"], self.dataset[0].text
        padded = [*tokens, *[field.pad_token] * (-len(tokens) % self.batch_size)]
        rows = field.numericalize([padded], device=self.device).view(self.batch_size, -1).t()
        pairs = datasets.Dataset(self.dataset.examples, {"text": field, "target": field})
        while True:
            for start in range(0, len(rows) - 1, self.bptt_len):
                window = rows[start : start + self.bptt_len + 1]
                text, target = (
                    (part.t() if field.batch_first else part).contiguous()
                    for part in (window[:-1], window[1:])
                )
                self.iterations += 1
                yield Batch.fromvars(pairs, self.batch_size, text=text, target=target)
            if not self.repeat or len(rows) < 2:
                return


def batch(
    data: abc.Iterable[Any], batch_size: Any, batch_size_fn: Any = None
) -> abc.Iterator[list[Any]]:
    """Lists of consecutive examples, measured by their count or by ``batch_size_fn``.

    >>> from tensorlab.compat.torchtext import data
    >>> list(data.batch(range(5), 2))
    [[0, 1], [2, 3], [4]]
    """
    cutter = iterators.Iterator(list(data), batch_size, None, None, batch_size_fn, shuffle=False)
    cutter.create_batches()
    return cutter.batches


def pool(
    data: abc.Iterable[Any],
    batch_size: Any,
    key: Any,
    batch_size_fn: Any = None,
    random_shuffler: Any = None,
    shuffle: bool = False,
    sort_within_batch: bool = False,
) -> abc.Iterator[list[Any]]:
    """Like ``batch``, sorting by ``key`` and shuffling within each pool of 100 batches if asked.

    >>> from tensorlab.compat.torchtext import data
    >>> list(data.pool([1, 9, 1, 9], 2, abs, sort_within_batch=True))
    [[1, 1], [9, 9]]
    """
    mixed = random_shuffler or (lambda groups: random.sample(groups, len(groups)))
    for examples in batch(data, batch_size * iterators.BATCHES_IN_A_POOL, batch_size_fn):
        ordered = sorted(examples, key=key) if sort_within_batch else examples
        groups = list(batch(ordered, batch_size, batch_size_fn))
        yield from mixed(groups) if shuffle else groups
