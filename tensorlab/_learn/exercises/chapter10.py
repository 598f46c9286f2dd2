"""Reading TensorFlow 1."""

from typing import Any

import numpy as np

import tensorlab as tl
import tensorlab.compat.v1 as tf
from tensorlab._learn.exercises.authoring import Problem, exercise


def _symbolic(result: Any) -> Any:
    if not hasattr(result, "op"):
        raise Problem(
            f"Return a tensor of the graph, not a {type(result).__name__}. Do not run it."
        )
    return result


def _run_with_graph(answer: Any, values: Any) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [None])
        return answer(session, x, x * x + len(values), values)


@exercise(
    "feed-and-fetch",
    task="`y` is computed from the placeholder `x`. Return its NumPy values when `x` holds `values`.",
    cases=lambda make: [make.floats(n) for n in (2, 1, 5, 0)],
    tensors=False,
    launch=_run_with_graph,
    expected=lambda values: values * values + len(values),
    hints=(
        "`session.run(y)` computes `y`, but it has to be told what `x` is.",
        "Pass `feed_dict={x: values}`. The key is the placeholder itself.",
    ),
)
def feed_and_fetch(session: Any, x: Any, y: Any, values: Any) -> Any:
    """A run takes what you want, the fetch, and what you have, the feed. The feed lasts for that
    run alone.
    """
    return session.run(y, feed_dict={x: values})


@feed_and_fetch.mistake("A placeholder has no values of its own. Each run must feed it.")
def _unfed(session: Any, x: Any, y: Any, values: Any) -> Any:
    return session.run(y)


@feed_and_fetch.mistake("You fed `y`, so the session handed your values straight back. Feed `x`.")
def _fed_the_fetch(session: Any, x: Any, y: Any, values: Any) -> Any:
    return session.run(y, feed_dict={y: values})


@exercise(
    "translate-old-spellings",
    task="Write this in today's spelling, with `tl`: "
    "`left, right = tf.split(1, 2, x)`, then `tf.concat(0, [tf.mul(left, right), tf.neg(left)])`.",
    cases=lambda make: [make.distinct(*shape) for shape in [(2, 2), (1, 2), (3, 4), (4, 6)]],
    expected=lambda x: np.vstack([np.multiply(*np.hsplit(x, 2)), -np.hsplit(x, 2)[0]]),
    forbidden=("tensorlab.compat",),
    hints=(
        "In 0.x the axis came first: `split(axis, count, value)` and `concat(axis, values)`.",
        "Today it comes last: `tl.split(x, 2, axis=1)` and `tl.concat([...], axis=0)`.",
    ),
)
def translate_old_spellings(x: Any) -> Any:
    """`split(1, 2, x)` cuts axis 1 into 2 parts. The names `mul` and `neg` grew into `multiply` and
    `negative`, and the operators have always worked.
    """
    left, right = tl.split(x, 2, axis=1)
    return tl.concat([left * right, -left], axis=0)


@translate_old_spellings.mistake("The 0 in the old `concat` is its axis: join the rows.")
def _side_by_side(x: Any) -> Any:
    left, right = tl.split(x, 2, axis=1)
    return tl.concat([left * right, -left], axis=1)


def _run_on_placeholder(answer: Any, x: Any) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        fed = tf.placeholder(tf.as_dtype(x.dtype), [None] * x.ndim)
        return session.run(_symbolic(answer(fed)), {fed: x})


@exercise(
    "flatten-unknown-batch",
    task="`images` is a placeholder of shape (?, ?, ?). Return a tensor with one flat row for each image.",
    cases=lambda make: [
        make.distinct(*shape) for shape in [(2, 2, 3), (1, 1, 1), (3, 1, 2), (4, 3, 3)]
    ],
    tensors=False,
    launch=_run_on_placeholder,
    expected=lambda x: x.reshape(len(x), -1),
    hints=(
        "`images.shape[0]` is what the graph knows now, and it knows nothing.",
        "`tf.shape(images)[0]` is a tensor that will hold the size when the graph runs.",
    ),
)
def flatten_unknown_batch(images: Any) -> Any:
    """`tf.shape` is an op like any other, so its answer arrives with the values. A shape may mix
    such tensors with plain numbers, and -1 stands for the rest.
    """
    return tf.reshape(images, [tf.shape(images)[0], -1])


@flatten_unknown_batch.mistake("`.shape` has no sizes to give yet. Use `tf.shape(images)`.")
def _static_shape(images: Any) -> Any:
    return tf.reshape(images, [images.shape[0], -1])


@flatten_unknown_batch.mistake("That runs all the images together. Keep one row for each.")
def _all_in_one(images: Any) -> Any:
    return tf.reshape(images, [-1])


def _feed_in_turn(answer: Any, values: Any) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        x = tf.placeholder(tf.float32, [])
        total = _symbolic(answer(x))
        session.run(tf.global_variables_initializer())
        return np.array([session.run(total, {x: value}) for value in values], np.float32)


