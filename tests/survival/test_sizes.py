"""Tensors past 32-bit indices work, and impossible ones are refused before any memory is taken."""

import sys

import pytest

from tensorlab._kernels.cpu.memory import MACHINE_BYTES


@pytest.mark.skipif(MACHINE_BYTES < 12e9, reason="needs about 7 GB of memory")
def test_more_than_2_to_the_31_elements(run):
    script = """
    n = 2**31 + 2**16
    x = tl.pad(tl.constant([1, 2, 3], tl.int8), [[n - 3, 0]])
    assert x.shape == [n] and int(tl.size(x, tl.int64)) == n
    assert (int(x[n - 2]), int(x[-1]), int(x[2**16 - 1])) == (2, 3, 0)
    assert tl.gather(x, [n - 1, 0, n - 3]).numpy().tolist() == [3, 0, 1]
    assert (int(tl.argmax(x)), int(tl.reduce_sum(x))) == (n - 1, 6)
    assert (x + x)[-4:].numpy().tolist() == [0, 2, 4, 6]
    matrix = tl.reshape(x, [-1, 2**16])
    assert tl.reduce_sum(matrix, 0)[-4:].numpy().tolist() == [0, 1, 2, 3]
    assert (matrix + tl.ones([2**16], tl.int8))[-1, -4:].numpy().tolist() == [1, 2, 3, 4]
    assert tl.transpose(matrix)[-4:, -1].numpy().tolist() == [0, 1, 2, 3]
    try:
        tl.size(x)
    except tl.errors.InvalidArgumentError as error:
        print(error)
    """
    assert "out_type=tl.int64" in run(script)


TOO_LARGE = {
    "tl.ones([10**6, 10**6])": "ResourceExhaustedError",
    "tl.zeros([10**6, 10**6])": "ResourceExhaustedError",
    "tl.ones([2**31])": "ResourceExhaustedError",  # It may fit the machine, but not the cap.
    "tl.ones([2**32, 2**32])": "InvalidArgumentError",
    "tl.ones([0, 2**40, 2**40])": "InvalidArgumentError",
    "tl.ones([1] * 65)": "InvalidArgumentError",
    "tl.range(2**60)": "ResourceExhaustedError",
    "tl.linspace(0.0, 1.0, 2**60)": "ResourceExhaustedError",
    "tl.eye(10**6)": "ResourceExhaustedError",
    "tl.one_hot([0], 2**50)": "ResourceExhaustedError",
    "tl.tile([[1]], [2**32, 2**32])": "InvalidArgumentError",
    "tl.broadcast_to(1, [10**7, 10**7])": "ResourceExhaustedError",
    "tl.pad([1], [[2**62, 2**62]])": "InvalidArgumentError",
    "tl.padded_concat([[1]], [2**50])": "ResourceExhaustedError",
    "tl.ones([10**6, 1]) + tl.ones([10**6])": "ResourceExhaustedError",
    "tl.ones([10**6, 1]) @ tl.ones([1, 10**6])": "ResourceExhaustedError",
    "tl.random.normal([10**7, 10**7])": "ResourceExhaustedError",
    "tl.scatter_nd([[0]], [1], [2**50])": "ResourceExhaustedError",
    "tl.sequence_mask([2**50])": "ResourceExhaustedError",
    "tl.sparse.to_dense(tl.SparseTensor([[0, 0]], [1], [10**8, 10**8]))": "ResourceExhaustedError",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_impossible_sizes_are_refused_under_a_cap(run):
    script = f"""
    import re, resource
    work()
    used = int(re.search(r"VmSize:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_AS, (used + 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    for call in {list(TOO_LARGE)}:
        try:
            print(eval(call).shape)
        except tl.errors.OpError as error:
            print(type(error).__name__)
    work()
    """
    assert dict(zip(TOO_LARGE, run(script).splitlines(), strict=True)) == TOO_LARGE


# A part of each of these would fit: an index for each row, say.
PARTLY_POSSIBLE = [
    "tl.eye(6 * 10**7)",
    "tl.eye(10**4, batch_shape=[10**7])",
    "tl.one_hot(np.zeros(10**5, np.int32), 10**8)",
    "tl.linspace(tl.zeros([10**5]), 1.0, 10**8)",
    "tl.sequence_mask(np.ones(10**6, np.int32), 10**8)",
    "tl.sparse.eye(10**12)",
    "tl.RaggedTensor.from_row_lengths([1], [1]).to_tensor(shape=[10**8, 10**8])",
    "tl.constant(range(10**13))",
    "tl.constant([range(10**7)] * 10**6)",
    "tl.constant([[[0.0] * 10**5] * 10**5] * 10**5)",
    "tl.constant(np.broadcast_to(1.0, (10**7, 10**7)))",
    "tl.constant(0, shape=[10**7, 10**7])",
]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_impossible_sizes_are_refused_before_memory_is_filled(run):
    script = f"""
    import re, resource
    def status(name):
        return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
    work()
    resource.setrlimit(resource.RLIMIT_AS, (status("VmSize") + 2**31,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
    for call in {PARTLY_POSSIBLE}:
        before = status("VmHWM")
        try:
            print(call, "gave", eval(call).shape)
        except tl.errors.ResourceExhaustedError:
            if status("VmHWM") - before > 2**27:
                print(call, "filled memory first")
    """
    assert run(script) == ""
