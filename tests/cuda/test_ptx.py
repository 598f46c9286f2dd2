"""Every kernel, for every dtype that it serves, compiles to PTX and assembles for sm_90.

No GPU is needed. The table of cases runs on the CPU. Each op that it applies is then planned for a
GPU in every dtype, on its plain kernel and on its tuned variant, with the launches noted instead of
made. So the types compiled are those that planners really pass.
"""

import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import nullcontext, suppress
from functools import cache, partial
from importlib.util import find_spec
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import tensorlab as tl
from tensorlab._core.context import context
from tensorlab._core.op import OPS, Kind
from tensorlab._kernels import Refusal
from tensorlab._primitives.constants import CAST
from tensorlab._primitives.plans import layouts_of
from tensorlab._primitives.sparse.sorting import SORT_KEYS
from tensorlab._tensor.tensor import wrap
from tests.cases import ANY, NUMBERS, all_cases
from tests.cuda.calls import larger_calls
from tests.kernel_choice import kernels

if find_spec("numba_cuda") is None:
    pytest.skip("no CUDA toolkit for Numba here: run `make cuda-check`", allow_module_level=True)

from cuda import pathfinder
from numba import cuda, types
from numba.cuda.typing.typeof import typeof

from tensorlab._kernels.cuda import memory, runtime
from tensorlab._kernels.cuda.target import GpuTarget
from tensorlab._kernels.registry import CUDA
from tensorlab._kernels.target import ForTheHost, Layout

PTXAS = pathfinder.find_nvidia_binary_utility("ptxas") or shutil.which("ptxas")
if PTXAS is None:
    pytest.skip("no CUDA toolkit: ptxas was not found", allow_module_level=True)

NUMERIC = [dtype for dtype in ANY if dtype != "object"]


def _name(kernel):
    return kernel.py_func.__qualname__


def _serves(op, dtype):
    """Whether the op has kernels made for this dtype. Some makers take it from ``out``."""
    if count := {"unary": 1, "binary": 2, "ternary": 3}.get(op.family):
        try:
            op.rule(*[tl.ones([], dtype)] * count)
        except (tl.errors.OpError, TypeError):
            return False
    return op.kind is not Kind.RANDOM or np.dtype(dtype).itemsize in (4, 8)


def _every_kernel():
    """Those in the registry, and the helpers that the package's modules hold."""
    found = []
    for op, dtype in product(OPS.values(), NUMERIC):
        if _serves(op, dtype):
            variant = CUDA.variant(op, np.dtype(dtype))
            found += [CUDA.kernel(op, np.dtype(dtype)), *(variant.loops if variant else ())]
    for name, module in sys.modules.items():
        if name.startswith("tensorlab._kernels.cuda."):
            found += vars(module).values()
    return [each for each in found if isinstance(each, cuda.dispatcher.CUDADispatcher)]


KERNELS = sorted(set(map(_name, _every_kernel())))


def _rehearse(op, inputs, settings, old, new):
    """Plan and run the op with ``new`` for each ``old``, if its rule allows that."""
    if op.on_host or (op.kind is Kind.RANDOM and new == "float16"):  # That is drawn as float32.
        return
    with np.errstate(all="ignore"):
        inputs = [wrap(x.numpy().astype(new)) if x.dtype is old else x for x in inputs]
    settings = {key: tl.as_dtype(new) if each is old else each for key, each in settings.items()}
    try:
        out = layouts_of(op.rule(*inputs, **settings))
    except (tl.errors.OpError, TypeError):
        return
    layouts = [Layout(x._shape, x.dtype._numpy) for x in inputs]
    if any(each.dtype.hasobject for each in layouts):
        return
    # Integers that the host has forgotten are checked by a kernel.
    checked = [("tuned", True)] * any(each.dtype.kind in "iu" for each in layouts)
    for choice, forget in [("plain", False), ("tuned", False), *checked]:
        arrays = [memory.from_host(x._data) for x in inputs]
        for array in arrays * forget:
            array.for_kernel()
            array._store.known = None
        with kernels(choice), suppress(ForTheHost, Refusal):
            op.plan(GpuTarget(op), out, *layouts, **settings)(*arrays)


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


