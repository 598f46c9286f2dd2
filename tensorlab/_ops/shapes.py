"""Asking for a shape, changing it, and reordering or repeating along axes."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid, invalid_dtype, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_axes, checked_axis, checked_sizes
from tensorlab._core.settings import Late, computable, integers
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import Composite, Tensor
from tensorlab._kernels.cpu import constants as kernels
from tensorlab._kernels.cpu import moving
from tensorlab._ops import arithmetic, constants, joining, reductions, sequences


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


def _transpose_rule(x: Tensor, perm: Any) -> Spec:
    if perm is ...:
        return (None if x._shape is None else x._shape[::-1]), x._dtype
    if x._shape is None or not is_known(perm):
        count = x.ndim if perm is None else len(perm)
        return (None if count is None else (None,) * count), x._dtype
    if len(perm) != len(x._shape):
        raise invalid(
            f"transpose got perm {list(perm)} for shape {x._shape}. "
            f"List each of its {len(x._shape)} axes once, in their new order."
        )
    return tuple(x._shape[axis] for axis in checked_axes("transpose", perm, x._shape)), x._dtype


def _transpose_gradient(grad: Tensor, out: Tensor, x: Tensor, perm: Any) -> Tensor:
    if perm is ...:
        return transpose(grad)
    if type(perm) is Late:
        count = size(perm.tensor, perm.tensor._dtype)
        went_to = sequences.one_hot(perm.tensor % count, count, dtype=count._dtype)
        return transpose(grad, reductions.reduce_sum(went_to * sequences.range(count)[:, None], 0))
    return transpose(grad, sorted(range(len(perm)), key=lambda axis: perm[axis] % len(perm)))


TRANSPOSE = Op(
    "transpose", "transpose", _transpose_rule, moving.transpose, (_transpose_gradient,), moves=(0,)
)


@public
def transpose(
    a: Any, perm: Any = None, conjugate: bool = False, name: str | None = "transpose"
) -> Tensor:
    """The axes in another order: axis ``i`` of the result is axis ``perm[i]``. By default, reversed.

    Unlike ``reshape``, this moves the elements in memory.

    >>> print(tl.transpose([[1, 2, 3], [4, 5, 6]]))
    tl.Tensor(
    [[1 4]
     [2 5]
     [3 6]], shape=(3, 2), dtype=int32)
    """
    x = arithmetic.conjugate(convert(a)) if conjugate else convert(a)
    return apply(
        TRANSPOSE, (x,), name, {"perm": ... if perm is None else integers(perm, "transpose's perm")}
    )


def _reverse_rule(x: Tensor, axes: Shape) -> Spec:
    if x._shape is not None and is_known(axes):
        checked_axes("reverse", axes, x._shape)
    return x._shape, x._dtype


def _reverse_gradient(grad: Tensor, out: Tensor, x: Tensor, axes: Any) -> Tensor:
    return reverse(grad, axes)


REVERSE = Op(
    "reverse",
    "ReverseV2",
    _reverse_rule,
    moving.reverse,
    (_reverse_gradient,),
    moves=(0,),
)


@public
def reverse(tensor: Any, axis: Any, name: str | None = None) -> Tensor:
    """The elements in the opposite order along each axis in the list ``axis``.

    >>> print(tl.reverse([1, 2, 3], [0]))
    tl.Tensor([3 2 1], shape=(3,), dtype=int32)
    """
    if isinstance(axis, list | tuple) and any(isinstance(each, bool) for each in axis):
        raise TypeError(
            f"reverse takes a list of axes, here {[i for i, flag in enumerate(axis) if flag]}. One "
            "boolean for each axis is TensorFlow 0.x's spelling, which tensorlab.compat.v1 accepts."
        )
    return apply(REVERSE, (convert(tensor),), name, {"axes": integers(axis, "reverse's axis")})


def _tile_rule(x: Tensor, multiples: Shape) -> Spec:
    if x._shape is None and multiples is None:
        return None, x._dtype
    shape = (None,) * len(multiples) if x._shape is None else x._shape
    multiples = (None,) * len(shape) if multiples is None else multiples
    if len(multiples) != len(shape) or any(times is not None and times < 0 for times in multiples):
        raise invalid(
            f"tile got multiples {list(multiples)} for shape {x._shape}. "
            f"Give a count of 0 or more for each of its {len(shape)} axes."
        )
    pairs: Any = zip(shape, multiples, strict=True)
    sizes = tuple(0 if 0 in pair else None if None in pair else math.prod(pair) for pair in pairs)
    return checked_sizes("tile", sizes), x._dtype


def _tile_gradient(grad: Tensor, out: Tensor, x: Tensor, multiples: Any) -> Tensor:
    times = constants.cast(convert(computable(multiples), hint=dtypes.int64), dtypes.int64)
    interleaved = reshape(joining.stack([times, shape(x, dtypes.int64)], 1), [-1])
    repeats = sequences.range(0, size(interleaved), 2)
    return reshape_like(reductions.reduce_sum(reshape(grad, interleaved), repeats), x)


TILE = Op("tile", "Tile", _tile_rule, moving.tile, (_tile_gradient,), moves=(0,))


@public
def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """The whole tensor repeated ``multiples[i]`` times along each axis ``i``.

    >>> print(tl.tile([1, 2], [3]))
    tl.Tensor([1 2 1 2 1 2], shape=(6,), dtype=int32)
    """
    return apply(
        TILE, (convert(input),), name, {"multiples": integers(multiples, "tile's multiples")}
    )


def _broadcast_to_rule(x: Tensor, sizes: Shape) -> Spec:
    checked_sizes("broadcast_to", sizes)
    if x._shape is None or sizes is None:
        return sizes, x._dtype
    own = (1,) * (len(sizes) - len(x._shape)) + x._shape
    if len(own) > len(sizes) or any(
        have not in (1, None) and want not in (have, None)
        for have, want in zip(own, sizes, strict=True)
    ):
        raise invalid(
            f"broadcast_to cannot stretch shape {x._shape} to {sizes}. Shapes line up from the "
            "right, and only a size of 1 stretches; tl.tile repeats the others."
        )
    return tuple(
        have if want is None and have != 1 else want for have, want in zip(own, sizes, strict=True)
    ), x._dtype


BROADCAST_TO = Op(
    "broadcast_to",
    "BroadcastTo",
    _broadcast_to_rule,
    moving.broadcast_to,
    (lambda grad, out, x, sizes: reductions.unbroadcast(grad, x),),
    moves=(0,),
)


@public
def broadcast_to(input: Any, shape: Any, name: str | None = None) -> Tensor:
    """A copy stretched to ``shape``, as an elementwise op would see it without copying.

    >>> print(tl.broadcast_to([1, 2, 3], [2, 3]))
    tl.Tensor(
    [[1 2 3]
     [1 2 3]], shape=(2, 3), dtype=int32)
    """
    return apply(
        BROADCAST_TO, (convert(input),), name, {"sizes": integers(shape, "broadcast_to's shape")}
    )
