"""The GPU against the CPU. test_simulator.py runs this file in the simulator, and __main__ on a card."""

import gc
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._kernels.cuda import memory, runtime
from tests.cases import all_cases
from tests.cuda.calls import assert_same_on_both, larger_calls, on_card

EXAMPLES = 6 if runtime.SIMULATED else 40
DTYPES = ["float32", "int8", "bool"] + ["float64", "float16", "uint64", "complex64"] * (
    not runtime.SIMULATED
)


def _compare(case, call, resident):
    def run(tensors):
        return case.run(tl, call, tensors)

    return assert_same_on_both(run, call.arrays, case.tolerance, resident)


@pytest.mark.parametrize("case", all_cases(), ids=str)
@settings(max_examples=EXAMPLES)
@given(data=st.data())
def test_an_op_gives_what_it_does_on_the_cpu(case, data):
    dtypes = ("float32", "int32", "bool", "object") if runtime.SIMULATED else None
    assert _compare(case, data.draw(case.calls(dtypes)), not data.draw(st.booleans())) is None


@pytest.mark.parametrize("case", [case for case in all_cases() if case.bad], ids=str)
@settings(max_examples=EXAMPLES // 2)
@given(data=st.data())
def test_a_bad_call_gives_the_cpus_error(case, data):
    assert _compare(case, data.draw(case.refused_calls(["float32", "int32"])), True) is not None


@pytest.mark.parametrize(
    ("function", "inputs"),
    [
        pytest.param(*call, id=f"{name}-{dtype}")
        for dtype in DTYPES
        for name, call in larger_calls(dtype, runtime.TILE, runtime.THREADS).items()
    ],
)
def test_a_larger_call_gives_what_it_does_on_the_cpu(function, inputs):
    assert assert_same_on_both(lambda tensors: function(*tensors), inputs, 4) is None


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("draw", [tl.random.uniform, tl.random.normal, tl.random.truncated_normal])
def test_random_numbers_are_the_cpus_bit_for_bit(draw, dtype):
    size = 50 * runtime.THREADS + 3
    twice = lambda _: [draw([size], 0.3, 1.7, dtype) for _ in range(2)]  # noqa: E731
    assert assert_same_on_both(twice, [], 0) is None


@pytest.mark.parametrize("resident", [True, False])
@pytest.mark.parametrize("index", [5, -1, 2**62])
def test_a_bad_index_is_named(index, resident):
    inputs = [np.ones((5, 4), np.float32), np.array([0, index])]
    kind, message = assert_same_on_both(lambda x: tl.gather(*x), inputs, 0, resident)
    assert kind is tl.errors.InvalidArgumentError and f"indices[1] = {index}" in message


def test_a_chain_of_ops_copies_nothing_and_reuses_its_memory(monkeypatch):
    x = on_card(np.ones((8, 8), np.float32))

    def chain():
        with tl.device("GPU:0"):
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


def test_a_result_too_large_for_the_card_is_refused_and_the_card_goes_on():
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
    x = on_card(np.arange(20.0))
    assert (x + 1).device.endswith("CPU:0")
    assert pickle.loads(pickle.dumps(x)).numpy().tolist() == list(range(20))
    with tl.device("GPU:0"):
        variable = tl.Variable(x)
        variable.assign_add(x)
    assert variable.numpy()[-1] == 38


def test_threads_can_share_the_card():
    def total(count):
        with tl.device("GPU:0"):
            return int(tl.reduce_max(tl.range(count) + 1))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(total, range(1, 4))) == [1, 2, 3]


def test_each_card_is_listed_and_takes_tensors_from_the_others():
    cards, x = tl.config.list_physical_devices("GPU"), on_card(np.arange(30))
    for number in range(len(cards)):
        with tl.device(f"GPU:{number}"):
            x = x + 1
    assert x.numpy()[0] == len(cards) >= 1
    with pytest.raises(tl.errors.InvalidArgumentError, match="This process has GPU:0"):
        tl.device(f"GPU:{len(cards)}")


def test_only_memory_on_a_card_is_offered_to_other_libraries():
    x = on_card(np.arange(6, dtype=np.float32).reshape(2, 3))
    assert not hasattr(tl.ones([2]), "__cuda_array_interface__")
    assert hasattr(x, "__cuda_array_interface__") != runtime.SIMULATED
    if not runtime.SIMULATED:
        assert runtime.cuda.as_cuda_array(x).copy_to_host().tolist() == [[0, 1, 2], [3, 4, 5]]
