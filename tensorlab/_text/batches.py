"""Batch: a few examples, with a tensor for each field."""

import reprlib
from collections.abc import Iterator, Sequence
from typing import Any

from tensorlab._tensor.tensor import Tensor
from tensorlab._text.pickling import Versioned


def description(dataset: Any) -> dict[str, Any]:
    """The attributes that every batch of a dataset shares."""
    used = {name: field for name, field in dataset.fields.items() if field is not None}
    return {
        "dataset": dataset,
        "fields": list(dataset.fields),
        "input_fields": [name for name, field in used.items() if not field.is_target],
        "target_fields": [name for name, field in used.items() if field.is_target],
    }


class Batch(Versioned):
    """Some examples, with an attribute for each field. It unpacks as ``inputs, targets``.

    A pickled batch leaves its ``dataset`` behind, so it is small enough to send to a worker.

    >>> from tensorlab import text
    >>> fields = [("n", text.Field(sequential=False, use_vocab=False))]
    >>> data = text.Dataset([text.Example.fromlist([n], fields) for n in "123"], fields)
    >>> text.Batch(data[1:], data)
    <Batch of 2: n=int64 (2,)>
    """

    __module__ = "tensorlab.text"
    batch_size = 0
    fields: Sequence[str] = ()
    input_fields: Sequence[str] = ()
    target_fields: Sequence[str] = ()

    def __init__(self, data: Any = None, dataset: Any = None, device: Any = None) -> None:
        if data is None:
            return
        vars(self).update(description(dataset), batch_size=len(data))
        for name, field in dataset.fields.items():
            if field is not None:
                values = [getattr(example, name) for example in data]
                setattr(self, name, field.process(values, device=device))

    @classmethod
    def fromvars(cls, dataset: Any, batch_size: int, train: Any = None, **kwargs: Any) -> "Batch":
        """A batch that holds the given tensors."""
        batch = cls()
        vars(batch).update(description(dataset), batch_size=batch_size, **kwargs)
        return batch

    def __len__(self) -> int:
        return self.batch_size

    def __iter__(self) -> Iterator[Any]:
        for names in (self.input_fields, self.target_fields):
            values = tuple(getattr(self, name) for name in names)
            yield values if len(values) > 1 else values[0] if values else None

    def __repr__(self) -> str:
        held = (name for name in self.fields if name in vars(self))
        parts = ", ".join(f"{name}={_summary(getattr(self, name))}" for name in held)
        return f"<Batch of {self.batch_size}: {parts}>"

    def _state(self) -> dict[str, Any]:
        is_a_field = "dataset" in (*self.input_fields, *self.target_fields)
        return vars(self) if is_a_field else {**vars(self), "dataset": None}


def _summary(value: Any) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_summary, value))})"
    return f"{value.dtype.name} {value.shape}" if isinstance(value, Tensor) else reprlib.repr(value)
