"""Contractions, parts of matrices, and factorisations.

A singular vector's or an eigenvector's sign is free, so those cases give what does not depend on it.
"""

from types import SimpleNamespace

import numpy as np

from tests.cases import ANY, COMPLEX, FLOATS, NUMBERS, REALS, Call, Case
from tests.cases.reductions import _wide

PRODUCTS = ("float32", "float64", "int32", "int64", *COMPLEX)
LAPACK = (*FLOATS[:2], *COMPLEX)
EQUATIONS = [
    *("ij,jk->ki", "ij,kj", "bij,bjk->bik", "ijk,kji->j", "i,j->ij", "i,i", "ij,ij->ji", "ij,k->i"),
    *("ii->i", "ii", "iji->j", "iii,ij->j", "ij->", "kA", ",i", "ij,jk,kl->li", "i,ij,j,k"),
    *("...ij,...jk->...ik", "i...,...i->...", "i...j->j...", "...i,ij->j...", "...i,...i,ij->...j"),
]


def _draw_einsum(d):
    equation, batch = d.rng.choice(EQUATIONS).item(), d.shape(max_rank=2)
    size = {letter: [d.size()] for letter in "Abijkl"}
    shapes = [
        [n for k in term for n in (d.stretchable(batch) if k == "." else size[k])]
        for term in equation.replace("...", ".").partition("->")[0].split(",")
    ]
    return Call(equation, *(d.array(shape, low=-2, high=2, special=False) for shape in shapes))


def _draw_tensordot(d):
    inner, left, right = (d.shape(max_rank=2) for _ in range(3))
    a, b = d.array(left + inner, special=False), d.array(inner + right, special=False)
    if not inner or d.flag():
        return Call(a, b, len(inner))
    p, q = d.rng.permutation(a.ndim), d.rng.permutation(b.ndim)
    axes = [np.argsort(p)[len(left) :].tolist(), (np.argsort(q)[: len(inner)] - b.ndim).tolist()]
    return Call(
        a.transpose(p).copy(),
        b.transpose(q).copy(),
        np.array(axes, np.int32) if d.rarely() else axes,
    )


def _in_wide(function):
    def reference(*arguments):
        dtype = next(each.dtype for each in arguments if isinstance(each, np.ndarray))
        widened = (_wide(each) if isinstance(each, np.ndarray) else each for each in arguments)
        return np.asarray(function(*widened)).astype(dtype)

    return reference


def _matrices(d, min_size=0):
    return d.array(d.shape(min_rank=2, max_rank=4, min_size=min_size))


def _draw_band(d):
    x = _matrices(d)
    bounds = [d.integer(-1, side) for side in x.shape[-2:]]
    return Call(x, *(map(np.array, bounds) if d.flag() else bounds))


def _band(x, lower, upper):
    i, j = np.indices(x.shape[-2:])
    inside = ((lower < 0) | (i - j <= lower)) & ((upper < 0) | (j - i <= upper))
    return np.where(inside, x, x.dtype.type(0))


def _draw_set_diag(d):
    x = _matrices(d, 1)
    k = d.integer(1 - x.shape[-2], x.shape[-1] - 1)
    return Call(x, d.array(np.diagonal(x, k, -2, -1).shape), k=k)


def _set_diag(x, diagonal, k):
    out, n = x.copy(), np.arange(diagonal.shape[-1])
    out[..., n + max(-k, 0), n + max(k, 0)] = diagonal
    return out


def _draw_cross(d):
    shape = (*d.shape(max_rank=2), 3)
    return Call(d.array(shape, special=False), d.array(shape, special=False))


def _separated(d, square=False, symmetric=False):
    """Matrices near a diagonal one, so that they are well conditioned and no two values are close."""
    rows = d.size(1)
    shape = (*d.shape(max_rank=1, min_size=1), rows, rows if square else d.size(1))
    x = d.rng.uniform(-0.2, 0.2, (2, *shape))
    x = x[0] + 1j * x[1] if d.dtype.kind == "c" else x[0]
    x = (x + x.mT.conj()) / 2 if symmetric else x
    return (x + np.eye(*shape[-2:]) * np.arange(1, 2 * shape[-1], 2)).astype(d.dtype)


def _symmetric(d):
    return Call(_separated(d, True, True))


def _square(d):
    return Call(_separated(d, True))


def _not_square(d):
    return Call(d.array(d.choice([2, 3], [2])))


def _sizes(module, x):
    return module.math.real(x * module.math.conj(x))


def _cholesky(module, x):
    """Its gradient is for symmetric changes."""
    return module.linalg.cholesky(
        module.add_n([x, module.linalg.matrix_transpose(x, conjugate=True)]) / 2
    )


def _svd(module, x, **options):
    s, u, v = module.linalg.svd(x, **options)
    return [s, _sizes(module, u), _sizes(module, v), u[..., :1] * module.math.conj(v[..., :1, :1])]


def _eigh(module, x):
    values, vectors = module.linalg.eigh(x)
    return [values, vectors * module.math.conj(vectors[..., :1, :])]


