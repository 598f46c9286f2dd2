"""Our own kernels under the tracer, in blocks of a GPU's size: right answers, and no races."""

from collections import defaultdict
from contextlib import nullcontext

import numpy as np
import pytest

import tensorlab as tl
from tensorlab import learn
from tensorlab._core import gpu
from tensorlab._core.context import context
from tensorlab._core.op import OPS
from tensorlab._kernels.cuda import memory, runtime
from tensorlab._learn.tracing import grid
from tests.cuda.calls import (
    assert_same_on_both,
    assert_same_when_tuned,
    larger_calls,
    noting_launches,
)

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

    monkeypatch.setattr(gpu, "_survey", lambda: (1, None))
    monkeypatch.setattr(context, "plans", {})
    monkeypatch.setattr(runtime, "capacity", {})
    monkeypatch.setattr(grid, "MOST_LINES", 10**8)
    monkeypatch.setattr(memory, "_spare", defaultdict(list))
    for name, stand_in in {"SIMULATED": True, "using": nullcontext, "start": start}.items():
        monkeypatch.setattr(runtime, name, stand_in)
    return problems


@pytest.mark.parametrize("name", SHARING)
def test_threads_that_share_cells_do_not_race(name, traced):
    with np.errstate(all="ignore"):
        assert_same_when_tuned(name, *CALLS[name])
    assert traced == []


def _spread(function):
    return lambda tensors: function(*tensors)


def _the_other_ops(x, picks, indices):
    """What the larger calls leave out. ``picks`` repeats, so that updates meet in one row."""
    rows, sparse = picks[:, None], tl.SparseTensor(indices, x[0], [2, 3])
    scatters = [getattr(tl, f"tensor_scatter_nd_{how}") for how in ("add", "sub", "max", "min")]
    draws = [tl.random.uniform, tl.random.normal, tl.random.truncated_normal]
    return [
        *(scatter(x, rows, x) for scatter in scatters),
        *(draw([9]) for draw in draws),
        *(each(x) for each in (tl.negative, tl.argmin, tl.nn.log_softmax, tl.linalg.det)),
        *(each(x) for each in (tl.linalg.diag, tl.linalg.diag_part)),
        *(each(x > 2) for each in (tl.reduce_any, tl.reduce_all)),
        tl.random.uniform([9], 0, 5, tl.int32),
        tl.range(9),
        tl.linspace(x[0], x[1], 4),
        tl.one_hot(picks, 3),
        tl.eye(3),
        tl.gather_nd(x, rows),
        tl.pad(x, [[1, 2], [2, 0]], "REFLECT"),
        tl.padded_concat([x, x[1:, 1:]], [3, 4]),
        tl.nn.sparse_softmax_cross_entropy_with_logits(picks, x),
        tl.sparse.to_dense(tl.sparse.reshape(sparse, [3, 2])),
        tl.sparse.expand_dims(sparse, 1).indices,
        tl.nn.softmax_cross_entropy_with_logits(x, x),
        tl.nn.weighted_cross_entropy_with_logits(x, x, 2),
        tl.nn.batch_normalization(x, 1.0, 4.0, 0.0, 1.0, 0.0),
        tl.clip_by_value(x, 2, 7),
        tl.math.cumprod(x, 1),
        tl.math.unsorted_segment_max(x, picks, 3),
        tl.math.unsorted_segment_min(x, picks, 3),
        *_through_windows(x[None, :, :, None], x[:2, :2, None, None]),
    ]


def _through_windows(image, filters):
    """The windows overlap, so their gradients meet in one pixel."""
    with tl.GradientTape() as tape:
        tape.watch([image, filters])
        results = [
            tl.nn.conv2d(image, filters, 1, "SAME"),
            tl.nn.max_pool(image, 2, 1, "SAME"),
            tl.nn.avg_pool(image, 2, 1, "SAME"),
            tl.image.extract_patches(image, [1, 2, 2, 1], [1] * 4, [1] * 4, "SAME"),
        ]
    return results + tape.gradient(results, [image, filters])


def test_no_plain_kernel_races(traced, monkeypatch):
    monkeypatch.setattr(runtime, "THREADS", 8)  # No plain kernel depends on the size of a block.
    x = np.array([[2, 7, 1], [8, 2, 8], [1, 8, 3]], np.float32)
    others = _the_other_ops, [x, np.array([2, 0, 2]), np.array([[0, 1], [1, 0], [1, 2]])]
    with np.errstate(all="ignore"), noting_launches() as launched:
        for function, inputs in [others, *larger_calls("float32", 4, 4).values()]:
            assert assert_same_on_both(_spread(function), inputs, 4, choice="plain") is None
    assert traced == []
    # Elementwise ops share two loops, and differ only in a function of single numbers.
    ops = [op for op in OPS.values() if op.family not in ("unary", "binary")]
    ops += [OPS["negative"], OPS["add"]]
    plain = filter(None, (gpu.registry().kernel(op, np.dtype(np.float32)) for op in ops))
    assert sorted({kernel.py_func.__name__ for kernel in plain} - launched) == []
