"""Applying a function to each row of a tensor: map_fn, scan and the folds."""

from collections.abc import Callable
from typing import Any

from tensorlab._core import dtypes, nest
from tensorlab._core.context import context
from tensorlab._core.errors import invalid, public
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import is_ragged
from tensorlab._function.blocks import like, outline, traced_scan
from tensorlab._function.control_flow import stopped, users
from tensorlab._function.replay import joined, rows_of
from tensorlab._function.specs import RaggedTensorSpec
from tensorlab._function.structure import as_tensors, show
from tensorlab._ops import constants, joining, sequences, shapes
from tensorlab._ops.ragged.tensor import RaggedTensor
from tensorlab._tensor.tensor import Tensor, convert


def _checked(elems: Any) -> Any:
    elems = nest.mapped(lambda x: x if is_ragged(x) else convert(x), elems)
    found = [each.shape for each in nest.leaves(elems)]
    if not found or any(shape.rank == 0 for shape in found):
        raise ValueError(
            f"elems must be tensors with an axis to go along, and got {show(elems)}. A list counts "
            "as several tensors: write tl.constant([1, 2, 3])."
        )
    if not all(compatible(found[0][:1]._dims, shape[:1]._dims) for shape in found):
        raise ValueError(f"The tensors in elems must have one first size; got {show(elems)}.")
    return elems


def _over_rows(
    step: Callable[[Any, Any], Any], state: Any, elems: Any, reverse: bool = False
) -> tuple[Any, list[Tensor]]:
    """Call ``step(state, row)`` for the next state and some pieces, which are then joined."""
    leaves = nest.leaves(elems)
    # A ragged tensor's rows are taken by number.
    rows = [sequences.range(x.nrows()) if is_ragged(x) else x for x in leaves]

    def body(state: Any, *row: Tensor) -> Any:
        pairs = zip(leaves, row, strict=True)
        return step(state, like(elems, [x[item] if is_ragged(x) else item for x, item in pairs]))

    if context.graph is not None:
        return traced_scan(body, state, rows, reverse, "The accumulated values")
    pieces = []
    for row in rows_of(rows, reverse):
        state, more = body(state, *row)
        pieces.append(more)
    return state, joined(pieces, reverse)


def _pieces(row: Any) -> list[Tensor]:
    """A ragged result's row as values and lengths, from the innermost axis outwards."""
    if is_ragged(row):
        inner = _pieces(row.values)[:-1]
        count = shapes.reshape(row.nrows(), [1])
        return [*inner, *(constants.cast(x, dtypes.int64) for x in (row.row_lengths(), count))]
    return [row, shapes.shape(row, dtypes.int64)[:1]]


@public
def map_fn(
    fn: Any,
    elems: Any,
    dtype: Any = None,
    parallel_iterations: int | None = None,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    name: str | None = None,
    fn_output_signature: Any = None,
) -> Any:
    """``fn`` of each row of ``elems``, stacked. Ops on the whole tensor are much faster.

    If the results are not of the kind and dtype of ``elems``, ``fn_output_signature`` says what
    they are: a dtype or a spec, or a list or dict of those.

    >>> print(tl.map_fn(lambda row: row[0] * row[1], tl.constant([[1, 2], [3, 4]])))
    tl.Tensor([ 2 12], shape=(2,), dtype=int32)
    """
    function, elems = users(fn, "fn"), _checked(elems)
    signature = dtype if fn_output_signature is None else fn_output_signature
    signature = elems if signature is None else signature
    wanted = nest.leaves(signature)
    kinds = [
        x.dtype if hasattr(x, "shape") and not isinstance(x, type) else dtypes.as_dtype(x)
        for x in wanted
    ]
    ragged = [is_ragged(each) or isinstance(each, RaggedTensorSpec) for each in wanted]
    counts: list[int] = []

    def step(state: Any, row: Any) -> Any:
        result = function(row)
        found, pieces = nest.leaves(result), []
        if outline(nest.mapped(id, result)) != outline(nest.mapped(id, signature)):
            raise ValueError(
                f"fn returned {show(result)}, which is not of the structure expected. Pass "
                "fn_output_signature with a dtype for each result."
            )
        counts.clear()
        for each, kind, varies in zip(found, kinds, ragged, strict=True):
            value = each if is_ragged(each) else convert(each, None, kind)
            if (
                value.dtype is not kind
                or (is_ragged(value) and not varies)
                or (varies and value.shape.rank == 0)
            ):
                raise invalid(
                    f"fn returned {show(value)}, and {'a row of ' * varies}{kind.name} was "
                    "expected. Say what it returns with fn_output_signature."
                )
            more = _pieces(value) if varies else [shapes.expand_dims(value, 0)]
            pieces += more
            counts.append(len(more))
        return state, pieces

    _, columns = _over_rows(step, (), elems)
    if not counts:  # There were no rows, so fn was never called.
        columns = [
            x
            for kind, varies in zip(kinds, ragged, strict=True)
            for x in [constants.zeros([0], kind), constants.zeros([0], dtypes.int64)][: 1 + varies]
        ]
        counts = [1 + varies for varies in ragged]
    remaining, results = iter(columns), []
    for count in counts:
        result: Any = next(remaining)
        for _ in range(count - 1):
            result = RaggedTensor.from_row_lengths(result, next(remaining))
        results.append(result)
    return stopped(like(signature, results), back_prop)


