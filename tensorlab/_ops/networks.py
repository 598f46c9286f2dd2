"""The pieces of a neural network: activations, embeddings and a loss."""

from typing import Any

from tensorlab._core.op import Op, applies, composed_of
from tensorlab._core.rules import FLOATS, check_kind
from tensorlab._ops import (
    constants,
    functions,
    gathering,
    joining,
    logic,
    reductions,
    sequences,
    shapes,
)
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.networks import (
    CROSS_ENTROPY,
    LOG_SOFTMAX,
    LOSS_NAME,
    SOFTMAX,
    label_misfit,
)
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import integer
from tensorlab._tensor.tensor import Tensor, apply, convert


def _normalise(op: Op, logits: Any, axis: Any, name: str | None) -> Tensor:
    settings = {"axis": -1 if axis is None else integer(axis, f"{op.name}'s axis")}
    return apply(op, (convert(logits),), name, settings)


@applies(SOFTMAX)
def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Scores as probabilities: ``exp(logits)``, scaled to sum to 1 along ``axis``, by default the last.

    >>> print(tl.nn.softmax([1000.0, 1000.0, -np.inf]))
    tl.Tensor([0.5 0.5 0. ], shape=(3,), dtype=float32)
    """
    return _normalise(SOFTMAX, logits, axis, name)


@applies(LOG_SOFTMAX)
def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """``log(softmax(logits))``, which stays finite where the probability would round to 0.

    >>> print(tl.nn.log_softmax([1000.0, 0.0]))
    tl.Tensor([    0. -1000.], shape=(2,), dtype=float32)
    """
    return _normalise(LOG_SOFTMAX, logits, axis, name)


@applies(CROSS_ENTROPY)
def sparse_softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """For each row of scores, minus the logarithm of the probability that it gives its label.

    Labels are class numbers, from 0. Pass raw scores: this applies the softmax itself.

    >>> print(tl.nn.sparse_softmax_cross_entropy_with_logits([0, 1], [[200.0, 0.0], [200.0, 0.0]]))
    tl.Tensor([  0. 200.], shape=(2,), dtype=float32)
    """
    if labels is None or logits is None:
        raise ValueError(
            f"{LOSS_NAME} needs both labels and logits, and got None. Pass both by name."
        )
    scores, classes = convert(logits), convert(labels)
    if misfit := label_misfit(scores._shape, classes._shape):
        raise ValueError(misfit)
    return apply(CROSS_ENTROPY, (scores, classes), name)


def _joined_table(params: Any) -> Tensor:
    """One table from TensorFlow's list of parts, which hold consecutive ids."""
    if not isinstance(params, list | tuple):
        return convert(params)
    parts = convert_all(params)
    return parts[0] if len(parts) == 1 else joining.concat(parts, 0)


def _clipped(rows: Tensor, ids: Tensor, max_norm: Any) -> Tensor:
    """The embeddings, each scaled down to length ``max_norm`` if it is longer."""
    if rows._dtype.is_bool:
        raise TypeError("embedding_lookup cannot scale booleans. Leave max_norm out.")
    check_kind("embedding_lookup", rows._dtype, FLOATS, "params when max_norm is given")
    if rows.ndim is None or ids.ndim is None:
        axes: Any = sequences.range(shapes.rank(ids), shapes.rank(rows))
    else:
        axes = list(range(ids.ndim, rows.ndim))
    limit = logic.maximum(convert(max_norm, hint=rows._dtype), 0)
    squared = reductions.reduce_sum(functions.square(rows), axes, keepdims=True)
    # The root's slope at 0 is infinite, so a row of zeros goes around it.
    positive = squared > 0
    root = functions.sqrt(logic.select(positive, squared, constants.one(rows._dtype)))
    return rows * limit / logic.maximum(logic.select(positive, root, squared), limit)


@composed_of(GATHER)
def embedding_lookup(params: Any, ids: Any, max_norm: Any = None, name: str | None = None) -> Any:
    """Row ``params[id]`` for each id, scaled down to length ``max_norm`` if it is longer.

    ``ids`` may be ragged. As in TensorFlow, a Python list of ``params`` is one table in several
    parts, so make a table from nested lists with ``tl.constant`` first.

    >>> print(tl.nn.embedding_lookup(tl.constant([[1.0, 0.0], [6.0, 8.0]]), [1, 0], max_norm=5))
    tl.Tensor(
    [[3. 4.]
     [1. 0.]], shape=(2, 2), dtype=float32)
    """
    if params is None or (isinstance(params, list | tuple) and not params):
        raise ValueError(
            f"embedding_lookup got params={params}. Pass a table, with a row for each id."
        )
    picks = convert(ids)
    rows = gathering.gather(_joined_table(params), picks, name=name or "embedding_lookup")
    return rows if max_norm is None else _clipped(rows, picks, max_norm)
