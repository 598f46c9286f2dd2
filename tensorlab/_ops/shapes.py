"""Asking for a shape, and reading the same buffer with another."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid, invalid_dtype, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_axis, checked_sizes
from tensorlab._core.settings import integers
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import Composite, Tensor
from tensorlab._kernels.cpu import constants as kernels
from tensorlab._kernels.cpu import moving
from tensorlab._ops import constants


def _check_countable(op: str, x: Tensor, counts: list[Any], out_type: DType) -> None:
    if out_type not in (dtypes.int32, dtypes.int64):
        raise invalid_dtype(f"{op} got out_type={out_type.name}. Use tl.int32 or tl.int64.")
    if any(count is not None and count > out_type.max for count in counts):
        raise invalid(
            f"{op} of a tensor of shape {x._shape} overflows int32. Pass out_type=tl.int64."
        )


def _counted(op: str, counts: Tensor, out_type: DType, name: str | None) -> Tensor:
    """A sparse or ragged tensor's int64 sizes in ``out_type``, where they must not wrap round."""
    if counts._data is not None and out_type is dtypes.int32:
        largest = counts._host().max(initial=0)
        if largest > out_type.max:
            raise invalid(f"{op} of {largest:,} overflows int32. Pass out_type=tl.int64.")
    return constants.cast(counts, out_type, name)


def _shape_rule(x: Tensor, out_type: DType) -> Spec:
    _check_countable("shape", x, list(x._shape or ()), out_type)
    return (x.ndim,), out_type


def _size_rule(x: Tensor, out_type: DType) -> Spec:
    _check_countable("size", x, [x.shape.num_elements()], out_type)
    return (), out_type


SHAPE = Op("shape", "Shape", _shape_rule, kernels.shape_of)
SIZE = Op("size", "Size", _size_rule, kernels.size_of)
RANK = Op("rank", "Rank", lambda x: ((), dtypes.int32), kernels.rank_of)


