"""Making sparse tensors, and going to and from dense ones and SciPy's."""

from typing import Any

import numpy as np

from tensorlab._core import dtypes
from tensorlab._core.context import context
from tensorlab._core.errors import invalid
from tensorlab._core.op import SymbolicSetting, applies, composed_of
from tensorlab._core.tensor import is_tensor
from tensorlab._kernels.target import Layout
from tensorlab._ops import (
    constants,
    gathering,
    joining,
    logic,
    masking,
    reductions,
    sequences,
    shapes,
)
from tensorlab._ops.sparse import entries, maths
from tensorlab._ops.sparse.sizes import as_tensor, planned
from tensorlab._ops.sparse.tensor import (
    SparseTensor,
    as_sparse,
    checked_indices,
    is_eager,
    sizes_of,
)
from tensorlab._primitives.constants import FILL
from tensorlab._primitives.gathering import GATHER_ND
from tensorlab._primitives.joining import STACK
from tensorlab._primitives.masking import NONZERO
from tensorlab._primitives.plans import check_room
from tensorlab._primitives.sequences import RANGE
from tensorlab._primitives.sparse.entries import TO_DENSE
from tensorlab._primitives.sparse.sorting import SORT_KEYS, SUM_RUNS
from tensorlab._tensor.settings import integer
from tensorlab._tensor.tensor import Tensor, apply, convert


@applies(TO_DENSE)
def to_dense(
    sp_input: Any, default_value: Any = None, validate_indices: bool = True, name: str | None = None
) -> Tensor:
    """The ordinary tensor, with ``default_value`` (zero by default) wherever nothing is stored.

    The indices must be in order and free of repeats. With ``validate_indices=False`` they need not
    be, and the last of any repeats stays. They are always checked against the shape.

    >>> print(tl.sparse.to_dense(tl.SparseTensor([[1], [3]], [5, 7], [4]), default_value=-1))
    tl.Tensor([-1  5 -1  7], shape=(4,), dtype=int32)
    """
    sparse = as_sparse("sparse.to_dense", sp_input)
    if default_value is None:
        default = constants.zero(sparse.dtype)
    else:
        default = convert(default_value, None if is_tensor(default_value) else sparse.dtype)
    indices = checked_indices("sparse.to_dense", sparse, bool(validate_indices))
    settings = {"sizes": sizes_of(sparse)}
    return apply(TO_DENSE, (indices, sparse._values, default), name, settings)


@composed_of(NONZERO, GATHER_ND)
def from_dense(tensor: Any, name: str | None = None) -> SparseTensor:
    """The elements that are not zero (or false, or empty text), as a sparse tensor in order.

    >>> s = tl.sparse.from_dense([[0, 5], [7, 0]])
    >>> s.indices.numpy().tolist(), s.values.numpy().tolist()
    ([[0, 1], [1, 0]], [5, 7])
    """
    x = convert(tensor)
    if x._shape == ():
        raise invalid(
            "sparse.from_dense got a scalar, which has no indices. Add an axis with x[None]."
        )
    indices = masking.where(logic.not_equal(x, b"") if x._dtype is dtypes.string else x)
    result = entries.from_entries(
        indices, gathering.picked(x, indices, name=name), shapes.sizes_of(x)
    )
    result._shape = x._shape
    return result


def _eye_sizes(rows: int, columns: int) -> tuple[int, int]:
    if min(rows, columns) < 0:
        raise invalid(f"sparse.eye got {rows} rows and {columns} columns. Give sizes of 0 or more.")
    return rows, columns


@composed_of(FILL, RANGE, STACK)
def eye(
    num_rows: Any, num_columns: Any = None, dtype: Any = dtypes.float32, name: str | None = None
) -> SparseTensor:
    """The identity matrix, storing only its diagonal.

    >>> tl.sparse.eye(2, 3).indices.numpy().tolist()
    [[0, 0], [1, 1]]
    """
    rows = integer(num_rows, "sparse.eye's num_rows")
    columns = rows if num_columns is None else integer(num_columns, "sparse.eye's num_columns")
    sizes = planned(_eye_sizes, rows, columns, length=2)
    count = min(sizes) if isinstance(sizes, tuple) else reductions.reduce_min(sizes)
    if isinstance(count, int):
        check_room("sparse.eye", Layout((count, 2), np.dtype(np.int64)), context.device)
    values, diagonal = (
        constants.ones([count], dtype, name),
        sequences.range(as_tensor(count)),
    )
    result = entries.from_entries(joining.stack([diagonal, diagonal], 1), values, sizes)
    result._shape = tuple(
        None if type(size) is SymbolicSetting else size for size in (rows, columns)
    )
    return result


@composed_of(SORT_KEYS, SUM_RUNS)
def from_scipy(matrix: Any) -> SparseTensor:
    """A copy of a SciPy sparse array or matrix of any format, in order and with repeats summed.

    With ``scipy.io.mmread``, this is the way in from a Matrix Market file.

    >>> from scipy.sparse import csr_array
    >>> print(tl.sparse.from_scipy(csr_array([[0.0, 1.5], [2.5, 0.0]])).values)
    tl.Tensor([1.5 2.5], shape=(2,), dtype=float64)
    """
    from scipy.sparse import issparse

    if not issparse(matrix):
        raise TypeError(
            f"sparse.from_scipy takes a SciPy sparse array, and got a {type(matrix).__name__}. "
            "For a dense one, use tl.sparse.from_dense."
        )
    listed = matrix.tocoo()
    return maths.coalesce(SparseTensor(np.stack(listed.coords, 1), listed.data, listed.shape))


@composed_of()
def to_scipy(sp: Any) -> Any:
    """A copy as a ``scipy.sparse.coo_array``, entry for entry. Its ``tocsr()`` sums any repeats.

    >>> tl.sparse.to_scipy(tl.sparse.eye(2)).toarray().tolist()
    [[1.0, 0.0], [0.0, 1.0]]
    """
    from scipy.sparse import coo_array

    sparse = as_sparse("sparse.to_scipy", sp)
    if not is_eager(sparse):
        raise TypeError(
            "sparse.to_scipy needs values, which a graph does not have. Run the tensor in a "
            "session, and convert the result outside the graph."
        )
    if sparse.dtype in (dtypes.float16, dtypes.string) or not sparse._shape:
        raise ValueError(
            f"sparse.to_scipy got {sparse.dtype.name} in shape {sparse._shape}. SciPy has no "
            "sparse scalars, strings or float16: use tl.sparse.reshape or tl.cast first."
        )
    coordinates = checked_indices("sparse.to_scipy", sparse)._host().T.copy()
    return coo_array((sparse._values.numpy(), tuple(coordinates)), sparse._shape)
