"""The capstone: a sentence-pair matcher, evaluated on towers."""

from typing import Any

import numpy as np

import tensorlab as tl
from tensorlab._learn.exercises import watching
from tensorlab._learn.exercises.authoring import Problem, exercise

_TOWER_SHAPES = [[(2, 1), (1, 2)], [(1, 1)], [(2, 3), (2, 1), (1, 4)], [(2, 2), (0, 0), (1, 3)]]


def _towers(make: Any) -> list[Any]:
    return [([make.floats(*shape) for shape in shapes],) for shapes in _TOWER_SHAPES]


@exercise(
    "matcher-accuracy",
    task="Return the share of examples that are judged right. A score above 0 means label 1.",
    cases=lambda make: [
        (np.array(scores, np.float32), np.array(labels, np.float32))
        for scores, labels in [
            ([0.25, -1], [1, 1]),
            ([-2], [0]),
            ([0, 2], [0, 1]),
            ([0, 0.001, -0.001, 0], [1, 1, 0, 1]),
            ([3, -0.5, 0.125, -4, 1], [1, 0, 1, 1, 0]),
        ]
    ],
    expected=lambda scores, labels: np.float32(np.mean((scores > 0) == labels)),
    hints=(
        "Compare two boolean tensors: what the model says, and what is true.",
        "Cast the comparison to `tl.float32` before taking its mean.",
    ),
)
def accuracy(scores: Any, labels: Any) -> Any:
    """The mean of zeros and ones is the share of ones."""
    return tl.reduce_mean(tl.cast((scores > 0) == (labels == 1), tl.float32))


@accuracy.mistake("These are scores, not probabilities: the line between no and yes is 0, not 0.5.")
def _half(scores: Any, labels: Any) -> Any:
    return tl.reduce_mean(tl.cast((scores > 0.5) == (labels == 1), tl.float32))


@accuracy.mistake("A score of exactly 0 is not above 0, so it means label 0. Use `>`, not `>=`.")
def _from_zero(scores: Any, labels: Any) -> Any:
    return tl.reduce_mean(tl.cast((scores >= 0) == (labels == 1), tl.float32))


@exercise(
    "shard-sizes",
    task="Deal `count` examples to `towers` towers, filling each to `size` in turn. List their sizes.",
    cases=lambda make: [(3, 2, 2), (10, 4, 4), (16, 4, 4), (1, 3, 5), (0, 2, 3), (7, 1, 8)],
    expected=lambda count, towers, size: [
        len(range(count)[tower * size :][:size]) for tower in range(towers)
    ],
    hints=(
        "Tower `n` gets what is left after `n` full shards: at most `size`, and never less than 0.",
        "`min(size, max(0, count - n * size))`, for each tower.",
    ),
)
def shard_sizes(count: Any, towers: Any, size: Any) -> Any:
    """At most one tower is partly full, and those after it get nothing."""
    return [min(size, max(0, count - n * size)) for n in range(towers)]


@shard_sizes.mistake("This loses the examples that do not fill a shard.")
def _drops_the_rest(count: Any, towers: Any, size: Any) -> Any:
    return [size if (n + 1) * size <= count else 0 for n in range(towers)]


@exercise(
    "weighted-tower-loss",
    task="Given each tower's mean loss and its number of examples, return the mean over all examples.",
    cases=lambda make: [
        ([np.array(mean, np.float32) for mean in means], counts)
        for means, counts in [([1.0, 4.0], [2, 1]), ([0.5], [3]), ([0.25, 1.0, 8.0], [4, 4, 2])]
    ],
    expected=lambda means, counts: np.repeat(means, counts).mean(),
    hints=(
        "A tower's mean times its count is its sum.",
        "Add the sums with `tl.add_n`, and divide by `sum(counts)`.",
    ),
)
def overall_loss(means: Any, counts: Any) -> Any:
    """Sums can be added and means cannot, so each mean is turned back into a sum first."""
    sums = [mean * count for mean, count in zip(means, counts, strict=True)]
    return tl.add_n(sums) / sum(counts)


@overall_loss.mistake("This is the mean of the means: a short tower counts as much as a full one.")
def _mean_of_means(means: Any, counts: Any) -> Any:
    return tl.add_n(means) / len(means)


@exercise(
    "padded-reshape-by-hand",
    task="Return what `tl.padded_reshape(x, shape)` would, for `x` of any rank, without calling it.",
    cases=lambda make: [
        (make.distinct(*shape, dtype=dtype), target)
        for shape, target, dtype in [
            ((1, 2), [2, 3], np.int32),
            ((2,), [2], np.int32),
            ((2, 1, 2), [2, 3, 4], np.int32),
            ((0, 2), [1, 2], np.int32),
            ((1, 2, 1, 1), [2, 2, 1, 3], np.float32),
        ]
    ],
    expected=lambda x, shape: np.pad(x, [(0, more) for more in np.subtract(shape, x.shape)]),
    hints=(
        "`tl.pad` takes a `[before, after]` pair for each axis.",
        "Nothing goes before. After goes the size that you want, less the size that you have.",
    ),
    forbidden=("padded_reshape", "padded_concat"),
)
def grow(x: Any, shape: Any) -> Any:
    """Padding only the ends keeps every element at the index that it had."""
    return tl.pad(x, [[0, want - have] for have, want in zip(x.shape, shape, strict=True)])


