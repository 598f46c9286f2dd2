"""Time the GPU kernels, with their data already there, beside CuPy and PyTorch where installed.

In the simulator it runs each row once, at a tiny size, and only checks the result.
"""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
from numba import cuda

import tensorlab as tl
from tensorlab._kernels.cuda import memory, runtime

BANDWIDTH_ROWS, LEAST_SHARE, MOST_SLOWER = {1, 2, 4, 6, 7, 8, 10}, 0.7, 1.25
HEADER = """\
| # | Work | Result | ms | Share of a copy's speed | CuPy, ms | PyTorch, ms | Ours over theirs | Target |
| --- | --- | --- | --- | --- | --- | --- | --- | --- |"""


@dataclass
class Work:
    title: str
    inputs: list  # NumPy arrays. Each of the functions below takes them in its library's form...
    ours: Callable  # ...after the library itself, and gives the call to time.
    cupy: Callable | None
    torch: Callable | None


def _sparse(library, indices, values, side):
    """A square matrix in the library's own format for entries in any order."""
    if library is tl:
        return tl.SparseTensor(indices, values, [side, side])
    if library.__name__ == "torch":
        return library.sparse_coo_tensor(indices.T, values, (side, side))
    coordinates = (indices[:, 0].astype("int32"), indices[:, 1].astype("int32"))
    return importlib.import_module("cupyx.scipy.sparse").coo_matrix(
        (values, coordinates), (side, side)
    )


def _bound(function):
    return lambda library, *inputs: lambda: function(library, *inputs)


def _dense(title, inputs, *functions):
    return Work(title, inputs, *(function and _bound(function) for function in functions))


def _into_one_buffer(library, *parts, box, **where):
    out = library.zeros((len(parts) * box[0], *box[1:]), dtype=parts[0].dtype, **where)
    for i, part in enumerate(parts):
        out[i * box[0] : (i + 1) * box[0], : part.shape[1], : part.shape[2]] = part
    return out


def works(scale):
    """The rows of the CPU's benchmark, each with ``scale`` times the elements."""
    rng = np.random.default_rng(0)

    def normal(*shape):
        return rng.standard_normal(shape, np.float32)

    def size(standard, tiny, axes=1):
        return tiny if runtime.SIMULATED else round(standard * scale ** (1 / axes) / 4) * 4

    n = size(1 << 24, 64)
    yield _dense(
        "random.uniform", [], lambda _: tl.random.uniform([n]),
        lambda cp: cp.random.random(n, "float32"), lambda t: t.rand(n, device="cuda"),
    )  # fmt: skip
    yield _dense(
        "random.normal", [], lambda _: tl.random.normal([n]),
        lambda cp: cp.random.standard_normal(n, "float32"), lambda t: t.randn(n, device="cuda"),
    )  # fmt: skip
    yield _dense(
        "random.truncated_normal", [], lambda _: tl.random.truncated_normal([n]),
        None, lambda t: t.nn.init.trunc_normal_(t.empty(n, device="cuda")),
    )  # fmt: skip
    matrix = normal(*[size(4096, 8, axes=2)] * 2)
    images = normal(size(256, 2), *[4 if runtime.SIMULATED else 128] * 2, 3)
    for title, x, perm in [("transpose", matrix, (1, 0)), ("NHWC to NCHW", images, (0, 3, 1, 2))]:
        yield _dense(
            title, [x], lambda _, x, perm=perm: tl.transpose(x, perm),
            lambda cp, x, perm=perm: cp.ascontiguousarray(x.transpose(perm)),
            lambda _, x, perm=perm: x.permute(perm).contiguous(),
        )  # fmt: skip
    for axis in (1, 0):
        peers = [lambda _, x, axis=axis: x.sum(axis)] * 2
        title = f"reduce_sum, axis {axis}"
        yield _dense(title, [matrix], lambda _, x, axis=axis: tl.reduce_sum(x, axis), *peers)
    yield _dense("add a row", [matrix, matrix[0]], *[lambda _, x, y: x + y] * 3)
    table = normal(size(100_000, 6), 64)
    yield _dense(
        "gather rows", [table, rng.integers(len(table), size=size(250_000, 9))],
        lambda _, x, i: tl.gather(x, i), lambda _, x, i: x.take(i, 0), lambda _, x, i: x.index_select(0, i),
    )  # fmt: skip
    box = (2, 4, 8) if runtime.SIMULATED else (size(60, 0), 32, 400)
    shapes = np.ceil(rng.uniform(0.5, 1, (8, 2)) * box[1:]).astype(int)
    yield _dense(
        "padded_concat", [normal(box[0], *shape) for shape in shapes],
        lambda _, *parts: tl.padded_concat(parts, box),
        lambda cp, *parts: _into_one_buffer(cp, *parts, box=box),
        lambda t, *parts: _into_one_buffer(t, *parts, box=box, device="cuda"),
    )  # fmt: skip
    matrices = normal(size(100_000, 3), 4, 4) + 12 * np.eye(4, dtype=np.float32)[::-1]
    yield _dense("linalg.inv, 4 x 4", [matrices], *[lambda lib, x: lib.linalg.inv(x)] * 3)

    side = size(100_000, 9)
    cells = np.unique(rng.integers(side * side, size=size(2_000_000, 30)))
    indices, values = np.stack(np.divmod(cells, side), axis=1), normal(cells.size)

    def product(prepare, multiply):
        def bind(library, indices, values, x):
            ready = prepare(_sparse(library, indices, values, side))
            return lambda: multiply(ready, x)

        return bind

    for width in (1, 64):
        yield Work(
            f"sparse times {width} column{'s' * (width > 1)}",
            [indices, values, normal(side, width)],
            product(lambda s: s, tl.sparse.sparse_dense_matmul),
            product(lambda s: s.tocsr(), lambda s, x: s @ x),
            product(lambda s: s.coalesce().to_sparse_csr(), lambda s, x: s @ x),
        )
    yield _dense(
        "sparse.reorder (on the host)", [rng.permutation(indices), values],
        lambda _, *s: tl.sparse.reorder(_sparse(tl, *s, side)).values,
        lambda cp, *s: _sparse(cp, *s, side).tocsr(), lambda t, *s: _sparse(t, *s, side).coalesce(),
    )  # fmt: skip


