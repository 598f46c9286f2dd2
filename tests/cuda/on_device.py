"""The GPU against the CPU. test_simulator.py runs this file in the simulator, and __main__ on a GPU."""

import gc
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import cuda

import tensorlab as tl
from tensorlab._kernels.cuda import memory, runtime
from tensorlab._kernels.target import PLAIN_UP_TO
from tests.cases import all_cases
from tests.cuda.calls import (
    assert_same_on_both,
    assert_same_when_tuned,
    larger_calls,
    noting_launches,
    on_gpu,
)
from tests.kernel_choice import either_kernel, kernels

EXAMPLES = 6 if runtime.SIMULATED else 40
DTYPES = ["float32", "int8", "bool"] + ["float64", "float16", "uint64", "complex64"] * (
    not runtime.SIMULATED
)


def _compare(case, call, resident, choice):
    def run(tensors):
        return case.run(tl, call, tensors)

    return assert_same_on_both(run, call.arrays, case.tolerance, resident, choice)


@either_kernel
@pytest.mark.parametrize("case", all_cases(), ids=str)
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_an_op_gives_what_it_does_on_the_cpu(case, choice, data):
    dtypes = ("float32", "int32", "bool", "object") if runtime.SIMULATED else None
    call, resident = data.draw(case.calls(dtypes)), not data.draw(st.booleans())
    assert _compare(case, call, resident, choice) is None


@either_kernel
@pytest.mark.parametrize("case", [case for case in all_cases() if case.bad], ids=str)
@settings(max_examples=EXAMPLES // 2)
@given(data=st.data())
def test_a_bad_call_gives_the_cpus_error(case, choice, data):
    call = data.draw(case.refused_calls(["float32", "int32"]))
    assert _compare(case, call, True, choice) is not None


@pytest.mark.parametrize(
    ("name", "function", "inputs"),
    [
        pytest.param(name, *call, id=f"{name}-{dtype}")
        for dtype in DTYPES
        for name, call in larger_calls(dtype, runtime.TILE, runtime.THREADS).items()
    ],
)
def test_a_larger_call_gives_what_it_does_on_the_cpu(name, function, inputs):
    assert_same_when_tuned(name, function, inputs)


@pytest.mark.parametrize(("size", "kernel"), [(0, "negative"), (1, "negative_each")])
def test_a_variant_takes_over_by_size(size, kernel):
    x = on_gpu(np.ones(PLAIN_UP_TO + size, np.float32))
    with tl.device("GPU:0"), noting_launches() as launched:
        assert (tl.negative(x).numpy() == -1).all()
    assert launched == {kernel}


@pytest.mark.parametrize("dtype", ["float16", "float64", "uint8", "complex64"])
def test_an_out_that_a_variant_passes_over_takes_no_memory(dtype, monkeypatch):
    x, taken, take = on_gpu(np.ones(1024, np.int32)), [], memory._take_block
    monkeypatch.setattr(memory, "_take_block", lambda size: taken.append(size) or take(size))
    with tl.device("GPU:0"):
        result = tl.cast(x, dtype).numpy()
    assert (result == 1).all() and taken.count(result.nbytes) == 1


@either_kernel
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("draw", [tl.random.uniform, tl.random.normal, tl.random.truncated_normal])
def test_random_numbers_are_the_cpus_bit_for_bit(draw, dtype, choice):
    size = 50 * runtime.THREADS + 3
    twice = lambda _: [draw([size], 0.3, 1.7, dtype) for _ in range(2)]  # noqa: E731
    assert assert_same_on_both(twice, [], 0, choice=choice) is None


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("index", [5, -1, 2**62])
def test_a_bad_index_is_named(index, resident):
    inputs = [np.ones((5, 4), np.float32), np.array([0, index])]
    kind, message = assert_same_on_both(lambda x: tl.gather(*x), inputs, 0, resident)
    assert kind is tl.errors.InvalidArgumentError and f"indices[1] = {index}" in message


@either_kernel
def test_a_chain_of_ops_copies_nothing_and_reuses_its_memory(choice, monkeypatch):
    x = on_gpu(np.ones((8, 8), np.float32))

    def chain():
        with tl.device("GPU:0"), kernels(choice):
            return tl.reduce_sum(tl.gather(tl.transpose(x * 2.0 + tl.ones([8])), [1, 2]) @ x, 0)

    chain()
    with monkeypatch.context() as patch:
        for name in ("send", "fetch", "allocate"):
            patch.delattr(runtime, name)
        result = chain()
    assert result.device.endswith("GPU:0") and result.numpy().tolist() == [48] * 8


def test_a_view_keeps_its_memory_from_being_reused():
    with tl.device("GPU:0"):
        view = tl.reshape(tl.range(40), [5, 8])
        gc.collect()
        tl.zeros([40], tl.int32)
    assert view.numpy().ravel().tolist() == list(range(40))


def test_a_result_too_large_for_the_gpu_is_refused_and_the_gpu_goes_on():
    with tl.device("GPU:0"):
        with pytest.raises(tl.errors.ResourceExhaustedError, match="GPU:0"):
            tl.ones([2**22, 2**22])
        assert tl.reduce_sum(tl.ones([3])) == 3


def test_spare_blocks_are_given_back_before_memory_is_said_to_have_run_out(monkeypatch):
    allocate = runtime.allocate

    def allocate_if_none_is_spare(size):
        if any(memory._spare.values()):
            raise MemoryError
        return allocate(size)

    with tl.device("GPU:0"):
        tl.ones([100])
        monkeypatch.setattr(runtime, "allocate", allocate_if_none_is_spare)
        assert tl.ones([7777], tl.int8).numpy().all()


def test_a_gpu_tensor_serves_the_cpu_pickles_and_variables():
    x = on_gpu(np.arange(20.0))
    assert (x + 1).device.endswith("CPU:0")
    assert pickle.loads(pickle.dumps(x)).numpy().tolist() == list(range(20))
    with tl.device("GPU:0"):
        variable = tl.Variable(x)
        variable.assign_add(x)
    assert variable.numpy()[-1] == 38


def test_threads_can_share_the_gpu():
    def total(count):
        with tl.device("GPU:0"):
            return int(tl.reduce_max(tl.range(count) + 1))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(total, range(1, 4))) == [1, 2, 3]


