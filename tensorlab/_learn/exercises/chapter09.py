"""Variables and gradients."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises.authoring import exercise

_SHAPES = [(3,), (), (2, 3), (1, 1), (0,)]


def _values_afterwards(answer: Any, start: Any, grad: Any, rate: float) -> Any:
    w = tl.Variable(start)
    answer(w, grad, rate)
    return w.read_value()


@exercise(
    "step-downhill",
    task="Move the variable `w` against its gradient, by `rate` times `grad`. Change `w` itself.",
    cases=lambda make: [
        (make.floats(*shape) + 9, make.floats(*shape) + 20, rate)
        for shape, rate in zip(_SHAPES, [0.5, 0.25, 2.0, 0.5, 0.5], strict=True)
    ],
    launch=_values_afterwards,
    expected=lambda start, grad, rate: start - np.float32(rate) * grad,
    hints=(
        "`w - rate * grad` is a new tensor. The variable never hears of it.",
        "`w.assign_sub(x)` subtracts `x` from the values that `w` holds.",
    ),
)
def step_downhill(w: Any, grad: Any, rate: float) -> None:
    """The gradient points uphill, so a step down subtracts it. Only the `assign` methods change
    what a variable holds; arithmetic just reads it.
    """
    w.assign_sub(rate * grad)


@step_downhill.mistake("The variable is as it was. `w = w - ...` only gives the name a new tensor.")
def _rebinds(w: Any, grad: Any, rate: float) -> Any:
    return w - rate * grad


@step_downhill.mistake("That is a step uphill. The gradient points to where the loss grows.")
def _climbs(w: Any, grad: Any, rate: float) -> None:
    w.assign_add(rate * grad)


@exercise(
    "slope-of-a-wave",
    task="Use a tape to find the slope of `x * tl.sin(x)` at each element of the plain tensor `x`.",
    cases=lambda make: [make.floats(*shape) + 0.125 for shape in _SHAPES],
    expected=lambda x: np.sin(x) + x * np.cos(x),
    forbidden=("cos",),
    required=("GradientTape.gradient",),
    hints=(
        "Compute the function inside `with tl.GradientTape() as tape:`.",
        "`x` is not a variable, so call `tape.watch(x)` before you use it.",
    ),
)
def slope_of_a_wave(x: Any) -> Any:
    """A tape differentiates the sum of its target. Each element of `y` depends on one element of
    `x` alone, so the gradient of the sum holds each element's own slope.
    """
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = x * tl.sin(x)
    return tape.gradient(y, x)


@slope_of_a_wave.mistake("The tape was not watching `x`. Only variables are watched unasked.")
def _unwatched(x: Any) -> Any:
    with tl.GradientTape() as tape:
        y = x * tl.sin(x)
    return tape.gradient(y, x)


@slope_of_a_wave.mistake("The sine was computed off the tape, which took it for a constant.")
def _partly_outside(x: Any) -> Any:
    wave = tl.sin(x)
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = x * wave
    return tape.gradient(y, x)


@exercise(
    "mend-the-gradient",
    task="Use a tape to find the gradient for the variable `w` of the mean of `(w * x - y) ** 2`.",
    required=("GradientTape.gradient",),
    cases=lambda make: [
        (np.array(w, np.float32), make.floats(n) + 0.125, make.floats(n))
        for w, n in [(2, 2), (0.5, 1), (-1, 5), (0, 3)]
    ],
    launch=lambda answer, w, x, y: answer(tl.Variable(w), x, y),
    expected=lambda w, x, y: np.mean(2 * (w * x - y) * x),
    hints=(
        "Print `tape.explain(loss, w)`, and see where the trail ends.",
        "The tape cannot see into NumPy. Take the mean with `tl.reduce_mean`.",
    ),
)
def mend_the_gradient(w: Any, x: Any, y: Any) -> Any:
    """Every step from the variable to the loss has to be an op, run inside the `with` block. NumPy
    gives the same loss, but the tensor that you make from its answer has no history.
    """
    with tl.GradientTape() as tape:
        loss = tl.reduce_mean((w * x - y) ** 2)
    return tape.gradient(loss, w)


@mend_the_gradient.mistake("The loss has no history on the tape. Keep every step in ops.")
def _through_numpy(w: Any, x: Any, y: Any) -> Any:
    with tl.GradientTape() as tape:
        loss = tl.constant(np.mean(((w * x - y) ** 2).numpy()))
    return tape.gradient(loss, w)


@mend_the_gradient.mistake("That is the gradient of the sum. The loss is the mean.")
def _of_the_sum(w: Any, x: Any, y: Any) -> Any:
    with tl.GradientTape() as tape:
        loss = (w * x - y) ** 2
    return tape.gradient(loss, w)


def _quartic(x: Any) -> Any:
    return x**4


@exercise(
    "second-slope",
    task="Use two tapes to find the second derivative of the function `f` at the tensor `x`.",
    required=("GradientTape.gradient",),
    cases=lambda make: (
        [(_quartic, make.floats(*shape) + 0.125) for shape in _SHAPES[:3]]
        + [(tl.sin, make.floats(4) + 0.125)]
    ),
    expected=lambda f, x: 12 * x**2 if f is _quartic else -np.sin(x),
    hints=(
        "A gradient is computed with ops, so a second tape can record that computation.",
        "Nest two tapes that both watch `x`. Ask the inner one while the outer is still recording.",
    ),
)
def second_slope(f: Any, x: Any) -> Any:
    """The inner tape's backward pass runs ordinary ops. The outer tape records them like any
    others, so the slope is one more function of `x` for it to differentiate.
    """
    with tl.GradientTape() as outer:
        outer.watch(x)
        with tl.GradientTape() as inner:
            inner.watch(x)
            y = f(x)
        slope = inner.gradient(y, x)
    return outer.gradient(slope, x)


@second_slope.mistake("The outer tape did not record the slope. Ask for it inside the outer block.")
def _asked_too_late(f: Any, x: Any) -> Any:
    with tl.GradientTape() as outer, tl.GradientTape() as inner:
        outer.watch(x)
        inner.watch(x)
        y = f(x)
    return outer.gradient(inner.gradient(y, x), x)


@second_slope.mistake("That is the slope itself. A second tape, outside, can differentiate it.")
def _first_slope(f: Any, x: Any) -> Any:
    with tl.GradientTape() as tape:
        tape.watch(x)
        y = f(x)
    return tape.gradient(y, x)


@exercise(
    "broadcast-backwards",
    task="In `z = x * row`, `row` is broadcast down the matrix `x`. Given the gradient for `z`, "
    "return the gradient for `row`, without a tape.",
    cases=lambda make: [
        (make.distinct(r, c).astype(np.float32), make.floats(r, c) + 0.125, make.floats(c) + 9)
        for r, c in [(2, 3), (1, 1), (3, 3), (4, 1), (0, 2)]
    ],
    expected=lambda grad, x, row: (grad * x).sum(axis=0),
    forbidden=("GradientTape.gradient",),
    hints=(
        "The slope of `z[i, j]` for `row[j]` is `x[i, j]`. The chain rule multiplies it by `grad[i, j]`.",
        "`row[j]` was used once in every row, so its gradient is a sum over axis 0.",
    ),
)
def broadcast_backwards(grad: Any, x: Any, row: Any) -> Any:
    """A value that is used several times gets the sum of its shares. So whatever broadcasts on the
    way forward is summed on the way back, which restores the input's shape.
    """
    return tl.reduce_sum(grad * x, axis=0)


@broadcast_backwards.mistake("A gradient has its input's shape. Add up the shares of the copies.")
def _not_summed(grad: Any, x: Any, row: Any) -> Any:
    return grad * x


@broadcast_backwards.mistake("That is right for `x + row`. A product's slope is its other factor.")
def _as_for_a_sum(grad: Any, x: Any, row: Any) -> Any:
    return tl.reduce_sum(grad, axis=0)


@exercise(
    "matmul-backwards",
    task="Given the gradient for `a @ b`, return the gradients for `a` and for `b`, without a tape.",
    cases=lambda make: [
        (make.floats(n, m), make.floats(n, k), make.floats(k, m))
        for n, k, m in [(2, 3, 4), (2, 2, 2), (1, 3, 1), (3, 1, 2)]
    ],
    expected=lambda grad, a, b: (np.einsum("nm,km->nk", grad, b), np.einsum("nm,nk->km", grad, a)),
    forbidden=("GradientTape.gradient",),
    hints=(
        "Each answer is a matrix product of `grad` and the other input. Let the shapes guide you.",
        "With `a` (n, k), `b` (k, m) and `grad` (n, m), only `grad @ tl.transpose(b)` has `a`'s shape.",
    ),
)
def matmul_backwards(grad: Any, a: Any, b: Any) -> Any:
    """`a[i, k]` reaches each element `[i, j]` of the product with slope `b[k, j]`, so its gradient
    is the sum over `j` of `grad[i, j] * b[k, j]`: a product with `b` transposed. Likewise for `b`.
    """
    return grad @ tl.transpose(b), tl.transpose(a) @ grad


@matmul_backwards.mistake("The gradient for `b` is transposed. It must have `b`'s shape.")
def _second_transposed(grad: Any, a: Any, b: Any) -> Any:
    return grad @ tl.transpose(b), tl.transpose(grad) @ a


def _descent(x: Any, y: Any, rate: float, steps: int) -> Any:
    slope = offset = 0.0
    for _ in range(steps):
        miss = slope * x + offset - y
        slope, offset = slope - rate * 2 * np.mean(miss * x), offset - rate * 2 * np.mean(miss)
    return np.array([slope, offset], np.float32)


@exercise(
    "fit-a-line",
    task="Fit `line[0] * x + line[1]` to `y`: start from zeros, take `steps` steps of descent on the "
    "mean squared error, and return `line`.",
    cases=lambda make: [
        (make.floats(n) / 4 + 0.125, make.floats(n) + 0.125, rate, steps)
        for n, rate, steps in [(2, 0.125, 2), (3, 0.125, 1), (1, 0.0625, 0), (6, 0.0625, 40)]
    ],
    expected=_descent,
    tolerance=1e-4,
    hints=(
        "Make `line = tl.Variable([0.0, 0.0])` once, before the loop.",
        "Each pass needs a new tape: compute the loss, get its gradient, and call `assign_sub`.",
    ),
)
def fit_a_line(x: Any, y: Any, rate: float, steps: int) -> Any:
    """This is the whole of training. The gradient is true only where it was measured, so each step
    measures it again, on a new tape.
    """
    line = tl.Variable([0.0, 0.0])
    for _ in range(steps):
        with tl.GradientTape() as tape:
            loss = tl.reduce_mean((line[0] * x + line[1] - y) ** 2)
        line.assign_sub(rate * tape.gradient(loss, line))
    return line


@fit_a_line.mistake("Every step used the first gradient. Measure it again inside the loop.")
def _one_gradient(x: Any, y: Any, rate: float, steps: int) -> Any:
    line = tl.Variable([0.0, 0.0])
    with tl.GradientTape() as tape:
        loss = tl.reduce_mean((line[0] * x + line[1] - y) ** 2)
    return line - steps * rate * tape.gradient(loss, line)
