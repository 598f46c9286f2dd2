"""The branches that small float32 cases miss, at sizes that plain Python can still run."""

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu import reductions, threads, workers
from tensorlab._kernels.shared import distributions
from tensorlab._ops.seeds import DEFAULT_GLOBAL_SEED, fresh_streams
from tensorlab._primitives.repeating import REPEAT
from tensorlab._tensor.tensor import apply
from tests.cases import _naive_random as naive
from tests.kernel_choice import kernels


@pytest.fixture(autouse=True)
def _small_thresholds(monkeypatch):
    monkeypatch.setattr(threads, "THREADS", 3)
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 64)
    monkeypatch.setattr(reductions, "SMALLEST_BLOCK", 256)


def whole(*shape, dtype="float32"):
    """Small whole numbers, so that every order of adding gives the same sum."""
    return np.random.default_rng(shape).integers(1, 5, shape).astype(dtype)


@pytest.mark.parametrize("name", ["sum", "max"])
@pytest.mark.parametrize("dtype", ["float32", "float16", "int32"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((35, 19), 1), ((275, 3), 0), ((400,), 0), ((3, 4, 5), (0, 2))]
)
def test_reductions(name, dtype, shape, axis):
    x = whole(*shape, dtype=dtype)
    found = getattr(tl, f"reduce_{name}")(x, axis)
    np.testing.assert_array_equal(found, getattr(x, name)(axis))


@pytest.mark.parametrize(
    ("name", "value"), [("max", 9), ("min", -9), ("max", np.nan), ("min", np.nan)]
)
def test_an_extreme_is_found_anywhere_in_a_long_row(name, value):
    places = [0, 31, 32, 255, 256, 1000, 2047, 2048, 2099] * 2
    x = whole(2 * len(places), 2100)
    x[2 * np.arange(len(places)), places] = value  # The rows between must not inherit it.
    np.testing.assert_array_equal(getattr(tl, f"reduce_{name}")(x, 1), getattr(x, name)(1))


