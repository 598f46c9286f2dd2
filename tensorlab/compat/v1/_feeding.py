"""What goes into a session's run and what comes out: feeds and fetches."""

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core import dtypes
from tensorlab._core.shape import compatible
from tensorlab._core.tensor import Composite
from tensorlab._graph import static
from tensorlab._graph.graph import Graph
from tensorlab._graph.nodes import Operation, SymbolicTensor
from tensorlab._kernels import Array
from tensorlab._tensor.tensor import Tensor, convert, wrap
from tensorlab.compat.v1._modes import HOW_TO_LEAVE_EAGER_MODE


class SparseTensorValue(NamedTuple):
    """The arrays of a sparse tensor, as a session gives and takes them."""

    indices: Array
    values: Array
    dense_shape: Array


@dataclass
class RaggedTensorValue:
    """The arrays of a ragged tensor, as a session gives and takes them."""

    values: Any
    row_splits: Array

    def to_list(self) -> list[Any]:
        values, edges = self.values, self.row_splits
        rows = values.to_list() if isinstance(values, RaggedTensorValue) else values.tolist()
        return [rows[start:stop] for start, stop in pairwise(edges)]


def _ragged_value(flat_values: Any, *nested_row_splits: Array) -> RaggedTensorValue:
    return reduce(RaggedTensorValue, reversed(nested_row_splits), flat_values)


def _components(value: Any) -> Any:
    if isinstance(value, RaggedTensorValue):
        inner = value.values
        flat, *splits = _components(inner) if isinstance(inner, RaggedTensorValue) else [inner]
        return flat, value.row_splits, *splits
    return value._components() if isinstance(value, Composite) else value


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
    """One leaf of a run's fetches: the tensors or the operation that it needs, and its answer."""

    def __init__(self, graph: Graph, item: Any) -> None:
        self.record: Any = None
        parts = [item]
        if isinstance(item, Composite):
            self.record = SparseTensorValue if hasattr(item, "dense_shape") else _ragged_value
            parts = list(item._components())
        # A sparse or ragged tensor of a graph may have parts that are plain constants.
        is_mixed = self.record and any(part._data is None for part in parts)
        self.parts = [
            part if is_mixed and part._data is not None else element(graph, part, "fetch")
            for part in parts
        ]
        self.needs = [x for x in self.parts if isinstance(x, SymbolicTensor | Operation)]
        self.is_operation = isinstance(self.parts[0], Operation)

    def answer(self, results: Iterator[Tensor]) -> Any:
        if self.record:
            return self.record(
                *[(next(results) if x._data is None else x).numpy() for x in self.parts]
            )
        return None if self.is_operation else next(results).numpy()


class Feed:
    """One key of a feed: the tensors that it stands for, and how to share a value among them."""

    def __init__(self, graph: Graph, key: Any) -> None:
        self.key = key
        self.parts: list[Feed] | None = None
        if isinstance(key, Composite | tuple):
            parts = _components(key)
            if hasattr(key, "dense_shape") and static.constant(parts[2]) is not None:
                parts = parts[:2]  # The fed one is only compared with it.
            self.parts = [Feed(graph, part) for part in parts]
            self.tensors: list[Any] = [tensor for part in self.parts for tensor in part.tensors]
        else:
            self.tensors = [_feedable(element(graph, key, "feed"))]

    def values(self, value: Any) -> list[Tensor]:
        if self.parts is None:
            return [_checked(self.tensors[0], value)]
        if isinstance(self.key, Composite):
            value = _composite_parts(self.key, value)[: len(self.parts)]
        elif len(self.parts) != len(value):
            raise ValueError(
                f"A feed has {len(self.parts)} tensors in its key, and {len(value)} values."
            )
        return [x for part, each in zip(self.parts, value, strict=True) for x in part.values(each)]


def _composite_parts(key: Any, value: Any) -> list[Any]:
    given, is_sparse = _components(value), hasattr(key, "dense_shape")
    if not isinstance(given, tuple | list) or len(given) != len(key._components()):
        fields = "indices, values, dense_shape" if is_sparse else "values, row_splits"
        raise TypeError(
            f"Feed a {type(key).__name__} with a tuple ({fields}); got {reprlib.repr(value)}."
        )
    given = list(given)
    if is_sparse:
        sizes = tuple(np.ravel(given[2]).tolist())
        if not compatible(key._shape, sizes):
            raise ValueError(
                f"Cannot feed dense_shape {sizes} to a sparse tensor of shape {key.shape}."
            )
        if not np.size(given[0]):
            given[0] = np.zeros((0, len(sizes)), np.int64)
    return given


def _feedable(tensor: Any) -> SymbolicTensor:
    if isinstance(tensor, Operation):
        raise TypeError(f"Cannot feed operation {tensor.name}. Feed a tensor: '{tensor.name}:0'.")
    if tensor._node._op is not None and tensor._node._op.trusted:
        raise ValueError(
            f"Tensor {tensor.name} may not be fed: it is an op's own working. Feed that op's inputs."
        )
    return tensor


_fits = lru_cache(maxsize=256)(compatible)


def _checked(tensor: SymbolicTensor, value: Any) -> Tensor:
    if tensor._known is not ... and tensor._known is not None:
        raise ValueError(
            f"Tensor {tensor.name} may not be fed: the graph has worked out shapes from its values. "
            "Make it a placeholder, or a placeholder_with_default."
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
    if not _fits(tensor._shape, fed._shape):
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
