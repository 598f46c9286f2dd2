"""The record that defines an op, and the one function that reads it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from tensorlab._core import card
from tensorlab._core.context import HOST, Device, context
from tensorlab._core.dtypes import DType
from tensorlab._core.errors import ResourceExhaustedError, invalid
from tensorlab._core.settings import Late
from tensorlab._core.shape import Shape, is_known
from tensorlab._core.tensor import Tensor, wrap
from tensorlab._kernels import Launcher, Refusal

Spec: TypeAlias = tuple[Shape, DType]
Settings: TypeAlias = dict[str, Any]
Gradient: TypeAlias = Callable[..., Any]

NO_SETTINGS: Settings = {}


@dataclass(frozen=True, slots=True, eq=False)
class Op:
    """A primitive op with one result. Everything else is composed of these."""

    name: str  # As errors say it.
    node: str  # As TensorFlow names its node in a graph.
    # rule(*inputs, **settings) gives the result's shape and dtype. It reads no values, accepts
    # unknown sizes, and raises every error that shapes, dtypes and settings can cause.
    rule: Callable[..., Spec]
    # The CUDA launcher has the same name, in the file of the same name under _kernels/cuda.
    cpu: Launcher
    # For each input, gradient(grad, output, *inputs, **settings), or None if it has none. An op
    # with any number of inputs has one function, which returns them all.
    gradients: tuple[Gradient | None, ...] | Gradient = ()
    # The inputs whose elements reach the result unchanged; `...` for all of them.
    moves: Any = ()

    def input_gradients(
        self,
        wanted: Sequence[bool],
        grad: Tensor,
        output: Tensor,
        inputs: Sequence[Tensor],
        settings: Settings,
    ) -> list[Tensor | None]:
        """The gradient of each wanted input, given the output's; None for the others."""
        if callable(self.gradients):
            found = self.gradients(grad, output, *inputs, **settings)
            return [each if want else None for each, want in zip(found, wanted, strict=True)]
        functions = self.gradients or (None,) * len(inputs)
        return [
            function(grad, output, *inputs, **settings) if want and function else None
            for function, want in zip(functions, wanted, strict=True)
        ]


def apply(
    op: Op, inputs: tuple[Tensor, ...], name: str | None = None, settings: Settings = NO_SETTINGS
) -> Tensor:
    """Run an op now or add it to a graph, and tell any tapes."""
    state = context
    graph = state.graph
    for tensor in inputs:
        if tensor._data is None:
            graph = tensor.graph  # type: ignore[attr-defined]
    if graph is None and settings:
        graph = _graph_of(tuple(settings.values()))
    if graph is None:
        output = run(op, inputs, settings, state.device)
    else:
        output = graph._add_node(op, inputs, settings, name)
    for recorder in state.recorders:
        recorder.record(op, inputs, settings, output)
    return output


def _graph_of(values: tuple[Any, ...]) -> Any:
    for value in values:
        if type(value) is Late:
            return value.tensor.graph  # type: ignore[attr-defined]
        if type(value) is tuple and (graph := _graph_of(value)) is not None:
            return graph
    return None


def run(op: Op, inputs: Sequence[Tensor], settings: Settings, device: Device) -> Tensor:
    """Check and compute one op, on inputs that have values."""
    shape: Shape = None
    dtype: Any = None
    try:
        if len(inputs) == 2 and not settings and device is HOST:
            # Spelling out the commonest call spares a tiny `x + y` a fifth of its time.
            x, y = inputs
            if x._device is y._device is HOST:
                shape, dtype = op.rule(x, y)
                return wrap(op.cpu(shape, dtype._numpy, x._data, y._data), dtype)
        shape, dtype = op.rule(*inputs, **settings)
        if device.kind == "GPU":
            return wrap(card.launch(op, device, shape, dtype, inputs, settings), dtype, device)
        arrays = [tensor._data if tensor._device is HOST else tensor._host() for tensor in inputs]
        return wrap(op.cpu(shape, dtype._numpy, *arrays, **settings), dtype, device)
    except Refusal as refusal:
        raise invalid(f"{op.name} {refusal}") from None
    except MemoryError as error:
        raise _out_of_memory(op, shape, dtype, device, error) from None


def _out_of_memory(
    op: Op, shape: Shape, dtype: DType, device: Device, error: MemoryError
) -> Exception:
    needed = str(error)
    if is_known(shape):
        size = math.prod(shape) * dtype._numpy.itemsize
        needed = f"shape {shape} of {dtype.name} takes {size:,} bytes"
    return ResourceExhaustedError(
        None,
        None,
        f"{op.name} ran out of memory on {device.kind}:{device.number}: {needed}. "
        "Work on a part at a time, or use a sparse tensor if most elements are zero.",
    )
