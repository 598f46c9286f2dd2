"""Products, elimination and diagonals."""

import math
from itertools import permutations

import numpy as np

from tests.cases import INEXACT, NUMBERS, Call, Case

_MULTIPLIED = tuple(name for name in NUMBERS if name not in ("int8", "uint8"))


def _wide(x):
    return x.astype(np.result_type(x, np.float64)) if x.dtype.kind in "fc" else x


def _side(d):
    """Now and then long enough for BLAS, or for the kernel that walks rows."""
    return 9 if d.rarely() and not d.smooth else d.size()


def _operand(d, batch, sides, role=None):
    flip = d.choice(None, None, "transpose", "adjoint") if role else None
    x = d.array(d.stretchable(batch) + (sides[::-1] if flip else sides), special=False)
    return x, {f"{flip}_{role}": True} if flip else {}


def _draw_matmul(d, roles="ab"):
    batch, rows, inner, columns = d.shape(max_rank=2), _side(d), _side(d), _side(d)
    a, left = _operand(d, batch, (rows, inner), roles[0])
    b, right = _operand(d, batch, (inner, columns), roles[1])
    return Call(a, b, **left, **right)


def _bad_matmul(d):
    shapes = d.choice(((2, 3), (2, 3)), ((2, 3), (3,)), ((2, 1, 1), (3, 1, 1)), ((), (1, 1)))
    return Call(*map(d.array, shapes))


def _matmul(a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False):
    left = a.conj().mT if adjoint_a else a.mT if transpose_a else a
    right = b.conj().mT if adjoint_b else b.mT if transpose_b else b
    return (_wide(left)[..., None] * _wide(right)[..., None, :, :]).sum(-2).astype(a.dtype)


def _draw_bytes(d):
    a, b = d.array((d.size(), 3)), d.array((3, d.size()), d.choice("int8", "uint8"))
    return Call(a, b, output_type=np.dtype("int32"))


def _draw_matvec(d):
    batch, inner = d.shape(max_rank=2), _side(d)
    a, flags = _operand(d, batch, (_side(d), inner), "a")
    return Call(a, d.array((*d.stretchable(batch), inner), special=False), **flags)


def _invertible(d, largest=18):
    """Well-conditioned matrices whose rows are shuffled, so that they need pivoting."""
    size = largest if d.rarely() and not d.smooth else d.size()
    shape = (*d.shape(max_rank=2), size, size)
    x = d.array(shape, low=-1, high=1, special=False) / max(size, 1) + 2 * np.eye(size)
    order = d.rng.random(shape[:-1]).argsort(-1)[..., None]
    return np.take_along_axis(x, order, -2).astype(d.dtype)


def _not_invertible(d):
    return d.choice(np.ones((2, 2), d.dtype), np.zeros((3, 1, 1), d.dtype), d.array((2, 3)))


def _draw_solve(d):
    matrix = _invertible(d)
    rhs = d.array((*matrix.shape[:-1], d.size()), special=False)
    return Call(matrix, rhs, **d.optional(adjoint=d.flag()))


def _bad_solve(d):
    matrix = _not_invertible(d)
    return Call(matrix, d.array(d.choice((*matrix.shape[:-1], 1), matrix.shape[:-1])))


def _solve(matrix, rhs, adjoint=False):
    left = _wide(matrix.conj().mT if adjoint else matrix)
    return np.linalg.solve(left, _wide(rhs)).astype(matrix.dtype)


def _inv(x, adjoint=False):
    return _solve(x, np.eye(x.shape[-1]), adjoint)


def _det(x):
    """Leibniz's sum over permutations, which has no pivots to get wrong."""
    size, total = x.shape[-1], np.zeros(x.shape[:-2], _wide(x).dtype)
    for order in permutations(range(size)):
        swaps = sum(later < here for i, here in enumerate(order) for later in order[i:])
        total += (-1) ** swaps * math.prod(_wide(x)[..., i, j] for i, j in enumerate(order))
    return np.asarray(total, x.dtype)


def _band(d, rows, columns):
    low = d.integer(min(1 - rows, 0), max(columns - 1, 0))
    high = d.choice(low, d.integer(low, max(columns - 1, 0)))
    options = d.optional(
        align=d.choice("RIGHT_LEFT", "LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"),
        padding_value=d.integer(0, 9),
    )
    if low or high or d.flag():
        k = low if low == high and d.flag() else [low, high]
        options["k"] = d.choice(k, np.array(k, np.int32))
    return low, high, options


def _cells(rows, columns, k, align):
    """For each cell of the band: its row and column, and where it stands once packed."""
    low, high = np.ravel(k)[[0, -1]]
    diagonals = {
        d: [(i, i + d) for i in range(rows) if 0 <= i + d < columns] for d in range(low, high + 1)
    }
    longest, cells = max(map(len, diagonals.values())), []
    for d, diagonal in diagonals.items():
        indent = longest - len(diagonal) if align.split("_")[int(d < 0)] == "RIGHT" else 0
        row = (high - d,) if low < high else ()
        cells += [(cell, (*row, indent + n)) for n, cell in enumerate(diagonal)]
    return cells, (high - low + 1, longest) if low < high else (longest,)


