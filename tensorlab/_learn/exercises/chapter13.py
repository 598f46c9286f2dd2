"""Writing functions that can be traced, and doing the compiler's work by hand."""

import ast
from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises.authoring import Array, Function, Make, Problem, exercise
from tensorlab._learn.exercises.single_elements import one_at_a_time

_UNWRITTEN = -99
_NEW_ARRAYS = tuple(
    f"np.{name}"
    for name in "empty zeros ones full empty_like zeros_like ones_like copy array".split()  # noqa: SIM905
)


def _run_trace(answer: Any, specs: tuple[Any, ...], *arguments: Any) -> Any:
    """Unlike a call, asking for the trace cannot fall back on running the answer eagerly."""
    trace = tl.function(getattr(answer, "python_function", answer)).get_concrete_function(*specs)
    with tl.GradientTape():  # Under a tape it runs op by op, with no wait for compiling.
        return trace(*arguments)


def _traced(answer: Any, x: Any) -> Any:
    return _run_trace(answer, (x,), x)


def _calls(*layouts: tuple[tuple[int, ...], Any]) -> tuple[list[Array]]:
    return ([np.full(shape, number, dtype) for number, (shape, dtype) in enumerate(layouts)],)


def _traces_made(tensors: list[Array]) -> int:
    identity = tl.function(lambda x: x)
    for x in tensors:
        identity.get_concrete_function(x)
    return identity.experimental_get_tracing_count()


@exercise(
    "count-traces",
    task="A new `tl.function` is called on each of `tensors` in turn. Return how many traces it "
    "makes, without using `tl.function`.",
    cases=lambda make: [
        _calls(((2,), np.int32), ((2,), np.int32), ((3,), np.int32)),
        _calls(((2,), np.int32), ((2,), np.float32), ((2,), np.int32)),
        _calls(((2, 3), np.int32), ((3, 2), np.int32), ((6,), np.int32), ((2, 1), np.int32)),
        _calls(((), np.float32), ((), np.float32)),
        _calls(),
    ],
    expected=_traces_made,
    hints=(
        "A trace fits any tensor with the same shape and dtype, and the old traces are all kept.",
        "Put `(tuple(x.shape), x.dtype)` for each tensor into a set.",
    ),
    forbidden=("function",),
)
def count_traces(tensors: Any) -> Any:
    """The traces are a dict whose key is the shape and the dtype. The values play no part."""
    return len({(tuple(x.shape), x.dtype) for x in tensors})


@count_traces.mistake("A new dtype needs a new trace too, even with the same shape.")
def _shapes_only(tensors: Any) -> Any:
    return len({tuple(x.shape) for x in tensors})


@count_traces.mistake("Old traces are kept, so going back to an earlier signature costs nothing.")
def _every_change(tensors: Any) -> Any:
    keys = [(tuple(x.shape), x.dtype) for x in tensors]
    return sum(key != before for key, before in zip(keys, [None, *keys], strict=False))


@exercise(
    "traceable-rescale",
    task="Rescale `x` so that its lowest value is 0 and its highest 1, in a way that can be traced.",
    cases=lambda make: [
        make.distinct(*shape, dtype=np.float32) - 3 for shape in [(3,), (2, 3), (2, 1), (2, 2, 3)]
    ],
    expected=lambda x: (x - x.min()) / np.ptp(x),
    hints=(
        "A traced tensor has no values, so every step has to be an op.",
        "`tl.reduce_min(x)` and `tl.reduce_max(x)` stand in for NumPy's `.min()` and `.max()`.",
    ),
    launch=_traced,
)
def rescale(x: Any) -> Any:
    """The two ends are now steps of the program, so each call finds those of its own input."""
    lowest = tl.reduce_min(x)
    return (x - lowest) / (tl.reduce_max(x) - lowest)


@rescale.mistake("Divide by the distance from the lowest to the highest, not by the highest.")
def _by_the_highest(x: Any) -> Any:
    return (x - tl.reduce_min(x)) / tl.reduce_max(x)


@exercise(
    "choose-each-cell",
    task="Halve the cells of `x` that are above 10, and add 1 to the others, in a way that can be "
    "traced.",
    cases=lambda make: [
        np.array([4, 10, 10.5, 30, 9.5], np.float32),
        np.array([[12]], np.float32),
        make.floats(0, 2),
        make.floats(3, 4, high=30),
    ],
    expected=lambda x: np.where(x > 10, x / 2, x + 1),
    hints=(
        "`if` makes one choice for the whole tensor. You need one for each cell.",
        "`tl.where(condition, if_true, if_false)` takes three tensors.",
    ),
    launch=_traced,
)
def squash(x: Any) -> Any:
    """`tl.where` is elementwise, so the comparison, both sides and the choice fuse into one loop."""
    return tl.where(x > 10, x / 2, x + 1)


@squash.mistake("A cell of exactly 10 is not above 10. Use `>`, not `>=`.")
def _from_ten(x: Any) -> Any:
    return tl.where(x >= 10, x / 2, x + 1)


