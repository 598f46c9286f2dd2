"""What the checks run on a GPU: the table of cases, and calls that are too large for it."""

from contextlib import contextmanager, nullcontext

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cuda import runtime
from tests.cases import assert_same, to_numpy
from tests.kernel_choice import kernels


def on_gpu(array):
    """A tensor whose values only the GPU has, so that no planner can look at them on the host."""
    with tl.device("GPU:0"):
        tensor = tl.identity(tl.constant(array, tl.as_dtype(array.dtype)))
        if array.dtype != object:
            with runtime.using(0):
                tensor._data.for_kernel()
            tensor._data._store.known = None
    return tensor


def outcome(function, device):
    tl.random.set_seed(7)
    try:
        with tl.device(device):
            return to_numpy(function()), None
    except (tl.errors.OpError, TypeError, ValueError) as error:
        return None, (type(error), str(error))
    finally:
        tl.random.set_seed(None)


@contextmanager
def noting_launches():
    """Give a set that gains the name of each kernel launched."""
    names, start = set(), runtime.start

    def noted(kernel, blocks, arguments):
        names.add(kernel.py_func.__name__)
        start(kernel, blocks, arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "start", noted)
        yield names


def assert_same_on_both(function, inputs, tolerance, resident=True, choice=None):
    """``function(tensors)`` gives the same values, or the same error, on either device.

    Return that error, or None. ``choice`` is of the GPU's kernels: the CPU always goes by size.
    """
    hosted = [tl.constant(array, tl.as_dtype(array.dtype)) for array in inputs]
    expected, expected_error = outcome(lambda: function(hosted), "CPU:0")
    moved = list(map(on_gpu, inputs)) if resident else hosted
    with kernels(choice) if choice else nullcontext():
        actual, error = outcome(lambda: function(moved), "GPU:0")
    assert error == expected_error
    if error is None:
        assert_same(actual, expected, tolerance)
    return error


def _gradient(function):
    def gradient(*tensors):
        watched = [each for each in tensors if each.dtype.is_floating or each.dtype.is_complex]
        with tl.GradientTape() as tape:
            tape.watch(watched)
            result = function(*tensors)
            loss = result * result
        return tape.gradient(loss, watched)

    return gradient