@grow.mistake("This pads the start of each axis, so the elements move. Pad the end.")
def _in_front(x: Any, shape: Any) -> Any:
    return tl.pad(x, [[want - have, 0] for have, want in zip(x.shape, shape, strict=True)])


def _joined(parts: list[Any]) -> Any:
    width = max(part.shape[1] for part in parts)
    return np.concatenate([np.pad(part, [(0, 0), (0, width - part.shape[1])]) for part in parts])


@exercise(
    "join-towers",
    task="Join a list of matrices into one row for each example, without `tl.padded_concat`.",
    cases=_towers,
    expected=_joined,
    hints=(
        "They must agree in width, but each keeps its own number of rows.",
        "`tl.padded_reshape(part, [part.shape[0], widest])` for each, then `tl.concat`.",
    ),
    forbidden=("padded_concat",),
)
def join_towers(parts: Any) -> Any:
    """Only the width is padded, so row `i` of the result is still example `i`."""
    widest = max(part.shape[1] for part in parts)
    return tl.concat([tl.padded_reshape(part, [part.shape[0], widest]) for part in parts], 0)


@join_towers.mistake("This pads the rows too, and so adds rows that are no example.")
def _extra_rows(parts: Any) -> Any:
    shape = [max(part.shape[axis] for part in parts) for axis in (0, 1)]
    return tl.concat([tl.padded_reshape(part, shape) for part in parts], 0)


@exercise(
    "restore-order",
    task="Row `i` of `outputs` belongs to example `ids[i]`. Return the rows in the examples' order.",
    cases=lambda make: [
        (make.distinct(len(ids), 2), np.array(ids, np.int32))
        for ids in [(1, 2, 0), (0,), (1, 0), (3, 0, 4, 2, 1)]
    ],
    expected=lambda outputs, ids: outputs[np.argsort(ids)],
    hints=(
        "`ids` says where each row should go, not where it should come from.",
        "`tl.scatter_nd(ids[:, None], outputs, outputs.shape)` sends rows to places.",
    ),
)
def restore_order(outputs: Any, ids: Any) -> Any:
    """Sorting gathered the examples by `ids`, and a scatter is what undoes a gather."""
    return tl.scatter_nd(ids[:, None], outputs, outputs.shape)


@restore_order.mistake("This applies the sort a second time. To undo a gather, scatter.")
def _gathered_again(outputs: Any, ids: Any) -> Any:
    return tl.gather(outputs, ids)


def _shards(make: Any, *sizes: int) -> tuple[Any, ...]:
    return make.floats(2) + np.float32(0.125), [make.floats(size, 2) for size in sizes]


def _kept_apart(answer: Any) -> None:
    shapes = watching.shapes_made(answer, tl.ones([2]), [tl.ones([5, 2]), tl.ones([6, 2])])
    if (11, 2) in shapes:
        raise Problem("this joins the shards into one matrix. Work on one shard at a time.")


@exercise(
    "tower-gradients",
    task="Return the gradient for `w` of the mean of `(row · w)²` over the rows of all the shards, "
    "without joining them.",
    cases=lambda make: [_shards(make, *sizes) for sizes in [(2, 1), (1,), (4, 4, 2), (3, 0)]],
    expected=lambda w, shards: np.mean([2 * (row @ w) * row for row in np.vstack(shards)], axis=0),
    hints=(
        "Give each shard its own tape, and take the gradient of its sum. `w` needs `tape.watch`.",
        "Add the shards' gradients with `tl.add_n`, and divide once, by the number of rows in all.",
    ),
    forbidden=("np.concatenate", "np.concat", "np.vstack"),
    demands=(_kept_apart,),
)
def tower_gradient(w: Any, shards: Any) -> Any:
    """The gradient of a sum is the sum of the gradients, so towers can train as well as evaluate.
    This is data-parallel training: only the gradients travel."""
    gradients = []
    for number, shard in enumerate(shards):
        with tl.device(f"CPU:{number}"):
            with tl.GradientTape() as tape:
                tape.watch(w)
                loss = tl.reduce_sum(tl.reduce_sum(shard * w, 1) ** 2)
            gradients.append(tape.gradient(loss, w))
    return tl.add_n(gradients) / sum(len(shard) for shard in shards)


@tower_gradient.mistake("This divides by the number of towers. Divide by the number of rows.")
def _by_towers(w: Any, shards: Any) -> Any:
    sums = [tl.reduce_sum(2 * tl.reduce_sum(x * w, 1, keepdims=True) * x, 0) for x in shards]
    return tl.add_n(sums) / len(shards)