@exercise(
    "running-total",
    task="`x` is a scalar placeholder. Return a tensor that gives the total of all that has been fed so far.",
    cases=lambda make: [make.floats(n) + 0.125 for n in (2, 1, 3, 6)],
    tensors=False,
    launch=_feed_in_turn,
    expected=np.cumsum,
    hints=(
        "Only a variable remembers anything from one run to the next. Start one at 0.0.",
        "Return the result of `tf.assign_add`. An assignment happens only when a fetch needs it.",
    ),
)
def running_total(x: Any) -> Any:
    """`assign_add` adds a node and changes nothing. Fetching that node does the addition and gives
    the new value, once for each run.
    """
    total = tf.Variable(0.0)
    return tf.assign_add(total, x)


@running_total.mistake(
    "The total stays 0: the variable does not depend on its assignment, which never runs."
)
def _fetches_the_variable(x: Any) -> Any:
    total = tf.Variable(0.0)
    tf.assign_add(total, x)
    return total


@running_total.mistake(
    "`total + x` reads the variable and stores nothing, so each run starts from 0."
)
def _never_stores(x: Any) -> Any:
    return tf.Variable(0.0) + x


def _run_steps(answer: Any, start: Any, rate: float, steps: int) -> Any:
    with tf.Graph().as_default(), tf.Session() as session:
        w = tf.Variable(start)
        # The lowest point moves from case to case, so that only the real gradient finds it.
        step = answer(tf.reduce_sum(tf.square(w - steps)), w, rate)
        session.run(tf.global_variables_initializer())
        for _ in range(steps):
            session.run(step)
        return session.run(w)


@exercise(
    "optimiser-by-hand",
    task="Return a node that moves the variable `w` one step down `loss` each time it runs, "
    "without `tf.train`.",
    cases=lambda make: [
        (make.floats(*shape) + 0.125, rate, steps)
        for shape, rate, steps in [((2,), 0.25, 1), ((), 0.125, 2), ((2, 3), 0.25, 5)]
    ],
    tensors=False,
    launch=_run_steps,
    expected=lambda start, rate, steps: steps + (start - steps) * np.float32(1 - 2 * rate) ** steps,
    forbidden=("compat.v1.train.GradientDescentOptimizer",),
    hints=(
        "`tf.gradients(loss, [w])` gives a list that holds one tensor.",
        "Return `tf.assign(w, w - rate * grad)`.",
    ),
)
def optimiser_by_hand(loss: Any, w: Any, rate: float) -> Any:
    """This is all that `minimize` builds. The gradient is a tensor of the graph, so each run
    computes it afresh from the variable's current value.
    """
    (grad,) = tf.gradients(loss, [w])
    return tf.assign(w, w - rate * grad)


@optimiser_by_hand.mistake("That computes the next value, but nothing stores it in `w`.")
def _no_assignment(loss: Any, w: Any, rate: float) -> Any:
    return w - rate * tf.gradients(loss, [w])[0]


# Each graph is a dict from a node's name to the names of the two that it adds, or to none.
_DIAMOND = {"a": "", "b": "", "c": "ab", "d": "bb", "e": "cc", "f": "de"}


def _ask_about(answer: Any, graph: dict[str, str], fetch: str) -> Any:
    with tf.Graph().as_default():
        tensors: dict[str, Any] = {}
        for name, inputs in graph.items():
            if inputs:
                tensors[name] = tf.add(tensors[inputs[0]], tensors[inputs[1]], name=name)
            else:
                tensors[name] = tf.constant(1, name=name)
        return sorted(answer(tensors[fetch]))


def _ancestors(graph: dict[str, str], fetch: str) -> list[str]:
    needed = {fetch}
    for name in reversed(graph):
        needed.update(graph[name] if name in needed else "")
    return sorted(needed)


@exercise(
    "nodes-that-run",
    task="Return the names of the nodes that a session runs to fetch `tensor`, each once, in any order.",
    cases=lambda make: [(_DIAMOND, fetch) for fetch in "cadef"],
    launch=_ask_about,
    expected=_ancestors,
    hints=(
        "`tensor.op` is the node that makes a tensor. It has a `.name`, and tensors as `.inputs`.",
        "Keep a list of nodes to visit and a set of names seen. Skip a node that is in the set.",
    ),
)
def nodes_that_run(tensor: Any) -> Any:
    """Walk backwards from the fetch. The set makes a node that is reached by two routes count once,
    which is also why a session never computes anything twice in a run.
    """
    names, waiting = set(), [tensor.op]
    while waiting:
        node = waiting.pop()
        if node.name not in names:
            names.add(node.name)
            waiting += [each.op for each in node.inputs]
    return names


@nodes_that_run.mistake("That is the whole graph. A session runs only what the fetch depends on.")
def _everything(tensor: Any) -> Any:
    return [node.name for node in tensor.graph.get_operations()]


@nodes_that_run.mistake("Those inputs have inputs too. Follow them all the way back.")
def _one_level(tensor: Any) -> Any:
    return {tensor.op.name, *(each.op.name for each in tensor.op.inputs)}
