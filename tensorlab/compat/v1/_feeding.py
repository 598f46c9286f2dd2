"""What goes into a session's run and what comes out: feeds and fetches."""

import reprlib
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite
from tensorlab._graph.graph import Graph
from tensorlab._graph.nodes import Operation, SymbolicTensor
from tensorlab._kernels import Array
from tensorlab._tensor.tensor import Tensor, convert, wrap
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE


class SparseTensorValue(NamedTuple):
    indices: Array
    values: Array
    dense_shape: Array


@dataclass
class RaggedTensorValue:
    values: Array
    row_splits: Array

    def to_list(self) -> list[Any]:
        edges = self.row_splits
        return [self.values[edges[i] : edges[i + 1]].tolist() for i in range(len(edges) - 1)]


def value_type(composite: Composite) -> Any:
    """The record of arrays that stands for a sparse or ragged tensor outside a graph."""
    return SparseTensorValue if hasattr(composite, "dense_shape") else RaggedTensorValue


def parts_of(composite: Any) -> list[Any]:
    return [getattr(composite, field) for field in value_type(composite).__match_args__]


def element(graph: Graph, item: Any, role: str) -> Any:
    """The tensor or operation of ``graph`` that a fetch, or a feed's key, means."""
    if isinstance(item, str):
        try:
            return (
                graph.get_tensor_by_name(item) if ":" in item else graph.get_operation_by_name(item)
            )
        except KeyError as error:
            raise (ValueError if role == "fetch" else TypeError)(error.args[0]) from None
    if isinstance(item, Variable):
        item = item._value
    if isinstance(item, SymbolicTensor | Operation):
        if item.graph is not graph:
            raise (ValueError if role == "fetch" else TypeError)(
                f"Cannot {role} {item.name}: it is not an element of this session's graph. Make the "
                "session after the graph, or with tf.Session(graph=tensor.graph)."
            )
        return item
    if isinstance(item, Tensor):
        raise TypeError(
            f"Cannot {role} an eager tensor, which is in no graph. {HOW_TO_LEAVE_EAGER_MODE}"
        )
    hint = "Check that an earlier `x = session.run(x)` did not replace the tensor with its values."
    if item is None:
        hint = "tf.gradients gives None for an unconnected source, and so does op.run()."
    raise TypeError(
        f"Cannot {role} {reprlib.repr(item)}: give a graph's tensor, operation or variable, or its "
        f"name.\n{hint}"
    )


class Fetch:
    """One leaf of a run's fetches: the nodes that it needs, and how to answer it."""

    def __init__(self, graph: Graph, item: Any) -> None:
        self.record = value_type(item) if isinstance(item, Composite) else None
        parts = parts_of(item) if self.record else [item]
        # A sparse or ragged tensor of a graph may have parts that are plain constants.
        is_mixed = self.record and any(part._data is None for part in parts)
        self.parts = [
            part if is_mixed and part._data is not None else element(graph, part, "fetch")
            for part in parts
        ]

    def symbolic_parts(self) -> list[Any]:
        return [part for part in self.parts if isinstance(part, SymbolicTensor | Operation)]

    def answer(self, values: dict[SymbolicTensor, Tensor]) -> Any:
        if isinstance(self.parts[0], Operation):
            return None
        arrays = [(values[p] if p._data is None else p).numpy() for p in self.parts]
        return self.record(*arrays) if self.record else arrays[0]


def fed_values(graph: Graph, feed_dict: Any) -> dict[SymbolicTensor, Tensor]:
    """The checked value of each tensor that is fed."""
    fed: dict[SymbolicTensor, Tensor] = {}
    pairs = list(feed_dict.items())[::-1]
    while pairs:
        key, value = pairs.pop()
        if isinstance(key, Composite):
            pairs += _composite_pairs(key, value)
        elif isinstance(key, tuple):
            if len(key) != len(value):
                raise ValueError(
                    f"A feed has {len(key)} tensors in its key, and {len(value)} values."
                )
            pairs += zip(key, value, strict=True)
        else:
            tensor = element(graph, key, "feed")
            if isinstance(tensor, Operation):
                raise TypeError(
                    f"Cannot feed operation {tensor.name}. Feed a tensor: '{tensor.name}:0'."
                )
            fed[tensor] = _checked(tensor, value)
    return fed


def _composite_pairs(key: Any, value: Any) -> list[tuple[Any, Any]]:
    fields = value_type(key).__match_args__
    given = parts_of(value) if isinstance(value, Composite | RaggedTensorValue) else value
    if not isinstance(given, tuple | list) or len(given) != len(fields):
        raise TypeError(
            f"Feed a {type(key).__name__} with a tuple ({', '.join(fields)}); "
            f"got {reprlib.repr(value)}."
        )
    pairs = list(zip(parts_of(key), given, strict=True))
    if "dense_shape" in fields:
        sizes = tuple(np.ravel(given[2]).tolist())
        if not compatible(key._shape, sizes):
            raise ValueError(
                f"Cannot feed dense_shape {sizes} to a sparse tensor of shape {key.shape}."
            )
        if not np.size(given[0]):
            pairs[0] = (key.indices, np.zeros((0, len(sizes)), np.int64))
        if key.dense_shape._data is not None or key.dense_shape._constant() is not None:
            del pairs[2]  # It is what was just checked.
    return pairs


def _checked(tensor: SymbolicTensor, value: Any) -> Tensor:
    if tensor._known is not ... and tensor._known is not None:
        raise ValueError(
            f"Tensor {tensor.name} may not be fed: the graph has worked out shapes from its values. "
            "Make it a placeholder, or a placeholder_with_default."
        )
    if tensor._node._op is not None and tensor._node._op.trusted:
        raise ValueError(
            f"Tensor {tensor.name} may not be fed: it is an op's own working. Feed that op's inputs."
        )
    if isinstance(value, SymbolicTensor) or value is None:
        raise TypeError(
            f"The value of a feed cannot be {value!r}. Feed {tensor.name} with numbers, strings, "
            "lists or a NumPy array; get a tensor's with session.run first."
        )
    try:
        if tensor._dtype is dtypes.string:
            fed = convert(value, dtypes.string)
        else:  # A feed is cast without question, as in TensorFlow.
            fed = wrap(np.array(value, tensor._dtype._numpy, order="C"), tensor._dtype)
    except (OverflowError, TypeError, ValueError) as error:
        raise (ValueError if isinstance(error, ValueError) else TypeError)(
            f"Cannot feed {reprlib.repr(value)} to {tensor.name}, of dtype {tensor._dtype.name}: {error}"
        ) from None
    if not compatible(tensor._shape, fed._shape):
        batch = tensor._shape and compatible(tensor._shape[1:], fed._shape)
        raise ValueError(
            f"Cannot feed value of shape {fed._shape} for Tensor {tensor.name}, which has shape "
            f"{tensor.shape}.\n"
            + (
                "To feed one example as a batch, wrap it in a list."
                if batch
                else "Reshape the value, or write None for the placeholder's sizes that vary."
            )
        )
    return fed
