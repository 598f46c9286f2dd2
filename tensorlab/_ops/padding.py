"""Adding margins, and making tensors of different sizes fit together."""

from functools import lru_cache
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import convert, convert_all, convert_like
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.rules import checked_axis, checked_sizes, common_dtype
from tensorlab._core.settings import Late, computable, fixed_integer, integer_rows, integers
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import Tensor
from tensorlab._kernels.cpu import moving
from tensorlab._ops import constants, joining, scattering, sequences, shapes, slicing

MODES = ("CONSTANT", "REFLECT", "SYMMETRIC")


def _padded_shape(shape: Shape, paddings: Any) -> Shape:
    if paddings is None:
        return None if shape is None else (None,) * len(shape)
    shape = (None,) * len(paddings) if shape is None else shape
    if len(paddings) != len(shape) or any(len(pair) != 2 for pair in paddings):
        raise invalid(
            f"pad got paddings {paddings} for shape {shape}. "
            f"Give one [before, after] pair for each of its {len(shape)} axes."
        )
    if any(count is not None and count < 0 for pair in paddings for count in pair):
        raise invalid(
            f"pad got paddings {paddings}, and cannot take a negative amount. To crop, use tl.slice."
        )
    totals = ((size, *pair) for size, pair in zip(shape, paddings, strict=True))
    return checked_sizes("pad", tuple(None if None in terms else sum(terms) for terms in totals))


def _pad_rule(x: Tensor, fill: Tensor, paddings: Any) -> Spec:
    if fill._shape:
        raise invalid(f"pad takes one scalar for constant_values, and got shape {fill._shape}.")
    return _padded_shape(x._shape, paddings), common_dtype("pad", x, fill)


def _pad_gradient(grad: Tensor, out: Tensor, x: Tensor, fill: Tensor, paddings: Any) -> Tensor:
    before = paddings.tensor[:, 0] if type(paddings) is Late else [pair[0] for pair in paddings]
    return slicing.slice(grad, before, shapes.sizes_of(x))


def _mirror_pad_rule(x: Tensor, paddings: Any, mode: str) -> Spec:
    shape = _padded_shape(x._shape, paddings)
    for axis, (size, pair) in enumerate(zip(x._shape or (), paddings or (), strict=False)):
        if None not in (size, *pair) and max(pair) > size - (mode == "REFLECT"):
            raise invalid(
                f"pad cannot mirror {max(pair)} elements of axis {axis} of shape {x._shape} in "
                f"{mode} mode, which has {max(size - (mode == 'REFLECT'), 0)} to offer. "
                "Pad by less, or in CONSTANT mode."
            )
    return shape, x._dtype


def _mirror_pad_gradient(grad: Tensor, out: Tensor, x: Tensor, paddings: Any, mode: str) -> Tensor:
    """Pad the elements' own numbers to see where each copy came from, and send its share there."""
    count = shapes.size(x, dtypes.int64)
    numbers = shapes.reshape_like(sequences.range(count), x)
    origins = apply(MIRROR_PAD, (numbers,), None, {"paddings": paddings, "mode": mode})
    return shapes.reshape_like(scattering.unsorted_segment_sum(grad, origins, count), x)


PAD = Op("pad", "Pad", _pad_rule, moving.pad, (_pad_gradient, None), moves=(0, 1))
MIRROR_PAD: Op = Op(
    "pad", "MirrorPad", _mirror_pad_rule, moving.mirror_pad, (_mirror_pad_gradient,), moves=(0,)
)


@public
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


def _check_fits(op: str, shape: Shape, target: Shape) -> None:
    if shape is None or target is None:
        return
    if len(shape) != len(target):
        raise invalid(
            f"{op} cannot pad shape {shape} to {target}: the ranks differ. "
            "Add or remove axes with tl.reshape first."
        )
    for axis, (have, want) in enumerate(zip(shape, target, strict=True)):
        if None not in (have, want) and have > want:
            raise invalid(
                f"{op} cannot pad shape {shape} to {target}: axis {axis} would shrink from {have} "
                f"to {want}. Padding never crops; ask for a larger shape, or slice first."
            )


@lru_cache(maxsize=64)
def _joined_shape(parts: tuple[Shape, ...], sizes: Any, axis: int) -> Shape:
    ranked = [shape for shape in parts if shape is not None]
    if sizes is ... or sizes is None:
        if not ranked:
            return None
        box: Shape = (None,) * len(ranked[0])
    else:
        box = checked_sizes("padded_concat", sizes)
    for shape in ranked:
        _check_fits("padded_concat", shape, box)
    at = checked_axis("padded_concat", axis, box)
    lengths = [box[at]] * len(parts)
    if sizes is ... and len(ranked) == len(parts):
        box = tuple(None if None in each else max(each) for each in zip(*ranked, strict=True))
        lengths = [shape[at] for shape in ranked]
    return (*box[:at], None if None in lengths else sum(lengths), *box[at + 1 :])


def _padded_concat_rule(*parts: Tensor, sizes: Any, axis: int) -> Spec:
    dtype = common_dtype("padded_concat", *parts)
    return _joined_shape(tuple([part._shape for part in parts]), sizes, axis), dtype


def _padded_concat_gradients(
    grad: Tensor, out: Tensor, *parts: Tensor, sizes: Any, axis: int
) -> list[Tensor]:
    lengths = [
        shapes.size_along(part, axis) if sizes is ... else computable(sizes)[axis] for part in parts
    ]
    return [
        slicing.slice(piece, constants.zeros_like(shapes.shape(part)), shapes.sizes_of(part))
        for piece, part in zip(joining.pieces(grad, lengths, axis), parts, strict=True)
    ]


PADDED_CONCAT = Op(
    "padded_concat",
    "padded_concat",
    _padded_concat_rule,
    moving.padded_concat,
    _padded_concat_gradients,
    moves=...,
)


@public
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


def _fitting_rule(x: Tensor, sizes: Shape) -> Spec:
    _check_fits("padded_reshape", x._shape, checked_sizes("padded_reshape", sizes))
    return x._shape, x._dtype


# An op of its own, so that a graph makes the check when it has the sizes.
CHECK_FITS = Op(
    "padded_reshape",
    "check_fits",
    _fitting_rule,
    moving.view,
    (lambda grad, out, x, sizes: grad,),
    moves=(0,),
)


@public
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