@cache
def _described(shape, dtype, typed=runtime.typed):
    driver = cuda.cudadrv.driver
    nowhere = driver.MemoryPointer(None, driver.binding.CUdeviceptr(512), 1 << 30)
    return typed(SimpleNamespace(gpu_data=nowhere), shape, dtype)


def _fetch(source):
    """No alarm has been raised, and a count is 1."""
    values = np.zeros(source.shape, source.dtype)
    values[0] = values.size == 8
    return values


@pytest.fixture(scope="module")
def signatures():
    """By name, each kernel with the argument types that it was given, in the highest rank seen."""
    seen, noted = {}, defaultdict(dict)

    def note(kernel, blocks, arguments):
        assert 128 <= blocks < 2**31
        assert not any(isinstance(each, np.ndarray | np.bool_) for each in arguments)
        kinds = tuple(map(typeof, arguments))
        assert all(kind.layout == "C" for kind in kinds if isinstance(kind, types.Array))
        if (kernel, kinds) not in seen:
            seen[kernel, kinds] = " ".join(map(str, kinds))

    with pytest.MonkeyPatch.context() as patch:
        device = SimpleNamespace(compute_capability=(9, 0))
        patch.setattr("numba.cuda.dispatcher.get_current_device", lambda: device)
        patch.setattr(cuda.cudadrv.devices, "get_context", lambda: None)
        patch.setattr(memory, "_spare", defaultdict(list))
        stand_ins = {"allocate": lambda size: None, "fetch": _fetch, "start": note}
        stand_ins |= {"typed": lambda raw, shape, dtype: _described(shape, dtype)}
        stand_ins |= {"send": lambda *_: None, "using": nullcontext}
        for name, stand_in in stand_ins.items():
            patch.setattr(runtime, name, stand_in)
        looks = GpuTarget.any_misplaced  # With no alarm, entries would never need sorting.
        patch.setattr(GpuTarget, "any_misplaced", lambda on, x: looks(on, x) or on.op is SORT_KEYS)
        for case in all_cases():
            _rehearse_case(case)
        for dtypes in (NUMBERS, ("bool",)):
            for function, inputs in larger_calls(dtypes[0], runtime.TILE, runtime.THREADS).values():
                _rehearse_all(partial(function, *map(tl.constant, inputs)), dtypes)
        for source, target in product(NUMERIC, repeat=2):
            GpuTarget(CAST).convert(memory.empty((3,), source), np.dtype(target))
            _rehearse(CAST, [tl.ones([3], source)], {"to": tl.as_dtype(target)}, None, None)
        for (kernel, kinds), text in sorted(seen.items(), key=lambda item: item[1]):
            noted[_name(kernel)][re.sub(r" x \d+", "", text)] = kernel, kinds
        yield {name: list(launches.values()) for name, launches in noted.items()}


def _ptx(kernel, kinds):
    return cuda.compile_ptx(kernel.py_func, kinds, cc=(9, 0))[0]


def test_no_kernel_escapes_the_search(signatures):
    assert set(signatures) <= set(KERNELS)


@pytest.mark.parametrize("name", KERNELS)
def test_a_kernel_assembles_for_each_dtype(name, signatures, tmp_path):
    assert name in signatures, "no case launches this kernel: add a call to calls.larger_calls"
    for kernel, kinds in signatures[name]:
        (tmp_path / "kernel.ptx").write_text(_ptx(kernel, kinds))
        command = [PTXAS, "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, f"{kinds}: {done.stderr}"


def _single_precision(signatures, name):
    wanted = {types.float32[::1], types.uint32[::1]}
    launches = sorted(signatures[name], key=lambda launch: types.float32[::1] not in launch[1])
    return _ptx(*next(launch for launch in launches if set(launch[1]) & wanted))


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


@pytest.mark.parametrize(
    "name", ["uniform_32", "normal_32", "uniform_fours_32", "normal_fours_32", "count_up"]
)
def test_what_must_match_the_cpu_bit_for_bit_is_not_fused(signatures, name):
    assert "fma." not in _single_precision(signatures, name)
