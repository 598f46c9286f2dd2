"""Less common functions, statistics, segments, contractions and factorisations."""

_FACTORISATIONS = "cholesky", "qr", "svd", "eigh", "eigvalsh", "lstsq", "pinv"
IN_LAPACK = {f"linalg.{name}" for name in _FACTORISATIONS}
VIEWS = {"math.real", "math.conj"}
NO_TWIN = {
    *(
        "linalg.eig",
        "linalg.eigvals",
    ),  # LAPACK's own call, which takes seconds at the largest size.
    *("math.segment_sum", "math.segment_mean", "math.segment_max", "math.segment_min"),
    *("debugging.check_numerics", "clip_by_global_norm", "linalg.cross", "linalg.set_diag"),
}


def _alike(op, arguments, numpy=None, pytorch=None):
    last = op.rpartition(".")[2]
    names = f"tl.{op}", f"np.{numpy or last}", f"torch.{pytorch or last}"
    return {op: [" ; ".join(f"{name}({arguments})" for name in names)]}


def _by_segment(how, reduce, empty):
    return [
        f"tl.math.unsorted_segment_{how}(x, i, n) ; ;"
        f"torch.full((n, n), {empty}).index_reduce_(0, i, x, '{reduce}', include_self=False)"
    ]


CALLS = {
    **_alike("math.log1p", "p"),
    **_alike("asin", "x / 8"),
    **_alike("acos", "x / 8"),
    **_alike("math.is_nan", "x", "isnan", "isnan"),
    **_alike("math.is_inf", "x", "isinf", "isinf"),
    **_alike("math.is_finite", "x", "isfinite", "isfinite"),
    **_alike("truediv", "x, p", "divide", "divide"),
    **_alike("math.cumprod", "near_1, 1"),
    **_alike("tensordot", "x, y, 1"),
    **_alike("linalg.pinv", "a", "linalg.pinv", "linalg.pinv"),
    **_alike("linalg.eigvalsh", "a", "linalg.eigvalsh", "linalg.eigvalsh"),
    **_alike("linalg.cholesky", "a", "linalg.cholesky", "linalg.cholesky"),
    **_alike("norm", "x", "linalg.norm", "linalg.norm"),
    "Tensor.__round__": ["round(x) ; x.round() ; x.round()"],
    "math.rsqrt": ["tl.math.rsqrt(p) ; 1 / np.sqrt(p) ; p.rsqrt()"],
    "math.erf": ["tl.math.erf(x) ; ; x.erf()"],
    "math.imag": ["tl.math.imag(tl.complex(x, y)) ; ; torch.complex(x, y).imag.contiguous()"],
    "math.real": ["tl.math.real(x) ; ; x.real"],
    "math.conj": ["tl.math.conj(x) ; ; x.conj()"],
    "complex": ["tl.complex(x, y) ; ; torch.complex(x, y)"],
    "math.squared_difference": ["tl.math.squared_difference(x, y) ; (x - y) ** 2 ; (x - y) ** 2"],
    "math.divide_no_nan": [
        "tl.math.divide_no_nan(x, thin) ; ; torch.where(thin == 0, 0, x / thin)"
    ],
    "math.reduce_variance": ["tl.math.reduce_variance(x, 1) ; x.var(1) ; x.var(1, correction=0)"],
    "math.reduce_std": ["tl.math.reduce_std(x, 0) ; x.std(0) ; x.std(0, correction=0)"],
    "reduce_logsumexp": ["tl.reduce_logsumexp(x, 1) ; ; x.logsumexp(1)"],
    "math.l2_normalize": [
        "tl.math.l2_normalize(x, 1) ; x / np.linalg.norm(x, axis=1, keepdims=True) ; F.normalize(x)"
    ],
    "clip_by_norm": [
        "tl.clip_by_norm(x, 2.0) ; x * min(1, 2 / np.linalg.norm(x)) ; x * (2 / x.norm()).clamp(max=1)"
    ],
    "linalg.global_norm": [
        "tl.linalg.global_norm([x, y]) ; ; torch.stack([x.norm(), y.norm()]).norm()"
    ],
    "math.bincount": ["tl.math.bincount(k) ; np.bincount(k.ravel()) ; k.ravel().bincount()"],
    "math.confusion_matrix": [
        "tl.math.confusion_matrix(i, order, n) ; np.bincount(i * n + order, None, n * n).reshape(n, n) ;"
        "(i * n + order).bincount(None, n * n).reshape(n, n)"
    ],
    "math.unsorted_segment_max": _by_segment("max", "amax", "torch.finfo(x.dtype).min"),
    "math.unsorted_segment_min": _by_segment("min", "amin", "torch.finfo(x.dtype).max"),
    "math.unsorted_segment_mean": _by_segment("mean", "mean", "0.0"),
    "einsum": [
        f"tl.einsum({call}) ; np.einsum({call}, optimize=True) ; torch.einsum({call})"
        for call in ("'ij,kj->ik', x, y", "'ij,jk,k->i', x, y, v")
    ],
    "linalg.matrix_transpose": ["tl.linalg.matrix_transpose(x) ; x.T.copy() ; x.T.contiguous()"],
    "linalg.band_part": ["tl.linalg.band_part(x, -1, 0) ; np.tril(x) ; x.tril()"],
    "linalg.qr": ["tl.linalg.qr(a)[1] ; np.linalg.qr(a)[1] ; torch.linalg.qr(a)[1]"],
    "linalg.svd": ["tl.linalg.svd(a)[0] ; np.linalg.svd(a)[1] ; torch.linalg.svd(a)[1]"],
    "linalg.eigh": ["tl.linalg.eigh(a)[0] ; np.linalg.eigh(a)[0] ; torch.linalg.eigh(a)[0]"],
    "linalg.lstsq": [
        "tl.linalg.lstsq(a, y) ; np.linalg.lstsq(a, y)[0] ; torch.linalg.lstsq(a, y)[0]"
    ],
}
