"""A traced kernel can do what a compiled one can, and gets the same answers."""

import importlib
import math
import operator
from itertools import product

import numba
import numpy as np
import pytest
from numba import cuda
from numba.core.registry import cpu_target

from tensorlab import learn
from tensorlab._learn.tracing.numbers import as_compiled

TABLE = np.array([200, 100], np.uint8)


def arithmetic(small, single, scalar, out):
    total = 0
    for value in small:
        total += value
    out[0] = total
    out[1] = (small[0] + small[1]) // 2
    out[2] = small[1] - 101
    out[3] = small[0] * small[1] >> 4
    out[4] = small[0] << 8 | small[1]
    out[5] = scalar + scalar
    out[6] = TABLE[0] + TABLE[1]
    out[7] = np.uint8(total) + numba.uint8(250)
    out[8] = single[0] * 0.1
    out[9] = single[0] * single[0]
    out[10] = single[0] == 0.1
    out[11] = (small[0] > 0) + (small[1] > 0)
    out[12] = ~(small[0] > 0)
    out[13] = math.sqrt(single[0])
    out[14] = math.sqrt(-single[0])
    out[15], out[16] = -small[0], ~small[0]
    small[0] += small[1]
    small[1] = -3


def test_arithmetic_is_that_of_compiled_code():
    traced, compiled = (
        [TABLE.copy(), np.float32([0.1]), np.int8(100), np.zeros(17)] for _ in range(2)
    )
    learn.trace_cuda(arithmetic, 1, 1, *traced)
    numba.njit(arithmetic)(*compiled)
    assert traced[3][:3].tolist() == [300, 150, -1]
    np.testing.assert_equal(traced, compiled)


@pytest.mark.parametrize("name", ["add", "mul", "truediv", "floordiv", "pow", "xor", "rshift"])
def test_each_pair_of_dtypes_gives_numbas_result_type(name):
    operation, context = getattr(operator, name), cpu_target.typing_context
    context.refresh()
    dtypes = ["int8", "uint8", "int32", "uint32", "int64", "uint64"]
    dtypes += ["float32", "float64"] * (name not in ("xor", "rshift"))
    for pair in product(map(np.dtype, dtypes), repeat=2):
        signature = context.resolve_function_type(operation, tuple(map(numba.from_dtype, pair)), {})
        left, right = (dtype.type(2) for dtype in pair)
        for operands in [(as_compiled(left), right), (left, as_compiled(right))]:
            assert operation(*operands).dtype.name == str(signature.return_type), pair


@pytest.mark.parametrize(
    "read",
    [
        lambda x, i: x.T[i // 2, i % 2],
        lambda x, i: x.transpose()[i // 2][i % 2],
        lambda x, i: x.flat[i],
        lambda x, i: x.T.flat[i],
        lambda x, i: sum(x.flat) + len(x.flat),
        lambda x, i: x.ravel()[i],
        lambda x, i: x.reshape(3, 2)[i // 2, 1],
        lambda x, i: x.view(np.int32)[1, i],
        lambda x, i: x[..., i % 3].sum() + x[::-1, 1:].max() + x[0].min(),
        lambda x, i: x.strides[0] + x.nbytes + x.real[0, 1],
    ],
)
def test_views_give_what_numpys_do(read):
    def kernel(x, out):
        out[cuda.grid(1)] = read(x, cuda.grid(1))

    x, out = np.arange(6).reshape(2, 3) ** 2, np.zeros(6, int)
    assert learn.trace_cuda(kernel, 2, 3, x, out).problems == []
    assert out.tolist() == [read(x, i) for i in range(6)]


def test_writes_through_views_land_in_the_array_and_are_named_by_it():
    def kernel(x):
        x.flat[1] = 7
        x.T[2, 1] = 8
        np.negative(x[0, 1:], x[1, :2])

    x = np.zeros((2, 3), int)
    assert learn.trace_cuda(kernel, 1, 1, x).problems == []
    assert x.tolist() == [[0, 7, 0], [-7, 0, 8]]
    found = " ".join(learn.trace_cuda(kernel, 1, 2, x).problems)
    assert "writes x[0, 1]" in found and "writes x[1, 2]" in found


def test_helpers_may_live_in_a_module(tmp_path, monkeypatch):
    (tmp_path / "device_helpers.py").write_text(
        "from numba import cuda\n"
        "@cuda.jit(device=True)\n"
        "def place():\n"
        "    return cuda.grid(1)\n"
        "@cuda.jit(device=True)\n"
        "def store(out, value):\n"
        "    out[place()] = value\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    helpers = importlib.import_module("device_helpers")

    @cuda.jit
    def kernel(out):
        helpers.store(out, 2 * helpers.place())

    out = np.zeros(3)
    (problem,) = learn.trace_cuda(kernel, 1, 4, out).problems
    assert out.tolist() == [0, 2, 4] and helpers.cuda is cuda
    assert problem.endswith("On line 7 of store: `out[place()] = value`")


def test_names_imported_from_cuda_are_followed():
    atomic, grid, thread = (getattr(cuda, name, None) for name in ("atomic", "grid", "threadIdx"))
    if grid is None:
        pytest.skip("The simulator has these names only inside a kernel.")

    def kernel(pair):
        atomic.add(pair[1], 0, pair[0][grid(1)] * thread.x)

    total = np.zeros(1)
    assert learn.trace_cuda(kernel, 2, 2, (np.arange(4), total)).problems == []
    assert total[0] == 4


def test_compare_and_swap_lets_one_thread_win():
    def kernel(owner, seen, largest):
        i = cuda.grid(1)
        seen[i] = cuda.atomic.compare_and_swap(owner, -1, i + 5)
        cuda.threadfence()
        cuda.atomic.nanmax(largest, 0, cuda.popc(i) + cuda.ffs(8) + cuda.clz(np.int32(1)))

    owner, seen, largest = np.array([-1]), np.zeros(4, int), np.array([np.nan])
    assert learn.trace_cuda(kernel, 2, 2, owner, seen, largest).problems == []
    assert (owner[0], seen.tolist(), largest[0]) == (5, [-1, 5, 5, 5], 2 + 4 + 31)


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        (lambda x: x[1 / 2], r"indexed with \(float\).*use //"),
        (lambda x: x[x], r"indexed with \(array\)"),
        (lambda x: x[0, 0, 0], r"has shape \(2, 2\), and got 3 indices"),
        (lambda x: x[0] * 2, "one element at a time"),
        (lambda x: np.sqrt(x), "one element at a time"),
        (lambda x: x.T.ravel(), "would copy x"),
        (lambda x: x.cumsum(), "has no x.cumsum"),
        (lambda x: cuda.shfl_sync(0, 0, 0), "no warp operations"),
        (lambda x: cuda.atomic.add(x[0, 0], 1), "the array and the index apart"),
        (lambda x: cuda.atomic.add(x, 0, 1), "an index for each axis"),
    ],
)
def test_what_cannot_be_traced_gets_a_way_out_and_its_line(kernel, words):
    with pytest.raises((TypeError, IndexError, AttributeError), match=words) as caught:
        learn.trace_cuda(kernel, 1, 1, np.zeros((2, 2)))
    assert "(lambda x: " in caught.value.__notes__[0]
