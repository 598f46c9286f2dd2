"""Datasets: examples together with the fields that turn them into tensors."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from tensorlab._text.examples import targets
from tensorlab._text.pickling import Versioned
from tensorlab._text.shuffling import Shuffler


class Dataset(Versioned):
    """A list of examples, and a field for each of their attributes.

    ``fields`` is a list of ``(name, field)``. Examples that fail ``filter_pred`` are left out.
    ``dataset.name`` runs through one attribute of every example.

    >>> from tensorlab import text
    >>> fields = [("line", text.Field())]
    >>> examples = [text.Example.fromlist([line], fields) for line in ("a b", "", "c")]
    >>> list(text.Dataset(examples, fields, filter_pred=lambda example: example.line).line)
    [['a', 'b'], ['c']]
    """

    __module__ = "tensorlab.text"
    sort_key: Any = None

    def __init__(
        self, examples: Iterable[Any], fields: Any, filter_pred: Callable[[Any], Any] | None = None
    ) -> None:
        if filter_pred is not None:
            examples = filter(filter_pred, examples)
        self.examples = examples if isinstance(examples, list) else list(examples)
        pairs = fields.items() if isinstance(fields, Mapping) else fields
        self.fields = dict(target for pair in pairs for target in targets(pair))

    @classmethod
    def splits(
        cls,
        path: Any = None,
        root: Any = ".data",
        train: Any = None,
        validation: Any = None,
        test: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """A dataset for each file named, in the folder ``path`` (or else ``root``).

        They come in the order train, validation, test. Nothing is downloaded.
        """
        folder = root if path is None else path
        files = (name for name in (train, validation, test) if name is not None)
        load: Any = cls
        return tuple(load(os.path.join(folder, name), **kwargs) for name in files)

    def split(
        self,
        split_ratio: Any = 0.7,
        stratified: bool = False,
        strata_field: str = "label",
        random_state: Any = None,
    ) -> tuple["Dataset", ...]:
        """Shuffle the examples into (train, test) or (train, validation, test); none is empty.

        ``split_ratio`` is the share for training, or a list of sizes **in the order train, test,
        validation**, as torchtext has it. ``stratified`` splits each value of ``strata_field`` by
        itself. ``random_state`` is a seed, or a result of ``random.getstate()``.

        >>> from tensorlab import text
        >>> fields = [("n", text.RawField())]
        >>> data = text.Dataset([text.Example.fromlist([n], fields) for n in range(5)], fields)
        >>> [list(part.n) for part in data.split(0.6, random_state=0)]
        [[3, 4, 0], [1, 2]]
        """
        train_share, test_share, validation_share = _shares(split_ratio)
        shuffle = Shuffler(random_state)
        train, validation, test = [], [], []
        for group in self._strata(strata_field) if stratified else [self.examples]:
            mixed = shuffle(group)
            first = round(train_share * len(mixed))
            second = first + round(test_share * len(mixed)) if validation_share else len(mixed)
            train += mixed[:first]
            test += mixed[first:second]
            validation += mixed[second:]
        parts = tuple(self._part(part) for part in (train, validation, test) if part)
        if self.sort_key is not None:
            for part in parts:
                part.sort_key = self.sort_key
        return parts

    def _part(self, examples: list[Any]) -> "Dataset":
        return Dataset(examples, self.fields)

    def _strata(self, name: str) -> list[list[Any]]:
        if name not in self.fields:
            raise ValueError(f"strata_field is {name!r}. Use one of {list(self.fields)}.")
        groups: dict[Any, list[Any]] = {}
        for example in self.examples:
            value = getattr(example, name)
            groups.setdefault(tuple(value) if type(value) is list else value, []).append(example)
        return list(groups.values())

    def filter_examples(self, field_names: Iterable[str]) -> None:
        """Remove from these attributes every token that their field's vocabulary lacks."""
        for name in field_names:
            known = self.fields[name].vocab.stoi
            for example in self.examples:
                setattr(example, name, [each for each in getattr(example, name) if each in known])

    def __getitem__(self, i: Any) -> Any:
        return self.examples[i]

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.examples)

    def __getattr__(self, attr: str) -> Iterator[Any]:
        fields = vars(self).get("fields", ())
        if attr not in fields:
            raise AttributeError(f"This dataset has no field {attr!r}. It has {list(fields)}.")
        return (getattr(example, attr) for example in self.examples)


def _shares(ratio: Any) -> list[float]:
    if isinstance(ratio, float) and 0 < ratio < 1:
        return [ratio, 1 - ratio, 0]
    if isinstance(ratio, list | tuple) and len(ratio) in (2, 3):
        total = sum(ratio)
        if min(ratio) >= 0 and 0 < total < math.inf:
            return [*(size / total for size in ratio), 0][:3]
    raise ValueError(
        f"split_ratio is {ratio!r}. Give a share between 0 and 1, or a list of two or three sizes."
    )