def _traced_for_any_length(answer: Any, x: Any) -> Any:
    return _run_trace(answer, (tl.TensorSpec([None], x.dtype),), x)


@exercise(
    "trace-any-length",
    task="Multiply the first element of the int32 vector `x` by 1, the second by 2, and so on. It "
    "is traced with the shape `[None]`.",
    cases=lambda make: [make.distinct(length) + 1 for length in (3, 1, 0, 7)],
    expected=lambda x: np.array([value * place for place, value in enumerate(x, 1)], np.int32),
    hints=(
        "While it is traced, `x.shape[0]` is `None`. The length has to come from an op.",
        "`tl.size(x)` and `tl.shape(x)[0]` are tensors, and `tl.range` takes a tensor.",
    ),
    launch=_traced_for_any_length,
)
def weigh_by_place(x: Any) -> Any:
    """`x.shape` is what is known while tracing. `tl.size` is an op, which asks on every call."""
    return x * (tl.range(tl.size(x)) + 1)


@weigh_by_place.mistake("`x.shape[0]` is `None` in this trace. Ask an op: `tl.shape(x)[0]`.")
def _static_length(x: Any) -> Any:
    return x * tl.range(1, x.shape[0] + 1)


@weigh_by_place.mistake("`tl.range` starts at 0, and the weights start at 1.")
def _from_zero(x: Any) -> Any:
    return x * tl.range(tl.size(x))


def _traced_with_two(answer: Any, a: Any, b: Any) -> Any:
    return _run_trace(answer, (a, b), a, b)


@exercise(
    "traced-gcd",
    task="Return the greatest common divisor of the int32 scalars `a` and `b`, in a way that can "
    "be traced.",
    cases=lambda make: [
        (np.int32(a), np.int32(b)) for a, b in [(12, 8), (7, 0), (5, 3), (6, 27), (832040, 514229)]
    ],
    expected=np.gcd,
    hints=(
        "A `while` on a tensor becomes one step of the program, so you can write it as in Python.",
        "`while b != 0:`, and in the loop `a, b = b, a % b`. The answer is then in `a`.",
    ),
    launch=_traced_with_two,
)
def gcd(a: Any, b: Any) -> Any:
    """`tl.while_loop` takes the test, the body and the starting values. A plain `while b != 0:`
    round `a, b = b, a % b` is just as right, since AutoGraph turns it into such a call. The limit
    is only a safety net: no two int32 numbers need that many turns."""
    a, b = tl.while_loop(
        lambda a, b: tl.not_equal(b, 0), lambda a, b: (b, a % b), (a, b), maximum_iterations=50
    )
    return a


@gcd.mistake("The loop ends when `b` is 0, so the answer is in `a`.")
def _the_other(a: Any, b: Any) -> Any:
    return tl.zeros_like(b)


def _diagonals(answer: Any, x: Array) -> Array:
    rows, columns = x.shape
    out = np.full((rows - 1, columns - 1), _UNWRITTEN, x.dtype)
    answer(x.ravel(), rows, columns, out.reshape(-1))
    return out


@exercise(
    "fuse-slices-kernel",
    task="Fill `out` with `tl.abs(x[1:, 1:] - x[:-1, :-1])`, where both are flat buffers. Work on "
    "one element at a time, and make no arrays.",
    cases=lambda make: [
        make.distinct(*shape) for shape in [(3, 4), (2, 2), (1, 3), (4, 2), (5, 6)]
    ],
    expected=lambda x: abs(x[1:, 1:] - x[:-1, :-1]),
    hints=(
        "Cell `[i, j]` of `x` is at `i * columns + j`. A row of `out` is one shorter.",
        "The cell one down and one across lies `columns + 1` further on. Python's `abs` works.",
    ),
    kernel="njit",
    launch=_diagonals,
    forbidden=_NEW_ARRAYS,
    demands=(one_at_a_time(lambda: (np.ones(6), 2, 3, np.ones(2))),),
)
def diagonal_steps(x: Any, rows: Any, columns: Any, out: Any) -> Any:
    """Four ops, and no tensor in between. The two slices have become two ways to index `x`."""
    for i in range(rows - 1):
        for j in range(columns - 1):
            here = i * columns + j
            out[i * (columns - 1) + j] = abs(x[here + columns + 1] - x[here])


@diagonal_steps.mistake("A row of `x` is `columns` long. Only those of `out` are one shorter.")
def _one_stride(x: Any, rows: Any, columns: Any, out: Any) -> Any:
    for here in range(out.size):
        out[here] = abs(x[here + columns + 1] - x[here])


def _in_two_shares(answer: Any, x: Array) -> Array:
    out, middle = np.full_like(x, _UNWRITTEN), len(x) // 2
    for start, stop in ((middle, len(x)), (0, middle)):
        share = np.full_like(x, _UNWRITTEN)
        answer(start, stop, x, share)
        out[start:stop] = share[start:stop]
        share[start:stop] = _UNWRITTEN
        if (share != _UNWRITTEN).any():
            message = f"With start={start} and stop={stop}, rows outside that range were written."
            raise Problem(message, kind="stray")
    return out


