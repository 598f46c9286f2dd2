"""The chain rule, applied to a list of steps from the last to the first."""

import enum
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

from tensorlab._autodiff.gradients import input_gradients
from tensorlab._autodiff.lookups import ROWS, note_rows
from tensorlab._core.context import HOST, Device, context
from tensorlab._core.device import placed_on
from tensorlab._core.errors import invalid
from tensorlab._core.op import Op, Settings, results_of
from tensorlab._core.rules import INEXACT
from tensorlab._core.shape import compatible, merged
from tensorlab._ops import constants
from tensorlab._primitives.arithmetic import ADD
from tensorlab._primitives.gathering import GATHER
from tensorlab._tensor.tensor import Tensor, apply, convert

# An op that was applied: its inputs, its settings, its result or results, and the device it ran on. Holding
# the tensors keeps their ids, by which everything here knows them, from being reused.
Step: TypeAlias = tuple[Op, tuple[Any, ...], Settings, Any, Device]


class UnconnectedGradients(enum.Enum):
    """What to give for a source that the target does not depend on: None, or zeros.

    >>> x = tl.Variable([1.0, 2.0])
    >>> with tl.GradientTape() as tape:
    ...     y = tl.constant(3.0)
    >>> print(tape.gradient(y, x, unconnected_gradients=tl.UnconnectedGradients.ZERO))
    tl.Tensor([0. 0.], shape=(2,), dtype=float32)
    """

    __module__ = "tensorlab"
    NONE = "none"
    ZERO = "zero"


def wants_zeros(unconnected_gradients: Any) -> bool:
    if unconnected_gradients is UnconnectedGradients.NONE or unconnected_gradients == "none":
        return False
    if unconnected_gradients is UnconnectedGradients.ZERO or unconnected_gradients == "zero":
        return True
    raise ValueError(f'unconnected_gradients is "none" or "zero"; got {unconnected_gradients!r}.')


def seeded(targets: Sequence[Tensor], given: Sequence[Any] | None) -> list[tuple[Tensor, Tensor]]:
    """Each target with the gradient to start from: the one given, or else ones."""
    if given is None:
        given = [None] * len(targets)
    if len(given) != len(targets):
        raise ValueError(
            f"Got {len(given)} starting gradients for {len(targets)} targets. "
            "Give one tensor, or None, for each target."
        )
    return [
        (target, _ones(target) if seed is None else _checked_seed(seed, target))
        for target, seed in zip(targets, given, strict=True)
        if target._dtype._kind in INEXACT
    ]


def _ones(target: Any) -> Tensor:
    target = getattr(target, "_value", target)  # A variable's own gradient starts from its shape.
    if target._shape == () and target._device is HOST and target._data is not None:
        return constants.one(target._dtype)
    with placed_on(target._device):
        return constants.ones_like(target)


def _checked_seed(value: Any, target: Tensor) -> Tensor:
    seed = constants.convert_to_tensor(value, dtype_hint=target._dtype)
    if seed._dtype is not target._dtype or not compatible(seed._shape, target._shape):
        raise invalid(
            f"A starting gradient of shape {seed.shape} and dtype {seed._dtype.name} does not fit "
            f"its target, of shape {target.shape} and dtype {target._dtype.name}. Make them match."
        )
    return seed


def zeros_for(source: Any) -> Tensor:
    return constants.zeros_like(convert(source))


def backward(
    steps: Iterable[Step],
    seeds: Iterable[tuple[Tensor, Tensor]],
    sources: Collection[Any],
    stops: Collection[int] = (),
) -> dict[int, Tensor]:
    """The gradient of each source that the seeded targets depend on, by the source's id.

    The tensors whose ids are in ``stops`` count as constants.
    """
    kept = {id(source) for source in sources if source._dtype._kind in INEXACT}
    reached, path = set(kept), []
    for step in steps:
        if reached.isdisjoint(map(id, step[1])):
            continue
        if results := [id(each) for each in results_of(step[3]) if each._dtype._kind in INEXACT]:
            reached.update(key for key in results if key not in stops)
            path.append(step)

    grads: dict[int, Tensor] = {}

    def collected(result: Tensor) -> Tensor | None:
        """Every later use of it has added its share by now."""
        key = id(result)
        return None if key in stops else grads.get(key) if key in kept else grads.pop(key, None)

    state = context
    outer = state.device
    try:
        for target, seed in seeds:
            if id(target) in reached:
                _accumulate(grads, target, seed)
        while path:
            op, inputs, settings, output, device = path.pop()
            found: list[Any] = list(map(collected, results_of(output)))
            if all(each is None for each in found):
                continue
            state.device, grad = device, found[0]
            if type(output) is tuple:
                pairs = zip(found, output, strict=True)
                grad = [zeros_for(result) if each is None else each for each, result in pairs]
            wanted = [id(tensor) in reached for tensor in inputs]
            shares = input_gradients(op, wanted, grad, output, inputs, settings)
            if op is GATHER and settings["axis"] == 0 and shares[0] is not None:
                note_rows(shares[0], (inputs[1],))
            for tensor, share in zip(inputs, shares, strict=True):
                if share is not None:
                    _accumulate(grads, tensor, share)
    finally:
        state.device = outer
    return grads


def _accumulate(grads: dict[int, Tensor], tensor: Tensor, share: Tensor) -> None:
    if share._data is None:  # A gradient has its tensor's shape, which a graph may know better.
        share._shape = merged(share._shape, tensor._shape)
    so_far = grads.get(id(tensor))
    total = grads[id(tensor)] = share if so_far is None else apply(ADD, (so_far, share))
    if ROWS and id(so_far) in ROWS and id(share) in ROWS:
        note_rows(total, ROWS[id(so_far)] + ROWS[id(share)])