def test_integer_arithmetic():
    a, b = whole(3, 9, dtype="int32"), whole(9, 10, dtype="int32")
    np.testing.assert_array_equal(tl.matmul(a, b), a @ b)
    np.testing.assert_array_equal(tl.pow(a, a), a**a)
    np.testing.assert_array_equal(tl.math.floordiv(a, 2), a // 2)
    np.testing.assert_array_equal(tl.reduce_mean(-a, 1), -(a.sum(1) // 9))
    np.testing.assert_array_equal(tl.constant(a) ^ 3, a ^ 3)
    with pytest.raises(tl.errors.InvalidArgumentError, match="zero"):
        tl.math.floormod(a, 0)
    with pytest.raises(tl.errors.InvalidArgumentError, match="negative power"):
        tl.pow(a, -1)


def test_complex_numbers_and_halves():
    z = np.complex64([3 + 4j, 2j])
    np.testing.assert_array_equal(tl.divide(z, z[1]), [2 - 1.5j, 1])
    np.testing.assert_array_equal(tl.cast(z, tl.float32), [3, 0])
    np.testing.assert_array_equal(tl.add(np.float16([1, 2]), np.float16(0.5)), [1.5, 2.5])


def test_results_large_enough_for_the_special_kernels():
    x = whole(300, 450)
    np.testing.assert_array_equal(tl.add(x, x), 2 * x)
    np.testing.assert_array_equal(tl.subtract(x[:2], x[0]), x[:2] - x[0])
    np.testing.assert_array_equal(tl.broadcast_to(x[:30, :1], [30, 30]), x[:30, [0] * 30])
    rows = tl.padded_concat([x[:2, :9], x[:1, :12]])
    np.testing.assert_array_equal(
        rows, np.vstack([np.pad(x[:2, :9], [(0, 0), (0, 3)]), x[:1, :12]])
    )


def test_large_and_singular_matrices_go_to_lapack():
    assert float(tl.linalg.det(2 * tl.eye(17))) == 2**17
    with pytest.raises(tl.errors.InvalidArgumentError, match="singular"):
        tl.linalg.inv(tl.ones([17, 17]))


def test_a_long_segment_sum_and_one_gathered_back():
    ids, table = np.arange(1100) % 3, tl.Variable(whole(3, 2))
    with tl.GradientTape() as tape:
        rows = tl.gather(table, ids)
    np.testing.assert_array_equal(tape.gradient(rows, table), [[367] * 2, [367] * 2, [366] * 2])


@pytest.mark.parametrize("shape", [(50, 60), (5, 6, 7), (2**33, 2**27), (2**40, 3, 2**40)])
def test_reorder_with_keys_that_fit_overflow_or_take_several_passes(shape):
    indices = np.random.default_rng(0).integers(shape, size=(300, len(shape)))
    found = tl.sparse.reorder(tl.SparseTensor(indices, np.arange(300), shape))
    order = np.lexsort(indices.T[::-1])
    np.testing.assert_array_equal(found.values, order)
    np.testing.assert_array_equal(found.indices, indices[order])


@pytest.mark.parametrize("width", [1, 3])
def test_a_sparse_product_with_a_long_row_and_its_gradients(width):
    matrix, x, weights = whole(3, 270), tl.Variable(whole(270, width)), whole(3, width)
    matrix[1], matrix[2, 7:] = 0, 0
    sparse = tl.sparse.from_dense(matrix)
    with tl.GradientTape() as tape:
        tape.watch(sparse.values)
        product = tl.sparse.sparse_dense_matmul(sparse, x)
    for_values, for_x = tape.gradient(product, [sparse.values, x], tl.constant(weights))
    np.testing.assert_array_equal(product, matrix @ x.numpy())
    np.testing.assert_array_equal(for_x, matrix.T @ weights)
    np.testing.assert_array_equal(for_values, (weights @ x.numpy().T)[matrix != 0])


@pytest.mark.parametrize("name", ["uniform", "normal", "truncated_normal"])
@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_draws_in_other_dtypes_have_the_right_spread(name, dtype):
    draws = getattr(tl.random, name)([1500], dtype=dtype, seed=1).numpy().astype(float)
    spread = {"uniform": 12**-0.5, "normal": 1, "truncated_normal": 0.88}[name]
    assert draws.std() == pytest.approx(spread, rel=0.1)


def test_the_careful_pair_is_the_quick_one_but_for_rounding():
    for words in np.random.default_rng(0).integers(2**32, size=(20, 2), dtype=np.uint32):
        careful, quick = distributions.careful_pair_32(*words), distributions.normal_pair_32(*words)
        np.testing.assert_allclose(careful, quick, atol=2e-6)


def test_a_draw_right_at_the_cut_off_is_judged_as_the_naive_stream_judges_it():
    seeds, single = (DEFAULT_GLOBAL_SEED, 2413860), np.dtype("float32")
    assert abs(naive.normal(seeds, 1, single)[0]) == pytest.approx(2, abs=3e-6)
    with fresh_streams():
        draws = tl.random.truncated_normal([4], seed=seeds[1])
    np.testing.assert_allclose(draws, naive.truncated_normal(seeds, 4, single), atol=2e-6)


@pytest.mark.parametrize(("seen", "moved"), [(0, False), (7, True)])
def test_watching_a_counter(seen, moved):
    counters = np.zeros(2, np.int64)
    assert workers.watch(counters, 0, 1, seen, 3, 2) == moved
    assert counters.tolist() == [1, 0]


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int64"])
def test_a_cast_stops_at_the_ends_of_the_range(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    found = tl.cast([-np.inf, -1e30, np.nan, 2.9, 1e30, np.inf], dtype)
    assert found.numpy().tolist() == [low, low, 0, 2, high, high]


@pytest.mark.parametrize("count", [1, 3, 8, 9])
def test_the_same_few_columns_of_every_row(count):
    x, picks = whole(300, 5), np.arange(count) * 3 % 5
    np.testing.assert_array_equal(tl.gather(x, picks, axis=1), x[:, picks])


@pytest.mark.parametrize("dtype", ["float32", "float16", "S"])
def test_many_pieces_are_copies_in_order(dtype):
    x, sizes = whole(60, 7, dtype=dtype), [0, 1, 2] * 20
    tensor = tl.constant(x)
    for found, expected in [
        (tl.unstack(tensor), x),
        (tl.split(tensor, sizes), np.split(x, np.cumsum(sizes)[:-1])),
    ]:
        assert [each.numpy().tolist() for each in found] == [each.tolist() for each in expected]
        assert not any(np.shares_memory(np.asarray(each), np.asarray(tensor)) for each in found)


@pytest.mark.parametrize("dtype", ["float32", "int64", "bool", "float16"])
def test_distinct_values_are_numbered_as_they_appear(dtype):
    x = (whole(700, dtype="int64") * whole(700, 2)[:, 0] - 2).astype(dtype)
    if x.dtype.kind == "f":
        x[5::50], x[7::50] = np.nan, -0.0
    elif dtype == "int64":
        x <<= 40
    numbers = {}
    expected = [numbers.setdefault(each, len(numbers)) for each in x.tolist()]
    y, idx = tl.unique(x)
    assert idx.numpy().tolist() == expected
    assert y.numpy().tobytes() == np.array(list(numbers), dtype).tobytes()


@pytest.mark.parametrize("shape", [(90,), (90, 5)])
def test_repeating_rolling_and_masking_rows(shape):
    x = np.arange(np.prod(shape), dtype="float32").reshape(shape)
    for shift in range(4):  # A shortcut must serve each new length.
        counts = (np.arange(90) + shift) ** 2 % (11 + shift)
        tensors = tl.constant(x), tl.constant(counts)
        np.testing.assert_array_equal(tl.repeat(*tensors, 0), x.repeat(counts, 0), strict=True)
        np.testing.assert_array_equal(tensors[0][tensors[1] > 0], x[counts > 0], strict=True)
        np.testing.assert_array_equal(tl.roll(x, shift, -1), np.roll(x, shift, -1))


@pytest.mark.parametrize("ends", [[9, -3, 400], [500, 2, 300], [5, 7, -1]])
def test_ends_that_do_not_rise_lead_no_kernel_astray(ends):
    found = apply(REPEAT, (tl.constant([1, 2, 3]), tl.constant(ends, tl.int64)))
    first = [next(i for i in range(3) if ends[i] > row) + 1 for row in range(ends[-1])]
    assert found.numpy().tolist() == first


@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2)])
def test_sums_of_squares_square_each_element_once(axis):
    x = whole(260, 3, 4)
    squares = np.sum(x * x, axis)
    np.testing.assert_allclose(tl.norm(x, axis=axis), np.sqrt(squares), 1e-6)


def test_sums_of_long_rows_and_a_matrix_times_a_column():
    x = whole(33, 2050)
    np.testing.assert_array_equal(tl.reduce_sum(x, 1), x.sum(1))
    np.testing.assert_array_equal(tl.linalg.matvec(x, x[0]), x @ x[0])


def test_softmax_down_strips_of_columns():
    x = whole(2, 5, 300) * 30
    x[0, 1, 3], x[1, 2, 299] = -np.inf, np.nan
    with np.errstate(invalid="ignore"):
        logs = x - np.logaddexp.reduce(x.astype(float), 1, keepdims=True)
    np.testing.assert_allclose(tl.nn.log_softmax(x, 1), logs, atol=2e-5)
    np.testing.assert_allclose(tl.nn.softmax(x, 1), np.exp(logs), atol=1e-6)


@pytest.mark.parametrize("dilations", [1, 3])
@pytest.mark.parametrize("padding", ["SAME", "VALID", [[0, 0], [4, 0], [0, 9], [0, 0]]])
def test_convolutions_with_few_channels(padding, dilations):
    x, filters = whole(2, 9, 23, 2), whole(2, 3, 2, 3)

    def both_ways():
        y = tl.nn.conv2d(x, filters, 1, padding, dilations=dilations)
        return y, tl.nn.conv2d_transpose(y, filters, x.shape, 1, padding, dilations=dilations)

    with kernels("plain"):
        expected = both_ways()
    for found, wanted in zip(both_ways(), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize(
    ("strides", "dilations"), [(2, 1), ([1, 3], 1), ([2, 1], 1), (1, [2, 7]), (2, 3)]
)
@pytest.mark.parametrize("padding", ["SAME", "VALID", [[0, 0], [4, 0], [5, 9], [0, 0]]])
def test_strided_and_dilated_convolutions_with_few_channels(padding, strides, dilations):
    x, filters = whole(2, 13, 57, 2), whole(3, 4, 2, 2)
    with kernels("plain"):
        expected = tl.nn.conv2d(x, filters, strides, padding, dilations=dilations)
    np.testing.assert_array_equal(
        tl.nn.conv2d(x, filters, strides, padding, dilations=dilations), expected
    )


@pytest.mark.parametrize("rank", [1, 2, 4])
def test_a_new_sparse_axis_at_every_place(rank):
    dense = whole(*[round(300 ** (1 / rank))] * rank) - 1
    sparse = tl.sparse.from_dense(dense)
    for axis in range(-rank - 1, rank + 1):
        found = tl.sparse.to_dense(tl.sparse.expand_dims(sparse, axis))
        np.testing.assert_array_equal(found, np.expand_dims(dense, axis), strict=True)


def test_powers_of_positive_bases_keep_the_rules_for_any_exponent():
    bases = np.float32([1e-45, 1e-20, 0.5, 1, 2, 3e38]).repeat(12)
    exponents = np.tile(
        np.float32([0, -0.0, 1, -1, 0.3, 200, -200, 3e38, np.inf, -np.inf, np.nan, 2]), 6
    )
    with np.errstate(all="ignore"):
        expected = np.power(bases, exponents, dtype=float).astype(np.float32)
    np.testing.assert_allclose(tl.pow(bases, exponents), expected, 5e-7, 2e-45)
