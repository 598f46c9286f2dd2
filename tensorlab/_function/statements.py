"""What Python's ``if``, ``while``, ``for``, ``and``, ``or`` and ``not`` do in converted code.

The converter turns each block into a function, and gives ways to get and set the names that it
assigns to. On Python values these behave as Python does. On tensors they trace.
"""

from collections.abc import Callable, Sized
from functools import partial, reduce
from typing import Any

from tensorlab._core import dtypes, nest
from tensorlab._core.context import context
from tensorlab._core.operand import Operand
from tensorlab._core.tensor import is_ragged, is_tensor
from tensorlab._function.blocks import as_flag, block, required, traced_cond, traced_while
from tensorlab._function.structure import as_tensors, rebuilt, tensors_in
from tensorlab._ops import constants, gathering, logic, sequences, shapes
from tensorlab._primitives.sequences import RANGE
from tensorlab._tensor.tensor import Tensor, convert

MOST_UNROLLED = 64  # Turns of a `range` that a tensor may break out of. More make a loop.


def _is_symbolic(value: Any) -> bool:
    if context.graph is None or not isinstance(value, Operand):
        return False
    return not isinstance(value, Tensor) or value._data is None


def _is_unset(value: Any) -> bool:
    """Whether it is the converter's mark for a name with no value yet."""
    return type(value).__name__ == "Undefined"


def _is_nothing(value: Any) -> bool:
    return value is None or type(value).__name__ == "UndefinedReturnValue"


def _zeros_like(value: Any) -> Any:
    """A stand-in that has the right dtypes and ranks, and will never be looked at."""
    value = as_tensors(value, "A block")
    sizes = [([size or 0 for size in x._shape or ()], x._dtype) for x in tensors_in(value)]
    return rebuilt(value, [constants.zeros(*each) for each in sizes])


