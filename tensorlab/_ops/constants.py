"""Making tensors from values, filling them, and changing their dtype."""

import math
from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.arrays import holds_tensors
from tensorlab._core.context import context
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.op import applies, composed_of
from tensorlab._core.operand import Operand
from tensorlab._core.shape import TensorShape, is_known
from tensorlab._core.tensor import Composite
from tensorlab._ops import shapes
from tensorlab._primitives.constants import CAST, CONSTANT, FILL
from tensorlab._primitives.views import IDENTITY, RESHAPE, STOP_GRADIENT
from tensorlab._tensor.settings import integers, refuse_layout
from tensorlab._tensor.tensor import Tensor, apply, convert, wrap


def _placed(tensor: Tensor, name: str | None) -> Tensor:
    """New values, as a node of the current graph or on the current device."""
    if tensor._data is None or (context.graph is None and context.device == tensor._device):
        return tensor
    return apply(CONSTANT, (), name, {"value": tensor._host()})


@applies(CONSTANT)
def constant(
    value: Any, dtype: Any = None, shape: Any = None, name: str | None = "Const"
) -> Tensor:
    """A tensor holding a copy of ``value``: a number, a string, nested lists or an array.

    Python floats become float32 and ints int32; an array keeps its dtype. With ``shape``, the
    values are laid out in it, or a single value fills it.

    >>> print(tl.constant([1, 2, 3, 4], shape=[2, 2]))
    tl.Tensor(
    [[1 2]
     [3 4]], shape=(2, 2), dtype=int32)
    """
    if dtype is shape is None and type(value) is np.ndarray:
        return _placed(convert(value), name)
    wanted = None if dtype is None else as_dtype(dtype)
    if isinstance(value, Operand) and wanted not in (None, value._read()._dtype):
        raise TypeError(f"constant cannot change a tensor's dtype. Use tl.cast(x, {wanted!r}).")
    if holds_tensors(value):
        raise ValueError("constant takes plain values, and got a list of tensors. Use tl.stack.")
    tensor = convert(value, wanted)
    if shape is None:
        return tensor if isinstance(value, Operand) else _placed(tensor, name)
    sizes, count = tuple(TensorShape(shape).as_list()), tensor.shape.num_elements()
    if is_known(sizes) and count == math.prod(sizes):
        if isinstance(value, Operand) or tensor._data is None:
            return apply(RESHAPE, (tensor,), name, {"sizes": sizes})
        return _placed(wrap(tensor._host().reshape(sizes)), name)
    if is_known(sizes) and count == 1:
        return fill(sizes, tensor, name)
    raise TypeError(
        f"constant got {count} values for shape {sizes}. "
        "Give one value to fill the shape with, or one for each element."
    )


@applies(CONSTANT)
def convert_to_tensor(
    value: Any, dtype: Any = None, dtype_hint: Any = None, name: str | None = None
) -> Tensor:
    """``value`` itself if it is a tensor, or else a constant. Every op does this to its inputs.

    ``dtype`` is required of the result; ``dtype_hint`` is used only where the values allow it.

    >>> print(tl.convert_to_tensor([1, 2], dtype_hint=tl.float32))
    tl.Tensor([1. 2.], shape=(2,), dtype=float32)
    """
    wanted = None if dtype is None else as_dtype(dtype)
    hint = None if dtype_hint is None else as_dtype(dtype_hint)
    tensor = convert(value, wanted, hint)
    return tensor if isinstance(value, Operand) else _placed(tensor, name)


@applies(FILL)
def fill(dims: Any, value: Any, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of shape ``dims`` in which every element is ``value``.

    >>> print(tl.fill([3], 9))
    tl.Tensor([9 9 9], shape=(3,), dtype=int32)
    """
    refuse_layout(layout)
    return apply(
        FILL, (convert(value),), name, {"sizes": integers(dims, "The shape", or_scalar=True)}
    )


def zero(dtype: DType) -> Tensor:
    return convert(b"" if dtype is dtypes.string else False, dtype)


def one(dtype: DType) -> Tensor:
    if dtype is dtypes.string:
        raise TypeError(
            "There is no string for the number one. Use tl.fill with the text you want."
        )
    return convert(True, dtype)


@composed_of(FILL)
def zeros(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: None = None
) -> Tensor:
    """A tensor of zeros; ``False`` for booleans and empty text for strings.

    >>> print(tl.zeros([3], tl.int32))
    tl.Tensor([0 0 0], shape=(3,), dtype=int32)
    """
    return fill(shape, zero(as_dtype(dtype)), name or "zeros", layout)


@composed_of(FILL)
def ones(
    shape: Any, dtype: Any = dtypes.float32, name: str | None = None, layout: None = None
) -> Tensor:
    """A tensor of ones.

    >>> print(tl.ones([3]))
    tl.Tensor([1. 1. 1.], shape=(3,), dtype=float32)
    """
    return fill(shape, one(as_dtype(dtype)), name or "ones", layout)


@composed_of(FILL)
def zeros_like(
    input: Any, dtype: Any = None, name: str | None = None, layout: None = None
) -> Tensor:
    """Zeros in the shape of ``input``, and in its dtype unless another is given.

    >>> print(tl.zeros_like([4, 5]))
    tl.Tensor([0 0], shape=(2,), dtype=int32)
    """
    x = convert(input)
    return zeros(
        shapes.sizes_of(x), x._dtype if dtype is None else dtype, name or "zeros_like", layout
    )


@composed_of(FILL)
def ones_like(
    input: Any, dtype: Any = None, name: str | None = None, layout: None = None
) -> Tensor:
    """Ones in the shape of ``input``, and in its dtype unless another is given.

    >>> print(tl.ones_like([4, 5], tl.float32))
    tl.Tensor([1. 1.], shape=(2,), dtype=float32)
    """
    x = convert(input)
    return ones(
        shapes.sizes_of(x), x._dtype if dtype is None else dtype, name or "ones_like", layout
    )


@applies(CAST)
def cast(x: Any, dtype: Any, name: str | None = None) -> Any:
    """``x`` in another dtype. A sparse or ragged tensor keeps its structure.

    A float becomes an integer by dropping its fraction; one that is out of range becomes the
    nearest end of the range, and NaN becomes 0. Integers wrap. Complex numbers keep their real part.

    >>> print(tl.cast([1.8, -2.2, 300.0], tl.int8))
    tl.Tensor([  1  -2 127], shape=(3,), dtype=int8)
    """
    if isinstance(x, Composite):
        return x._with_stored(cast(x._stored, dtype, name))
    tensor, to = convert(x), as_dtype(dtype)
    if tensor._dtype is not to:
        return apply(CAST, (tensor,), name, {"to": to})
    return tensor if isinstance(x, Operand) else _placed(tensor, name)


@applies(IDENTITY)
def identity(input: Any, name: str | None = None) -> Any:
    """The same values, on the current device.

    >>> print(tl.identity([1, 2]))
    tl.Tensor([1 2], shape=(2,), dtype=int32)
    """
    if isinstance(input, Composite):
        return input._with_components(*map(identity, input._components()))
    return apply(IDENTITY, (convert(input),), name)


@applies(STOP_GRADIENT)
def stop_gradient(input: Any, name: str | None = None) -> Any:
    """The same values, through which no gradient flows.

    >>> print(tl.stop_gradient([1.0, 2.0]))
    tl.Tensor([1. 2.], shape=(2,), dtype=float32)
    """
    if isinstance(input, Composite):
        return input._with_components(*map(stop_gradient, input._components()))
    return apply(STOP_GRADIENT, (convert(input),), name)
