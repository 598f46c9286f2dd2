"""Taking a regular part of a tensor: ``x[key]``, ``slice``, ``split`` and ``unstack``."""

import builtins
import reprlib
from typing import Any

import numpy as np

from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting, applies, composed_of
from tensorlab._ops import constants
from tensorlab._primitives.joining import STACK
from tensorlab._primitives.slicing import SLICE, Entry, Key
from tensorlab._primitives.splitting import SPLIT, UNSTACK
from tensorlab._tensor.settings import computable, fixed_integer, integer, integer_rows, integers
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


def _masked_key(rows: Any, masks: list[int]) -> Key:
    """From each position's begin, end and stride, and its bit in each of ``strided_slice``'s masks."""

    def entry(i: int, begin: Any, end: Any, stride: Any) -> Entry:
        from_start, to_end, ellipsis, new, shrink = (mask >> i & 1 for mask in masks)
        if ellipsis or new:
            return ("ellipsis",) if ellipsis else ("new",)
        if shrink and type(stride) is int and stride < 1:
            raise invalid(f"strided_slice got stride {stride} for a single index. Use 1 there.")
        if shrink:
            return ("index", begin)
        return ("range", ... if from_start else begin, ... if to_end else end, stride)

    return tuple(entry(i, *row) for i, row in enumerate(rows))


def _spelled(key: Key) -> tuple[Any, ...]:
    """A key as it would stand between square brackets."""

    def item(kind: str, *bounds: Any) -> Any:
        parts = [None if bound is ... else computable(bound) for bound in bounds]
        if kind == "range":
            return builtins.slice(*parts)
        return parts[0] if kind == "index" else None if kind == "new" else ...

    return tuple(item(*entry) for entry in key)


@composed_of(SLICE)
def strided_slice(
    input_: Any,
    begin: Any,
    end: Any,
    strides: Any = None,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
    var: Any = None,
    name: str | None = None,
) -> Tensor:
    """``input_[begin[0]:end[0]:strides[0], ...]``, with the rest of Python's spelling in masks.

    Bit ``i`` of a mask changes position ``i``: it leaves out its begin, or its end, or makes it
    ``...``, ``None`` or the single index ``begin[i]``. With ``var``, the result can ``assign`` to
    that part of a variable.

    >>> print(tl.strided_slice([0, 1, 2, 3, 4, 5], [1], [6], [2]))
    tl.Tensor([1 3 5], shape=(3,), dtype=int32)
    """
    x, what = convert(input_), "strided_slice's begin, end and strides"
    given = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    masks = [fixed_integer(mask, "strided_slice's mask") for mask in given]
    vectors = [integers(each, what) for each in (begin, end, strides) if each is not None]
    lengths: set[Any] = set(map(_length_of, vectors)) - {None}
    if len(lengths) > 1 or begin is None or end is None:
        raise invalid(f"{what} differ in length. Give one of each for every axis that is sliced.")
    key: Any
    if lengths:
        (count,) = lengths
        columns = [_each(each, count, what) for each in vectors] + [(1,) * count] * (
            strides is None
        )
        key = _masked_key(zip(*columns, strict=True), masks)
    else:  # Even their length is known only when the graph runs.
        tensors = [constants.cast(each.tensor, "int64") for each in vectors]
        tensors += [constants.ones_like(tensors[0])] * (strides is None)
        rows = apply(STACK, tuple(tensors), None, {"axis": 1})
        key = SymbolicSetting(rows, 2, lambda rows: _masked_key(integer_rows(rows, what), masks))
    return take(x, key, name or "StridedSlice") if var is None else var[_spelled(key)]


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