def test_each_gpu_is_listed_and_takes_tensors_from_the_others():
    gpus, x = tl.config.list_physical_devices("GPU"), on_gpu(np.arange(30))
    for number in range(len(gpus)):
        with tl.device(f"GPU:{number}"):
            x = x + 1
    assert x.numpy()[0] == len(gpus) >= 1
    with pytest.raises(tl.errors.InvalidArgumentError, match="This process has GPU:0"):
        tl.device(f"GPU:{len(gpus)}")


def test_only_memory_on_a_gpu_is_offered_to_other_libraries():
    x = on_gpu(np.arange(6, dtype=np.float32).reshape(2, 3))
    assert not hasattr(tl.ones([2]), "__cuda_array_interface__")
    assert hasattr(x, "__cuda_array_interface__") != runtime.SIMULATED
    if not runtime.SIMULATED:
        assert runtime.cuda.as_cuda_array(x).copy_to_host().tolist() == [[0, 1, 2], [3, 4, 5]]


real_gpu = pytest.mark.skipif(runtime.SIMULATED, reason="the simulator has no GPU memory to share")


@real_gpu
@pytest.mark.parametrize("size", [3, 300])
@pytest.mark.parametrize("kind", [tl.constant, tl.Variable])
def test_a_users_own_kernel_gets_the_gpus_memory(kind, size):
    @cuda.jit
    def double(x, out):
        if cuda.grid(1) < x.size:
            out[cuda.grid(1)] = 2 * x[cuda.grid(1)]

    out = cuda.device_array(size, np.int64)
    with tl.device("GPU:0"):
        x = kind(np.arange(size))
    double[128, 32](x, out)
    assert out.copy_to_host().tolist() == list(range(0, 2 * size, 2))
    with pytest.raises(Exception, match=r"Tensor on the CPU \(pass x.numpy"):
        double[128, 32](kind(np.arange(size)), out)


@real_gpu
@pytest.mark.parametrize("version", [None, (1, 0)])
@pytest.mark.parametrize("copy", [None, False, True])
def test_dlpack_lends_the_gpus_memory_or_a_copy_there(copy, version):
    from cuda.core.utils import StridedMemoryView

    class Asking:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options | {"copy": copy, "max_version": version})

        def __dlpack_device__(self):
            return x.__dlpack_device__()

    x = on_gpu(np.arange(60, dtype=np.int16).reshape(6, 10))
    view = StridedMemoryView.from_dlpack(Asking(), stream_ptr=-1)
    assert (view.is_device_accessible, view.device_id, view.shape) == (True, 0, (6, 10))
    assert (view.ptr == x.__cuda_array_interface__["data"][0]) == (not copy)
    x = None
    on_gpu(np.zeros(60, np.int16))  # It would get the same block, had the view not kept it.
    lent = {"shape": (60,), "typestr": "<i2", "data": (view.ptr, False), "version": 3}
    assert cuda.from_cuda_array_interface(lent).copy_to_host().tolist() == list(range(60))


