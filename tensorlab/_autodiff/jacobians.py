"""A Jacobian, row by row: each is one backward pass from one element of the target."""

import math
from collections.abc import Sequence
from typing import Any

from tensorlab._autodiff.backward import Step, backward, zeros_for
from tensorlab._core.rules import INEXACT
from tensorlab._core.shape import is_known
from tensorlab._ops import constants, joining, rearranging, sequences, shapes
from tensorlab._tensor.tensor import Tensor


def jacobians(
    steps: Sequence[Step],
    target: Any,
    sources: Sequence[Any],
    tracked: Sequence[Any],
    zeros: bool,
    batch_axes: int,
) -> list[Tensor | None]:
    """For each source, a tensor with the target's axes and then the source's.

    With ``batch_axes=1`` the two share their first axis. One pass then serves every item.
    """
    sizes: Any = None if target._shape is None else target._shape[batch_axes:]
    if not is_known(sizes):
        raise ValueError(
            f"A Jacobian takes one pass for each element of its target, whose shape {target.shape} "
            "is not known yet. Fix it with tl.ensure_shape; batch_jacobian lets the first size vary."
        )
    count, found = math.prod(sizes), []
    value = getattr(target, "_value", target)
    for index in range(max(count, 1) if target._dtype._kind in INEXACT else 0):
        seed = shapes.reshape(sequences.one_hot(index, count, dtype=target._dtype), sizes)
        if batch_axes:
            seed = rearranging.broadcast_to(seed, shapes.sizes_of(value))
        found.append(backward(steps, [(target, seed)], tracked))

    def joined(source: Any) -> Tensor | None:
        if found and id(source) in found[0]:
            rows = [grads[id(source)] for grads in found]
        elif zeros:
            rows = [zeros_for(source)] * max(count, 1)
        else:
            return None
        stacked = joining.stack(rows, batch_axes)
        if not count:  # The one pass was only to see what is connected.
            stacked = stacked[:, :0] if batch_axes else stacked[:0]
        own = shapes.sizes_of(rows[0])
        if isinstance(own, tuple):
            return shapes.reshape(stacked, own[:batch_axes] + sizes + own[batch_axes:])
        middle = constants.constant(sizes, own.dtype, [len(sizes)]) if sizes else own[:0]
        return shapes.reshape(
            stacked, joining.concat([own[:batch_axes], middle, own[batch_axes:]], 0)
        )

    return [joined(source) for source in sources]
