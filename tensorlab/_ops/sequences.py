"""Tensors whose elements follow from their position."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.op import applies
from tensorlab._core.operand import Operand
from tensorlab._core.rules import NUMBERS, REALS, check_kind
from tensorlab._core.shape import is_known
from tensorlab._ops import constants, rearranging, shapes
from tensorlab._primitives.sequences import EYE, LINSPACE, ONE_HOT, RANGE
from tensorlab._tensor.settings import fixed_integer, integer, integers
from tensorlab._tensor.tensor import Tensor, apply, convert

_WIDENING = [dtypes.int32, dtypes.int64, dtypes.float16, dtypes.float32, dtypes.float64]


@applies(RANGE)
def range(
    start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str | None = "range"
) -> Tensor:
    """Numbers from ``start`` up to but not including ``limit``, ``delta`` apart.

    ``range(n)`` starts from 0. Without ``dtype``, the widest among the arguments is used.

    >>> print(tl.range(3, 18, 3))
    tl.Tensor([ 3  6  9 12 15], shape=(5,), dtype=int32)
    """
    if limit is None:
        start, limit = 0, start
    wanted = None if dtype is None else as_dtype(dtype)
    ends = [
        convert(end, None if isinstance(end, Operand) else wanted) for end in (start, limit, delta)
    ]
    if ends[0]._dtype is ends[1]._dtype is ends[2]._dtype is (wanted or dtypes.int32):
        return apply(RANGE, tuple(ends), name)
    if wanted is None:
        for end in ends:
            check_kind("range", end._dtype, REALS)
        found = [end._dtype for end in ends if end._dtype in _WIDENING]
        wanted = max(found, key=_WIDENING.index, default=dtypes.int32)
    return apply(RANGE, tuple(constants.cast(end, wanted) for end in ends), name)


@applies(LINSPACE)
def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """``num`` evenly spaced numbers whose first is exactly ``start`` and last exactly ``stop``.

    Tensors as ends broadcast together, and the spacing runs along a new ``axis``.

    >>> print(tl.linspace(10.0, 12.0, 3))
    tl.Tensor([10. 11. 12.], shape=(3,), dtype=float32)
    """
    start = convert(start)
    stop, axis = convert(stop, start._dtype), fixed_integer(axis, "linspace's axis")
    check_kind("linspace", start._dtype, NUMBERS)
    if start._dtype.is_integer:  # They give floats, as they do when divided.
        exact = dtypes.float32 if start._dtype.size <= 2 else dtypes.float64
        start, stop = constants.cast(start, exact), constants.cast(stop, exact)
    if start._shape != stop._shape or not is_known(start._shape):
        sizes = shapes.sizes_of(stop - start)
        start, stop = (rearranging.broadcast_to(end, sizes) for end in (start, stop))
    return apply(
        LINSPACE, (start, stop), name, {"num": integer(num, "linspace's num"), "axis": axis}
    )


def _on_and_off(on_value: Any, off_value: Any, dtype: DType | None) -> list[Tensor]:
    given = [convert(value, hint=dtype) for value in (on_value, off_value) if value is not None]
    dtype = dtype or (given[0]._dtype if given else dtypes.float32)
    for value in given:
        if value._dtype is not dtype:
            raise TypeError(
                f"one_hot got {value._dtype.name} and {dtype.name} among on_value, off_value "
                "and dtype. Give all three the same one."
            )
    if len(given) < 2 and not dtype.is_numeric:
        raise TypeError(f"one_hot has no 1 and 0 in {dtype.name}. Give on_value and off_value.")
    on = constants.one(dtype) if on_value is None else given[0]
    return [on, constants.zero(dtype) if off_value is None else given[-1]]


@applies(ONE_HOT)
def one_hot(
    indices: Any,
    depth: Any,
    on_value: Any = None,
    off_value: Any = None,
    axis: int | None = None,
    dtype: Any = None,
    name: str | None = None,
) -> Tensor:
    """For each index, ``depth`` elements that are all ``off_value`` but for ``on_value`` at the index.

    An index outside ``0:depth`` gives only ``off_value``.

    >>> print(tl.one_hot([0, 2], depth=3))
    tl.Tensor(
    [[1. 0. 0.]
     [0. 0. 1.]], shape=(2, 3), dtype=float32)
    """
    on, off = _on_and_off(on_value, off_value, None if dtype is None else as_dtype(dtype))
    axis = -1 if axis is None else fixed_integer(axis, "one_hot's axis")
    settings = {"depth": integer(depth, "one_hot's depth"), "axis": axis}
    return apply(ONE_HOT, (convert(indices, hint=dtypes.int64), on, off), name, settings)


@applies(EYE)
def eye(
    num_rows: Any,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or with ``batch_shape`` a stack of them.

    >>> print(tl.eye(2, 3))
    tl.Tensor(
    [[1. 0. 0.]
     [0. 1. 0.]], shape=(2, 3), dtype=float32)
    """
    rows = integer(num_rows, "eye's num_rows")
    columns = rows if num_columns is None else integer(num_columns, "eye's num_columns")
    batch = () if batch_shape is None else integers(batch_shape, "eye's batch_shape")
    settings = {"rows": rows, "columns": columns, "batch": batch}
    return apply(EYE, (constants.one(as_dtype(dtype)),), name, settings)
