"""Reordering or repeating elements along axes."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_axes, checked_sizes
from tensorlab._core.settings import Late, computable, integers
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import moving
from tensorlab._ops import arithmetic, constants, joining, reductions, sequences, shapes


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
        count = shapes.size(perm.tensor, perm.tensor._dtype)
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
    interleaved = shapes.reshape(joining.stack([times, shapes.shape(x, dtypes.int64)], 1), [-1])
    repeats = sequences.range(0, shapes.size(interleaved), 2)
    return shapes.reshape_like(reductions.reduce_sum(shapes.reshape(grad, interleaved), repeats), x)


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
