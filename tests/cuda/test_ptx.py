"""Every kernel, for every dtype that it serves, compiles to PTX and assembles for sm_90.

No card is needed. The table of cases runs on the CPU. Each op that it applies is then rehearsed
through its CUDA launcher in every dtype, with the launches noted instead of made. So the types
compiled are those that launchers really pass.
"""

import re
import shutil
import subprocess
from collections import defaultdict
from contextlib import nullcontext, suppress
from functools import partial
from importlib.util import find_spec
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._core import gpu
from tensorlab._core.context import context
from tensorlab._kernels import Refusal
from tensorlab._tensor.tensor import wrap
from tests.cases import ANY, NUMBERS, all_cases
from tests.cuda.calls import every_kernel, larger_calls

if find_spec("numba_cuda") is None:
    pytest.skip("no CUDA toolkit for Numba here: run `make cuda-check`", allow_module_level=True)

from cuda import pathfinder
from numba import cuda, types
from numba.cuda.typing.typeof import typeof

from tensorlab._kernels.cuda import constants, memory, runtime
from tensorlab._kernels.target import ForTheHost

PTXAS = pathfinder.find_nvidia_binary_utility("ptxas") or shutil.which("ptxas")
if PTXAS is None:
    pytest.skip("no CUDA toolkit: ptxas was not found", allow_module_level=True)

NUMERIC = [dtype for dtype in ANY if dtype != "object"]
KERNELS = sorted(every_kernel(), key=lambda kernel: kernel.py_func.__qualname__)


def _rehearse(op, inputs, settings, old, new):
    """Run the op's launcher with ``new`` for each ``old``, if its rule allows that."""
    with np.errstate(all="ignore"):
        inputs = [wrap(x._data.astype(new)) if x.dtype == old else x for x in inputs]
    settings = {key: tl.as_dtype(new) if each is old else each for key, each in settings.items()}
    try:
        shape, dtype = op.rule(*inputs, **settings)
    except (tl.errors.OpError, TypeError):
        return
    if gpu.launcher_of(op) is None or tl.string in (dtype, *(x.dtype for x in inputs)):
        return
    for forget in (False, True):
        arrays = [memory.from_host(x._data) for x in inputs]
        for array in arrays * forget:
            array.for_kernel()
            array._store.known = None
        with suppress(BadValues, ForTheHost, Refusal):
            gpu.launcher_of(op)(shape, dtype._numpy, *arrays, **settings)


def _rehearse_all(function, dtypes):
    applied = []
    context.recorders = (SimpleNamespace(record=lambda *call: applied.append(call[:3])),)
    try:
        function()
    finally:
        context.recorders = ()
    for call in applied:
        for new in dtypes:
            if "object" not in (dtypes[0], new):
                _rehearse(*call, tl.as_dtype(dtypes[0]), new)


def _rehearse_case(case):
    @settings(max_examples=8, phases=[Phase.generate])
    @given(st.data())
    def rehearse(data):
        call = data.draw(case.calls(case.dtypes[:1]))
        _rehearse_all(lambda: case.run(tl, call), case.dtypes)

    rehearse()


def _allocate(size):
    driver = cuda.cudadrv.driver
    return SimpleNamespace(
        gpu_data=driver.MemoryPointer(None, driver.binding.CUdeviceptr(512), size)
    )


def _fetch(source):
    """No alarm has been raised, and a count is 1."""
    values = np.zeros(source.shape, source.dtype)
    values[0] = values.size == 8
    return values


@pytest.fixture(scope="module")
def signatures():
    """For each kernel, the argument types that it was launched with, in the highest rank seen."""
    noted = defaultdict(dict)

    def note(kernel, blocks, arguments):
        assert 128 <= blocks < 2**31
        assert not any(isinstance(each, np.ndarray | np.bool_) for each in arguments)
        kinds = tuple(map(typeof, arguments))
        assert all(kind.layout == "C" for kind in kinds if isinstance(kind, types.Array))
        key = re.sub(r" x \d+", "", str(kinds))
        noted[kernel][key] = max(kinds, noted[kernel].get(key, kinds), key=str)

    with pytest.MonkeyPatch.context() as patch:
        card_9_0 = SimpleNamespace(compute_capability=(9, 0))
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: card_9_0)
        patch.setattr(cuda.cudadrv.devices, "get_context", lambda: None)
        patch.setattr(memory, "_spare", defaultdict(list))
        stand_ins = {"allocate": _allocate, "fetch": _fetch, "start": note}
        stand_ins |= {"send": lambda *_: None, "using": nullcontext}
        for name, stand_in in stand_ins.items():
            patch.setattr(runtime, name, stand_in)
        for case in all_cases():
            _rehearse_case(case)
        for dtypes in (NUMBERS, ("bool",)):
            for function, inputs in larger_calls(dtypes[0], runtime.TILE, runtime.THREADS).values():
                _rehearse_all(partial(function, *map(tl.constant, inputs)), dtypes)
        for source, target in product(NUMERIC, repeat=2):
            constants.as_dtype(memory.empty((3,), source), np.dtype(target))
        yield {kernel: list(kinds.values()) for kernel, kinds in noted.items()}


def _ptx(kernel, kinds):
    return cuda.compile_ptx(kernel.py_func, kinds, cc=(9, 0))[0]


def test_no_kernel_escapes_the_search(signatures):
    assert set(signatures) <= set(KERNELS)


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel.py_func.__qualname__)
def test_a_kernel_assembles_for_each_dtype(kernel, signatures, tmp_path):
    assert kernel in signatures, "no case launches this kernel: add a call to calls.larger_calls"
    for kinds in signatures[kernel]:
        (tmp_path / "kernel.ptx").write_text(_ptx(kernel, kinds))
        command = [PTXAS, "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{kinds}: {done.stderr}"


def _single_precision(signatures, name):
    kernel = next(each for each in KERNELS if each.py_func.__name__ == name)
    wanted = (types.float32[::1], types.uint32[::1])
    return _ptx(kernel, next(kinds for kinds in signatures[kernel] if set(kinds) & set(wanted)))


@pytest.mark.parametrize(
    ("name", "instructions"),
    [
        ("add_pairs", ["ld", "st"]),
        ("copy_fours", ["ld", "st"]),
        ("gather_rows", ["ld", "st"]),
        ("add_rows", ["ld"]),
        ("uniform_fours_32", ["st"]),
        ("normal_fours_32", ["st"]),
    ],
)
def test_the_busiest_kernels_move_sixteen_bytes_at_once(signatures, name, instructions):
    ptx = _single_precision(signatures, name)
    for instruction in instructions:
        assert re.search(rf"{instruction}\.global(\.nc)?\.v4\.", ptx)


@pytest.mark.parametrize("name", ["uniform_fours_32", "normal_fours_32", "count_up_floats"])
def test_what_must_match_the_cpu_bit_for_bit_is_not_fused(signatures, name):
    assert "fma." not in _single_precision(signatures, name)
