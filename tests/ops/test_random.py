"""Seeds and streams, long draws, and the arithmetic beneath them."""

import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensorlab as tl
import tensorlab.compat.v1 as v1
from tensorlab._kernels.cpu import memory, threads
from tensorlab._kernels.shared import distributions
from tensorlab._kernels.shared.philox import philox
from tensorlab._ops.seeds import fresh_streams
from tests.cases import _naive_random as naive

OPS = ["uniform", "normal", "truncated_normal"]
ALLOWED = {"float32": 2e-6, "float64": 1e-14, "float16": 2e-3}


@pytest.fixture(autouse=True)
def _unseeded():
    with fresh_streams():
        yield


def drawn(op, *args, **kwargs):
    tl.random.set_seed(1234)
    return getattr(tl.random, op)(*args, **kwargs).numpy()


def test_philox_gives_its_authors_test_vectors():
    zero, ones = np.uint64(0), np.uint64(2**64 - 1)
    assert philox(zero, zero, zero) == (0xE169C58D_6627E8D5, 0x9B00DBD8_BC57AC4C)
    assert philox(ones, ones, ones) == (0x41C83B0E_408F276D, 0x6D5451FD_A20BC7C6)


def test_the_numbers_that_tensorflow_prints():
    def next_is(tensor, expected):
        np.testing.assert_allclose(tensor, expected, rtol=0, atol=2e-7)

    tl.random.set_seed(1234)
    next_is(tl.random.uniform([3]), [0.5380393, 0.36461866, 0.5816301])
    next_is(tl.random.uniform([3]), [0.3253647, 0.1387006, 0.64804935])
    next_is(tl.random.uniform([3], seed=1), [0.1689806, 0.9725481, 0.90036285])
    next_is(tl.random.uniform([3], seed=1), [0.92531705, 0.29733074, 0.11319971])
    next_is(tl.random.normal([3], seed=1), [-0.32364845, 1.8577391, 0.39556974])
    next_is(tl.random.shuffle([[1, 2], [3, 4], [5, 6], [7, 8]], seed=3)[:, 0], [1, 5, 7, 3])
    tl.random.set_seed(None)
    next_is(tl.random.normal([2], seed=3), [1.0616621, -0.8785783])


@pytest.mark.parametrize("op", OPS)
def test_setting_the_seed_again_repeats_the_draws(op):
    np.testing.assert_array_equal(drawn(op, [50]), drawn(op, [50]))


def test_without_seeds_every_draw_differs():
    first = tl.random.uniform([8]).numpy()
    tl.random.set_seed(None)
    assert not np.array_equal(first, tl.random.uniform([8]))


@pytest.mark.parametrize("dtype", ALLOWED)
@pytest.mark.parametrize("op", OPS)
def test_long_draws_and_second_calls_follow_the_naive_stream(op, dtype):
    size, reference = 4099, getattr(naive, op)
    tl.random.set_seed(5)
    for call in range(2):
        expected = reference((5, 6), size, np.dtype(dtype), first=call * size * 256)
        actual = getattr(tl.random, op)([size], dtype=dtype, seed=6).numpy()
        allowed = 0 if op == "uniform" else ALLOWED[dtype]
        np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed, strict=True)


def test_long_shuffles_follow_the_naive_stream():
    tl.random.set_seed(5)
    for first in (0, 1250):
        shuffled = tl.random.shuffle(np.arange(5000), seed=6)
        np.testing.assert_array_equal(shuffled, naive.permutation((5, 6), 5000, first))


@pytest.mark.parametrize("op", OPS)
def test_threads_change_nothing(op, monkeypatch):
    monkeypatch.setattr(threads, "WORK_PER_THREAD", 100)
    results = []
    for count in (1, 3, 7):
        monkeypatch.setattr(threads, "THREADS", count)
        results.append(drawn(op, [30_001], seed=1))
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])


def test_threads_that_share_a_stream_each_get_their_own_part():
    def draw(_):
        return tl.random.uniform([4], seed=1).numpy().tolist()

    tl.random.set_seed(1)
    in_turn = list(map(draw, range(400)))
    tl.random.set_seed(1)
    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(draw, range(400))) == sorted(in_turn)


