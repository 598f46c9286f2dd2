"""Iterators: which examples share a batch, and in what order the batches come."""

import itertools
import operator
from collections import abc
from typing import Any

import numpy as np

from tensorlab._kernels import Array
from tensorlab._text.batches import Batch, description
from tensorlab._text.columns import Cutter, cutter_for
from tensorlab._text.foreign import device_of
from tensorlab._text.keys import ranks_of
from tensorlab._text.pickling import Versioned
from tensorlab._text.shuffling import Shuffler

# Sorting a pool at a time, rather than everything, lets batches differ from epoch to epoch.
BATCHES_IN_A_POOL = 100


class _NoLength(NotImplementedError, TypeError):
    """torchtext raises the first. list() asks for a length, and forgives only the second."""


class _Memory:
    """What an iterator works out once for a list of examples: sort keys, and numbered text."""

    def __init__(self, examples: list[Any]) -> None:
        self.examples = examples
        self._key: Any = None
        self._ranks = np.empty(0)
        self._columns: dict[str, tuple[list[Any], Cutter]] = {}

    def ranks(self, sort_key: Any) -> Array:
        if self._key is not sort_key:
            self._ranks, self._key = ranks_of(list(map(sort_key, self.examples))), sort_key
        return self._ranks

    def cutter(self, name: str, field: Any, device: Any) -> Cutter:
        vocab = getattr(field, "vocab", None)
        settings = [field, device, *vars(field).values(), getattr(vocab, "stoi", None)]
        sizes = len(getattr(vocab, "stoi", ())), getattr(vocab, "unk_index", None), len(settings)
        known, cutter = self._columns.get(name, ([None], None))
        if cutter is None or known[0] != sizes or any(map(operator.is_not, known[1:], settings)):
            values = list(map(getattr, self.examples, itertools.repeat(name)))
            try:
                cutter = cutter_for(field, values, device)
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                error.add_note(f"While turning the field {name!r} into numbers.")
                raise
            self._columns[name] = [sizes, *settings], cutter
        return cutter


class _Plan:
    """An epoch's batches as row numbers. Looping over it gives lists of examples instead."""

    def __init__(self, examples: list[Any], groups: abc.Iterator[Array]) -> None:
        self.examples, self.groups = examples, groups

    def __iter__(self) -> "_Plan":
        return self

    def __next__(self) -> list[Any]:
        return [self.examples[i] for i in next(self.groups).tolist()]


