"""Steps that several sparse ops share: taking new entries, sorting them, and merging repeats."""

from typing import Any

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.dtypes import int64
from tensorlab._core.op import Op
from tensorlab._ops import gathering, joining, shapes
from tensorlab._ops.sparse.tensor import (
    INSIDE,
    SORTED,
    SparseTensor,
    assemble,
    checked_indices,
    is_eager,
    sizes_of,
)
from tensorlab._primitives.repeating import REPEAT
from tensorlab._primitives.sparse.sorting import (
    RUN_STARTS,
    SORT_KEYS,
    SORTED_INDICES,
    SORTED_VALUES,
)
from tensorlab._tensor.tensor import Tensor, apply, wrap


def _inside() -> dict[Any, Any]:
    """Indices that a learner's kernel may have made must be checked after all."""
    return {} if context.kernels else {INSIDE: True}


def with_entries(sparse: SparseTensor, indices: Tensor, values: Tensor) -> SparseTensor:
    """Other entries in the same shape, which they are known to lie inside."""
    return assemble(indices, values, sparse._sizes, sparse._shape, _inside())


def from_entries(indices: Tensor, values: Tensor, sizes: Any) -> SparseTensor:
    """Entries in a shape from ``planned``, which they are known to lie inside."""
    if type(sizes) is tuple and context.graph is None and context.device is HOST:
        return assemble(indices, values, wrap(np.array(sizes, np.int64)), sizes, _inside())
    result = SparseTensor(indices, values, sizes)
    result._known |= _inside()
    return result


def sorted_with_keys(indices: Tensor, sizes: Any) -> tuple[Tensor, Tensor]:
    """Checked indices in order, and the keys by which ``SORTED_VALUES`` makes values follow."""
    keys = apply(SORT_KEYS, (indices,), None, {"sizes": sizes})
    return apply(SORTED_INDICES, (indices, keys), None, {"sizes": sizes}), keys


def in_order(op: str, sparse: SparseTensor, name: str | None = None) -> SparseTensor:
    indices, keys = sorted_with_keys(checked_indices(op, sparse), sizes_of(sparse))
    if keys._shape == (0,) and is_eager(sparse):
        sparse._known[SORTED] = True
    return with_entries(sparse, indices, apply(SORTED_VALUES, (sparse._values, keys), name))


def merged(
    ordered: SparseTensor, merge: Op, name: str | None = None
) -> tuple[SparseTensor, Tensor]:
    """Each run of equal indices as one entry, and where each run began."""
    starts = apply(RUN_STARTS, (ordered._indices,))
    values = apply(merge, (ordered._values, starts), name)
    return with_entries(ordered, gathering.gather(ordered._indices, starts), values), starts


def to_each_entry(per_run: Tensor, values: Tensor, starts: Tensor) -> Tensor:
    """One value for each run, repeated for each of its entries."""
    ends = joining.concat([starts, shapes.shape(values, int64)], 0)[1:]
    return apply(REPEAT, (per_run, ends))
