"""What a session does for the nodes that are not ops: placeholders, and variables' state."""

from collections.abc import Callable
from typing import Any

from tensorlab._autodiff.updates import REPLACE, Update
from tensorlab._core.errors import FailedPreconditionError, InvalidArgumentError, invalid
from tensorlab._core.op import Settings
from tensorlab._tensor.tensor import Tensor


def unfed(node: Any) -> InvalidArgumentError:
    tensor = node._result
    error = invalid(
        f"You must feed a value for placeholder tensor '{node.name}', of dtype {tensor.dtype.name} "
        f"and shape {tensor.shape}.\nPass one with session.run(..., feed_dict={{placeholder: values}})."
    )
    error.op = node
    return error


def default(session: Any, node: Any, inputs: list[Tensor], settings: Settings) -> Tensor:
    return inputs[0]


def read(session: Any, node: Any, inputs: list[Tensor], settings: Settings) -> Tensor:
    value = session._state.get(node._variable)
    if value is None:
        raise FailedPreconditionError(
            None,
            node,
            f"Attempting to use uninitialized value {node._variable.op.name}: each session starts "
            "with no values for variables.\nCall session.run(tf.global_variables_initializer()) "
            "first, after the last variable is made.",
        )
    return value


def updating(update: Update) -> Callable[..., Tensor]:
    def action(session: Any, node: Any, inputs: list[Tensor], settings: Settings) -> Tensor:
        variable, (value,) = node._variable, inputs
        try:
            update.check(variable.name, variable._value._shape, value._shape)
        except ValueError as error:
            raise invalid(str(error)) from None
        with session._lock:
            old = None if update is REPLACE else read(session, node, [], settings)
            new = update.compute(old, value, variable._value._device, settings)
            session._state[variable] = new
        return new

    return action
