"""Conditionals and loops that a trace or a graph can hold. Eagerly they are Python's own."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tensorlab._core import dtypes, nest
from tensorlab._core.context import context
from tensorlab._core.errors import public
from tensorlab._core.shape import TensorShape
from tensorlab._function.blocks import as_flag, outline, required, traced_cond, traced_while
from tensorlab._function.specs import TensorSpec, example_of
from tensorlab._function.structure import as_tensors, shapes_in, show
from tensorlab._function.tracer import plain_call
from tensorlab._ops import constants, joining, reductions
from tensorlab._tensor.tensor import convert


def users(function: Any, what: str) -> Callable[..., Any]:
    """A user's function, whose own control flow is converted if its caller's is."""
    if not callable(function):
        raise TypeError(
            f"{what} must be a function, such as `lambda: x + 1`; got {show(function)}."
        )
    return partial(getattr(context.graph, "call", plain_call), function)


def stopped(results: Any, back_prop: bool) -> Any:
    if back_prop:
        return results
    return nest.mapped(lambda x: x if x is None else constants.stop_gradient(x), results)


@public
def cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: str | None = None) -> Any:
    """``true_fn()`` if ``pred`` is true, and otherwise ``false_fn()``. Only that one runs.

    In a ``tl.function`` or a graph both are traced, and must give the same dtypes.

    >>> x = tl.constant(-3)
    >>> print(tl.cond(x > 0, lambda: x, lambda: -x))
    tl.Tensor(3, shape=(), dtype=int32)
    """
    true_fn, false_fn = users(true_fn, "true_fn"), users(false_fn, "false_fn")
    flag = as_flag(pred, "pred")
    if context.graph is None:
        return true_fn() if flag else false_fn()
    return traced_cond(flag, true_fn, false_fn, "The results of the two branches")


@public
def case(
    pred_fn_pairs: Any,
    default: Any = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str = "case",
) -> Any:
    """Run the function of the first pair whose predicate is true, or else ``default``.

    With ``exclusive``, it is an error if several are true. Unless ``strict``, a list of one result
    becomes that result.

    >>> x = tl.constant(5)
    >>> print(tl.case([(x < 0, lambda: x * 0), (x > 3, lambda: x * 10)], default=lambda: x))
    tl.Tensor(50, shape=(), dtype=int32)
    """
    pairs = list(pred_fn_pairs.items()) if isinstance(pred_fn_pairs, Mapping) else pred_fn_pairs
    if not isinstance(pairs, list | tuple) or not all(
        isinstance(pair, tuple) and len(pair) == 2 for pair in pairs
    ):
        raise TypeError(f"case takes a list of (predicate, function) tuples; got {show(pairs)}.")
    if not pairs and default is None:
        raise ValueError("case needs a (predicate, function) pair, or a default.")
    flags = [as_flag(pred, "Each predicate") for pred, _ in pairs]
    functions = [users(function, "Each pair's second item") for _, function in pairs]
    functions.append(functions[-1] if default is None else users(default, "default"))
    if flags and (exclusive or default is None):
        true = reductions.reduce_sum(constants.cast(joining.stack(flags), dtypes.int32))
        if exclusive:
            flags[0] &= required(true <= 1, "case has exclusive=True, and several predicates hold.")
        if default is None:
            flags[0] &= required(true > 0, "case has no default, and none of its predicates holds.")

    def chosen(at: int) -> Any:
        if at < len(flags) - (default is None):
            return cond(flags[at], partial(result, at), partial(chosen, at + 1))
        return result(at)

    def result(at: int) -> Any:
        found = functions[at]()
        single = isinstance(found, list | tuple) and len(found) == 1
        return found[0] if single and not strict else found

    return chosen(0)


@public
def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: Any = None,
    name: str | None = None,
) -> Any:
    """Repeat ``loop_vars = body(*loop_vars)`` while ``cond(*loop_vars)`` is true.

    In a ``tl.function`` or a graph the values keep their dtypes, and also their shapes unless
    ``shape_invariants`` has ``None`` for the sizes that change.

    >>> i, total = tl.while_loop(lambda i, s: i < 5, lambda i, s: (i + 1, s + i), (0, 0))
    >>> print(total)
    tl.Tensor(10, shape=(), dtype=int32)
    """
    test, step = users(cond, "cond"), users(body, "body")
    if not isinstance(loop_vars, list | tuple) or not loop_vars:
        raise (ValueError if isinstance(loop_vars, list | tuple) else TypeError)(
            f"loop_vars is a list of one or more values, such as [i]; got {show(loop_vars)}."
        )
    if parallel_iterations < 1:
        raise TypeError(f"parallel_iterations must be positive; got {parallel_iterations}.")
    limit = None if maximum_iterations is None else convert(maximum_iterations)
    if limit is not None and limit._shape not in ((), None):
        raise ValueError(f"maximum_iterations must be a scalar, and has shape {limit.shape}.")

    def turn(values: Any) -> Any:
        new = step(*values)
        if len(values) == 1 and outline(new) != outline(values):
            new = (new,) if isinstance(values, tuple) else [new]
        if outline(new) != outline(values):
            raise ValueError(f"body must return values like {show(values)}, and gave {show(new)}.")
        return new

    if context.graph is None:
        values, turns = loop_vars, 0
        while (limit is None or turns < limit) and as_flag(test(*values), "cond's result"):
            values, turns = turn(values), turns + 1
        return stopped(as_tensors(values, "The loop's values"), back_prop)

    what, sizes = "The loop's values", _invariants(shape_invariants, loop_vars)
    if limit is None:
        return stopped(
            traced_while(lambda now: test(*now), turn, loop_vars, what, sizes), back_prop
        )
    _, values = traced_while(
        lambda now: (now[0] < limit) & as_flag(test(*now[1]), "cond's result"),
        lambda now: (now[0] + 1, turn(now[1])),
        (constants.zero(limit._dtype), loop_vars),
        what,
        sizes and [(), *sizes],
    )
    return stopped(values, back_prop)


def _invariants(given: Any, values: Any) -> Any:
    """A shape for each plain tensor among ``values``."""
    if given is None:
        return None
    if isinstance(values, Mapping) and isinstance(given, Mapping):
        given, values = ([each[key] for key in sorted(each, key=repr)] for each in (given, values))
    if isinstance(values, list | tuple):
        given = given if isinstance(given, list | tuple) else [given]
        if len(given) != len(values):
            raise ValueError(f"shape_invariants needs a shape for each of {show(values)}.")
        pairs = zip(given, values, strict=True)
        return [shape for pair in pairs for shape in _invariants(*pair) or _own(pair[1])]
    if isinstance(given, TensorShape | list | tuple):
        return [given] if len(_own(values)) == 1 else _own(values)
    return [given.shape] if isinstance(given, TensorSpec) else shapes_in(example_of(given))


def _own(values: Any) -> Any:
    return shapes_in(as_tensors(values, "loop_vars"))