class Iterator(Versioned):
    """Batches of a dataset: shuffled for training, and in order of ``sort_key`` otherwise.

    ``sort_within_batch`` puts each batch's largest key first. ``batch_size_fn(example, count,
    size_so_far)`` measures a batch by something other than its count, such as its tokens.
    ``random.seed``, called before the iterator is made, fixes every epoch's shuffle.

    The first epoch numbers the text and calls ``sort_key``, once for each example. To see edits
    made inside an example after that, make a new iterator.

    >>> from tensorlab import text
    >>> fields = [("n", text.RawField())]
    >>> data = text.Dataset([text.Example.fromlist([n], fields) for n in range(5)], fields)
    >>> [batch.n for batch in text.Iterator(data, 2, train=False)]
    [[0, 1], [2, 3], [4]]
    """

    __module__ = "tensorlab.text"
    _batch_class = Batch
    _device_of: Any = staticmethod(device_of)

    def __init__(
        self,
        dataset: Any,
        batch_size: int,
        sort_key: abc.Callable[[Any], Any] | None = None,
        device: Any = None,
        batch_size_fn: abc.Callable[[Any, int, Any], Any] | None = None,
        train: bool = True,
        repeat: bool = False,
        shuffle: bool | None = None,
        sort: bool | None = None,
        sort_within_batch: bool | None = None,
    ) -> None:
        self.dataset, self.batch_size, self.batch_size_fn = dataset, batch_size, batch_size_fn
        self.sort_key = getattr(dataset, "sort_key", None) if sort_key is None else sort_key
        self.device, self.train, self.repeat = device, train, repeat
        self.shuffle = train if shuffle is None else shuffle
        self.sort = not train if sort is None else sort
        self.sort_within_batch = self.sort if sort_within_batch is None else sort_within_batch
        self.random_shuffler = Shuffler()
        self.iterations = 0
        self.batches: Any = None
        self._needs_key = bool(sort_within_batch or (sort and train))
        self._declined_sorting = sort is False or sort_within_batch is False
        self._memory = _Memory([])
        self._done_this_epoch = 0
        self._epoch_random_state: Any = None
        self._is_resuming = False
        self._check_batch_size()
        self._device_of(device)

    def _check_batch_size(self) -> None:
        size = self.batch_size
        is_count = isinstance(size, int | np.integer)
        if not (is_count or (self.batch_size_fn and isinstance(size, float))) or size <= 0:
            raise ValueError(f"batch_size is {size!r}. Give a whole number, 1 or more.")

    @classmethod
    def splits(
        cls, datasets: abc.Sequence[Any], batch_sizes: Any = None, **kwargs: Any
    ) -> tuple[Any, ...]:
        """An iterator for each dataset. The first is for training, and the others for evaluation."""
        if hasattr(datasets, "fields"):
            raise TypeError("splits takes a tuple of datasets. For one, write (dataset,).")
        if batch_sizes is None:
            batch_sizes = [kwargs.pop("batch_size", None)] * len(datasets)
        if len(batch_sizes) < len(datasets):
            raise ValueError(
                f"splits got {len(batch_sizes)} batch sizes for {len(datasets)} datasets. "
                "Give one for each, or one batch_size for all."
            )
        return tuple(
            cls(dataset, batch_size=batch_sizes[i], train=i == 0, **kwargs)
            for i, dataset in enumerate(datasets)
        )

    def _remember(self) -> _Memory:
        examples, known = list(self.dataset), self._memory.examples
        if len(examples) != len(known) or any(map(operator.is_not, examples, known)):
            self._memory = _Memory(examples)
        return self._memory

    def _order(self, memory: _Memory) -> Array:
        if self.sort_key is None and self._needs_key:
            raise ValueError(
                "This iterator was asked to sort, and has no sort_key. "
                "Give one, as in sort_key=lambda example: len(example.text)."
            )
        if self.sort and self.sort_key is not None:
            return memory.ranks(self.sort_key).argsort(kind="stable")
        if self.shuffle:
            return self.random_shuffler.permutation(len(memory.examples))
        return np.arange(len(memory.examples))

    def _cut(self, memory: _Memory, order: Array, size: Any) -> list[Array]:
        """Consecutive runs of ``order``, none of which measures more than ``size`` if it can help."""
        if self.batch_size_fn is None:
            return [order[start : start + size] for start in range(0, len(order), size)]
        ends, start, measure = [], 0, 0
        for at, row in enumerate(order.tolist()):
            measure = self.batch_size_fn(memory.examples[row], at + 1 - start, measure)
            if measure == size:
                ends.append(start := at + 1)
                measure = 0
            elif measure > size:
                ends.append(start := at)
                measure = self.batch_size_fn(memory.examples[row], 1, 0)
        return [run for run in np.split(order, ends) if len(run)]

    def _groups(self, memory: _Memory, order: Array) -> abc.Iterator[Array]:
        return iter(self._cut(memory, order, self.batch_size))

    def data(self) -> list[Any]:
        """The examples in one epoch's order, before they are cut into batches."""
        memory = self._remember()
        return [memory.examples[i] for i in self._order(memory).tolist()]

    def create_batches(self) -> None:
        """Set ``batches`` to one epoch's lists of examples. A subclass may choose its own."""
        self._check_batch_size()
        memory = self._remember()
        self.batches = _Plan(memory.examples, self._groups(memory, self._order(memory)))

    def init_epoch(self) -> None:
        """Begin an epoch. Looping over the iterator calls this."""
        if self._is_resuming and self._epoch_random_state is not None:
            self.random_shuffler.random_state = self._epoch_random_state
        else:
            self._epoch_random_state, self._done_this_epoch = self.random_shuffler.random_state, 0
        self._is_resuming = False
        self.create_batches()
        if not self.repeat:
            self.iterations = 0

    def __iter__(self) -> abc.Iterator[Batch]:
        while True:
            self.init_epoch()
            is_ours = isinstance(self.batches, _Plan)
            make = self._batch_maker() if is_ours else self._batch_of_examples
            count, already = 0, self._done_this_epoch
            for count, group in enumerate(self.batches.groups if is_ours else self.batches, 1):
                if count > already:
                    self.iterations += 1
                    self._done_this_epoch = count
                    yield make(group)
            if not self.repeat or not count:
                return

    def _batch_maker(self) -> abc.Callable[[Array], Batch]:
        memory, shared = self._memory, description(self.dataset)
        cutters = [
            (name, memory.cutter(name, field, self.device))
            for name, field in self.dataset.fields.items()
            if field is not None
        ]
        sorts_within = self.sort_within_batch and self.sort_key is not None
        falling = ~memory.ranks(self.sort_key) if sorts_within and not self.sort else None

        def make(picks: Array) -> Batch:
            if falling is not None:
                picks = picks.take(falling.take(picks).argsort(kind="stable"))
            elif sorts_within:
                picks = picks[::-1].copy()
            batch = self._batch_class()
            attributes = vars(batch)
            attributes.update(shared, batch_size=len(picks))
            for name, cut in cutters:
                attributes[name] = cut(picks)
            return batch

        return make

    def _batch_of_examples(self, examples: list[Any]) -> Batch:
        if self.sort_within_batch and self.sort_key is not None:
            key = self.sort_key
            examples = examples[::-1] if self.sort else sorted(examples, key=key, reverse=True)
        return self._batch_class(examples, self.dataset, self.device)

    def __len__(self) -> int:
        if self.batch_size_fn is not None:
            raise _NoLength(
                "With batch_size_fn, the number of batches depends on each epoch's order."
            )
        return -(-len(self.dataset) // self.batch_size)

    @property
    def epoch(self) -> int:
        """How many whole epochs a repeating iterator has given."""
        return self.iterations // max(len(self), 1)

    def state_dict(self) -> dict[str, Any]:
        """Where this iterator has got to, for ``load_state_dict``."""
        return {
            "iterations": self.iterations,
            "iterations_this_epoch": self._done_this_epoch,
            "random_state_this_epoch": self._epoch_random_state,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Make the next loop carry on from a saved place."""
        self.iterations = state_dict["iterations"]
        self._done_this_epoch = state_dict["iterations_this_epoch"]
        self._epoch_random_state = state_dict["random_state_this_epoch"]
        self._is_resuming = True

    def _state(self) -> dict[str, Any]:
        shuffling = self.random_shuffler.random_state
        return {**vars(self), "_memory": None, "batches": None, "random_shuffler": shuffling}

    def _restore(self, state: dict[str, Any]) -> None:
        shuffler = Shuffler(state["random_shuffler"])
        vars(self).update(state, _memory=_Memory([]), random_shuffler=shuffler)


class BucketIterator(Iterator):
    """An ``Iterator`` that batches examples of similar ``sort_key``, so that little is padding.

    It shuffles, sorts a pool of 100 batches at a time, and shuffles that pool's batches. With
    ``sort=False`` and no shuffling it keeps the dataset's order.

    >>> from tensorlab import text
    >>> fields = [("n", text.RawField())]
    >>> data = text.Dataset([text.Example.fromlist([n], fields) for n in (1, 9, 1, 9)], fields)
    >>> sorted(batch.n for batch in text.BucketIterator(data, 2, sort_key=lambda x: x.n))
    [[1, 1], [9, 9]]
    """

    __module__ = "tensorlab.text"

    def _sorts_pools(self) -> bool:
        return self.shuffle or self.sort_within_batch or not self._declined_sorting

    def _groups(self, memory: _Memory, order: Array) -> abc.Iterator[Array]:
        if self.sort:
            yield from self._cut(memory, order, self.batch_size)
            return
        for pool in self._cut(memory, order, self.batch_size * BATCHES_IN_A_POOL):
            if self._sorts_pools() and self.sort_key is not None:
                pool = pool[memory.ranks(self.sort_key)[pool].argsort(kind="stable")]
            groups = self._cut(memory, pool, self.batch_size)
            yield from self.random_shuffler(groups) if self.shuffle else groups