def _eig(module, x):
    """Nor is the order fixed."""
    values, vectors = module.linalg.eig(x)
    return module.math.real(
        module.reduce_sum(vectors * module.math.conj(vectors) * values[..., None, :], -1)
    )


def _sum_of_squares(module, x):
    values = module.linalg.eigvals(x)
    return module.math.real(module.reduce_sum(values * values, -1))


def _numpy_svd(x, full_matrices=False):
    u, s, adjoint = np.linalg.svd(x, full_matrices)
    return s, u, adjoint.mT.conj()


def _numpy_eigh(x):
    values, vectors = np.linalg.eigh(x)
    return values.astype(x.dtype), vectors


NUMPY = SimpleNamespace(
    math=np,
    reduce_sum=np.sum,
    linalg=SimpleNamespace(
        svd=_numpy_svd, eigh=_numpy_eigh, eig=np.linalg.eig, eigvals=np.linalg.eigvals
    ),
)


def _draw_full(d):
    """With more than one column to spare, those could be chosen in many ways."""
    x = _separated(d)
    return Call(x, full_matrices=abs(x.shape[-1] - x.shape[-2]) < 2 and d.flag())


def _draw_qr(d):
    """TensorFlow has no gradient for a tall matrix's spare columns."""
    call = _draw_full(d)
    (x,) = call.args
    return Call(x, full_matrices=False) if d.smooth and x.shape[-2] > x.shape[-1] else call


def _qr(x, full_matrices):
    return list(np.linalg.qr(x, "complete" if full_matrices else "reduced"))


def _draw_lstsq(d):
    x = _separated(d)
    ridge = {} if d.dtype == np.complex128 else {"l2_regularizer": 0.5}  # TensorFlow refuses it.
    how = d.choice({}, ridge, {} if d.smooth else {"fast": False})
    return Call(x, d.array([*x.shape[:-1], d.size(1)], special=False), **how)


def _lstsq(a, b, l2_regularizer=0, fast=True):
    wide, ridge = _wide(a), l2_regularizer * np.eye(min(a.shape[-2:]))
    if a.shape[-2] >= a.shape[-1]:
        return np.linalg.solve(wide.mT.conj() @ wide + ridge, wide.mT.conj() @ b).astype(a.dtype)
    return (wide.mT.conj() @ np.linalg.solve(wide @ wide.mT.conj() + ridge, b)).astype(a.dtype)


def _factorisation(name, draw, reference, function=None, bad=_not_square, dtypes=LAPACK):
    reference = reference or (lambda *x, **options: function(NUMPY, *x, **options))
    return Case(f"linalg.{name}", draw, reference, dtypes, True, bad, function, tolerance=20)


def _vector(d):
    return Call(d.array([3]))


CASES = [
    Case(
        "einsum",
        _draw_einsum,
        _in_wide(np.einsum),
        PRODUCTS,
        True,
        lambda d: Call(d.choice("ij,jk", "i,jk", "ij,ii"), d.array([2, 3]), d.array([2, 3])),
        tolerance=10,
    ),
    Case(
        "tensordot",
        _draw_tensordot,
        _in_wide(np.tensordot),
        PRODUCTS,
        True,
        lambda d: Call(d.array([2, 3]), d.array([2, 3]), 1),
        tolerance=10,
    ),
    Case(
        "linalg.matrix_transpose",
        lambda d: Call(_matrices(d), conjugate=d.dtype.kind == "c" and d.flag()),
        lambda x, conjugate: x.mT.conj() if conjugate else x.mT,
        ANY,
        True,
        tolerance=0,
    ),
    Case(
        "linalg.band_part", _draw_band, _band, NUMBERS, True, lambda d: Call(d.array([2, 2]), 3, 0)
    ),
    Case(
        "linalg.set_diag",
        _draw_set_diag,
        _set_diag,
        NUMBERS,
        True,
        lambda d: Call(d.array([2, 3, 3]), d.array(d.choice([3], [2, 2]))),
    ),
    Case(
        "linalg.cross",
        _draw_cross,
        lambda a, b: np.cross(a, b),
        REALS,
        True,
        lambda d: Call(d.array([2, 3]), d.array([3])),
        tolerance=10,
    ),
    _factorisation("cholesky", _symmetric, np.linalg.cholesky, _cholesky, None),
    _factorisation("qr", _draw_qr, _qr, bad=_vector),
    _factorisation("svd", _draw_full, None, _svd, _vector),
    _factorisation(
        "svd values", lambda d: Call(_separated(d), compute_uv=False), np.linalg.svd, bad=_vector
    ),
    _factorisation("eigh", _symmetric, None, _eigh),
    _factorisation("eigvalsh", _symmetric, lambda x: _numpy_eigh(x)[0]),
    _factorisation("eig", _square, None, _eig),
    _factorisation("eigvals", _square, None, _sum_of_squares),
    _factorisation(
        "pinv", lambda d: Call(_separated(d)), np.linalg.pinv, bad=None, dtypes=LAPACK[:2]
    ),
    _factorisation(
        "lstsq", _draw_lstsq, _lstsq, bad=lambda d: Call(d.array([3, 2]), d.array([2, 1]))
    ),
]