def larger_calls(dtype, tile, threads):
    """``name: (function, inputs)``, at sizes that span several tiles, blocks and stages."""
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)

    def make(*shape):
        values = rng.integers(0 if dtype.kind in "ub" else -3, 4, shape)
        return np.asarray(
            values + 1j * rng.integers(3, size=shape) if dtype.kind == "c" else values, dtype
        )

    side, long = tile + 1, 33 * threads + 3
    picks = rng.integers(5, size=7)
    calls = {
        "transpose": (tl.transpose, [make(side, 2 * tile - 1)]),
        "batched transpose": (lambda x: tl.transpose(x, [2, 1, 0]), [make(tile, 2, side)]),
        "aligned pad": (lambda x: tl.pad(x, [[1, 1], [4, 8]]), [make(3, 8)]),
        "odd pad": (lambda x: tl.pad(x, [[1, 0], [4, 1]]), [make(3, 7)]),
        "aligned concat": (lambda x, y: tl.concat([x, y, x], 0), [make(4), make(5)]),
        "aligned slice": (lambda x: x[::-1, 4:12], [make(3, 16)]),
        "roll": (lambda x: tl.roll(x, [1, -2], [0, 1]), [make(3, 7)]),
        "repeat": (lambda x, counts: tl.repeat(x, counts, 0), [make(7, 2), picks]),
        "aligned gather": (tl.gather, [make(5, 8), picks]),
        "gather": (tl.gather, [make(5, 3), picks.astype(np.int32)]),
        "repeated update": (tl.tensor_scatter_nd_update, [make(5, 2), picks[:, None], make(7, 2)]),
        "where": (tl.where, [make(3, 3 * tile)]),
        "select": (lambda x, y: tl.where(x == y, x[::-1], y), [make(3, 5), make(5)]),
        "fill": (lambda x: tl.fill([3, 5], x), [make()]),
    }
    for target in ("bool", "int8", "uint64", "float16", "float32", "complex128"):
        calls[f"cast to {target}"] = (lambda x, to=target: tl.cast(x, to), [make(5)])
    if dtype.kind == "b":
        return calls | {
            "long any": (tl.reduce_any, [np.arange(long) == long - 1]),
            "long all": (tl.reduce_all, [np.arange(long) != threads]),
        }
    indices = np.argwhere(rng.random((threads + 1, 11)) < 0.7)

    def times(indices, values, x, **flags):
        matrix = tl.SparseTensor(indices, values, [threads + 1, 11])
        return tl.sparse.sparse_dense_matmul(matrix, x, **flags)

    entries, few = [indices, make(len(indices))], indices[:, 0] % 3 == 1
    calls |= {
        "reorder": (
            lambda *parts: tl.sparse.reorder(tl.SparseTensor(*parts, [2**40, 2**20, 2**40])),
            [rng.integers(3, size=(13, 3)), make(13)],
        ),
        "add a row": (tl.add, [make(3, 8), make(8)]),
        "add a column": (tl.add, [make(3, 8), make(3, 1)]),
        "long rows": (lambda x: tl.reduce_sum(x, 1), [make(2, long)]),
        "odd rows": (lambda x: tl.reduce_mean(x, 1), [make(3, threads + 1)]),
        "long product": (tl.reduce_prod, [np.where(np.arange(threads) % 99, 1, 2).astype(dtype)]),
        "long columns": (lambda x: tl.reduce_sum(x, 0), [make(5 * tile + 1, 3)]),
        "two passes": (lambda x: tl.reduce_sum(x, [0, 2]), [make(3, 2, threads + 2)]),
        "long cumsum": (tl.cumsum, [make(2 * tile * tile + 3)]),
        "cumsum back": (lambda x: tl.cumsum(x, 0, True, True), [make(3 * tile + 1, 2)]),
        "sparse column": (times, [*entries, make(11, 1)]),
        "sparse matrix": (times, [*entries, make(11, 3)]),
        "sparse adjoint": (lambda *x: times(*x, adjoint_a=True), [*entries, make(threads + 1, 2)]),
    }
    if dtype.itemsize >= 4:
        calls["matmul"] = (tl.matmul, [make(2, tile // 2 + 1, tile - 1), make(tile - 1, 3)])
    if dtype.kind != "c":
        calls |= {
            "long max": (lambda x: tl.reduce_max(x, 1), [make(2, threads + 3)]),
            "long min": (lambda x: tl.reduce_min(x, 1), [make(2, threads + 3)]),
            "long sort": (tl.sort, [make(2, tile + 5)]),
            "long top_k": (lambda x: tl.math.top_k(x, 3), [make(2, tile + 5)]),
            "searchsorted": (lambda x, y: tl.searchsorted(tl.sort(x), y), [make(7), make(3)]),
            "argsort": (lambda x: tl.argsort(x, 0, "DESCENDING"), [make(5, 2)]),
            "long argmax": (lambda x: tl.argmax(x, 1), [make(2, 2 * tile * tile + 1)]),
        }
    if dtype.kind in "fc":
        square = {n: make(2, n, n) + np.eye(n, dtype=dtype)[::-1] * 40 for n in (4, 6, 17)}
        calls |= {f"inverse {n}": (tl.linalg.inv, [matrices]) for n, matrices in square.items()}
    if dtype.kind == "f":
        calls |= {
            "gather's gradient": (_gradient(tl.gather), [make(5, 3), picks]),
            "slice's gradient": (_gradient(lambda x, y: (x + y)[1:]), [make(3, 2), make(2)]),
            "sparse gradient": (_gradient(times), [*entries, make(11, 2)]),
            "gradient with empty rows": (
                _gradient(times),
                [indices[few], make(few.sum()), make(11, 2)],
            ),
            "long norm": (lambda x: tl.norm(x, axis=1), [make(2, long)]),
            "long softmax": (tl.nn.softmax, [make(2, threads + 3)]),
        }
    return calls


# The kernel that a larger call is there for, in float32.
REACHES = {
    "transpose": "transpose_tiles",
    "batched transpose": "transpose_tiles",
    "aligned pad": "copy_fours",
    "odd pad": "copy_ones",
    "aligned concat": "copy_fours",
    "aligned slice": "copy_fours",
    "aligned gather": "gather_rows",
    "gather": "gather_slabs",
    "repeated update": "elect_last",
    "where": "list_true",
    "select": "choose",
    "fill": "fill_with",
    "add a row": "add_pairs",
    "add a column": "add_pairs",
    "long rows": "add_rows",
    "odd rows": "add_rows",
    "long product": "multiply_rows",
    "long columns": "add_columns",
    "two passes": "add_rows",
    "long cumsum": "chunk_totals",
    "cumsum back": "chunk_totals",
    "sparse column": "times_column",
    "sparse matrix": "times_matrix",
    "sparse adjoint": "transpose_times_matrix",
    "matmul": "multiply_tiles",
    "long max": "maximum_rows",
    "long min": "minimum_rows",
    "long sort": "merge_runs",
    "long top_k": "first_columns",
    "reorder": "pack_axes",
    "long argmax": "argmax_positions",
    "inverse 4": "solve_up_to_4",
    "inverse 6": "solve_up_to_16",
    "gather's gradient": "combine_rows",
    "sparse gradient": "dot_entries",
    "gradient with empty rows": "dot_entries",
    "long softmax": "maximum_rows",
}


def assert_same_when_tuned(name, function, inputs):
    """A larger call is right on the tuned variants, and reaches the kernel that it is there for."""
    with noting_launches() as launched:
        assert assert_same_on_both(lambda x: function(*x), inputs, 4, choice="tuned") is None
    if name in REACHES and any(each.dtype == np.float32 for each in inputs):
        assert REACHES[name] in launched
