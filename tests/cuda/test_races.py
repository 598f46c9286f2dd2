"""Our own kernels under the tracer, in blocks of a GPU's size: right answers, and no races."""

from collections import defaultdict
from contextlib import nullcontext

import numpy as np
import pytest

from tensorlab import learn
from tensorlab._core import gpu
from tensorlab._kernels.cuda import memory, runtime
from tensorlab._learn.tracing import grid
from tests.cuda.calls import assert_same_on_both, larger_calls

CALLS = larger_calls("float32", runtime.TILE, runtime.THREADS)
SHARING = ["transpose", "odd rows", "matmul", "sparse column", "sparse adjoint", "repeated update"]


@pytest.fixture
def traced(monkeypatch):
    """A "GPU:0" whose memory is the host's, and whose launches are traced."""
    problems = []

    def start(kernel, blocks, arguments):
        # One block takes every job in turn, so a barrier missing between two jobs shows too.
        trace = learn.trace_cuda(kernel, 1, runtime.THREADS, *arguments)
        problems.extend(f"{kernel.py_func.__name__}: {each}" for each in trace.problems)

    monkeypatch.setattr(gpu, "count", lambda: 1)
    monkeypatch.setattr(grid, "MOST_LINES", 10**8)
    monkeypatch.setattr(memory, "_spare", defaultdict(list))
    for name, stand_in in {"SIMULATED": True, "using": nullcontext, "start": start}.items():
        monkeypatch.setattr(runtime, name, stand_in)
    return problems


@pytest.mark.parametrize("name", SHARING)
def test_threads_that_share_cells_do_not_race(name, traced):
    function, inputs = CALLS[name]
    with np.errstate(all="ignore"):
        assert assert_same_on_both(lambda tensors: function(*tensors), inputs, 4) is None
    assert traced == []