def if_stmt(
    test: Any, body: Any, orelse: Any, get_state: Any, set_state: Any, names: Any, outputs: int
) -> None:
    if not _is_symbolic(test):
        return body() if test else orelse()
    before, states = get_state(), []

    def branch(function: Callable[[], None]) -> dict[str, Any]:
        set_state(before)
        function()
        states.append(dict(zip(names[:outputs], get_state(), strict=False)))
        return states[-1]

    def reconcile(own: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
        """Leave out what both agree on. A branch that has returned needs no other values."""
        chosen = {}
        for name, value in own.items():
            if _same(value, other[name]):
                continue
            if _is_unset(value) or (name == "retval_" and _is_nothing(value)):
                returned = own.get("do_return", False)
                if (returned is True) if name == "retval_" else (returned is not True):
                    raise ValueError(
                        f"{'A result' if name == 'retval_' else repr(name)} is given in only one "
                        "branch of an `if` on a tensor. Give it in the other too, or before the `if`."
                    )
                value = _zeros_like(other[name])
            chosen[name] = value
        return chosen

    flag, what = as_flag(test, "An `if`'s condition"), "The values that an `if`'s branches leave"
    chosen = traced_cond(flag, partial(branch, body), partial(branch, orelse), what, reconcile)
    return set_state(tuple((dict(zip(names, before, strict=True)) | states[0] | chosen).values()))


def check_returned(did_return: Any) -> None:
    """Stand-in zeros must not get out as the result of a path that has no ``return``."""
    if _is_symbolic(did_return):
        message = "The function ended without a `return`, though it has one under a tensor's `if`."
        required(did_return, message + " Return a value on every path.")


def _same(a: Any, b: Any) -> bool:
    return a is b or (_is_unset(a) and _is_unset(b)) or (_is_nothing(a) and _is_nothing(b))


def if_exp(test: Any, if_true: Any, if_false: Any, text: str = "") -> Any:
    if not _is_symbolic(test):
        return if_true() if test else if_false()
    return traced_cond(as_flag(test, "A condition"), if_true, if_false, "The two alternatives")


def and_(left: Any, right: Any) -> Any:
    first = left()
    return if_exp(first, right, lambda: first)


def or_(left: Any, right: Any) -> Any:
    first = left()
    return if_exp(first, lambda: first, right)


def not_(value: Any) -> Any:
    return ~constants.cast(value, dtypes.bool) if _is_symbolic(value) else not value


def while_stmt(
    test: Any, body: Any, get_state: Any, set_state: Any, names: Any, options: Any
) -> None:
    # The test is tried aside, since a traced loop makes its own first one.
    while not _is_symbolic(go := test() if context.graph is None else block("a test").run(test)):
        if not go:
            return
        body()
    _traced_loop(lambda _: test(), lambda _: body(), (), get_state, set_state, names)


def _traced_loop(
    test: Any, body: Any, position: Any, get_state: Any, set_state: Any, names: Any
) -> None:
    """``while test(position): position = body(position)``, with the named values carried along."""
    start = dict(zip(names, get_state(), strict=True))

    def on(function: Any, state: Any) -> Any:
        set_state(tuple((start | state[1]).values()))
        return function(state[0])

    def turn(state: Any) -> Any:
        moved = on(body, state)
        now = dict(zip(names, get_state(), strict=True))
        for name in now.keys() - state[1].keys():
            if not _same(now[name], start[name]):
                raise TypeError(f"A loop on a tensor changes {name!r}, which cannot be a tensor.")
        return () if moved is None else moved, {x: now[x] for x in state[1]}, [True] * bool(unset)

    def carried() -> Any:
        """The position, the named values and, where that matters, whether the loop has run."""
        values = {name: value for name, value in start.items() if _can_be_tensors(value)}
        return position, values, [False] * bool(unset)

    unset = [name for name, value in start.items() if _is_unset(value) and name != "retval_"]
    if late := [name for name, value in start.items() if _is_unset(value) or _is_nothing(value)]:
        # One turn, traced aside, shows what these will be.
        trial = block("a loop's body")
        trial.run(on, body, trial.run(nest.mapped, constants.identity, carried()))
        now = dict(zip(names, get_state(), strict=True))
        start |= {name: _zeros_like(now[name]) for name in late if _can_be_tensors(now[name])}
    what = "The values that a loop changes"
    _, values, ran = traced_while(partial(on, test), turn, carried(), what)
    if ran:
        required(ran[0], f"A loop that gives {', '.join(unset)} a first value never ran.")
    set_state(tuple((start | values).values()))


def _can_be_tensors(value: Any) -> bool:
    leaves = nest.leaves(value)
    plain = bool | int | float | complex | str | bytes
    return bool(leaves) and all(
        is_tensor(x) or isinstance(x, plain) or hasattr(type(x), "__array__") for x in leaves
    )


def for_stmt(
    items: Any, go_on: Any, body: Any, get_state: Any, set_state: Any, names: Any, options: Any
) -> None:
    """``go_on`` is None, or says that no ``break`` or ``return`` has been met."""
    if context.graph is not None and (isinstance(items, Operand) or is_ragged(items)):
        first, within_range, item_at, stride = _positions(items)

        def test(at: Tensor) -> Any:
            return within_range(at) if go_on is None else within_range(at) & go_on()

        def turn(at: Tensor) -> Tensor:
            body(item_at(at))
            return at + stride

        return _traced_loop(test, turn, first, get_state, set_state, names)
    if go_on is not None and not _is_symbolic(go := go_on()) and not go:
        return None
    for done, item in enumerate(items):
        if go_on is None or not _is_symbolic(go):
            body(item)
        elif isinstance(items, range) and len(items) - done > MOST_UNROLLED:
            rest = sequences.range(item, items.stop, items.step)
            return for_stmt(rest, go_on, body, get_state, set_state, names, options)
        elif isinstance(items, Sized | zip | enumerate) and done < 100 * MOST_UNROLLED:
            if_stmt(go, partial(body, item), lambda: None, get_state, set_state, names, len(names))
        else:  # It may have no end, so the tensor's value is needed now.
            bool(go)
        if go_on is not None and not _is_symbolic(go := go_on()) and not go:
            break
    return None


def _positions(items: Any) -> tuple[Any, Any, Any, Any]:
    """The first position, whether one is in range, the item there, and how far on the next is."""
    if is_ragged(items):
        count = items.nrows()
        return constants.zero(count.dtype), lambda at: at < count, items.__getitem__, 1
    tensor: Any = convert(items)
    step = getattr(tensor, "_step", None)
    if step and step.op is RANGE and tensor._dtype.is_integer:  # No need to make the numbers.
        start, limit, delta = step.inputs
        known = delta if delta._data is not None else delta._constant()
        if known is not None and int(known) in (1, -1):
            ahead = logic.less if int(known) > 0 else logic.greater
            return start, lambda at: ahead(at, limit), lambda at: at, int(known)
    if tensor._shape == ():
        raise TypeError("A scalar tensor has no axis to loop over. Use tl.range(n) to count.")
    count = tensor.shape[0] if tensor.shape[0] is not None else shapes.shape(tensor)[0]
    return 0, lambda at: at < count, partial(gathering.gather, tensor), 1


def _len(value: Any) -> Any:
    unknown = _is_symbolic(value) and value.shape.rank != 0 and value.shape[0] is None
    return shapes.shape(value)[0] if unknown else len(value)


def _extreme(op: Any, *values: Any) -> Any:
    return reduce(op, values) if len(values) > 1 else reduce(op, values[0])


# What these built-in functions become if an argument is symbolic.
_BUILTINS: dict[Any, Callable[..., Any]] = {
    len: _len,
    range: sequences.range,
    int: lambda x: constants.cast(x, dtypes.int32),
    float: lambda x: constants.cast(x, dtypes.float32),
    bool: lambda x: as_flag(x, "bool's argument"),
    min: partial(_extreme, logic.minimum),
    max: partial(_extreme, logic.maximum),
}


def builtin_for(function: Any, args: Any) -> Any:
    """The op that stands for a built-in function on these arguments, or else the function itself."""
    if any(function is each for each in _BUILTINS) and any(map(_is_symbolic, args)):
        return _BUILTINS[function]
    return function
