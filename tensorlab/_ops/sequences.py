"""Tensors whose elements follow from their position."""

from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.convert import MAX_RANK, convert
from tensorlab._core.dtypes import DType, as_dtype
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Op, Spec, apply
from tensorlab._core.operand import Operand
from tensorlab._core.rules import INTEGERS, NUMBERS, REALS, check_kind, checked_axis, common_dtype
from tensorlab._core.settings import Late, computable, fixed_integer, integer, integers
from tensorlab._core.tensor import Tensor, is_ragged
from tensorlab._kernels.cpu import constants as kernels
from tensorlab._ops import arithmetic, constants, joining, logic, rearranging, shapes

_WIDENING = [dtypes.int32, dtypes.int64, dtypes.float16, dtypes.float32, dtypes.float64]


def _range_rule(start: Tensor, limit: Tensor, delta: Tensor) -> Spec:
    for role, end in (("start", start), ("limit", limit), ("delta", delta)):
        if end._shape:
            raise invalid(
                f"range takes one number for {role}, and got shape {end._shape}. Pass a scalar."
            )
    check_kind("range", start._dtype, REALS)
    return (None,), common_dtype("range", start, limit, delta)


RANGE = Op("range", "range", _range_rule, kernels.sequence)


@public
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
    if wanted is None:
        for end in ends:
            check_kind("range", end._dtype, REALS)
        found = [end._dtype for end in ends if end._dtype in _WIDENING]
        wanted = max(found, key=_WIDENING.index, default=dtypes.int32)
    return apply(RANGE, tuple(constants.cast(end, wanted) for end in ends), name)


def _as_scalar(x: Tensor) -> Tensor:
    """Tell a graph that a tensor of unknown rank is a scalar."""
    return shapes.reshape(x, []) if x._shape is None else x


def _rank_of(x: Tensor) -> Any:
    return shapes.rank(x) if x.ndim is None else x.ndim


def _positions(op: str, role: str, count: Any, rank: Any, axis: int) -> Tensor:
    """0, 1, ... ``count - 1`` along ``axis``, to broadcast against a tensor that has ``rank`` other axes."""
    count = integer(count, f"{op}'s {role}")
    if type(count) is not Late and count < 0:
        raise invalid(f"{op} got {role}={count}. It is a count, so use 0 or more.")
    if abs(axis) > MAX_RANK:
        raise invalid(f"{op} got axis {axis}, and a tensor has at most {MAX_RANK} axes.")
    trailing = -axis - 1 if axis < 0 else rank - axis
    size = _as_scalar(count.tensor) if type(count) is Late else count
    positions = range(size, dtype=dtypes.int64)
    if isinstance(trailing, Tensor):
        ones = constants.ones([trailing], dtypes.int32)
        return shapes.reshape(positions, joining.concat([[-1], ones], 0))
    return shapes.reshape(positions, [size] + [1] * trailing)


@public
def linspace(start: Any, stop: Any, num: Any, name: str | None = None, axis: int = 0) -> Tensor:
    """``num`` evenly spaced numbers whose first is exactly ``start`` and last exactly ``stop``.

    Tensors as ends broadcast together, and the spacing runs along a new ``axis``.

    >>> print(tl.linspace(10.0, 12.0, 3))
    tl.Tensor([10. 11. 12.], shape=(3,), dtype=float32)
    """
    start = convert(start)
    stop, axis = convert(stop, start._dtype), fixed_integer(axis, "linspace's axis")
    check_kind("linspace", start._dtype, NUMBERS)
    span = stop - start
    if span._shape is not None:
        checked_axis("linspace", axis, span._shape, extra=1)
    steps = _positions("linspace", "num", num, _rank_of(span), axis)
    last = logic.maximum(constants.cast(num, dtypes.int64) - 1, 1)
    delta = shapes.expand_dims(span, axis) / constants.cast(last, span._dtype)
    start, stop = (
        constants.cast(
            shapes.expand_dims(rearranging.broadcast_to(end, shapes.sizes_of(span)), axis),
            delta._dtype,
        )
        for end in (start, stop)
    )
    between = arithmetic.add(start, delta * constants.cast(steps, delta._dtype))
    ended = logic.select(logic.equal(steps, last), stop, between)
    return logic.select(logic.equal(steps, 0), start, ended, name or "linspace")


def _on_and_off(on_value: Any, off_value: Any, dtype: DType | None) -> list[Tensor]:
    given = [convert(value, hint=dtype) for value in (on_value, off_value) if value is not None]
    dtype = dtype or (given[0]._dtype if given else dtypes.float32)
    for value in given:
        if value._dtype is not dtype:
            raise TypeError(
                f"one_hot got {value._dtype.name} and {dtype.name} among on_value, off_value "
                "and dtype. Give all three the same one."
            )
        if value._shape:
            raise invalid(
                f"one_hot takes scalars for on_value and off_value, and got shape {value._shape}."
            )
    if len(given) < 2 and not dtype.is_numeric:
        raise TypeError(f"one_hot has no 1 and 0 in {dtype.name}. Give on_value and off_value.")
    given = [_as_scalar(value) for value in given]
    on = constants.one(dtype) if on_value is None else given[0]
    return [on, constants.zero(dtype) if off_value is None else given[-1]]


@public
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
    if is_ragged(indices) and axis in (None, -1):
        return indices.with_values(one_hot(indices.values, depth, on, off, name=name))
    picks = convert(indices, hint=dtypes.int64)
    check_kind("one_hot", picks._dtype, INTEGERS, "indices")
    axis = -1 if axis is None else fixed_integer(axis, "one_hot's axis")
    if axis < -1 or (picks.ndim is not None and axis > picks.ndim):
        raise invalid(
            f"one_hot got axis {axis} for indices of shape {picks.shape}. Use -1, or 0 to the rank."
        )
    positions = _positions("one_hot", "depth", depth, _rank_of(picks), axis)
    hits = logic.equal(shapes.expand_dims(constants.cast(picks, dtypes.int64), axis), positions)
    return logic.select(hits, on, off, name or "one_hot")


@public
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
    rows = _positions("eye", "num_rows", num_rows, 1, 0)
    columns = _positions(
        "eye", "num_columns", num_rows if num_columns is None else num_columns, 1, 1
    )
    on, off = constants.one(as_dtype(dtype)), constants.zero(as_dtype(dtype))
    matrix = logic.select(logic.equal(rows, columns), on, off, name or "eye")
    if batch_shape is None:
        return matrix
    sizes = computable(integers(batch_shape, "eye's batch_shape"))
    batch = constants.cast(convert(sizes, hint=dtypes.int64), dtypes.int64)
    return rearranging.broadcast_to(
        matrix, joining.concat([batch, shapes.shape(matrix, dtypes.int64)], 0), name or "eye"
    )
