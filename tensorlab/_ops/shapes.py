"""Asking for a shape, and reading the same buffer with another."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import InvalidArgumentError, invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.rules import broadcast_shape
from tensorlab._core.shape import Shape, TensorShape, is_known
from tensorlab._core.tensor import Composite
from tensorlab._primitives.arithmetic import FLOORDIV, FLOORMOD
from tensorlab._primitives.constants import CAST
from tensorlab._primitives.shape_checks import BROADCAST_SHAPES, ENSURE_SHAPE, STRIDES_AND_SIZES
from tensorlab._primitives.views import EXPAND_DIMS, RANK, RESHAPE, SHAPE, SIZE, SQUEEZE
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert


def _counted(op: str, counts: Tensor, out_type: DType, name: str | None) -> Tensor:
    """A sparse or ragged tensor's int64 sizes in ``out_type``, where they must not wrap round."""
    if counts._data is not None and out_type is dtypes.int32:
        largest = counts._host().max(initial=0)
        if largest > out_type.max:
            raise invalid(f"{op} of {largest:,} overflows int32. Pass out_type=tl.int64.")
    return counts if counts._dtype is out_type else apply(CAST, (counts,), name, {"to": out_type})


@applies(SHAPE)
def shape(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The size of each axis, as a tensor. Unlike ``x.shape``, it is complete in a graph too.

    >>> print(tl.shape([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    out_type = dtypes.int32 if out_type is None else as_dtype(out_type)
    if isinstance(input, Composite):
        return _counted("shape", input._dense_shape(), out_type, name)
    return apply(SHAPE, (convert(input),), name, {"out_type": out_type})


@applies(SIZE)
def size(input: Any, out_type: Any = None, name: str | None = None) -> Tensor:
    """The number of elements.

    >>> print(tl.size([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor(6, shape=(), dtype=int32)
    """
    out_type = dtypes.int32 if out_type is None else as_dtype(out_type)
    if isinstance(input, Composite):
        return _counted("size", input._size(), out_type, name)
    return apply(SIZE, (convert(input),), name, {"out_type": out_type})


@applies(RANK)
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


@applies(RESHAPE)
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


@applies(EXPAND_DIMS)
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


@applies(SQUEEZE)
def squeeze(input: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """The same elements without the axes of size 1: all of them, or those in ``axis``.

    >>> tl.squeeze(tl.zeros([1, 3, 1])).shape
    TensorShape([3])
    """
    if isinstance(axis, Tensor):
        raise TypeError("squeeze takes Python integers for axis, and got a tensor. Use int(axis).")
    axes = () if axis is None else integers(axis, "squeeze's axis", or_scalar=True)
    return apply(SQUEEZE, (convert(input),), name, {"axes": axes})


def ensured(x: Tensor, shape: Shape, complaint: str, name: str | None = None) -> Tensor:
    """``x``, which must have this shape. The complaint may quote ``{got}`` and ``{wanted}``."""
    return apply(ENSURE_SHAPE, (x,), name, {"shape": shape, "complaint": complaint})


@applies(ENSURE_SHAPE)
def ensure_shape(x: Any, shape: Any, name: str | None = None) -> Tensor:
    """``x`` itself, if it fits ``shape``, in which ``None`` is any size. A graph then knows it too.

    >>> tl.ensure_shape(tl.zeros([2, 3]), [None, 3]).shape
    TensorShape([2, 3])
    """
    complaint = "ensure_shape got a tensor of shape {got}, which is not compatible with {wanted}."
    return ensured(convert(x), TensorShape(shape)._dims, complaint, name)


@composed_of()
def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    """The shape that broadcasting gives, from two ``TensorShape``s, whose sizes may be unknown.

    >>> tl.broadcast_static_shape(tl.TensorShape([None, 1]), tl.TensorShape([3]))
    TensorShape([None, 3])
    """
    x, y = TensorShape(shape_x)._dims, TensorShape(shape_y)._dims
    try:
        return TensorShape(broadcast_shape("broadcast_static_shape", x, y))
    except InvalidArgumentError as error:
        raise ValueError(error.message) from None


@applies(BROADCAST_SHAPES)
def broadcast_dynamic_shape(shape_x: Any, shape_y: Any) -> Tensor:
    """The shape that broadcasting gives, from two tensors of sizes such as ``shape`` makes.

    >>> print(tl.broadcast_dynamic_shape([2, 1], [3]))
    tl.Tensor([2 3], shape=(2,), dtype=int32)
    """
    return apply(BROADCAST_SHAPES, _integer_pair(shape_x, shape_y))


def _integer_pair(x: Any, y: Any) -> tuple[Tensor, Tensor]:
    """Plain values take the other's dtype. An empty list is of integers, too."""
    x, y = (each._dims if isinstance(each, TensorShape) else each for each in (x, y))
    dtype = next((each._dtype for each in (x, y) if isinstance(each, Operand)), dtypes.int32)
    first = convert(x, hint=dtype)
    second = convert(y, hint=first._dtype)
    return convert(x, hint=second._dtype), second


@composed_of(FLOORDIV, FLOORMOD)
def unravel_index(indices: Any, dims: Any, name: str | None = None) -> Tensor:
    """The coordinates of offsets in the flat buffer of shape ``dims``, with a row for each axis.

    >>> tl.unravel_index([5, 1], [2, 3]).numpy().tolist()
    [[1, 0], [2, 1]]
    """
    offsets, sizes = _integer_pair(indices, dims)
    strides, sizes = apply(STRIDES_AND_SIZES, (offsets, sizes))
    return apply(FLOORMOD, (offsets // strides, sizes), name)
