"""Tracing the branches of a conditional and the body of a loop, each into a program of its own."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from operator import itemgetter
from typing import Any

from tensorlab._core import dtypes, nest
from tensorlab._core.context import context
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape, TensorShape, compatible
from tensorlab._core.tensor import Composite
from tensorlab._function.replay import COND, SCAN, WHILE, add_nesting, store
from tensorlab._function.structure import (
    as_tensors,
    common,
    covers,
    loosened,
    rebuilt,
    shapes_in,
    show,
    tensors_in,
)
from tensorlab._function.tracer import Tracer
from tensorlab._graph.control import group
from tensorlab._graph.nodes import Operation
from tensorlab._ops import constants, seeds, shapes
from tensorlab._ops.sparse.tensor import SparseTensor
from tensorlab._primitives.views import IDENTITY, unchanged
from tensorlab._tensor.tensor import Tensor, apply, convert


def block(name: str) -> Tracer:
    """A tracer whose random ops carry on the numbering outside, and so draw other numbers."""
    tracer = Tracer(name)
    seeds._op_seeds_of[tracer] = seeds._op_seeds_of.setdefault(context.graph, count())
    return tracer


def as_flag(value: Any, what: str) -> Tensor:
    """One truth value, as a scalar."""
    flag = convert(value)
    if any(size not in (1, None) for size in flag._shape or ()):
        raise ValueError(
            f"{what} must be one truth value, and has shape {flag.shape}. Use tl.reduce_any or "
            "tl.reduce_all to get one answer, or tl.where to choose element by element."
        )
    return constants.cast(flag if flag._shape == () else shapes.reshape(flag, []), dtypes.bool)


def _required(flag: Tensor, message: str) -> Tensor:
    if not flag._host():
        raise invalid(message)
    return flag


_REQUIRE = Op(
    "require",
    "Assert",
    Kind.OTHER,
    unchanged,
    IDENTITY.plan,
    no_kernel="It only looks at one truth value.",
    call=_required,
    effects=True,
)


def required(flag: Tensor, message: str) -> Tensor:
    """``flag``, once it has been seen to be true."""
    return apply(_REQUIRE, (flag,), None, {"message": message})


def outline(value: Any) -> Any:
    """What two structures must share to stand for each other. A list is as good as a tuple."""
    if isinstance(value, list | tuple):
        return list(map(outline, value))
    if isinstance(value, Mapping):
        return {key: outline(item) for key, item in value.items()}
    return (
        (type(value), len(value._components())) if isinstance(value, Composite) else value is None
    )


def like(structure: Any, leaves: Sequence[Any]) -> Any:
    """``structure`` with other leaves, given in the order of ``nest.leaves``."""
    slots = nest.mapped(lambda _: object(), structure)
    return nest.mapped(dict(zip(nest.leaves(slots), leaves, strict=True)).get, slots)


def _matched(value: Any, other: Any, what: str) -> Any:
    """``value`` in tensors. A Python number takes the dtype of its counterpart, if it can."""
    if outline(value) != outline(other):
        raise TypeError(f"{what} must agree in structure, and are {show(value)} and {show(other)}.")
    leaves = []
    for x, y in zip(nest.leaves(value), nest.leaves(other), strict=True):
        if isinstance(x, int | float) and isinstance(y, Operand | float):
            x = convert(x, None, y._dtype if isinstance(y, Operand) else dtypes.float32)
        elif isinstance(x, SparseTensor):
            x = loosened(x, common(x._shape, y._shape))
        elif isinstance(x, Operation):
            x = group(x)
        leaves.append(x)
    return as_tensors(like(value, leaves), what)


def _check_dtypes(a: Any, b: Any, what: str) -> None:
    if any(x._dtype is not y._dtype for x, y in zip(tensors_in(a), tensors_in(b), strict=True)):
        raise TypeError(
            f"{what} must agree in dtype, and are {show(a)} and {show(b)}. Use tl.cast on one."
        )


def _shared(tracers: Sequence[Tracer]) -> tuple[list[Any], list[Any]]:
    """The variables that any of them assigns to; and all that they capture, with those first."""
    captured = {key: each for tracer in tracers for key, each in tracer.captured.items()}
    changed = {key: captured[key] for tracer in tracers for key in tracer.assigned}
    return list(changed.values()), list((changed | captured).values())


def traced_cond(
    pred: Tensor,
    true_fn: Callable[[], Any],
    false_fn: Callable[[], Any],
    what: str,
    reconcile: Callable[[Any, Any], Any] = lambda own, other: own,
) -> Any:
    """Trace both branches. ``reconcile`` may change each one's results once the other's are known."""
    yes, no = block("a branch"), block("a branch")
    found = yes.run(true_fn), no.run(false_fn)
    found = yes.run(reconcile, *found), no.run(reconcile, *found[::-1])
    results = {yes: yes.run(_matched, *found, what), no: no.run(_matched, *found[::-1], what)}
    _check_dtypes(results[yes], results[no], what)
    outputs = {each: list(map(each.own, tensors_in(results[each]))) for each in (no, yes)}
    changed, captured = _shared([no, yes])
    branches = tuple(x.program(captured, [*outputs[x], *map(x.latest, changed)]) for x in (no, yes))
    inputs, size = [pred, *map(convert, captured)], len(outputs[yes])
    done = add_nesting(COND, inputs, {"branches": branches})
    return rebuilt(results[yes], store(changed, done[size:], done[:size]))


def _traced_body(
    body: Callable[..., Any], state: Any, invariants: list[Shape], rows: Sequence[Tensor], what: str
) -> tuple[Tracer, list[Tensor], list[Tensor]]:
    """Trace ``body(state, *row)``, which gives the next state and a list of further tensors."""
    tracer, before = block("a loop's body"), tensors_in(state)
    row = [tracer.argument(x._shape and x._shape[1:], x._dtype, "row") for x in rows]
    for x, shape in zip(before, invariants, strict=True):
        tracer.argument(shape, x._dtype, "state", x)

    def trace() -> Any:
        new, more = body(rebuilt(state, tracer.arguments[len(row) :]), *row)
        return _matched(new, state, f"{what} after and before a turn"), list(map(tracer.own, more))

    new, more = tracer.run(trace)
    _check_dtypes(new, state, f"{what} after and before a turn")
    after = list(map(tracer.own, tensors_in(new)))
    pairs = list(zip(invariants, (x._shape for x in after), strict=True))
    dense = [
        (x._shape, y._shape)
        for x, y in zip(nest.leaves(state), nest.leaves(new), strict=True)
        if isinstance(x, SparseTensor)
    ]
    if not all(compatible(*pair) for pair in pairs) or not all(covers(*pair) for pair in dense):
        raise ValueError(
            f"{what} must keep their shapes, and go from {show(state)} to {show(new)}. To let a "
            "size vary, give tl.while_loop shape_invariants with None for it."
        )
    if all(covers(*pair) for pair in pairs):
        return tracer, after, more
    # Less is known after a turn than before it, so the body must assume less.
    return _traced_body(body, state, [common(*pair) for pair in pairs], rows, what)


def traced_while(
    test: Callable[[Any], Any],
    body: Callable[[Any], Any],
    state: Any,
    what: str,
    invariants: Sequence[Any] | None = None,
) -> Any:
    """``while test(state): state = body(state)``, as one step."""
    state = as_tensors(state, what)
    first, sizes = tensors_in(state), shapes_in(state)
    if invariants is not None:
        sizes = [TensorShape(each)._dims for each in invariants]
        if len(sizes) != len(first) or not all(map(compatible, sizes, shapes_in(state))):
            raise ValueError(f"shape_invariants {sizes} do not fit {what.lower()}, {show(state)}.")
    looping, after, _ = _traced_body(lambda now: (body(now), []), state, sizes, (), what)
    testing = block("a loop's condition")
    now = [testing.argument(x._shape, x._dtype, "state") for x in looping.arguments]
    flag = testing.run(lambda: as_flag(test(rebuilt(state, now)), "A loop's condition"))
    if testing.assigned:  # Only a body can carry a variable on, so the test moves to its end.

        def tested(now: Any) -> Any:
            return as_flag(test(now), "A loop's condition"), now

        turn = lambda pair: tested(_matched(body(pair[1]), state, what))  # noqa: E731
        return traced_while(itemgetter(0), turn, tested(state), what, [(), *sizes])[1]
    flag = testing.own(flag)
    changed, captured = _shared([looping, testing])
    programs = {
        "test": testing.program(captured, [flag]),
        "body": looping.program(captured, [*after, *map(looping.latest, changed)]),
    }
    done = add_nesting(WHILE, [*first, *map(convert, captured)], programs)
    return rebuilt(state, store(changed, done[len(first) :], done[: len(first)]))


def traced_scan(
    body: Callable[..., Any], state: Any, rows: Sequence[Tensor], reverse: bool, what: str
) -> tuple[Any, list[Tensor]]:
    """The last state of ``body(state, *row)``, and its further tensors joined over all the rows."""
    first = tensors_in(state)
    tracer, after, more = _traced_body(body, state, shapes_in(state), rows, what)
    changed, captured = _shared([tracer])
    size, carried = len(first), len(first) + len(changed)
    program = tracer.program(captured, [*after, *map(tracer.latest, changed), *more])
    settings = {"body": program, "sliced": len(rows), "carried": carried, "reverse": reverse}
    done = add_nesting(SCAN, [*rows, *first, *map(convert, captured)], settings)
    results = store(changed, done[size:carried], done[:size] + done[carried:])
    return rebuilt(state, results[:size]), results[size:]
