"""What the tuned kernels compile to for an Intel server. Any x86 machine can tell."""

import os
import pickle
import platform
import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from llvmlite.binding import llvm_version_info
from numba import config, njit, types

import tensorlab as tl
from benchmarks import dense, everyday, sparse, workloads  # noqa: F401
from tensorlab._core.op import OPS
from tensorlab._kernels.registry import CPU

pytestmark = pytest.mark.skipif(
    platform.machine() not in ("x86_64", "AMD64")
    or llvm_version_info < (17,)
    or config.DISABLE_JIT,
    reason="it takes an x86 machine, LLVM 17, and compiling",
)
THEIRS = "a user's own loop"


def tuned_loops():
    loops = {}
    for op in OPS.values():
        for dtype in "float32", "int32", "int64", "uint32", "bool":
            with suppress(KeyError, ValueError):  # The op does not take this dtype.
                variant = CPU.variant(op, np.dtype(dtype))
                for loop in variant.loops if variant else ():
                    loops[f"{loop.__module__}.{loop.__qualname__}"] = loop
    return loops


def compile_for_intel(signatures):
    """Which kernels have gathers or scatters. None is run, so the processor does not matter."""

    @njit
    def picked(x, picks):
        total = 0
        for i in range(picks.size):
            total += x[picks[i]]
        return total

    loops, found = tuned_loops() | {THEIRS: picked}, set()
    for name, signature in signatures:
        loops[name].compile(signature)
        if re.search(r"\bvp?(gather|scatter)", loops[name].inspect_asm(signature)):
            found.add(name)
    return found


def test_no_tuned_kernel_gathers_and_the_users_code_is_left_alone(tmp_path):
    space = everyday.namespaces(200)["tensorlab"]
    for call in everyday.all_calls():
        eval(call.ours, space)
    for row in workloads.ROWS:
        if row.key.isdigit():
            row.race(workloads.Variant(scale=0.03)).ours()
    tl.transpose(tl.ones([2048, 2048]))  # Too large for the cache, so it has a loop of its own.
    used = [(name, each) for name, loop in tuned_loops().items() for each in loop.signatures[:1]]
    assert {"transpose_tiles", "times_column"} <= {name.rpartition(".")[2] for name, _ in used}

    found = subprocess.run(
        [sys.executable, "-m", __name__],
        input=pickle.dumps([*used, (THEIRS, (types.int64[::1],) * 2)]),
        env=os.environ
        | {
            "NUMBA_CPU_NAME": "icelake-server",
            "NUMBA_CPU_FEATURES": "",
            "NUMBA_CACHE_DIR": str(tmp_path),
        },
        stdout=subprocess.PIPE,
        check=True,
    )
    assert pickle.loads(found.stdout) == {THEIRS}


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(compile_for_intel(pickle.load(sys.stdin.buffer))))
