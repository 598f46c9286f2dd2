"""The ops in Numba's simulator. It is chosen once for a process, so these tests start their own."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def python(*arguments, simulated):
    environment = os.environ | {
        "NUMBA_ENABLE_CUDASIM": str(int(simulated)),
        "CUDA_VISIBLE_DEVICES": "",
    }
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    return done.returncode, done.stdout + done.stderr


def test_the_simulated_gpu_gives_what_the_cpu_does():
    options = ["-q", "--tb=short", "--maxfail=5", "-p", "no:cacheprovider"]
    status, output = python("-m", "pytest", *options, "tests/cuda/on_device.py", simulated=True)
    assert status == 0, output


def test_the_benchmark_runs_and_calls_no_simulated_time_a_speed():
    status, output = python("-m", "benchmarks.gpu", simulated=True)
    assert status == 0, output
    assert output.count("| right |") == 14 and "GB/s" not in output


def test_with_no_gpu_the_error_says_how_to_get_the_simulator():
    script = (
        "import tensorlab as tl; print(tl.config.list_physical_devices('GPU')); tl.device('GPU:0')"
    )
    status, output = python("-c", script, simulated=False)
    assert status != 0 and output.startswith("[]")
    assert "InvalidArgumentError" in output and "NUMBA_ENABLE_CUDASIM=1" in output
