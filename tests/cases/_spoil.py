"""Turning a valid call into a doubtful one, by changing one of its arguments."""

import numpy as np

from tests.cases._call import Call

# Too large for any memory, so that an op which believes them fails at once instead of swapping.
HUGE = (2**40, -(2**40), 2**62, 2**63 - 1, -(2**63), 2**63, 2**64, 10**30)
NONSENSE = (None, "text", 1.5, float("nan"), True, [], [[1], [1, 2]], {"a": 1}, object, ...)


def _replaced(d, call, wanted, change):
    places = [i for i, leaf in enumerate(call.leaves) if wanted(leaf)]
    if not places:
        return call
    target, counter = d.choice(*places), iter(range(len(call.leaves)))
    return call.map(lambda leaf: change(leaf) if next(counter) == target else leaf)


def _is_array(leaf):
    return isinstance(leaf, np.ndarray)


def _holds_integers(leaf):
    return type(leaf) is int or (_is_array(leaf) and leaf.dtype.kind == "i" and leaf.size > 0)


def _with_integer(d, leaf, value):
    if not _is_array(leaf):
        return value
    limits, changed = np.iinfo(leaf.dtype), leaf.copy()
    # The largest int32 is a size that might be granted, so only its negative is tried.
    fits = limits.min <= value <= limits.max
    changed.flat[d.integer(0, leaf.size - 1)] = value if fits else limits.min
    return changed


def _reshaped(d, array):
    sizes = list(array.shape)
    shape = d.choice([*sizes, 2], [2, *sizes], sizes[1:], [size + 1 for size in sizes], [])
    if array.size:
        return np.resize(array, shape)
    return np.full(shape, b"" if array.dtype.kind == "O" else 0, array.dtype)


def _recast(d, array):
    dtype = d.choice(*(name for name in ("float32", "int32", "bool") if array.dtype != name))
    return d.array(array.shape, dtype, special=False)


def _resized_list(d, call):
    places = [i for i, argument in enumerate(call.args) if isinstance(argument, list)]
    if not places:
        return _replaced(d, call, _is_array, lambda leaf: _reshaped(d, leaf))
    args, at = list(call.args), d.choice(*places)
    args[at] = d.choice(args[at][1:], args[at] + args[at][:1])
    return Call(*args, **call.kwargs)


def mistaken(d, call):
    """A slip that a learner might make: a wrong axis, size, index, rank or dtype."""
    match d.choice("integer", "shape", "integer", "dtype", "list"):
        case "integer" if any(map(_holds_integers, call.leaves)):
            value = d.choice(7, -7, -1, 0, 3, -2)
            return _replaced(d, call, _holds_integers, lambda leaf: _with_integer(d, leaf, value))
        case "dtype":
            return _replaced(d, call, _is_array, lambda leaf: _recast(d, leaf))
        case "list":
            return _resized_list(d, call)
    return _replaced(d, call, _is_array, lambda leaf: _reshaped(d, leaf))


def hostile(d, call, is_method):
    """Up to three slips, absurd integers or arguments of no sensible type."""
    for _ in range(d.integer(1, 3)):
        match d.choice("huge", "slip", "huge", "nonsense"):
            case "huge":
                call = _replaced(
                    d, call, _holds_integers, lambda leaf: _with_integer(d, leaf, d.choice(*HUGE))
                )
            case "slip":
                call = mistaken(d, call)
            case "nonsense":
                # Without its tensor, `x[key]` would test Python's own types.
                kept = call.arrays[0] if is_method and call.arrays else object()
                call = _replaced(
                    d, call, lambda leaf, kept=kept: leaf is not kept, lambda _: d.choice(*NONSENSE)
                )
    return call