@public
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The size of each axis, as a tensor. Unlike ``x.shape``, it is complete in a graph too.

    >>> print(tl.shape([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    out_type = dtypes.int32 if out_type is None else as_dtype(out_type)
    if isinstance(input, Composite):
        return _counted("shape", input._dense_shape(), out_type, name)
    return apply(SHAPE, (convert(input),), name, {"out_type": out_type})


@public
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements.

    >>> print(tl.size([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor(6, shape=(), dtype=int32)
    """
    out_type = dtypes.int32 if out_type is None else as_dtype(out_type)
    if isinstance(input, Composite):
        return _counted("size", input._size(), out_type, name)
    return apply(SIZE, (convert(input),), name, {"out_type": out_type})


@public
def rank(input: Any, name: str | None = None) -> Tensor:
    """The number of axes.

    >>> print(tl.rank([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor(2, shape=(), dtype=int32)
    """
    if isinstance(input, Composite):
        return size(input._dense_shape(), name=name)
    return apply(RANK, (convert(input),), name)


def sizes_of(x: Tensor) -> Any:
    """The shape as a tuple, or as a tensor where a graph does not know it yet."""
    return x._shape if is_known(x._shape) else shape(x, dtypes.int64)


def size_setting(x: Tensor) -> Any:
    """The shape, as a setting for another op."""
    return integers(sizes_of(x), "The shape")


def size_along(x: Tensor, axis: int) -> Any:
    known = None if x._shape is None else x._shape[axis]
    return shape(x, dtypes.int64)[axis] if known is None else known


def reshape_like(x: Tensor, model: Tensor) -> Tensor:
    return reshape(x, sizes_of(model))


def restore_shape(grad: Tensor, out: Tensor, x: Tensor, **_: Any) -> Tensor:
    """The gradient of any op that changes only the shape."""
    return reshape_like(grad, x)


def _reshape_rule(x: Tensor, sizes: Shape) -> Spec:
    if sizes is None:
        return None, x._dtype
    if sizes.count(-1) > 1:
        raise invalid(f"reshape got shape {list(sizes)}. Only one size can be -1; give the others.")
    given = checked_sizes("reshape", tuple(size for size in sizes if size != -1))
    if is_known(x._shape) and sizes.count(None) == 1 and not {-1, 0}.intersection(sizes):
        return _reshape_rule(x, tuple(-1 if size is None else size for size in sizes))
    if not is_known(x._shape) or None in given:
        return tuple(None if size == -1 else size for size in sizes), x._dtype
    count = math.prod(x._shape)
    # Zeros on both sides cancel, which leaves a -1 to be worked out from the other sizes.
    spare = math.prod(filter(None, x._shape)) if 0 in given else count
    missing = spare // math.prod(filter(None, given))
    result = tuple(missing if size == -1 else size for size in sizes)
    if math.prod(result) != count:
        holds = f"{'a multiple of ' if -1 in sizes else ''}{math.prod(given)}"
        raise invalid(
            f"reshape cannot turn shape {x._shape}, with {count} values, into {list(sizes)}, which "
            f"holds {holds}.\nThe count must stay the same; -1 stands for one size to be worked out."
        )
    return result, x._dtype


RESHAPE = Op("reshape", "Reshape", _reshape_rule, moving.view, (restore_shape,), moves=(0,))


@public
def reshape(tensor: Any, shape: Any, name: str | None = None) -> Tensor:
    """The same elements in the same order, read with another shape. One size may be -1.

    >>> print(tl.reshape([1, 2, 3, 4, 5, 6], [2, -1]))
    tl.Tensor(
    [[1 2 3]
     [4 5 6]], shape=(2, 3), dtype=int32)
    """
    if isinstance(shape, int) or getattr(shape, "ndim", None) == 0:
        raise ValueError(f"reshape takes a list of sizes, and got {shape}. Write [{shape}].")
    return apply(RESHAPE, (convert(tensor),), name, {"sizes": integers(shape, "reshape's shape")})


def _expand_dims_rule(x: Tensor, axis: Shape) -> Spec:
    if x._shape is None or not is_known(axis):
        return None, x._dtype
    if len(axis) != 1:
        raise invalid(f"expand_dims adds one axis, and got {list(axis)}. Call it once for each.")
    at = checked_axis("expand_dims", axis[0], x._shape, extra=1)
    return (*x._shape[:at], 1, *x._shape[at:]), x._dtype


EXPAND_DIMS = Op(
    "expand_dims", "ExpandDims", _expand_dims_rule, moving.view, (restore_shape,), moves=(0,)
)


@public
def expand_dims(input: Any, axis: Any, name: str | None = None) -> Tensor:
    """The same elements, with a new axis of size 1 at ``axis``.

    >>> tl.expand_dims([1, 2, 3], 1).shape
    TensorShape([3, 1])
    """
    return apply(
        EXPAND_DIMS,
        (convert(input),),
        name,
        {"axis": integers(axis, "expand_dims's axis", or_scalar=True)},
    )


def _squeeze_rule(x: Tensor, axes: Shape) -> Spec:
    if x._shape is None or not is_known(axes) or (not axes and None in x._shape):
        return None, x._dtype
    gone = {checked_axis("squeeze", axis, x._shape) for axis in axes}
    for axis in gone:
        if x._shape[axis] not in (1, None):
            raise invalid(
                f"squeeze removes only axes of size 1, and axis {axis} of shape {x._shape} has "
                f"size {x._shape[axis]}. Index or reduce that axis instead."
            )
    kept = (size for axis, size in enumerate(x._shape) if (axis not in gone if axes else size != 1))
    return tuple(kept), x._dtype


SQUEEZE = Op("squeeze", "Squeeze", _squeeze_rule, moving.view, (restore_shape,), moves=(0,))


@public
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """The same elements without the axes of size 1: all of them, or those in ``axis``.

    >>> tl.squeeze(tl.zeros([1, 3, 1])).shape
    TensorShape([3])
    """
    if isinstance(axis, Tensor):
        raise TypeError("squeeze takes Python integers for axis, and got a tensor. Use int(axis).")
    axes = () if axis is None else integers(axis, "squeeze's axis", or_scalar=True)
    return apply(SQUEEZE, (convert(input),), name, {"axes": axes})