def test_a_truncated_draw_comes_close_to_two_deviations_and_stays_inside():
    draws = drawn("truncated_normal", [200_000], mean=-3.0, stddev=0.5, seed=2)
    assert -4 <= draws.min() < -3.998 and -2.002 < draws.max() <= -2
    assert draws.std() == pytest.approx(0.5 * 0.8796, rel=0.01)


@pytest.mark.parametrize("first", [0, 1, 2**22, 2**23 - 1, 1135277])
@pytest.mark.parametrize("second", [0, 1, 2**20, 2**21, 2**22, 3 * 2**21, 2**23 - 1])
def test_the_series_hold_at_the_ends_of_their_ranges(first, second):
    distance = math.sqrt(-2 * math.log(max(first / 2**23, float(np.float32(1e-7)))))
    angle = float(np.float32(2 * math.pi * second / 2**23))
    expected = distance * math.sin(angle), distance * math.cos(angle)
    for pair, allowed in [
        (distributions.normal_pair_32, 1e-6),
        (distributions.careful_pair_32, 5e-7),
    ]:
        actual = pair(np.uint32(first), np.uint32(second))
        np.testing.assert_allclose(actual, expected, rtol=0, atol=allowed)


@pytest.mark.parametrize("op", OPS)
def test_scaling_in_the_kernel_equals_scaling_by_tensors(op):
    by_tensors = drawn(op, [100], tl.fill([100], 0.3), tl.constant([1.7]), seed=1)
    np.testing.assert_array_equal(drawn(op, [100], 0.3, 1.7, seed=1), by_tensors)


@pytest.mark.parametrize("op", OPS)
def test_scaling_needs_no_second_array(op):
    drawn(op, [1])
    memory.release_spare_blocks()
    tracemalloc.start()
    result = getattr(tl.random, op)([1 << 21], 2.0, 3.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * np.asarray(result).nbytes


def test_a_tape_follows_the_mean_and_the_deviation():
    mean, stddev = tl.Variable(1.0), tl.Variable(0.0)
    tl.random.set_seed(1234)
    with tl.GradientTape() as tape:
        total = tl.reduce_sum(tl.random.normal([5], mean, stddev, seed=1))
    expected = [5, drawn("normal", [5], seed=1).sum()]
    np.testing.assert_allclose(
        [float(g) for g in tape.gradient(total, [mean, stddev])], expected, 1e-6
    )


def test_a_node_draws_afresh_on_each_run_and_restarts_in_each_session():
    with tl.Graph().as_default():
        unseeded = tl.random.uniform([3])
        tl.random.set_seed(1234)
        nodes = [
            tl.random.uniform([3], seed=7),
            tl.random.uniform([3]),
            tl.random.uniform([3]),
            unseeded,
        ]
        runs = []
        for _ in range(2):
            with v1.Session() as session:
                runs.append([session.run(nodes), session.run(nodes)])
    runs = np.array(runs)  # By session, run and node.
    np.testing.assert_array_equal(runs[0, :, :3], runs[1, :, :3])
    np.testing.assert_array_equal(runs[0, 0, 0], drawn("uniform", [3], seed=7))
    assert len(np.unique(runs[0])) == runs[0].size
    assert not np.array_equal(runs[0, :, 3], runs[1, :, 3])


def test_fresh_streams_leave_the_users_where_they_were():
    expected = drawn("uniform", [4])
    tl.random.set_seed(1234)
    with fresh_streams():
        assert not np.array_equal(tl.random.uniform([4]), expected)
        tl.random.set_seed(9)
    np.testing.assert_array_equal(tl.random.uniform([4]), expected)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: tl.random.uniform([2], dtype=tl.int32), ValueError, "needs a maxval"),
        (
            lambda: tl.random.uniform([2], 3, 3, tl.int32),
            tl.errors.InvalidArgumentError,
            "minval 3",
        ),
        (lambda: tl.random.normal([2], 0, 1, tl.int32), tl.errors.InvalidArgumentError, "tl.cast"),
        (lambda: tl.random.normal([2], seed=float("nan")), TypeError, "one integer"),
        (lambda: tl.random.set_seed("abc"), TypeError, "one integer"),
        (
            lambda: tl.random.normal([10**6, 10**6]),
            tl.errors.ResourceExhaustedError,
            "4,000,000,000,000",
        ),
    ],
)
def test_errors_say_what_to_do(call, error, words):
    with pytest.raises(error, match=words):
        call()
