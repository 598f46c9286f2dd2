"""Losses. Those that take logits, which are raw scores, apply the softmax or the sigmoid themselves."""

import math
from typing import Any

from tensorlab._core import dtypes
from tensorlab._core.errors import invalid
from tensorlab._core.op import MAKEUPS, applies, composed_of
from tensorlab._core.rules import FLOATS, check_kind, common_dtype
from tensorlab._core.shape import compatible, is_known
from tensorlab._ops import (
    arithmetic,
    constants,
    functions,
    logic,
    matmul,
    networks,
    rearranging,
    reductions,
    shapes,
)
from tensorlab._ops.elementwise import elementwise
from tensorlab._ops.norms import squared_length
from tensorlab._ops.seeds import stream_for
from tensorlab._primitives.candidates import CANDIDATES
from tensorlab._primitives.gathering import GATHER
from tensorlab._primitives.matmul import MATMUL
from tensorlab._primitives.networks import SOFTMAX_CROSS_ENTROPY
from tensorlab._primitives.reductions import SUM_SQUARES
from tensorlab._tensor.convert import convert_all
from tensorlab._tensor.settings import fixed_integer, integer
from tensorlab._tensor.tensor import Tensor, apply, convert

SOFTPLUS: Any = MAKEUPS[functions.softplus].own


@composed_of(SUM_SQUARES)
def l2_loss(t: Any, name: str | None = None) -> Tensor:
    """Half the sum of the squares. Added to a loss, it keeps weights small.

    >>> print(tl.nn.l2_loss([3.0, 4.0]))
    tl.Tensor(12.5, shape=(), dtype=float32)
    """
    x = convert(t)
    check_kind("l2_loss", x._dtype, FLOATS)
    return arithmetic.multiply(squared_length(x, None, False), 0.5, name or "L2Loss")


