"""Where the stored values of a dense, sparse or ragged tensor stand in its picture."""

from typing import Any, NamedTuple

import numpy as np

from tensorlab._kernels import Array
from tensorlab._learn.pictures.grid import Index, Window
from tensorlab._learn.pictures.tensors import dtype_name


class Layout(NamedTuple):
    name: str
    details: str
    shape: Index
    places: list[Index]  # Of each stored value, in the order of the buffer.
    values: Array
    has_blanks: bool = False  # Whether a place with no value gets an empty cell.
    labels: Any = None


def layout(name: str, tensor: Any) -> Layout:
    if hasattr(tensor, "dense_shape"):
        return _sparse(name, tensor)
    if hasattr(tensor, "row_splits"):
        return _ragged(name, tensor)
    values = tensor._host()
    places = list(np.ndindex(values.shape))
    return Layout(
        name, f"{values.shape} {dtype_name(values)}", values.shape, places, values.ravel()
    )


def _sparse(name: str, tensor: Any) -> Layout:
    indices, values = tensor.indices._host(), tensor.values._host()
    shape, places = tuple(tensor.shape), [tuple(index) for index in indices.tolist()]
    details = f"{shape} {dtype_name(values)}, {len(values)} stored"
    inside = ((indices >= 0) & (indices < shape)).all()
    if inside and len(set(places)) == len(places) and Window(shape).is_whole:
        return Layout(name, details, shape, places, values, has_blanks=True)
    # With repeats, or in a large shape, the entries are listed, each beneath its index.
    labels = [[",".join(map(str, place)) for place in places]]
    places = list(np.ndindex(values.shape))
    return Layout(f"{name}.values", details, values.shape, places, values, labels=labels)


def _ragged(name: str, tensor: Any) -> Layout:
    values, shape = tensor.flat_values._host(), [tensor.shape[0]]
    places: list[Index] = [(row,) for row in range(shape[0])]
    for splits in tensor.nested_row_splits:
        lengths = np.diff(splits._host()).tolist()
        places = [(*row, at) for row, n in zip(places, lengths, strict=True) for at in range(n)]
        shape.append(max(lengths, default=0))
    places = [(*outer, *at) for outer in places for at in np.ndindex(values.shape[1:])]
    details = f"{tensor.shape} {dtype_name(values)}, ragged"
    return Layout(name, details, (*shape, *values.shape[1:]), places, values.ravel())
