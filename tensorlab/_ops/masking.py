"""Making masks, and picking by them."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.operand import Operand
from tensorlab._core.rules import BOOLEANS, NUMBERS, check_kind
from tensorlab._core.settings import fixed_integer
from tensorlab._core.shape import Shape, TensorShape, compatible, is_known
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import masking as kernels
from tensorlab._ops import constants, gathering, logic, reductions, sequences, shapes


def _nonzero_rule(x: Tensor) -> Spec:
    check_kind("where", x._dtype, BOOLEANS + NUMBERS)
    if x._shape == ():
        raise invalid("where cannot give coordinates in a scalar. Add an axis with x[None].")
    return (None, x.ndim), dtypes.int64


NONZERO = Op("where", "Where", _nonzero_rule, kernels.nonzero)


@public
def where(condition: Any, x: Any = None, y: Any = None, name: str | None = None) -> Tensor:
    """``x`` where the condition holds and ``y`` elsewhere, with broadcasting.

    Without ``x`` and ``y``: the coordinates of each true or nonzero element, one to a row.

    >>> print(tl.where([True, False, True], [1, 2, 3], 0))
    tl.Tensor([1 0 3], shape=(3,), dtype=int32)
    >>> tl.where([[0, 5], [7, 0]]).numpy().tolist()
    [[0, 1], [1, 0]]
    """
    if x is None and y is None:
        return apply(NONZERO, (convert(condition),), name)
    if x is None or y is None:
        raise ValueError(
            "where takes both x and y, to choose between, or neither, for coordinates."
        )
    mask = condition if isinstance(condition, Operand) else convert(condition, dtypes.bool)
    return logic.select(mask, x, y, name)


def _mask_misfit(shape: Shape, mask: Shape, axis: int) -> str | None:
    if shape is None or mask is None:
        return None
    if mask and axis >= 0 and compatible(shape[axis : axis + len(mask)], mask):
        return None
    return (
        f"boolean_mask got a mask of shape {mask} for shape {shape}. From the given axis on, "
        "the tensor's sizes must be the mask's; masks do not broadcast."
    )


def _merge_rule(x: Tensor, mask: Tensor, axis: int) -> Spec:
    if x._shape is None or mask._shape is None:
        return None, x._dtype
    if misfit := _mask_misfit(x._shape, mask._shape, axis):
        raise invalid(misfit)
    after = axis + len(mask._shape)
    covered = TensorShape(x._shape[axis:after]).num_elements()
    return (*x._shape[:axis], covered, *x._shape[after:]), x._dtype


def _merge_gradient(grad: Tensor, out: Tensor, x: Tensor, mask: Tensor, axis: int) -> Tensor:
    return shapes.reshape_like(grad, x)


# A view in which the axes that a mask covers are one. A graph checks their sizes here, as it runs.
MERGE_MASKED = Op(
    "boolean_mask",
    "Reshape",
    _merge_rule,
    kernels.merge_masked,
    (_merge_gradient, None),
    moves=(0,),
)


@public
def boolean_mask(
    tensor: Any, mask: Any, axis: Any = None, name: str | None = "boolean_mask"
) -> Tensor:
    """The elements or slices where ``mask`` is true, as in ``tensor[mask]``.

    The mask covers as many axes as it has, from ``axis`` on, and they become one.

    >>> print(tl.boolean_mask([[1, 2], [3, 4]], [[True, False], [True, True]]))
    tl.Tensor([1 3 4], shape=(3,), dtype=int32)
    """
    x, flags = convert(tensor), convert(mask)
    axis = 0 if axis is None else fixed_integer(axis, "boolean_mask's axis")
    if flags.ndim == 0:
        raise ValueError("boolean_mask's mask cannot be scalar. Give one truth value for each row.")
    if axis < 0 and x.ndim is not None:
        axis += x.ndim
    if misfit := _mask_misfit(x._shape, flags._shape, axis):
        raise ValueError(misfit)
    if flags.ndim != 1 or not is_known(x._shape) or not is_known(flags._shape):
        x = apply(MERGE_MASKED, (x, flags), None, {"axis": axis})
    picks = shapes.squeeze(where(shapes.reshape(flags, [-1])), 1)
    return gathering.gather(x, picks, axis=axis, name=name)


@public
def sequence_mask(
    lengths: Any, maxlen: Any = None, dtype: Any = dtypes.bool, name: str | None = None
) -> Tensor:
    """For each length, a row that is true in that many first places. ``maxlen`` defaults to the longest.

    >>> print(tl.sequence_mask([1, 3], dtype=tl.int32))
    tl.Tensor(
    [[1 0 0]
     [1 1 1]], shape=(2, 3), dtype=int32)
    """
    counts = convert(lengths)
    width = logic.maximum(reductions.reduce_max(counts), 0) if maxlen is None else convert(maxlen)
    if width.ndim:
        raise ValueError(f"sequence_mask got maxlen of shape {width.shape}. Pass one integer.")
    if width._dtype.is_bool:
        raise TypeError(
            "sequence_mask got a boolean for maxlen. Pass one integer, or leave it out."
        )
    if width._data is not None and (limit := width.numpy()) < 0:
        raise invalid(f"sequence_mask got maxlen={limit}. Use 0 or more, or leave it out.")
    # Integers are compared in int64, so that no length wraps around.
    common = width._dtype if width._dtype.is_floating else dtypes.int64
    places = sequences.range(constants.cast(width, common))
    if width._data is not None and width._dtype.is_integer:
        places = shapes.reshape(places, [int(width)])  # Now a graph knows the size too.
    mask = logic.less(places, shapes.expand_dims(constants.cast(counts, common), -1), name)
    return mask if dtype is None else constants.cast(mask, dtype)
