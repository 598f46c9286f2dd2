"""Sorting, repeating, shifting and stateless draws."""

RANDOM = {"random.stateless_uniform", "random.stateless_normal", "random.categorical"}
NO_TWIN = {
    *("ensure_shape", "broadcast_static_shape", "broadcast_dynamic_shape", "reverse_sequence"),
    *("random.split", "random.fold_in", "random.stateless_categorical"),
    *("random.stateless_truncated_normal", "random.Generator.truncated_normal"),
    *("random.Generator.uniform", "random.Generator.normal"),
}

# NumPy's and PyTorch's distinct values are in order of size, so only their count is compared.
CALLS = {
    "sort": [
        "tl.sort(x) ; np.sort(x) ; x.sort().values",
        "tl.sort(k, 0) ; np.sort(k, 0) ; k.sort(0).values",
        "tl.sort(tl.reshape(x, [-1])) ; np.sort(x, None) ; x.ravel().sort().values",
    ],
    "argsort": [
        "tl.argsort(x) ; np.argsort(x, kind='stable') ; x.argsort(stable=True)",
        "tl.argsort(k) ; np.argsort(k, kind='stable') ; k.argsort(stable=True)",
    ],
    "math.top_k": [
        "tl.math.top_k(x, 5).values ; np.sort(np.partition(x, -5)[:, -5:])[:, ::-1] ; x.topk(5).values",
        "tl.math.top_k(x, n // 4).values ; ; x.topk(n // 4).values",
    ],
    "searchsorted": [
        "tl.searchsorted(tl.sort(v), tl.reshape(x, [-1])) ; np.searchsorted(np.sort(v), x.ravel()) ;"
        "torch.searchsorted(v.sort().values, x.ravel())"
    ],
    "unique": [
        "tl.size(tl.unique(tl.reshape(k, [-1])).y) ; np.unique(k, return_inverse=True)[0].size ;"
        "k.unique(return_inverse=True)[0].numel()"
    ],
    "unique_with_counts": [
        "tl.size(tl.unique_with_counts(tl.reshape(x, [-1])).y) ; np.unique_all(x)[0].size ;"
        "x.unique(return_inverse=True, return_counts=True)[0].numel()"
    ],
    "repeat": [
        "tl.repeat(x, 2, 0) ; x.repeat(2, 0) ; x.repeat_interleave(2, 0)",
        "tl.repeat(x, 2, 1) ; x.repeat(2, 1) ; x.repeat_interleave(2, 1)",
        "tl.repeat(v, i) ; v.repeat(i) ; v.repeat_interleave(i)",
    ],
    "meshgrid": [
        "tl.meshgrid(v, v) ; np.meshgrid(v, v) ;"
        "[each.contiguous() for each in torch.meshgrid(v, v, indexing='xy')]"
    ],
    "roll": [
        "tl.roll(x, 3, 0) ; np.roll(x, 3, 0) ; x.roll(3, 0)",
        "tl.roll(x, 3, 1) ; np.roll(x, 3, 1) ; x.roll(3, 1)",
    ],
    "strided_slice": [
        "tl.strided_slice(x, [1, 0], [n, n], [1, 2]) ; x[1:, ::2].copy() ; x[1:, ::2].contiguous()"
    ],
    "unravel_index": [
        "tl.unravel_index(tl.reshape(k, [-1]), [40, 25]) ; np.unravel_index(k.ravel(), (40, 25)) ;"
        "torch.unravel_index(k.ravel(), (40, 25))"
    ],
    "nn.space_to_depth": [
        "tl.nn.space_to_depth(tl.reshape(x, [1, 1, n, n]), 2, 'NCHW') ; ;"
        "F.pixel_unshuffle(x[None, None], 2)"
    ],
    "nn.depth_to_space": [
        "tl.nn.depth_to_space(tl.reshape(x, [1, 4, n // 2, -1]), 2, 'NCHW') ; ;"
        "F.pixel_shuffle(x.view(1, 4, n // 2, -1), 2)"
    ],
    "random.stateless_uniform": [
        "tl.random.stateless_uniform([n, n], [1, 2]) ; rng.random((n, n), 'f') ; torch.rand(n, n)"
    ],
    "random.stateless_normal": [
        "tl.random.stateless_normal([n, n], [1, 2]) ; rng.standard_normal((n, n), 'f') ;"
        "torch.randn(n, n)"
    ],
    "random.categorical": [
        "tl.random.categorical(x, 8) ; ; torch.multinomial(x.softmax(1), 8, replacement=True)"
    ],
}
