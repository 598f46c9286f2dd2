"""TensorFlow 0.x's spellings, most of which 1.0 removed."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._core.op import MAKEUPS, applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.tensor import Tensor, convert
from tensorlab.compat.v1._adapting import like
from tensorlab.compat.v1._changed import where


def _is_one_integer(value: Any) -> bool:
    if isinstance(value, Operand):
        return value._dtype.is_integer and value._shape == ()  # type: ignore[attr-defined]
    return isinstance(value, int | np.integer)


def _or_the_old_way(
    today: Callable[..., Any], old: Callable[..., Any], is_old: Callable[..., bool]
) -> Callable[..., Any]:
    """A function with today's signature that also takes the calls that ``is_old`` picks out."""

    @wraps(today)
    def choose(*args: Any, **kwargs: Any) -> Any:
        return (old if is_old(args, kwargs) else today)(*args, **kwargs)

    choose.__doc__, choose.__module__ = old.__doc__, __name__
    return applies(MAKEUPS[today].own)(choose)


def _concat(concat_dim: Any, values: Any, name: str | None = "concat") -> Tensor:
    """``tl.concat(values, axis)``, or in TensorFlow 0.x's order, ``concat(axis, values)``.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.concat(0, [[1, 2], [3]]))
    tl.Tensor([1 2 3], shape=(3,), dtype=int32)
    """
    return tl.concat(values, concat_dim, name)


def _split(split_dim: Any, num_split: Any, value: Any, name: str | None = "split") -> list[Tensor]:
    """``tl.split(value, count, axis)``, or in TensorFlow 0.x's order, ``split(axis, count, value)``.

    >>> import tensorlab.compat.v1 as tf
    >>> [part.numpy().tolist() for part in tf.split(0, 2, [1, 2, 3, 4])]
    [[1, 2], [3, 4]]
    """
    return tl.split(value, num_split, split_dim, name=name)


def _reverse(tensor: Any, dims: Any, name: str | None = None) -> Tensor:
    """``tl.reverse(tensor, axes)``, or as in TensorFlow 0.x, with one boolean for each axis.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.reverse([[1, 2, 3]], [False, True]))
    tl.Tensor([[3 2 1]], shape=(1, 3), dtype=int32)
    """
    x, flags = convert(tensor), convert(dims, tl.bool)
    if flags.ndim != 1 or (None not in (x.ndim, flags._shape[0]) and x.ndim != flags._shape[0]):
        raise ValueError(
            f"reverse got booleans of shape {flags.shape} for a tensor of shape {x.shape}. "
            "Give one for each axis."
        )
    axes = tl.where(flags)[:, 0] if flags._data is None else np.flatnonzero(flags)
    return tl.reverse(x, axes, name)


def _starts_with_an_axis(keyword: str) -> Callable[..., bool]:
    # Neither op takes a scalar tensor first today, so no call of today's is mistaken for an old one.
    return lambda args, kwargs: keyword in kwargs or (bool(args) and _is_one_integer(args[0]))


def _has_booleans(args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
    if len(args) < 2:
        return "dims" in kwargs
    if isinstance(args[1], list | tuple):
        return any(isinstance(flag, bool | np.bool_) for flag in args[1])
    return isinstance(args[1], Operand | np.ndarray) and convert(args[1])._dtype.is_bool


concat = _or_the_old_way(tl.concat, _concat, _starts_with_an_axis("concat_dim"))
split = _or_the_old_way(tl.split, _split, _starts_with_an_axis("split_dim"))
reverse = _or_the_old_way(tl.reverse, _reverse, _has_booleans)


@like(where)
def select(condition: Any, t: Any, e: Any, name: str | None = None) -> Tensor:
    return where(condition, t, e, name)


@like(tl.matmul)
def batch_matmul(
    x: Any, y: Any, adj_x: bool = False, adj_y: bool = False, name: str | None = None
) -> Tensor:
    return tl.matmul(x, y, adjoint_a=adj_x, adjoint_b=adj_y, name=name)


@composed_of()
def div(x: Any, y: Any, name: str | None = None) -> Tensor:
    """Python 2's division: ``//`` for integers, and ``/`` for the rest.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.div(7, 2).numpy(), tf.div(7.0, 2).numpy())
    3 3.5
    """
    x, y = convert_all([x, y])
    return (tl.math.floordiv if x.dtype.is_integer else tl.divide)(x, y, name or "div")
