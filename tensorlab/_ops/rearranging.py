"""Reordering or repeating elements along axes."""

from typing import Any

from tensorlab._core.op import applies
from tensorlab._ops import arithmetic
from tensorlab._primitives.rearranging import BROADCAST_TO, REVERSE, TILE, TRANSPOSE
from tensorlab._tensor.settings import integers
from tensorlab._tensor.tensor import Tensor, apply, convert


@applies(TRANSPOSE)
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


@applies(REVERSE)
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


@applies(TILE)
def tile(input: Any, multiples: Any, name: str | None = None) -> Tensor:
    """The whole tensor repeated ``multiples[i]`` times along each axis ``i``.

    >>> print(tl.tile([1, 2], [3]))
    tl.Tensor([1 2 1 2 1 2], shape=(6,), dtype=int32)
    """
    return apply(
        TILE, (convert(input),), name, {"multiples": integers(multiples, "tile's multiples")}
    )


@applies(BROADCAST_TO)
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
