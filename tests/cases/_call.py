"""The arguments of one call, in NumPy, ready to be handed to any module."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Sparse:
    indices: np.ndarray
    values: np.ndarray
    dense_shape: np.ndarray

    def build(self, module):
        return module.SparseTensor(self.indices, self.values, self.dense_shape)


@dataclass
class Ragged:
    values: np.ndarray
    row_splits: np.ndarray

    def build(self, module):
        return module.RaggedTensor.from_row_splits(self.values, self.row_splits)


def mapped(value, leaf, composite=lambda each: each):
    """``value`` rebuilt with ``leaf`` applied to whatever is not a container."""

    def inner(each):
        return mapped(each, leaf, composite)

    if isinstance(value, list | tuple):
        return type(value)(map(inner, value))
    if isinstance(value, dict):
        return {key: inner(each) for key, each in value.items()}
    if isinstance(value, slice):
        return slice(*inner((value.start, value.stop, value.step)))
    if isinstance(value, Sparse | Ragged):
        return composite(type(value)(**inner(vars(value))))
    return leaf(value)


class Call:
    def __init__(self, *args, **kwargs):
        self.args, self.kwargs = args, kwargs

    def map(self, leaf, composite=lambda each: each):
        args, kwargs = mapped((self.args, self.kwargs), leaf, composite)
        return Call(*args, **kwargs)

    @property
    def leaves(self):
        found = []
        self.map(found.append)
        return found

    @property
    def arrays(self):
        """Every tensor input in order, the parts of composite ones included."""
        return [leaf for leaf in self.leaves if isinstance(leaf, np.ndarray)]

    def with_arrays(self, arrays):
        supply = iter(arrays)
        return self.map(lambda leaf: next(supply) if isinstance(leaf, np.ndarray) else leaf)

    def bound(self, module, tensors=None):
        """The call in ``module``'s own objects. ``tensors`` stand for ``arrays``; by default, constants."""
        if tensors is None:
            tensors = [module.constant(a, module.as_dtype(a.dtype)) for a in self.arrays]
        supply = iter(tensors)

        def own(leaf):
            if isinstance(leaf, np.ndarray):
                return next(supply)
            return module.as_dtype(leaf) if isinstance(leaf, np.dtype) else leaf

        return self.map(own, lambda composite: composite.build(module))

    def __repr__(self):
        named = [f"{key}={value!r}" for key, value in self.kwargs.items()]
        return f"Call({', '.join([*map(repr, self.args), *named])})"
