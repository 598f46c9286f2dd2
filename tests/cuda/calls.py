"""What the checks run on a GPU: the table of cases, and calls that are too large for it."""

import importlib
import pkgutil

import numpy as np

import tensorlab as tl
from tensorlab._kernels import cuda as package
from tests.cases import assert_same, to_numpy


def on_gpu(array):
    """A tensor whose values only the GPU has, so that no launcher can look at them on the host."""
    with tl.device("GPU:0"):
        tensor = tl.identity(tl.constant(array, tl.as_dtype(array.dtype)))
        if array.dtype != object:
            with importlib.import_module(f"{package.__name__}.runtime").using(0):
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


def assert_same_on_both(function, inputs, tolerance, resident=True):
    """``function(tensors)`` gives the same values, or the same error, on either device.

    Return that error, or None.
    """
    hosted = [tl.constant(array, tl.as_dtype(array.dtype)) for array in inputs]
    expected, expected_error = outcome(lambda: function(hosted), "CPU:0")
    moved = list(map(on_gpu, inputs)) if resident else hosted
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
        "aligned gather": (tl.gather, [make(5, 8), picks]),
        "gather": (tl.gather, [make(5, 3), picks.astype(np.int32)]),
        "repeated update": (tl.tensor_scatter_nd_update, [make(5, 2), picks[:, None], make(7, 2)]),
        "where": (tl.where, [make(3, 3 * tile)]),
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

    entries = [indices, make(len(indices))]
    calls |= {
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
        }
    return calls


def every_kernel():
    """The kernels that the package's modules hold, by name or inside their launchers."""
    found, seen = set(), set()

    def visit(value):
        if id(value) in seen:
            return
        seen.add(id(value))
        if hasattr(value, "py_func") and "cuda" in type(value).__module__:
            found.add(value)
        elif getattr(value, "__module__", "").startswith(package.__name__):
            for cell in getattr(value, "__closure__", None) or ():
                visit(cell.cell_contents)

    for module in pkgutil.iter_modules(package.__path__):
        for value in vars(importlib.import_module(f"{package.__name__}.{module.name}")).values():
            if callable(value):
                visit(value)
    return found