def _operands(op: str, labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    if labels is None or logits is None:
        raise ValueError(f"{op} needs both labels and logits, and got None. Pass both by name.")
    scores = convert(logits)
    return convert(labels, hint=scores._dtype), scores


def _check_rows(op: str, labels: Tensor, logits: Tensor) -> None:
    """The labels may be stretched to the logits' shape, but not the logits to theirs."""
    check_kind(op, logits._dtype, FLOATS, "logits")
    if labels._shape is None or logits._shape is None:
        return
    pairs = zip(labels._shape[::-1], logits._shape[::-1], strict=False)
    fits = all(a in (1, b) or None in (a, b) for a, b in pairs)
    if not fits or not 0 < len(labels._shape) <= len(logits._shape):
        raise invalid(
            f"{op} got labels of shape {labels._shape} for logits of shape {logits._shape}.\nGive "
            "a probability for each logit. Class numbers need tl.one_hot, or the sparse_ loss."
        )


@applies(SOFTMAX_CROSS_ENTROPY)
def softmax_cross_entropy_with_logits(
    labels: Any, logits: Any, axis: Any = -1, name: str | None = None
) -> Tensor:
    """``-sum(labels * log(softmax(logits)))`` along ``axis``, where the labels are probabilities.

    >>> print(tl.nn.softmax_cross_entropy_with_logits([[0.75, 0.25]], [[200.0, 0.0]]))
    tl.Tensor([50.], shape=(1,), dtype=float32)
    """
    op = "softmax_cross_entropy_with_logits"
    wanted, scores = _operands(op, labels, logits)
    while scores.ndim and (wanted.ndim or 0) > scores.ndim and wanted._shape[0] == 1:
        wanted = shapes.squeeze(wanted, 0)  # As from stop_gradient([labels]).
    _check_rows(op, wanted, scores)
    if wanted._shape != scores._shape or not is_known(scores._shape):
        wanted = rearranging.broadcast_to(wanted, shapes.sizes_of(scores))
    operands = scores, constants.cast(wanted, scores._dtype)
    settings = {"axis": -1 if axis is None else integer(axis, f"{op}'s axis")}
    return apply(SOFTMAX_CROSS_ENTROPY, operands, name or op, settings)


@elementwise(
    FLOATS,
    lambda out, labels, logits: -logits,
    lambda out, labels, logits: (
        (1 - labels) * functions.sigmoid(logits) - labels * functions.sigmoid(-logits)
    ),
)
def logistic_loss(label: Any, logit: Any) -> Any:
    """``label * softplus(-logit) + (1 - label) * softplus(logit)``, which cannot overflow."""
    tail = math.log1p(math.exp(-abs(logit)))
    return type(logit)(label * max(-logit, 0) + (1 - label) * max(logit, 0) + tail)


@elementwise(
    FLOATS,
    lambda out, labels, logits, weight: (
        weight * functions.softplus(-logits) - functions.softplus(logits)
    ),
    lambda out, labels, logits, weight: (
        (1 - labels) * functions.sigmoid(logits) - weight * labels * functions.sigmoid(-logits)
    ),
    lambda out, labels, logits, weight: labels * functions.softplus(-logits),
)
def weighted_loss(label: Any, logit: Any, weight: Any) -> Any:
    """``logistic_loss``, with its first term times ``weight``."""
    tail = math.log1p(math.exp(-abs(logit)))
    missed, mistaken = max(-logit, 0) + tail, max(logit, 0) + tail
    return type(logit)(label * missed * weight + (1 - label) * mistaken)


LOGISTIC_LOSS: Any = MAKEUPS[logistic_loss].own
WEIGHTED_LOSS: Any = MAKEUPS[weighted_loss].own


def _answers(op: str, labels: Any, logits: Any) -> tuple[Tensor, Tensor]:
    wanted, scores = _operands(op, labels, logits)
    if not compatible(wanted._shape, scores._shape):
        raise ValueError(
            f"{op} got labels of shape {wanted.shape} for logits of shape {scores.shape}. "
            "Give one label for each logit, in the same shape."
        )
    check_kind(op, scores._dtype, FLOATS, "logits")
    common_dtype(op, wanted, scores)
    return wanted, scores


@applies(LOGISTIC_LOSS)
def sigmoid_cross_entropy_with_logits(
    labels: Any = None, logits: Any = None, name: str | None = None
) -> Tensor:
    """The loss of each yes-or-no answer: ``-labels * log(p) - (1 - labels) * log(1 - p)``.

    There ``p`` is ``sigmoid(logits)``.

    >>> print(tl.nn.sigmoid_cross_entropy_with_logits([1.0, 0.0], [200.0, 200.0]))
    tl.Tensor([  0. 200.], shape=(2,), dtype=float32)
    """
    wanted, scores = _answers("sigmoid_cross_entropy_with_logits", labels, logits)
    return apply(LOGISTIC_LOSS, (wanted, scores), name or "logistic_loss")


@applies(WEIGHTED_LOSS)
def weighted_cross_entropy_with_logits(
    labels: Any, logits: Any, pos_weight: Any, name: str | None = None
) -> Tensor:
    """``sigmoid_cross_entropy_with_logits``, where a missed yes costs ``pos_weight`` times as much.

    >>> print(tl.nn.weighted_cross_entropy_with_logits([1.0, 0.0], [-200.0, 200.0], 3))
    tl.Tensor([600. 200.], shape=(2,), dtype=float32)
    """
    wanted, scores = _answers("weighted_cross_entropy_with_logits", labels, logits)
    return apply(WEIGHTED_LOSS, convert_all((wanted, scores, pos_weight)), name or "logistic_loss")


def _log_uniform_sample(labels: Tensor, count: Any, classes: Any) -> tuple[Tensor, Tensor, Tensor]:
    """Distinct classes; then how often each label, and each of them, is expected in such a sample."""
    count = fixed_integer(count, "nce_loss's num_sampled")
    classes = fixed_integer(classes, "nce_loss's num_classes")
    if not 1 <= count <= classes:
        raise invalid(
            f"nce_loss cannot draw {count} distinct classes out of {classes}. "
            "Make num_sampled at least 1, and at most num_classes."
        )
    settings = {"count": count, "classes": classes, "stream": stream_for(None, CANDIDATES)}
    drawn = apply(CANDIDATES, (), None, settings)
    sampled, draws = drawn[:-1], constants.cast(drawn[-1], dtypes.float64)

    def expected(ids: Tensor) -> Tensor:
        place = constants.cast(ids, dtypes.float64) + 1
        chance = functions.log1p(1 / place) / math.log1p(classes)
        at_least_once = -functions.expm1(draws * functions.log1p(-chance))
        return logic.select(logic.equal(draws, count), chance * count, at_least_once)

    return sampled, expected(labels), expected(sampled)


def _examples(labels: Any, inputs: Any, num_true: Any) -> tuple[Tensor, Tensor]:
    ids, x = constants.cast(convert(labels), dtypes.int64), convert(inputs)
    count = fixed_integer(num_true, "nce_loss's num_true")
    rows, given = x._shape[0] if x._shape else None, ids.shape.num_elements()
    if (
        count < 1
        or x.ndim not in (None, 2)
        or (rows is not None and given not in (None, rows * count))
    ):
        raise invalid(
            f"nce_loss got labels of shape {ids.shape} and inputs of shape {x.shape}. Give labels "
            f"of (batch, num_true), here (batch, {count}), and inputs of (batch, features)."
        )
    check_kind("nce_loss", x._dtype, FLOATS, "inputs")
    batch, features = (shapes.size_along(x, axis) for axis in (0, 1))
    if rows is None and ids.ndim == 2:
        batch = shapes.size_along(ids, 0)
    return shapes.reshape(ids, [batch, count]), shapes.reshape(x, [batch, features])


def _checked_sample(sample: Any) -> tuple[Tensor, Any, Any]:
    if (
        not isinstance(sample, list | tuple)
        or len(sample) != 3
        or convert(sample[0]).ndim not in (None, 1)
    ):
        raise invalid(
            "nce_loss takes three things as sampled_values: a vector of classes, the expected counts "
            "of the labels, and those of the classes. Leave it out to have them drawn."
        )
    classes = convert(sample[0])
    return classes if classes.ndim else shapes.reshape(classes, [-1]), sample[1], sample[2]


def _scores(weights: Any, biases: Any, ids: Any, expected: Any, product: Any) -> Tensor:
    """The logits of these classes, less the head start that being drawn often gives."""
    rows, shifts = (networks.embedding_lookup(table, ids) for table in (weights, biases))
    if None not in (rows.ndim, shifts.ndim) and rows.ndim != shifts.ndim + 1:
        raise invalid("nce_loss takes weights of (classes, features), and biases of (classes,).")
    head_start = constants.stop_gradient(constants.cast(functions.log(expected), rows._dtype))
    if rows.ndim is None:
        rows = shapes.reshape(rows, [*(shapes.size_along(ids, a) for a in range(ids.ndim)), -1])
    return product(rows) + shapes.reshape_like(shifts, ids) - head_start


@composed_of(GATHER, MATMUL, SOFTPLUS, CANDIDATES)
def nce_loss(
    weights: Any,
    biases: Any,
    labels: Any,
    inputs: Any,
    num_sampled: Any,
    num_classes: Any,
    num_true: Any = 1,
    sampled_values: Any = None,
    remove_accidental_hits: bool = False,
    name: str | None = "nce_loss",
) -> Tensor:
    """Noise-contrastive estimation: the loss of telling each label from a few random classes.

    Number the classes from the commonest down: class ``k`` is drawn about as often as ``1 / (k + 1)``.
    Or give ``sampled_values``: your own classes, and the expected counts of the labels and of those.

    >>> tl.nn.nce_loss(tl.ones([50, 4]), tl.zeros([50]), [[3], [7]], tl.ones([2, 4]), 5, 50).shape
    TensorShape([2])
    """
    ids, x = _examples(labels, inputs, num_true)
    if sampled_values is None:
        sampled_values = _log_uniform_sample(ids, num_sampled, num_classes)
    sampled, of_true, of_sampled = _checked_sample(sampled_values)
    true = _scores(weights, biases, ids, of_true, lambda w: matmul.matvec(w, x))
    noise = _scores(
        weights, biases, sampled, of_sampled, lambda w: matmul.matmul(x, w, False, True)
    )
    costs = functions.softplus(noise)
    if remove_accidental_hits:
        hits = logic.equal(ids[..., None], constants.cast(sampled, dtypes.int64))
        costs = logic.select(reductions.reduce_any(hits, 1), constants.zero(x._dtype), costs)
    share = constants.ones_like(true) / num_true
    found = reductions.reduce_sum(sigmoid_cross_entropy_with_logits(share, true), 1)
    return arithmetic.add(found, reductions.reduce_sum(costs, 1), name)
