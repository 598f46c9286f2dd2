"""The two ops that kept their names in TensorFlow 2, and changed their meaning."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._core.errors import invalid
from tensorlab._core.op import Spec, applies
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._ops import shapes
from tensorlab._primitives.constants import CONSTANT
from tensorlab._primitives.elementwise import SELECT
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.views import view
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.tensor import Tensor, apply, convert


@applies(CONSTANT)
def constant(
    value: Any,
    dtype: Any = None,
    shape: Any = None,
    name: str | None = "Const",
    verify_shape: bool = False,
) -> Tensor:
    """``tl.constant``, except that a list too short for ``shape`` is filled out with its last value.

    >>> import tensorlab.compat.v1 as tf
    >>> with tf.Graph().as_default(), tf.Session():
    ...     tf.constant([1, 2], shape=[4]).eval()
    array([1, 2, 2, 2], dtype=int32)
    """
    if shape is not None and not isinstance(value, Operand):
        given, wanted = convert(value, dtype and tl.as_dtype(dtype)), TensorShape(shape)
        if verify_shape and wanted != given._shape:
            raise TypeError(f"constant got values of shape {given.shape} for shape {wanted}.")
        count = wanted.num_elements() or 0
        if given._data is not None and 1 < given._data.size < count:
            flat = given._host().reshape(-1)
            value = np.pad(flat, (0, count - flat.size), "edge")
    return tl.constant(value, dtype, shape, name)


def _line_up_rule(condition: Tensor, x: Shape, y: Shape) -> Spec:
    own = condition._shape
    by_rows = own is not None and x is not None and len(own) == 1 < len(x)
    if not compatible(x, y) or not (own == () or compatible(own, x[:1] if by_rows else x)):
        raise invalid(
            f"where got a condition of shape {own} to choose between shapes {x} and {y}. TensorFlow "
            "1's where does not broadcast: give three of one shape, or one boolean for each row."
        )
    if own is not None and len(own) == 1:
        own = None if x is None else own + (1,) * (len(x) - 1)
    return own, condition._dtype


# An op of its own, so that a graph makes the check when it has the sizes.
LINE_UP = view("line_up", "Reshape", _line_up_rule, "where")


@applies(SELECT, NONZERO)
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """``tl.where``, except that nothing broadcasts, and a vector of booleans picks whole rows.

    >>> import tensorlab.compat.v1 as tf
    >>> print(tf.where([True, False], [[1, 2], [3, 4]], [[5, 6], [7, 8]]))
    tl.Tensor(
    [[1 2]
     [7 8]], shape=(2, 2), dtype=int32)
    """
    if x is None or y is None:
        return tl.where(condition, x, y, name)
    x, y = convert_all([x, y])
    sizes = {role: shapes.size_setting(each) for role, each in (("x", x), ("y", y))}
    chosen = tl.where(apply(LINE_UP, (convert(condition),), None, sizes), x, y, name or "Select")
    for each in (x, y) if chosen._data is None else ():
        chosen.set_shape(each._shape)  # type: ignore[attr-defined]
    return chosen