def seconds(call, calls=5, rounds=7):
    """The median over rounds of calls made back to back, as in a program, after one to warm up."""
    times = []
    for _ in range(rounds + 1):
        cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        cuda.synchronize()
        times.append((time.perf_counter() - start) / calls)
    return statistics.median(times[1:])


def copy_bandwidth(size=1 << 29):
    """Bytes read and written each second by the driver's own copy."""
    source, target = (cuda.device_array(size, np.uint8) for _ in range(2))
    return 2 * size / seconds(lambda: target.copy_to_device(source))


def _ours(work, device):
    tl.random.set_seed(1)
    with tl.device(device):
        call = work.ours(tl, *map(tl.constant, work.inputs))
        return call, call().numpy()


def _peer(name, work):
    if getattr(work, name) is None or find_spec(name) is None:
        return None
    library = importlib.import_module(name)
    if name == "torch" and not library.cuda.is_available():
        return None
    move = library.asarray if name == "cupy" else lambda x: library.as_tensor(x, device="cuda")
    taken = seconds(getattr(work, name)(library, *map(move, work.inputs)))
    (
        library.get_default_memory_pool().free_all_blocks
        if name == "cupy"
        else library.cuda.empty_cache
    )()
    return taken


def line(number, work, bandwidth):
    (_, expected), (call, result) = _ours(work, "CPU:0"), _ours(work, "GPU:0")
    if result.shape != expected.shape or not np.allclose(result, expected, 1e-4, 1e-4):
        sys.exit(f"{work.title} gives other values on the GPU than on the CPU.")
    if runtime.SIMULATED:
        return f"| {number} | {work.title} | right |{' |' * 6}"
    with tl.device("GPU:0"):
        taken = seconds(call)
    memory.release_spare_blocks()
    share = (result.nbytes + sum(x.nbytes for x in work.inputs)) / taken / bandwidth
    peers = [_peer(name, work) for name in ("cupy", "torch")]
    slower = taken / min(filter(None, peers)) if any(peers) else None
    missed = (number in BANDWIDTH_ROWS and share < LEAST_SHARE) or (slower or 0) > MOST_SLOWER
    cells = [f"{taken * 1e3:.3f}", f"{share:.0%}", *(f"{t * 1e3:.3f}" if t else "" for t in peers)]
    cells += [
        f"{slower:.2f}" if slower else "",
        "missed" if missed else "met" if slower else "no peer",
    ]
    return f"| {number} | {work.title} | right | {' | '.join(cells)} |"


def require_gpu():
    try:
        tl.device("GPU:0")
    except tl.errors.InvalidArgumentError as error:
        sys.exit(error.message)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--scale", type=float, help="times the CPU benchmark's sizes; by default, to suit the GPU"
    )
    scale, bandwidth = parser.parse_args().scale, None
    require_gpu()
    if runtime.SIMULATED:
        print("This is the simulator, so the rows are checked and not timed.")
    else:
        scale = scale or min(16, max(1, cuda.current_context().get_memory_info().free >> 30))
        bandwidth, name = copy_bandwidth(), cuda.get_current_device().name
        print(
            f"{name}: a copy moves {bandwidth / 1e9:.0f} GB/s. Sizes are {scale:g} times the CPU's."
        )
    print(f"\n{HEADER}")
    for number, work in enumerate(works(scale), 1):
        print(line(number, work, bandwidth), flush=True)


if __name__ == "__main__":
    main()
