"""Ops that move a sparse tensor's entries or drop some, and leave the values as they are."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting, applies, composed_of
from tensorlab._core.rules import checked_axis, checked_sizes, common_dtype
from tensorlab._core.shape import LARGEST, Shape, compatible
from tensorlab._core.shortcuts import with_shortcuts
from tensorlab._kernels import Sizes
from tensorlab._ops import gathering, joining, masking, reductions, shapes, slicing
from tensorlab._ops.sparse import entries
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import (
    SORTED,
    SparseTensor,
    as_sparse,
    checked_indices,
    is_eager,
    sizes_of,
)
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.joining import CONCAT
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.sparse.entries import SPARSE_RESHAPE, entry_count
from tensorlab._primitives.sparse.sorting import SORT_KEYS, SORTED_INDICES, SORTED_VALUES
from tensorlab._tensor.settings import fixed_integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert, wrap


@composed_of(SORT_KEYS, SORTED_INDICES, SORTED_VALUES)
def reorder(sp_input: Any, name: str | None = None) -> SparseTensor:
    """The same entries sorted row by row, which is the order that ``to_dense`` needs.

    Repeated indices stay, in the order that they came; ``coalesce`` sums them.

    >>> s = tl.sparse.reorder(tl.SparseTensor([[1, 0], [0, 1]], [7, 5], [2, 2]))
    >>> s.indices.numpy().tolist(), s.values.numpy().tolist()
    ([[0, 1], [1, 0]], [5, 7])
    """
    return entries.in_order("sparse.reorder", as_sparse("sparse.reorder", sp_input), name)


def _new_order(sizes: Sizes, perm: Any) -> Any:
    if perm is ...:
        return range(len(sizes))[::-1]
    if sorted(perm) != list(range(len(sizes))):
        message = (
            f"sparse.transpose got perm {list(perm)} for shape {sizes}. "
            f"List each of its {len(sizes)} axes once, counting from 0."
        )
        valid = all(0 <= axis < len(sizes) for axis in perm)
        raise ValueError(message) if valid and len(perm) != len(sizes) else invalid(message)
    return perm


def _transposed_sizes(sizes: Sizes, perm: Any) -> Any:
    return [sizes[axis] for axis in _new_order(sizes, perm)]


@composed_of(GATHER, SORT_KEYS, SORTED_INDICES, SORTED_VALUES)
def transpose(sp_input: Any, perm: Any = None, name: str | None = None) -> SparseTensor:
    """The axes in the order ``perm``, by default reversed. The result's entries are in order.

    >>> tl.sparse.transpose(tl.SparseTensor([[0, 2], [1, 0]], [5, 7], [2, 3])).indices.numpy().tolist()
    [[0, 1], [2, 0]]
    """
    op = "sparse.transpose"
    sparse = as_sparse(op, sp_input)
    given = sizes_of(sparse), ... if perm is None else integers(perm, f"{op}'s perm")
    rank = len(given[1]) if type(given[1]) is tuple else sparse.shape.rank
    order = planned(_new_order, *given, length=rank)
    sizes = planned(_transposed_sizes, *given, length=rank)
    indices = gathering.gather(checked_indices(op, sparse), as_tensor(order), axis=1)
    return entries.in_order(op, entries.from_entries(indices, sparse._values, sizes), name)


def _reshaped_sizes(sizes: Sizes, wanted: Sizes) -> Any:
    count = math.prod(checked_sizes("sparse.reshape", sizes))
    given = checked_sizes("sparse.reshape", tuple(size for size in wanted if size != -1))
    missing = len(wanted) - len(given)
    if missing > 1 or (missing and 0 in given):
        raise invalid(
            f"sparse.reshape cannot work out the -1 in {list(wanted)}. "
            "Use it at most once, and not beside a 0."
        )
    result = [count // math.prod(given) if size == -1 else size for size in wanted]
    if math.prod(result) != count:
        raise invalid(
            f"sparse.reshape cannot turn shape {sizes}, with {count} elements, into {list(wanted)}."
            "\nThe count, zeros included, must stay the same; -1 stands for one size to be worked out."
        )
    return result


@applies(SPARSE_RESHAPE)
def reshape(sp_input: Any, shape: Any, name: str | None = None) -> SparseTensor:
    """The entries where ``tl.reshape`` would put them in another shape. One size may be -1.

    >>> tl.sparse.reshape(tl.sparse.eye(50_000), [-1]).shape
    TensorShape([2500000000])
    """
    sparse = as_sparse(SPARSE_RESHAPE.name, sp_input)
    wanted = integers(shape, "sparse.reshape's shape")
    rank = entry_count(wanted.tensor) if type(wanted) is SymbolicSetting else len(wanted)
    sizes = planned(_reshaped_sizes, sizes_of(sparse), wanted, length=rank)
    settings = {"sizes": sizes_of(sparse), "new_sizes": integers(sizes, "The shape")}
    indices = apply(SPARSE_RESHAPE, (checked_indices(SPARSE_RESHAPE.name, sparse),), name, settings)
    return entries.from_entries(indices, sparse._values, sizes)


@lru_cache(maxsize=256)
def _joined_sizes(axis: int, expand: bool, *parts: Sizes) -> Any:
    at = checked_axis("sparse.concat", axis, parts[0])
    others = (*parts[0][:at], None, *parts[0][at + 1 :])
    for sizes in parts:
        if len(sizes) != len(others) or not (expand or compatible(sizes, others)):
            raise invalid(
                f"sparse.concat cannot join shapes {parts[0]} and {sizes} along axis {axis}: every "
                "other axis must match.\nexpand_nonconcat_dims=True takes the largest size on each."
            )
    result = [(sum if i == at else max)(each) for i, each in enumerate(zip(*parts, strict=True))]
    if result[at] > LARGEST:
        raise invalid(f"sparse.concat would make an axis of {result[at]}. The most is 2**63 - 1.")
    return tuple(result)


def _corners(axis: int, expand: bool, *parts: Sizes) -> Any:
    """Where each of the parts begins in the result, one after another."""
    corner, corners = [0] * len(_joined_sizes(axis, expand, *parts)), []
    for sizes in parts:
        corners += corner
        corner[axis] += sizes[axis]
    return corners


@with_shortcuts
def _stacked(indices: list[Tensor], values: list[Tensor], tops: list[int]) -> tuple[Tensor, Tensor]:
    rest = [0] * (indices[0]._shape[1] - 1)
    moved = [
        x + wrap(np.array([top, *rest], np.int64)) if top else x
        for x, top in zip(indices, tops, strict=True)
    ]
    return joining.concat(moved, 0), joining.concat(values, 0)


def _one_below_another(op: str, parts: list[SparseTensor], sizes: Sizes) -> SparseTensor:
    """Along axis 0, parts that are in order stay so, and each remembers whether it is."""
    indices, values, tops = [], [], [0]
    for part in parts:
        part = part if SORTED in part._known else entries.in_order(op, part)
        indices.append(part._indices)
        values.append(part._values)
        tops.append(tops[-1] + part._shape[0])
    return entries.from_entries(*_stacked(indices, values, tops[:-1]), sizes)


@composed_of(CONCAT, SORT_KEYS, SORTED_INDICES, SORTED_VALUES)
def concat(
    axis: Any, sp_inputs: Any, expand_nonconcat_dims: bool = False, name: str | None = None
) -> SparseTensor:
    """Sparse tensors end to end along ``axis``, in order. Unlike ``tl.concat``, the axis comes first.

    Their other axes must match, unless ``expand_nonconcat_dims`` widens them to the largest.

    >>> tl.sparse.concat(1, [tl.sparse.eye(2), tl.sparse.eye(2)]).indices.numpy().tolist()
    [[0, 0], [0, 2], [1, 1], [1, 3]]
    """
    op = "sparse.concat"
    if not isinstance(sp_inputs, list | tuple):
        raise TypeError(
            f"{op} takes the axis and then a list, and got a {type(sp_inputs).__name__} second. "
            "Write tl.sparse.concat(0, [a, b])."
        )
    parts = [as_sparse(op, each) for each in sp_inputs]
    if not parts:
        raise invalid(f"{op} got an empty list. Give it at least one sparse tensor.")
    if len(parts) == 1:
        return entries.with_entries(parts[0], checked_indices(op, parts[0]), parts[0]._values)
    common_dtype(op, *(part._values for part in parts))
    how = fixed_integer(axis, f"{op}'s axis"), bool(expand_nonconcat_dims)
    all_sizes = [sizes_of(part) for part in parts]
    rank = next((len(part._shape) for part in parts if part._shape is not None), None)
    sizes = planned(_joined_sizes, *how, *all_sizes, length=rank)
    if how[0] == 0 and all(map(is_eager, parts)):
        return _one_below_another(op, parts, sizes)
    flat = as_tensor(planned(_corners, *how, *all_sizes, length=rank and rank * len(parts)))
    corners = slicing.split(flat, len(parts))
    indices = joining.concat(
        [checked_indices(op, part) + at for part, at in zip(parts, corners, strict=True)], 0
    )
    values = joining.concat([part._values for part in parts], 0)
    return entries.in_order(op, entries.from_entries(indices, values, sizes), name)


def kept(indices: Tensor, values: Tensor, mask: Tensor, name: str | None = None) -> list[Tensor]:
    """The indices and values of the entries where ``mask`` is true."""
    picks = shapes.reshape(masking.where(mask), [-1])
    return [gathering.gather(indices, picks), gathering.gather(values, picks, name=name)]


def _window_sizes(sizes: Sizes, start: Sizes, size: Sizes) -> Any:
    if not len(sizes) == len(start) == len(size) or min(size, default=0) < 0:
        raise invalid(
            f"sparse.slice got start {list(start)} and size {list(size)} for shape {sizes}. Give "
            "one of each for every axis. No size can be negative; one that is too large is cut short."
        )
    return [max(0, min(n, whole - at)) for whole, at, n in zip(sizes, start, size, strict=True)]


def _window_start(sizes: Sizes, start: Sizes, size: Sizes) -> Any:
    _window_sizes(sizes, start, size)
    return start


@composed_of(NONZERO, GATHER)
def slice(sp_input: Any, start: Any, size: Any, name: str | None = None) -> SparseTensor:
    """The entries in the box of shape ``size`` whose corner is at ``start``, cut short at the edges.

    >>> s = tl.sparse.slice(tl.sparse.eye(4), start=[1, 0], size=[2, 9])
    >>> s.indices.numpy().tolist(), s.shape
    ([[0, 1], [1, 2]], TensorShape([2, 4]))
    """
    op = "sparse.slice"
    sparse = as_sparse(op, sp_input)
    start, size = convert(start, dtypes.int64), convert(size, dtypes.int64)
    window = sizes_of(sparse), integers(start, f"{op}'s start"), integers(size, f"{op}'s size")
    sizes = planned(_window_sizes, *window, length=sparse.shape.rank)
    corner = planned(_window_start, *window, length=sparse.shape.rank)
    indices = checked_indices(op, sparse) - as_tensor(corner)
    inside = reductions.reduce_all((indices >= 0) & (indices < as_tensor(sizes)), 1)
    indices, values = kept(indices, sparse._values, inside, name)
    return entries.from_entries(indices, values, sizes)


def _mask_sizes(values: Sizes, mask: Sizes) -> Any:
    if values != mask:
        raise invalid(_mask_misfit(values, mask))
    return mask


def _mask_misfit(values: Shape, mask: Shape) -> str:
    return (
        f"sparse.retain got to_retain of shape {mask} for values of shape {values}. "
        "Give one truth value for each stored value, as in s.values > 0."
    )


@composed_of(NONZERO, GATHER)
def retain(sp_input: Any, to_retain: Any) -> SparseTensor:
    """Only the entries for which ``to_retain``, with one truth value for each, is true.

    >>> s = tl.SparseTensor([[0], [2], [3]], [5, -1, 7], [4])
    >>> print(tl.sparse.to_dense(tl.sparse.retain(s, s.values > 0)))
    tl.Tensor([5 0 0 7], shape=(4,), dtype=int32)
    """
    sparse, mask = as_sparse("sparse.retain", sp_input), convert(to_retain)
    if not compatible(mask._shape, sparse._values._shape or (None,)):
        raise ValueError(_mask_misfit(sparse._values._shape, mask._shape))
    both = (shapes.size_setting(each) for each in (sparse._values, mask))
    mask = shapes.reshape(mask, planned(_mask_sizes, *both, length=1))
    indices = checked_indices("sparse.retain", sparse)
    return entries.with_entries(sparse, *kept(indices, sparse._values, mask))
