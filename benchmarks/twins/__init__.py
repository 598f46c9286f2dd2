"""Each op's everyday calls, beside their twins in NumPy and PyTorch.

Each other file is a family, with any of the tables below. An op needs no line in one if its twins have
its name and it takes only tensors. In each library's own format, on a side of ``n``:

    x, y     n x n floats               p    positive ones         a  a matrix with an inverse
    k, j     n x n integers above 0     m, w truth values          v  a vector of n floats
    i        n positions below n        ij   n coordinates         s  sparse, with 5% of x
"""

import importlib
import pkgutil

import numpy as np

# The arguments for an op of these dtypes, and Python's operators.
OPERANDS = {"float32": "xy", "int32": "kj", "bool": "mw"}
SYMBOLS = {
    "add": "+",
    "sub": "-",
    "mul": "*",
    "truediv": "/",
    "floordiv": "//",
    "mod": "%",
    "eq": "==",
    "ne": "!=",
    "lt": "<",
    "le": "<=",
    "gt": ">",
    "ge": ">=",
    "matmul": "@",
    "pow": "**",
    "and": "&",
    "or": "|",
    "xor": "^",
}

_FAMILIES = [
    importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
]


def _names(table):
    return {name for family in _FAMILIES for name in getattr(family, table, ())}


VIEWS = _names("VIEWS")  # They touch no element, so only the smallest size tells anything.
IN_LAPACK, RANDOM, NO_TWIN = _names("IN_LAPACK"), _names("RANDOM"), _names("NO_TWIN")
# "ours ; NumPy's ; PyTorch's". One spelling alone serves all three, and a blank means none.
CALLS = {op: calls for family in _FAMILIES for op, calls in getattr(family, "CALLS", {}).items()}


def operands(n):
    """The arrays that the calls name, but for the sparse one."""
    rng = np.random.default_rng(n)
    x, y = rng.standard_normal((2, n, n), "f")
    k, j = rng.integers(1, 1000, (2, n, n), "i")
    i, order = rng.integers(0, n, n), rng.permutation(n)
    return {
        "x": x,
        "y": y,
        "p": abs(x) + 0.1,
        "near_1": 1 + x / 100,
        "k": k,
        "j": j,
        "a": np.eye(n, dtype="f") + x / (4 * n),
        "v": y[0],
        "column": y[:, :1].copy(),
        "m": x > 0,
        "w": y > 0,
        "some": x[0] > 0,
        "thin": x * (rng.random((n, n)) < 0.05),
        "i": i,
        "i1": i[:, None],
        "ij": rng.integers(0, n, (n, 2)),
        "order": order,
        "order1": order[:, None],
    }


def assigned(x, rows, values):
    out = x.copy()
    out[rows] = values
    return out
