"""The kernels that ``tl.function`` writes for a GPU compile to PTX, and assemble for sm_90."""

import subprocess
from importlib.util import find_spec
from types import SimpleNamespace

import pytest

import tensorlab as tl
from tensorlab._compiler.schedule import Group
from tensorlab._core.context import Device
from tensorlab._learn.compiled import executable_of
from tests.compiler.programs import every_elementwise_op, random_program

if find_spec("numba_cuda") is None:
    pytest.skip("no CUDA toolkit for Numba here: run `make cuda-check`", allow_module_level=True)

from cuda import pathfinder
from numba import cuda, from_dtype, types


@pytest.fixture
def assemble(monkeypatch, tmp_path):
    """It says how many kernels a function of such tensors has."""
    device = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)

    def assemble(function, tensors):
        trace = tl.function(function, autograph=False).get_concrete_function(*tensors)
        calls = executable_of(trace, "The test", Device("GPU", 0)).calls()
        kernels = [call.kernel for call in calls if type(call) is Group]
        for kernel in kernels:
            exec(kernel.source, namespace := {})
            kinds = [from_dtype(slot._dtype._numpy)[::1] for slot in kernel.arguments]
            kinds += [types.int32[::1]] * kernel.refuses
            ptx, _ = cuda.compile_ptx(namespace[kernel.name].py_func, tuple(kinds), cc=(9, 0))
            (tmp_path / "kernel.ptx").write_text(ptx)
            ptxas = pathfinder.find_nvidia_binary_utility("ptxas") or "ptxas"
            command = [ptxas, "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"]
            subprocess.run(command, cwd=tmp_path, check=True)
        return len(kernels)

    return assemble


@pytest.mark.parametrize("dtype", ["float32", "float64", "int8", "uint64", "complex64", "bool"])
def test_every_elementwise_op(dtype, assemble):
    assert assemble(every_elementwise_op(dtype), [tl.ones([5], dtype)] * 2)


def test_random_programs(assemble):
    programs = [random_program(seed, may_fail=False) for seed in range(5000, 5012)]
    assert sum(assemble(each.function(tl), map(tl.constant, each.arrays)) for each in programs) > 12
