"""Kernels for guarded-square that work as Python, of which Numba can compile only some.

tests/learn holds the checker to these, and tests/cuda holds the real compiler to them.
"""

import linecache
import textwrap

HEADER = """
import math
import numba
import numpy as np
from numba import cuda, float32, int32

SIDE = 4

def plain(v):
    return v * v

@cuda.jit(device=True)
def on_device(v):
    return v * v

@numba.njit
def jitted(v):
    return v * v

@cuda.jit
def answer(x, out):
    i = cuda.grid(1)
"""


def square(value):
    return f"if i < x.size:\n    out[i] = {value}\n"


SQUARE = square("x[i] * x[i]")

COMPILES = [
    "if i >= len(x):\n    return\nout[i] = x[i] ** 2",
    "i = cuda.blockIdx.x * cuda.blockDim.x + cuda.threadIdx.x\n" + SQUARE,
    "for k in range(i, x.shape[0], numba.cuda.gridsize(1)):\n    out[k] = abs(x[k]) * max(x[k], 0)",
    square("on_device(x[i]) + jitted(0)"),
    "for half in [2, 1]:\n    cuda.syncthreads()\n" + square("np.maximum(x[i], 0) ** 2"),
    square("int32(math.pow(float32(x[i]), 2) + 0.5)"),
    "a = cuda.shared.array((SIDE, 5), int32)\nb = cuda.local.array(shape=SIDE, dtype=np.int32)\n"
    "n = 4\nc = cuda.shared.array(n, dtype=x.dtype)\ncuda.syncthreads()\n" + SQUARE,
    "if i < x.size:\n    out[i] = 0\n    cuda.atomic.add(out, i, x[i] * x[i])\n    print(i)",
]

# With what the checker says of each.
DOES_NOT_COMPILE = [
    (SQUARE + "return out", "cannot return a value"),
    (square("x[i] * x[i]\n    return out[i]"), "cannot return a value"),
    ("a = cuda.shared.array(x.size + 1, x.dtype)\n" + SQUARE, "fixed when the kernel is compiled"),
    ("n = cuda.blockDim.x\na = cuda.shared.array((n, 2), int32)\n" + SQUARE, "fixed when"),
    ("a = cuda.local.array(SIDE + 1, int32)\n" + SQUARE, "fixed when"),
    ("a = np.zeros(2, np.int32)\na[0] = 1\n" + square("x[i] * x[i] * a[0]"), "cannot make"),
    ("a = [1]\na.append(i)\n" + square("x[i] * x[i] * a[0]"), "cannot make"),
    (square("plain(x[i])"), "`plain` is plain Python"),
    ("v = 'none'\nif i < x.size:\n    v = x[i]\n" + square("v * v"), "It says"),
    (square("np.square(x[i])"), "no `np.square`"),
    ("a = cuda.shared.array(4, int)\n" + SQUARE, "dtype"),
]


def kernel(body):
    source = HEADER + textwrap.indent(body, "    ") + "\n"
    name = f"<cell {hash(body)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(True), name)
    exec(compile(source, name, "exec"), names := {"__name__": "__main__"})
    return names["answer"]