def _accumulated(fn: Any, elems: Any, initializer: Any, reverse: bool, keep: bool) -> Any:
    function, elems = users(fn, "fn"), _checked(elems)
    rest, first = elems, initializer
    if initializer is None:
        first = nest.mapped(lambda x: x[-1 if reverse else 0], elems)
        rest = nest.mapped(lambda x: x[:-1] if reverse else x[1:], elems)
    first = as_tensors(first, "initializer")

    def step(state: Any, row: Any) -> Any:
        new = function(state, row)
        if outline(new) != outline(state):
            raise ValueError(f"fn must return values like {show(state)}, and gave {show(new)}.")
        pairs = zip(nest.leaves(new), nest.leaves(state), strict=True)
        leaves = [x if is_ragged(x) else convert(x, None, old.dtype) for x, old in pairs]
        return like(state, leaves), [shapes.expand_dims(x, 0) for x in leaves if keep]

    last, columns = _over_rows(step, first, rest, reverse)
    if not keep:
        return last
    starts = [shapes.expand_dims(x, 0) for x in nest.leaves(first)]
    columns = columns or [x[:0] for x in starts]
    if initializer is None:
        pairs = zip(starts, columns, strict=True)
        columns = [joining.concat([b, a] if reverse else [a, b], 0) for a, b in pairs]
    return like(first, columns)


@public
def scan(
    fn: Any,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    infer_shape: bool = True,
    reverse: bool = False,
    name: str | None = None,
) -> Any:
    """Every value that ``total = fn(total, row)`` takes, stacked. The first row may start it off.

    >>> print(tl.scan(lambda total, x: total * x, tl.constant([1, 2, 3, 4])))
    tl.Tensor([ 1  2  6 24], shape=(4,), dtype=int32)
    """
    return stopped(_accumulated(fn, elems, initializer, reverse, keep=True), back_prop)


@public
def foldl(
    fn: Any,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of ``total = fn(total, row)``, from the first row to the last.

    >>> print(tl.foldl(lambda total, digit: 10 * total + digit, tl.constant([1, 2, 3])))
    tl.Tensor(123, shape=(), dtype=int32)
    """
    return stopped(_accumulated(fn, elems, initializer, reverse=False, keep=False), back_prop)


@public
def foldr(
    fn: Any,
    elems: Any,
    initializer: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    name: str | None = None,
) -> Any:
    """The last value of ``total = fn(total, row)``, from the last row to the first.

    >>> print(tl.foldr(lambda total, digit: 10 * total + digit, tl.constant([1, 2, 3])))
    tl.Tensor(321, shape=(), dtype=int32)
    """
    return stopped(_accumulated(fn, elems, initializer, reverse=True, keep=False), back_prop)
