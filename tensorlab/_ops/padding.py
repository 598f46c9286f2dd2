"""Adding margins, and making tensors of different sizes fit together."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import applies, composed_of
from tensorlab._ops import constants, joining, shapes
from tensorlab._primitives.padding import CHECK_FITS, MIRROR_PAD, PAD, PADDED_CONCAT
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import computable, fixed_integer, integer_rows, integers
from tensorlab._tensor.tensor import Tensor, apply, convert, convert_like

MODES = ("CONSTANT", "REFLECT", "SYMMETRIC")


@applies(PAD, MIRROR_PAD)
def pad(
    tensor: Any,
    paddings: Any,
    mode: str = "CONSTANT",
    constant_values: Any = 0,
    name: str | None = None,
) -> Tensor:
    """Margins of ``paddings[i] = [before, after]`` elements on each axis ``i``.

    They hold ``constant_values``, or mirror the tensor: "REFLECT" leaves the edge out of the
    mirror image, and "SYMMETRIC" repeats it.

    >>> print(tl.pad([1, 2, 3], [[2, 1]], "REFLECT"))
    tl.Tensor([3 2 1 2 3 2], shape=(6,), dtype=int32)
    """
    if not isinstance(mode, str) or mode.upper() not in MODES:
        raise ValueError(f"pad got mode {mode!r}. Use one of {', '.join(MODES)}.")
    x, paddings = convert(tensor), integer_rows(paddings, "pad's paddings")
    if mode.upper() != "CONSTANT":
        return apply(MIRROR_PAD, (x,), name, {"paddings": paddings, "mode": mode.upper()})
    is_default = isinstance(constant_values, int | float) and constant_values == 0
    fill = constants.zero(x._dtype) if is_default else convert_like(constant_values, x._dtype)
    return apply(PAD, (x, fill), name, {"paddings": paddings})


@applies(PADDED_CONCAT)
def padded_concat(values: Any, shape: Any = None, axis: int = 0) -> Tensor:
    """Pad each tensor with zeros at its ends, and join them along ``axis``, in one pass.

    Each is padded to ``shape``, or by default to the largest size on every axis but ``axis``.

    >>> print(tl.padded_concat([[[1, 2, 3]], [[4], [5]]]))
    tl.Tensor(
    [[1 2 3]
     [4 0 0]
     [5 0 0]], shape=(3, 3), dtype=int32)
    """
    if not isinstance(values, list | tuple) or not values:
        raise invalid("padded_concat takes a list of tensors. Give it at least one, in a list.")
    sizes = ... if shape is None else integers(shape, "padded_concat's shape")
    return apply(
        PADDED_CONCAT,
        convert_all(values),
        None,
        {"sizes": sizes, "axis": fixed_integer(axis, "padded_concat's axis")},
    )


@composed_of(PAD)
def padded_reshape(
    tensor: Any, shape: Any, mode: str = "CONSTANT", name: str | None = None
) -> Tensor:
    """Pad the end of each axis up to ``shape``, in a mode of ``pad``. It never crops.

    The idea comes from the BiDAF reading-comprehension model, which joins towers' outputs with it.

    >>> print(tl.padded_reshape([[1, 2]], [2, 3]))
    tl.Tensor(
    [[1 2 0]
     [0 0 0]], shape=(2, 3), dtype=int32)
    """
    sizes = integers(shape, "padded_reshape's shape")
    x = apply(CHECK_FITS, (convert(tensor),), None, {"sizes": sizes})
    target = constants.cast(convert(computable(sizes), hint=dtypes.int64), dtypes.int64)
    after = target - shapes.shape(x, dtypes.int64)
    padded = pad(x, joining.stack([constants.zeros_like(after), after], 1), mode)
    return shapes.reshape(padded, sizes, name or "padded_reshape")
