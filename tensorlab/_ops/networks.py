"""The pieces of a neural network: activations, embeddings and a loss."""

from typing import Any

from tensorlab._core.convert import convert, convert_all
from tensorlab._core.errors import invalid, public
from tensorlab._core.op import Gradient, Op, Spec, apply
from tensorlab._core.rules import FLOATS, REALS, check_kind, checked_axis
from tensorlab._core.settings import computable, integer
from tensorlab._core.shape import Shape, compatible, merged
from tensorlab._core.tensor import Tensor, is_ragged
from tensorlab._kernels import Launcher
from tensorlab._kernels.cpu import networks as kernels
from tensorlab._ops import (
    arithmetic,
    constants,
    functions,
    gathering,
    joining,
    logic,
    reductions,
    sequences,
    shapes,
)
from tensorlab._ops.elementwise import unary

RELU = unary(
    "relu", "Relu", REALS, kernels.relu, lambda grad, out, x: logic.kept_where(x > 0, grad)
)
SOFTPLUS = unary(
    "softplus",
    "Softplus",
    FLOATS,
    kernels.softplus,
    lambda grad, out, x: grad * functions.sigmoid(x),
)


@public
def relu(features: Any, name: str | None = None) -> Tensor:
    """``maximum(features, 0)``. Its gradient at 0 is 0.

    >>> print(tl.nn.relu([-2.0, 0.0, 3.0]))
    tl.Tensor([0. 0. 3.], shape=(3,), dtype=float32)
    """
    return apply(RELU, (convert(features),), name)


@public
def softplus(features: Any, name: str | None = None) -> Tensor:
    """``log(1 + exp(features))``, a smooth ``relu``, worked out so that it cannot overflow.

    >>> print(tl.nn.softplus([-1000.0, 1000.0]))
    tl.Tensor([   0. 1000.], shape=(2,), dtype=float32)
    """
    return apply(SOFTPLUS, (convert(features),), name)


def _normaliser(name: str, node: str, cpu: Launcher, gradient: Gradient) -> Op:
    def rule(x: Tensor, axis: int | None) -> Spec:
        check_kind(name, x._dtype, FLOATS)
        if x._shape is not None and axis is not None:
            checked_axis(name, axis, x._shape)
        return x._shape, x._dtype

    return Op(name, node, rule, cpu, (gradient,))


def _total(x: Tensor, axis: Any) -> Tensor:
    return reductions.reduce_sum(x, computable(axis), keepdims=True)


SOFTMAX = _normaliser(
    "softmax",
    "Softmax",
    kernels.softmax,
    lambda grad, out, x, axis: (grad - _total(grad * out, axis)) * out,
)
LOG_SOFTMAX = _normaliser(
    "log_softmax",
    "LogSoftmax",
    kernels.log_softmax,
    lambda grad, out, x, axis: grad - _total(grad, axis) * functions.exp(out),
)


def _normalise(op: Op, logits: Any, axis: Any, name: str | None) -> Tensor:
    settings = {"axis": -1 if axis is None else integer(axis, f"{op.name}'s axis")}
    return apply(op, (convert(logits),), name, settings)


@public
def softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """Scores as probabilities: ``exp(logits)``, scaled to sum to 1 along ``axis``, by default the last.

    >>> print(tl.nn.softmax([1000.0, 1000.0, -np.inf]))
    tl.Tensor([0.5 0.5 0. ], shape=(3,), dtype=float32)
    """
    return _normalise(SOFTMAX, logits, axis, name)


@public
def log_softmax(logits: Any, axis: Any = None, name: str | None = None) -> Tensor:
    """``log(softmax(logits))``, which stays finite where the probability would round to 0.

    >>> print(tl.nn.log_softmax([1000.0, 0.0]))
    tl.Tensor([    0. -1000.], shape=(2,), dtype=float32)
    """
    return _normalise(LOG_SOFTMAX, logits, axis, name)


_LOSS = "sparse_softmax_cross_entropy_with_logits"


def _label_misfit(logits: Shape, labels: Shape) -> str | None:
    if logits is None or (logits and compatible(logits[:-1], labels)):
        return None
    remedy = (
        "Labels are class numbers; turn one-hot rows into them with tl.argmax(labels, -1)."
        if logits and logits == labels
        else "Give one label for each row of logits, whose last axis holds the classes."
    )
    return f"{_LOSS} got labels of shape {labels} for logits of shape {logits}.\n{remedy}"


def _loss_rule(logits: Tensor, labels: Tensor) -> Spec:
    if misfit := _label_misfit(logits._shape, labels._shape):
        raise invalid(misfit)
    check_kind(_LOSS, logits._dtype, FLOATS, "logits")
    gathering.check_indices(_LOSS, labels, "labels")
    if logits._shape is None:
        return labels._shape, logits._dtype
    if logits._shape[-1] == 0:
        raise invalid(f"{_LOSS} got logits of shape {logits._shape}. Give at least one class.")
    return merged(logits._shape[:-1], labels._shape), logits._dtype


def _loss_gradient(grad: Tensor, out: Tensor, logits: Tensor, labels: Tensor) -> Tensor:
    wanted = sequences.one_hot(labels, shapes.size_along(logits, -1), dtype=logits._dtype)
    return shapes.expand_dims(grad, -1) * (softmax(logits) - wanted)


CROSS_ENTROPY = Op(
    _LOSS,
    "SparseSoftmaxCrossEntropyWithLogits",
    _loss_rule,
    kernels.cross_entropy,
    (_loss_gradient, None),
)


@public
def sparse_softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, name: str | None = None
) -> Tensor:
    """For each row of scores, minus the logarithm of the probability that it gives its label.

    Labels are class numbers, from 0. Pass raw scores: this applies the softmax itself.

    >>> print(tl.nn.sparse_softmax_cross_entropy_with_logits([0, 1], [[200.0, 0.0], [200.0, 0.0]]))
    tl.Tensor([  0. 200.], shape=(2,), dtype=float32)
    """
    if labels is None or logits is None:
        raise ValueError(f"{_LOSS} needs both labels and logits, and got None. Pass both by name.")
    scores, classes = convert(logits), convert(labels)
    if misfit := _label_misfit(scores._shape, classes._shape):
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
    squared = reductions.reduce_sum(arithmetic.square(rows), axes, keepdims=True)
    # The root's slope at 0 is infinite, so a row of zeros goes around it.
    positive = squared > 0
    root = functions.sqrt(logic.select(positive, squared, constants.one(rows._dtype)))
    return rows * limit / logic.maximum(logic.select(positive, root, squared), limit)


@public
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
    if is_ragged(ids):
        return ids.with_values(embedding_lookup(params, ids.values, max_norm, name))
    picks = convert(ids)
    rows = gathering.gather(_joined_table(params), picks, name=name or "embedding_lookup")
    return rows if max_norm is None else _clipped(rows, picks, max_norm)
