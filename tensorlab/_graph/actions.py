"""The steps of a program for the nodes that are not ops: placeholders, and variables' state."""

from collections.abc import Callable
from typing import Any

from tensorlab._autodiff import updates
from tensorlab._compiler.program import Value
from tensorlab._core.errors import FailedPreconditionError, InvalidArgumentError, invalid
from tensorlab._core.shape import is_known
from tensorlab._primitives.arithmetic import ADD, SUBTRACT
from tensorlab._primitives.shape_checks import ENSURE_SHAPE
from tensorlab._primitives.views import IDENTITY

_COMBINING = {updates.INCREASE: ADD, updates.DECREASE: SUBTRACT}


def unfed(node: Any) -> InvalidArgumentError:
    tensor = node._result
    error = invalid(
        f"You must feed a value for placeholder tensor '{node.name}', of dtype {tensor.dtype.name} "
        f"and shape {tensor.shape}.\nPass one with session.run(..., feed_dict={{placeholder: values}})."
    )
    error.op = node
    return error


def uninitialized(variable: Any) -> FailedPreconditionError:
    is_local = variable in variable.graph.get_collection("local_variables")
    return FailedPreconditionError(
        None,
        variable.op,
        f"Attempting to use uninitialized value {variable.op.name}: each session starts with no "
        f"values for variables.\nCall session.run(tf.{'local' if is_local else 'global'}"
        "_variables_initializer()) first, after the last variable is made.",
    )


def default(lowering: Any, node: Any) -> Value:
    return lowering.inputs_of(node)[0]


def read(lowering: Any, node: Any) -> Value:
    return lowering.latest(node._variable)


def updating(update: updates.Update) -> Callable[..., Value]:
    def action(lowering: Any, node: Any) -> Value:
        variable, (value,) = node._variable, lowering.inputs_of(node)
        shape = variable._value._shape
        if update is updates.REPLACE or (update in _COMBINING and is_known(shape)):
            if value._shape != shape:
                complaint = (
                    f"{update.name} got shape {{got}} for variable {variable.name}, of shape "
                    "{wanted}. It does not broadcast: give a value of the variable's shape."
                )
                check = {"shape": shape, "complaint": complaint}
                value = lowering.emit(node, ENSURE_SHAPE, value, settings=check)
            if update is updates.REPLACE:
                new = lowering.emit(node, IDENTITY, value)
            else:
                new = lowering.emit(node, _COMBINING[update], lowering.latest(variable), value)
        else:
            settings = {"update": update, "name": variable.name, "shape": shape}
            settings |= lowering.settings_of(node)
            old = lowering.latest(variable)
            new = lowering.emit(node, updates._UPDATE, old, value, settings=settings)
        lowering.assign(node, new)
        return new

    return action
