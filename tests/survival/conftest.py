import os
import subprocess
import sys
import textwrap

import pytest

PRELUDE = """
import numpy as np
import tensorlab as tl

def work(seed=0):
    \"\"\"Several kernels, on enough elements to use the threads and the reused blocks.\"\"\"
    array = np.random.default_rng(seed).integers(100, size=(700, 900)).astype(np.float32)
    x = tl.constant(array)
    assert np.array_equal(tl.transpose(x + x), 2 * array.T)
    assert np.array_equal(tl.reduce_sum(x, 1), array.sum(1))
    return seed
"""


@pytest.fixture
def start(tmp_path):
    """Start a script in a process of its own, with three threads and a ``work()`` to call."""
    processes = []

    def start(source, **variables):
        path = tmp_path / f"script{len(processes)}.py"
        path.write_text(PRELUDE + textwrap.dedent(source))
        merged = {**os.environ, "NUMBA_NUM_THREADS": "3", **variables}
        environment = {name: str(value) for name, value in merged.items() if value is not None}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(
            subprocess.Popen([sys.executable, path], cwd=tmp_path, env=environment, **pipes)
        )
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


@pytest.fixture
def finish():
    """Wait for a script, which must end cleanly, and give what it printed."""

    def finish(process):
        printed, complaints = process.communicate(timeout=300)
        assert process.returncode == 0 and "Traceback" not in complaints, complaints
        return printed.strip()

    return finish


@pytest.fixture
def run(start, finish):
    return lambda source, **variables: finish(start(source, **variables))
