"""Taking a regular part of a tensor: ``x[key]``, ``slice``, ``split`` and ``unstack``."""

import reprlib
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting, applies
from tensorlab._ops import constants
from tensorlab._primitives.joining import STACK
from tensorlab._primitives.slicing import SLICE, Key
from tensorlab._primitives.splitting import SPLIT, UNSTACK
from tensorlab._tensor.settings import fixed_integer, integer, integer_rows, integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def take(x: Tensor, key: Key, name: str | None = None) -> Tensor:
    return apply(SLICE, (x,), name, {"key": key})


def _length_of(vector: Any) -> int | None:
    return (vector.tensor._shape or (None,))[0] if type(vector) is SymbolicSetting else len(vector)


def _symbolic_box(begin: SymbolicSetting, size: SymbolicSetting) -> Any:
    """The key of a ``slice`` whose very rank is known only when the graph runs."""
    columns = tuple(constants.cast(each.tensor, "int64") for each in (begin, size))
    pairs = apply(STACK, columns, None, {"axis": 1})
    return SymbolicSetting(
        pairs, 2, lambda rows: tuple(("box", *row) for row in integer_rows(rows, "slice's box"))
    )


def _each(vector: Any, count: int | None, what: str) -> tuple[Any, ...]:
    """The elements of a setting, one by one; ``count`` is its length if a graph cannot tell."""
    if type(vector) is not SymbolicSetting:
        return vector
    length = _length_of(vector)
    if length is None and count is None:
        raise ValueError(f"The length of {what} must be known when the graph is built.")
    return tuple(
        integer(each, what) for each in unstack(vector.tensor, count if length is None else length)
    )


@applies(SLICE)
def slice(input_: Any, begin: Any, size: Any, name: str | None = None) -> Tensor:
    """The box that starts at ``begin`` and has shape ``size``. A size of -1 runs to the end.

    >>> print(tl.slice([[1, 2, 3], [4, 5, 6]], begin=[1, 0], size=[1, 2]))
    tl.Tensor([[4 5]], shape=(1, 2), dtype=int32)
    """
    x = convert(input_)
    vectors = integers(begin, "slice's begin"), integers(size, "slice's size")
    rank = next((n for n in (x.ndim, *map(_length_of, vectors)) if n is not None), None)
    if rank is None:
        return take(x, _symbolic_box(*vectors), name or "Slice")
    begins, counts = (
        _each(vectors[0], rank, "slice's begin"),
        _each(vectors[1], rank, "slice's size"),
    )
    if len(begins) != len(counts) or x.ndim not in (None, len(begins)):
        raise invalid(
            f"slice got {len(begins)} numbers in begin and {len(counts)} in size, for shape "
            f"{x.shape}. Give one of each for every axis."
        )
    return take(
        x, tuple(("box", *pair) for pair in zip(begins, counts, strict=True)), name or "Slice"
    )


@applies(SPLIT)
def split(
    value: Any,
    num_or_size_splits: Any,
    axis: Any = 0,
    num: int | None = None,
    name: str | None = "split",
) -> list[Tensor]:
    """A list of pieces along ``axis``: a count of equal ones, or one for each size in a list.

    >>> [part.numpy().tolist() for part in tl.split([1, 2, 3, 4, 5], [2, -1])]
    [[1, 2], [3, 4, 5]]
    """
    if isinstance(value, int) and not isinstance(axis, int) and convert(axis).ndim != 0:
        raise TypeError(
            "split takes the tensor first: split(value, count, axis). The order (axis, count, "
            "value) is TensorFlow 0.x's, which tensorlab.compat.v1 accepts."
        )
    x, axis, what = (
        convert(value),
        fixed_integer(axis, "split's axis"),
        "split's num_or_size_splits",
    )
    if convert(num_or_size_splits).ndim == 0:
        if not isinstance(num_or_size_splits, int | np.integer):
            raise ValueError(
                f"{what} must be a Python integer or a list of sizes; got "
                f"{reprlib.repr(num_or_size_splits)}. Convert it with int()."
            )
        splits: Any = fixed_integer(num_or_size_splits, what)
        count = splits
    else:
        splits = _each(integers(num_or_size_splits, what), num, what)
        count = len(splits)
        if num is not None and fixed_integer(num, "split's num") != count:
            raise invalid(f"split got num={num} and {count} sizes. Leave num out.")
    if count < 1:
        raise invalid(f"split needs at least one part, and got {num_or_size_splits}.")
    return list(apply(SPLIT, (x,), name, {"splits": splits, "axis": axis}))


@applies(UNSTACK)
def unstack(
    value: Any, num: int | None = None, axis: int = 0, name: str | None = "unstack"
) -> list[Tensor]:
    """A list of the tensors along ``axis``, each without that axis. It undoes ``stack``.

    >>> [column.numpy().tolist() for column in tl.unstack([[1, 2], [3, 4]], axis=1)]
    [[1, 3], [2, 4]]
    """
    x, axis = convert(value), fixed_integer(axis, "unstack's axis")
    if num is None:
        if x.ndim is not None and not -x.ndim <= axis < x.ndim:
            raise ValueError(
                f"unstack got axis {axis}, which shape {x.shape} lacks. Pick one that it has."
            )
        num = None if x._shape is None else x._shape[axis]
        if num is None:
            raise ValueError(
                f"unstack cannot tell how many tensors shape {x.shape} holds. Pass num=."
            )
    settings = {"num": fixed_integer(num, "unstack's num"), "axis": axis}
    return list(apply(UNSTACK, (x,), name, settings) if num else UNSTACK.rule(x, **settings))