def test_the_host_gets_a_copy_and_is_refused_anything_else():
    x = on_gpu(np.arange(30))
    assert np.from_dlpack(x).tolist() == np.asarray(x).tolist() == list(range(30))
    with pytest.raises(BufferError, match="copy=False"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(ValueError, match="copy=False"):
        np.asarray(x, copy=False)


def test_the_buffer_pool_keeps_no_more_than_its_share(monkeypatch):
    def spare():
        return sum(block.size for blocks in memory._spare.values() for block in blocks)

    on_gpu(np.ones(1))
    memory.release_spare_blocks()
    monkeypatch.setitem(runtime.capacity, 0, 8 << 20)
    for kilobytes in [*range(100, 1000, 50), 3000]:
        on_gpu(np.ones(kilobytes << 10, np.int8))
        assert 0 < spare() <= 1 << 20


@real_gpu
def test_what_the_pool_does_not_keep_goes_back_to_the_driver_at_once(monkeypatch):
    def free():
        return cuda.current_context().get_memory_info().free

    on_gpu(np.ones(1))
    monkeypatch.setitem(runtime.capacity, 0, 8 << 20)
    x = on_gpu(np.ones(64 << 20, np.int8))
    before = free()
    del x
    assert free() - before >= 60 << 20


def test_the_first_use_may_come_from_several_threads_at_once():
    script = """
import sys, threading
from concurrent.futures import ThreadPoolExecutor
import tensorlab as tl
sys.setswitchinterval(1e-6)
start = threading.Barrier(8)
def first_use(n):
    start.wait()
    with tl.device("GPU:0"):
        return int(tl.constant([n] * 20).numpy()[0])
print(list(ThreadPoolExecutor(8).map(first_use, range(8))))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == str(list(range(8))), done.stderr


@pytest.mark.skipif(not runtime.SIMULATED, reason="a GPU runs its kernels in order")
def test_a_simulated_launch_that_ctrl_c_cut_short_keeps_its_memory(monkeypatch):
    targets = []

    def interrupted(kernel, blocks, arguments):
        targets.append(arguments[-1])
        raise KeyboardInterrupt

    with tl.device("GPU:0"):
        x = tl.ones([40])
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(runtime, "start", interrupted)
            tl.negative(x)
        gc.collect()
        total = x + x
        targets[0][:] = -1  # As a thread that is still running would.
    assert total.numpy().tolist() == [2] * 40


@either_kernel
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_where_counts_an_imaginary_number_as_true(dtype, choice):
    x = on_gpu(np.array([[1j, 1, 0], [complex(0, np.nan), -0.0, 0]], dtype))
    with tl.device("GPU:0"), kernels(choice):
        assert tl.where(x).numpy().tolist() == [[0, 0], [0, 1], [1, 0]]


def complex_numbers(parts, dtype):
    return np.array([complex(*pair) for pair in product(parts, repeat=2)], dtype)


def assert_same_complex_results(function, *inputs):
    """Each part is close to the CPU's. With a NaN in it, only whether it is infinite must agree."""
    expected = function(*inputs).numpy()
    with tl.device("GPU:0"):
        actual = function(*inputs).numpy()
    np.testing.assert_array_equal(np.isinf(actual), np.isinf(expected))
    np.testing.assert_array_equal(np.isfinite(actual), np.isfinite(expected))
    defined, limits = ~np.isnan(expected), np.finfo(expected.dtype)
    actual, expected = (
        each[defined].view(limits.dtype).reshape(-1, 2) for each in (actual, expected)
    )
    size = np.where(np.isinf(expected), 0, abs(expected)).max(1, keepdims=True)
    with np.errstate(all="ignore"):
        close = abs(actual - expected) <= 2000 * limits.eps * size + limits.tiny
    wrong = ~(close | (actual == expected)).all(1)
    assert not wrong.any(), [each[defined][wrong] for each in inputs]


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "sin", "cos", "tanh", "sigmoid"])
def test_a_complex_function_gives_what_it_does_on_the_cpu_at_the_edges(name, dtype):
    limits = np.finfo(dtype)
    parts = [0.0, 1.0, 2.5, 89, 100, 710, 1e30, limits.max, limits.smallest_subnormal, np.inf]
    numbers = complex_numbers([*parts, *(-part for part in parts), np.nan], dtype)
    assert_same_complex_results(getattr(tl.math, name), numbers)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("name", ["pow", "divide"])
def test_a_complex_power_or_quotient_gives_what_it_does_on_the_cpu_at_the_edges(name, dtype):
    x = complex_numbers([0.0, -0.0, 1.0, -2.5, 1e30, np.inf, np.nan], dtype)
    y = complex_numbers([0.0, 1.0, 2.0, -1.5, np.inf, np.nan], dtype)
    assert_same_complex_results(getattr(tl, name), np.repeat(x, len(y)), np.tile(y, len(x)))


@pytest.mark.parametrize("device", ["CPU:0", "GPU:0"])
def test_complex_results_that_mathematics_gives(device):
    with tl.device(device):
        i, far = tl.constant([1j]), tl.constant([-100, -100 + 1j, -800 + 2j], tl.complex64)
        np.testing.assert_allclose(i**i, [np.exp(-np.pi / 2)])
        np.testing.assert_allclose(tl.sigmoid(far), 0, atol=1e-40)
