"""A dataset's column, turned into numbers once so that each batch is only a copy."""

from collections.abc import Callable
from itertools import chain, islice
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from tensorlab._kernels import Array
from tensorlab._kernels.cpu.batching import cut_batch, longest_row
from tensorlab._kernels.storage import words
from tensorlab._text.fields import Field

# Given the rows of one batch, what the batch holds for one field.
Cutter: TypeAlias = Callable[[Array], Any]


def cutter_for(field: Any, values: list[Any], device: Any) -> Cutter:
    if _is_standard(field):
        if field.sequential and (field.use_vocab or _holds_plain_numbers(field, values)):
            return _from_ragged_buffer(field, values, device)
        if not field.sequential and not field.include_lengths:
            if field.use_vocab:
                return _from_vector(field, list(field._looked_up(values)), device)
            if _all_of(values, (str, Real)):
                return _from_vector(field, list(map(field._number, values)), device)
    # The user's own code has a say in each batch, so it gets lists, as it would from torchtext.
    return lambda picks: field.process([values[i] for i in picks.tolist()], device=device)


def _is_standard(field: Any) -> bool:
    return (
        isinstance(field, Field)
        and field.postprocessing is None
        and (not field.sequential or field.pad_token is not None)
        and all(
            getattr(getattr(field, method), "__func__", None) is getattr(Field, method)
            for method in ("process", "pad", "numericalize")
        )
    )


def _all_of(values: Any, kinds: Any) -> bool:
    return all(issubclass(kind, kinds) for kind in set(map(type, values)))


def _holds_plain_numbers(field: Field, rows: list[Any]) -> bool:
    some = islice(chain.from_iterable(rows), 1)
    return _all_of(chain([field.pad_token], *field._markers(), some), Real)


def _from_vector(field: Field, numbers: list[Any], device: Any) -> Cutter:
    vector, tensor = field._array(numbers), field._tensor_maker(field.dtype, device)
    return lambda picks: tensor(vector.take(picks))


def _from_ragged_buffer(field: Field, rows: list[Any], device: Any) -> Cutter:
    values, splits = _ragged_buffer(field, rows)
    tensor, buffer = field._tensor_maker(field.dtype, device), words(values)
    lengths = field._array(np.diff(splits)) if field.include_lengths else None
    fixed, pad_first, batch_first = field.fix_length, bool(field.pad_first), bool(field.batch_first)

    def cut(picks: Array) -> Any:
        width = longest_row(splits, picks) if fixed is None else fixed
        out = np.empty((len(picks), width) if batch_first else (width, len(picks)), buffer.dtype)
        cut_batch(buffer, splits, picks, pad_first, batch_first, out)
        batch = tensor(out.view(values.dtype))
        return batch if lengths is None else (batch, tensor(lengths.take(picks)))

    return cut


def _ragged_buffer(field: Field, rows: list[Any]) -> tuple[Array, Array]:
    """Every row's numbers end to end, then the padding's; and where each row starts."""
    rows = field._truncated(rows)
    splits = np.zeros(len(rows) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, rows), np.int64, len(rows)), out=splits[1:])
    first, last = field._markers()
    tokens = chain(chain.from_iterable(rows), [field.pad_token], first, last)
    numbers = field._array(
        np.fromiter(field._looked_up(tokens), np.int64) if field.use_vocab else list(tokens)
    )
    values, markers = np.split(numbers, [splits[-1] + 1])
    if len(values) + len(markers) != splits[-1] + 1 + len(first) + len(last) or values.ndim != 1:
        raise ValueError("Each example of a sequential field must be a flat list of tokens.")
    for marker, edges in zip(
        markers, [np.s_[:-1]] * len(first) + [np.s_[1:]] * len(last), strict=True
    ):
        values = np.insert(values, splits[edges], marker)
        splits += np.arange(len(splits))
    return values, splits