def _draw_diag_part(d):
    x = d.array(d.shape(min_rank=2, max_rank=4))
    return Call(x, **(_band(d, *x.shape[-2:])[2] if x.size else {}))


def _diag_part(x, k=0, padding_value=0, align="RIGHT_LEFT"):
    cells, packed_shape = _cells(*x.shape[-2:], k, align)
    out = np.full(x.shape[:-2] + packed_shape, padding_value, x.dtype)
    for cell, packed in cells:
        out[(..., *packed)] = x[(..., *cell)]
    return out


def _draw_diag(d):
    rows = d.size(1)
    columns = d.choice(rows, d.size(1))
    low, high, options = _band(d, rows, columns)
    _, packed_shape = _cells(rows, columns, [low, high], "LEFT_LEFT")
    sides = {"num_rows": rows, "num_cols": columns}
    # The smallest matrix may lack the band's outer diagonals, and then has no gradient.
    options |= sides if d.smooth else d.choice({}, d.optional(**sides))
    return Call(d.array(d.shape(max_rank=2) + packed_shape), **options)


def _diag(x, k=0, num_rows=None, num_cols=None, padding_value=0, align="RIGHT_LEFT"):
    low, high = np.ravel(k)[[0, -1]]
    rows, columns = x.shape[-1] - min(high, 0), x.shape[-1] + max(low, 0)
    if num_rows is None and num_cols is None:
        rows = columns = max(rows, columns)
    rows, columns = num_rows or rows, num_cols or columns
    out = np.full((*x.shape[: -2 if low < high else -1], rows, columns), padding_value, x.dtype)
    for cell, packed in _cells(rows, columns, k, align)[0]:
        out[(..., *cell)] = x[(..., *packed)]
    return out


def _bad_diag(d):
    slip = d.choice({"num_rows": 2}, {"num_rows": 4, "num_cols": 4}, {"k": [1, 0]}, {"k": [0, 2]})
    return Call(d.array((2, 3)), **slip)


def _tensor_diag(x):
    out = np.zeros(2 * x.shape, x.dtype)
    for at in np.ndindex(x.shape):
        out[2 * at] = x[at]
    return out


CASES = [
    Case("matmul", _draw_matmul, _matmul, _MULTIPLIED, True, _bad_matmul, tolerance=40),
    Case(
        "matmul bytes",
        _draw_bytes,
        lambda a, b, output_type: _matmul(a.astype(output_type), b.astype(output_type)),
        ("int8", "uint8"),
        bad=lambda d: Call(d.array((2, 2)), d.array((2, 2))),
    ),
    Case(
        "Tensor.__matmul__",
        lambda d: _draw_matmul(d, (None, None)),
        _matmul,
        _MULTIPLIED,
        gradient=True,
        bad=_bad_matmul,
        function=lambda module, a, b: a @ b,
        tolerance=40,
    ),
    Case(
        "linalg.matvec",
        _draw_matvec,
        lambda a, b, **flags: _matmul(a, b[..., None], **flags)[..., 0],
        _MULTIPLIED,
        gradient=True,
        bad=lambda d: Call(d.array(d.choice((2,), (2, 3))), d.array((2,))),
        tolerance=40,
    ),
    Case(
        "linalg.inv",
        lambda d: Call(_invertible(d), **d.optional(adjoint=d.flag())),
        _inv,
        INEXACT,
        gradient=True,
        bad=lambda d: Call(_not_invertible(d)),
        tolerance=10,
    ),
    Case("linalg.solve", _draw_solve, _solve, INEXACT, True, _bad_solve, tolerance=20),
    Case(
        "linalg.det",
        lambda d: Call(_invertible(d, largest=5)),
        _det,
        INEXACT,
        gradient=True,
        bad=lambda d: Call(d.array(d.choice((2, 3), (2,)))),
        tolerance=10,
    ),
    Case(
        "linalg.trace",
        lambda d: Call(d.array(d.shape(min_rank=2, max_rank=4))),
        lambda x: np.asarray(_wide(_diag_part(x)).sum(-1)).astype(x.dtype),
        NUMBERS,
        gradient=True,
        bad=lambda d: Call(d.array(d.shape(max_rank=1))),
        tolerance=10,
    ),
    Case("linalg.diag", _draw_diag, _diag, NUMBERS, True, _bad_diag, tolerance=0),
    Case(
        "linalg.diag_part",
        _draw_diag_part,
        _diag_part,
        NUMBERS,
        gradient=True,
        bad=lambda d: Call(d.array((2, 3)), k=d.choice(3, -2, [1, 0], [0, 1, 2])),
        tolerance=0,
    ),
    Case(
        "linalg.tensor_diag",
        lambda d: Call(d.array(d.shape(min_rank=1))),
        _tensor_diag,
        ("float32", "int32", "int64", *INEXACT[1:]),
        gradient=True,
        bad=lambda d: Call(d.array(())),
        tolerance=0,
    ),
]