@exercise(
    "fuse-reduction-kernel",
    task="Fill rows `start` to `stop` of `out`, and no others, with those of "
    "`x / tl.sqrt(tl.reduce_sum(x * x, 1, keepdims=True))`. Work on one element at a time, and "
    "make no arrays.",
    cases=lambda make: [
        np.array([[3, 4], [-6, 8], [0, 2]], np.float64),
        *(make.floats(*shape, low=1, dtype=np.float64) for shape in [(1, 1), (0, 2), (5, 3)]),
    ],
    expected=lambda x: x / np.linalg.norm(x, axis=1, keepdims=True),
    hints=(
        "No cell of a row can be written until the row's total is known, so go along it twice.",
        "Inside the loop over rows: set `total = 0.0`, add up the squares, and then divide.",
    ),
    kernel="njit",
    launch=_in_two_shares,
    forbidden=_NEW_ARRAYS,
    demands=(one_at_a_time(lambda: (0, 2, np.ones((2, 3)), np.ones((2, 3)))),),
)
def unit_rows(start: Any, stop: Any, x: Any, out: Any) -> Any:
    """The squares go straight into the total. The second pass finds the row still in the cache,
    so `x` comes from main memory only once."""
    for i in range(start, stop):
        total = 0.0
        for j in range(x.shape[1]):
            total += x[i, j] * x[i, j]
        length = np.sqrt(total)
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] / length


@unit_rows.mistake("The total carries over from one row to the next. Set it to 0 for each row.")
def _one_total(start: Any, stop: Any, x: Any, out: Any) -> Any:
    total = 0.0
    for i in range(start, stop):
        for j in range(x.shape[1]):
            total += x[i, j] * x[i, j]
        for j in range(x.shape[1]):
            out[i, j] = x[i, j] / np.sqrt(total)


def _programs(make: Make) -> list[tuple[Any, ...]]:
    programs = [
        [("t0", "x", "*", "x"), ("t1", "t0", "+", "x")],
        [("t0", "x", "+", "x")],
        [("t0", "x", "+", "x"), ("t1", "t0", "*", "t0"), ("t2", "x", "-", "t1")],
        [("square", "x", "*", "x"), ("less", "square", "-", "x"), ("last", "less", "*", "square")],
    ]
    sizes = (3, 1, 4, 6)
    return [(steps, make.distinct(n) + 2) for steps, n in zip(programs, sizes, strict=True)]


def _op_by_op(steps: list[Any], x: Array) -> Array:
    values, ops = {"x": x}, {"+": np.add, "-": np.subtract, "*": np.multiply}
    for name, left, sign, right in steps:
        values[name] = ops[sign](values[left], values[right])
    return values[steps[-1][0]]


def _kernel_in(source: Any) -> Function:
    names: dict[str, Any] = {}
    if isinstance(source, str):
        exec(source, names)
    if not callable(names.get("kernel")):
        raise Problem("Return a string of Python that defines `kernel(xs, out)`.")
    return lambda xs, out: names["kernel"](xs, out)


def _written_and_run(answer: Any, steps: list[Any], xs: Array) -> Array:
    source, out = answer(steps), np.full_like(xs, _UNWRITTEN)
    print(source)  # The verdict shows what was printed.
    _kernel_in(source)(xs, out)
    return out


def _one_loop(answer: Any) -> None:
    source = answer([("t0", "x", "*", "x"), ("t1", "t0", "+", "x")])
    nodes = ast.walk(ast.parse(source))
    loops = sum(isinstance(node, ast.For | ast.While | ast.comprehension) for node in nodes)
    if loops != 1:
        raise Problem(f"the kernel for two steps has {loops} loops. Fuse them into one.")
    one_at_a_time(lambda: (np.ones(2), np.ones(2)))(_kernel_in(source))


@exercise(
    "write-a-compiler",
    task="Return the source of a function `kernel(xs, out)` with one loop, which runs all the "
    "`steps` on each element `x` of `xs`, and stores the last one's result in `out`.",
    cases=_programs,
    expected=_op_by_op,
    hints=(
        "Make a list of lines: the `def`, the `for`, `x = xs[i]`, one for each step, and the store.",
        'A step is `f"        {name} = {left} {sign} {right}"`. Join the lines with `"\\n"`.',
    ),
    tensors=False,
    launch=_written_and_run,
    demands=(_one_loop,),
)
def write_kernel(steps: Any) -> Any:
    """Each step becomes a line, and its result a local name in place of a tensor. Give the function
    to `njit`, and you have the heart of `tl.function`."""
    lines = ["def kernel(xs, out):", "    for i in range(xs.size):", "        x = xs[i]"]
    for name, left, sign, right in steps:
        lines.append(f"        {name} = {left} {sign} {right}")
    lines.append(f"        out[i] = {steps[-1][0]}")
    return "\n".join(lines)


@write_kernel.mistake("The kernel stores nothing. End its loop with a line that sets `out[i]`.")
def _no_store(steps: Any) -> Any:
    return write_kernel.solution(steps).rpartition("\n")[0]
