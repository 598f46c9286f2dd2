"""Example: one row of data, after each field has prepared its part."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tensorlab._text import records
from tensorlab._text.lines import BadValue
from tensorlab._text.pickling import Versioned


def targets(entry: Any) -> Iterator[tuple[Any, Any]]:
    """The (attribute, field) pairs that one column feeds, however they were written."""
    if isinstance(entry, list) and not (entry and isinstance(entry[0], str)):
        for each in entry:
            yield from targets(each)
    elif entry is not None:
        if not isinstance(entry, tuple | list) or len(entry) != 2:
            raise TypeError(
                f'Each entry of fields is a pair such as ("text", TEXT); got {entry!r}.'
            )
        name, field = entry
        if isinstance(name, tuple) and field is not None:
            yield from zip(name, field, strict=True)
        else:
            yield name, field


def is_one_value(field: Any) -> bool:
    return not getattr(field, "sequential", True)


def trimmed(label: Any) -> Any:
    """Without the spaces round it, which would make "yes" and "yes " two classes."""
    if isinstance(label, list):
        return list(map(trimmed, label))
    return label.strip() or label if isinstance(label, str) else label


class Example(Versioned):
    """One row of a dataset, with an attribute for each field.

    >>> from tensorlab import text
    >>> text.Example.fromlist(["To be"], [("line", text.Field(lower=True))])
    Example(line=['to', 'be'])
    """

    __module__ = "tensorlab.text"

    @classmethod
    def fromlist(cls, data: Sequence[Any], fields: Sequence[Any]) -> "Example":
        """From values in the order of ``fields``, a list of ``(name, field)``.

        >>> from tensorlab import text
        >>> text.Example.fromlist([7, "a b"], [("id", None), ("line", text.Field())])
        Example(line=['a', 'b'])
        """
        values, entries = list(data), list(fields)
        if len(values) != len(entries):
            raise ValueError(
                f"Example.fromlist got {len(values)} values for {len(entries)} fields. "
                "Give one for each; to ignore a value, list it as (name, None)."
            )
        example = cls()
        for value, entry in zip(values, entries, strict=True):
            value = value.rstrip("\n") if isinstance(value, str) else value
            for name, field in targets(entry):
                example._prepare(name, name, field, value)
        return example

    @classmethod
    def fromdict(cls, data: Mapping[Any, Any], fields: Mapping[Any, Any]) -> "Example":
        """From a dict. ``fields`` maps a key to ``(name, field)``, or to a list of those.

        >>> from tensorlab import text
        >>> text.Example.fromdict({"en": "a b"}, {"en": ("line", text.Field())})
        Example(line=['a', 'b'])
        """
        example = cls()
        for key, entry in fields.items():
            if key not in data:
                raise BadValue(f"the key {key!r} is missing. This record has {list(data)[:20]}.")
            for name, field in targets(entry):
                example._prepare(key, name, field, data[key])
        return example

    @classmethod
    def fromJSON(cls, data: str, fields: Mapping[str, Any]) -> "Example":
        """From the text of a JSON object, with ``fields`` as for ``fromdict``. "a.b" reaches inside.

        >>> from tensorlab import text
        >>> text.Example.fromJSON('{"pair": {"en": "a b"}}', {"pair.en": ("en", text.Field())})
        Example(en=['a', 'b'])
        """
        source = data.decode() if isinstance(data, bytes) else data
        feeds = [(key, *target) for key, entry in fields.items() for target in targets(entry)]
        return cls._from_record(records.parse(source), source, feeds)

    @classmethod
    def fromCSV(
        cls, data: Sequence[Any], fields: Any, field_to_index: Mapping[str, int] | None = None
    ) -> "Example":
        """From a row of cells: in order, or by the columns that ``field_to_index`` names.

        >>> from tensorlab import text
        >>> text.Example.fromCSV(["7", "a b"], {"en": ("line", text.Field())}, {"en": 1})
        Example(line=['a', 'b'])
        """
        if field_to_index is None:
            return cls.fromlist(data, fields)
        return cls.fromdict({key: data[at] for key, at in field_to_index.items()}, fields)

    @classmethod
    def _from_record(cls, record: Any, source: str, feeds: Sequence[Any]) -> "Example":
        example = cls()
        for key, name, field in feeds:
            value = records.look_up(record, key)
            if type(value) is float and getattr(field, "sequential", False):
                value = records.as_written(source, key)
            elif is_one_value(field):
                value = trimmed(value)
            example._prepare(key, name, field, value)
        return example

    def _prepare(self, key: Any, name: str, field: Any, value: Any) -> None:
        if field is not None:
            try:
                setattr(self, name, field.preprocess(value))
            except BadValue as error:
                raise BadValue(f"{key!r} {error}") from None

    def __repr__(self) -> str:
        parts = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({parts})"
