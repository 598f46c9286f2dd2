"""Constants, shapes, indexing, arithmetic, reductions, matrices and sparse tensors."""

VIEWS = {"identity", "stop_gradient", "shape", "size", "rank", "reshape", "expand_dims", "squeeze"}
IN_LAPACK = {"linalg.inv", "linalg.solve", "linalg.det"}
RANDOM = {"random.uniform", "random.normal", "random.truncated_normal", "random.shuffle"}
NO_TWIN = {
    *("random.set_seed", "padded_reshape", "padded_concat", "ragged", "RaggedTensor"),
    *("SparseTensor.from_value", "SparseTensor.with_values", "sparse.reorder", "sparse.coalesce"),
    *("sparse.eye", "sparse.reshape", "sparse.slice", "sparse.retain", "sparse.reduce_max"),
    *("sparse.map_values", "sparse.to_scipy", "sparse.from_scipy", "SparseTensor"),
}

CALLS = {
    "constant": ["tl.constant(host) ; np.array(host) ; torch.tensor(host)"],
    "convert_to_tensor": ["tl.convert_to_tensor(row) ; np.array(row, 'f') ; torch.tensor(row)"],
    "zeros": ["tl.zeros([n, n]) ; np.full((n, n), 0, 'f') ; torch.zeros(n, n)"],
    "ones": ["tl.ones([n, n]) ; np.ones((n, n), 'f') ; torch.ones(n, n)"],
    "fill": ["tl.fill([n, n], 2.5) ; np.full((n, n), 2.5, 'f') ; torch.full((n, n), 2.5)"],
    "cast": [
        "tl.cast(x, tl.int32) ; x.astype(np.int32) ; x.to(torch.int32)",
        "tl.cast(k, tl.float32) ; k.astype(np.float32) ; k.to(torch.float32)",
        "tl.cast(m, tl.float32) ; m.astype(np.float32) ; m.to(torch.float32)",
    ],
    "identity": ["tl.identity(x) ; ; x.view_as(x)"],
    "stop_gradient": ["tl.stop_gradient(x) ; ; x.detach()"],
    "range": ["tl.range(n * n) ; np.arange(n * n, dtype='i') ; torch.arange(n * n, dtype=int32)"],
    "linspace": [
        "tl.linspace(0.0, 1.0, n * n) ; np.linspace(0, 1, n * n, dtype='f') ;"
        "torch.linspace(0, 1, n * n)"
    ],
    "eye": ["tl.eye(n) ; np.eye(n, dtype='f') ; torch.eye(n)"],
    "one_hot": [
        "tl.one_hot(i, n) ; (i[:, None] == np.arange(n)).astype('f') ; F.one_hot(i, n).float()"
    ],
    "Tensor.__add__": ["x + y", "x + v", "x + 1"],
    "Tensor.__sub__": ["x - y", "x - column"],
    "Tensor.__mul__": ["x * y", "x * 0.5"],
    "Tensor.__truediv__": ["x / p", "x / 3"],
    "Tensor.__floordiv__": ["k // j", "k // 7"],
    "Tensor.__rfloordiv__": ["1000 // k"],
    "Tensor.__mod__": ["k % j", "k % 7", "x % p"],
    "Tensor.__rmod__": ["1000 % k"],
    "Tensor.__pow__": ["p ** y", "x ** 2", "x ** 3", "p ** 0.5", "p ** -1.5", "k ** 2"],
    "Tensor.__gt__": ["x > y", "x > 0"],
    "Tensor.__neg__": ["-x"],
    "Tensor.__abs__": ["abs(x)"],
    "Tensor.__invert__": ["~m"],
    "math.floordiv": ["tl.math.floordiv(x, p) ; np.floor(x / p) ; (x / p).floor()"],
    "math.floormod": ["tl.math.floormod(k, j) ; np.mod(k, j) ; torch.remainder(k, j)"],
    "pow": ["tl.pow(p, y) ; np.power(p, y) ; torch.pow(p, y)"],
    "equal": ["tl.equal(x, y) ; np.equal(x, y) ; torch.eq(x, y)"],
    "sqrt": ["tl.sqrt(p) ; np.sqrt(p) ; torch.sqrt(p)"],
    "math.log": ["tl.math.log(p) ; np.log(p) ; torch.log(p)"],
    "clip_by_value": ["tl.clip_by_value(x, -1.0, 1.0) ; np.clip(x, -1, 1) ; x.clamp(-1, 1)"],
    "add_n": ["tl.add_n([x, y, p]) ; x + y + p ; x + y + p"],
    "gather": [
        "tl.gather(x, i) ; x.take(i, 0) ; x.index_select(0, i)",
        "tl.gather(x, i, axis=1) ; x.take(i, 1) ; x.index_select(1, i)",
    ],
    "gather_nd": ["tl.gather_nd(x, ij) ; x[ij[:, 0], ij[:, 1]] ; x[ij[:, 0], ij[:, 1]]"],
    "scatter_nd": ["tl.scatter_nd(i1, x, [n, n]) ; ; torch.zeros(n, n).index_add_(0, i, x)"],
    "tensor_scatter_nd_update": [
        "tl.tensor_scatter_nd_update(x, order1, y) ; assigned(x, order, y) ; x.index_copy(0, order, y)"
    ],
    "tensor_scatter_nd_add": ["tl.tensor_scatter_nd_add(x, i1, y) ; ; x.index_add(0, i, y)"],
    "tensor_scatter_nd_sub": [
        "tl.tensor_scatter_nd_sub(x, i1, y) ; ; x.index_add(0, i, y, alpha=-1)"
    ],
    "tensor_scatter_nd_max": [
        "tl.tensor_scatter_nd_max(x, i1, y) ; ; x.index_reduce(0, i, y, 'amax')"
    ],
    "tensor_scatter_nd_min": [
        "tl.tensor_scatter_nd_min(x, i1, y) ; ; x.index_reduce(0, i, y, 'amin')"
    ],
    "math.unsorted_segment_sum": [
        "tl.math.unsorted_segment_sum(x, i, n) ; ; torch.zeros(n, n).index_add_(0, i, x)"
    ],
    "boolean_mask": ["tl.boolean_mask(x, some) ; x[some] ; x[some]", "x[m]"],
    "where": [
        "tl.where(m, x, y) ; np.where(m, x, y) ; torch.where(m, x, y)",
        "tl.where(m, x, 0.0) ; np.where(m, x, 0.0) ; torch.where(m, x, 0.0)",
        "tl.where(m) ; np.argwhere(m).copy() ; m.nonzero().contiguous()",
    ],
    "sequence_mask": [
        "tl.sequence_mask(i, n) ; np.arange(n) < i[:, None] ; torch.arange(n) < i[:, None]"
    ],
    "matmul": [
        "tl.matmul(x, y) ; np.matmul(x, y) ; torch.matmul(x, y)",
        "tl.matmul(x, y, transpose_b=True) ; x @ y.T ; x @ y.T",
    ],
    "linalg.matvec": ["tl.linalg.matvec(x, v) ; x @ v ; torch.mv(x, v)"],
    "linalg.inv": ["tl.linalg.inv(a) ; np.linalg.inv(a) ; torch.linalg.inv(a).contiguous()"],
    "linalg.solve": [
        "tl.linalg.solve(a, y) ; np.linalg.solve(a, y) ; torch.linalg.solve(a, y).contiguous()"
    ],
    "linalg.det": ["tl.linalg.det(a) ; np.linalg.det(a) ; torch.linalg.det(a)"],
    "linalg.diag": ["tl.linalg.diag(v) ; np.diag(v) ; torch.diag(v)"],
    "linalg.tensor_diag": ["tl.linalg.tensor_diag(v) ; np.diag(v) ; torch.diag(v)"],
    "linalg.diag_part": ["tl.linalg.diag_part(x) ; x.diagonal().copy() ; torch.diag(x)"],
    "nn.relu": ["tl.nn.relu(x) ; np.maximum(x, 0) ; torch.relu(x)"],
    "nn.softplus": ["tl.nn.softplus(x) ; np.logaddexp(x, 0) ; F.softplus(x)"],
    "nn.softmax": ["tl.nn.softmax(x) ; ; x.softmax(1)", "tl.nn.softmax(x, 0) ; ; x.softmax(0)"],
    "nn.log_softmax": ["tl.nn.log_softmax(x) ; ; x.log_softmax(1)"],
    "nn.sparse_softmax_cross_entropy_with_logits": [
        "tl.nn.sparse_softmax_cross_entropy_with_logits(i, x) ; ;"
        "F.cross_entropy(x, i, reduction='none')"
    ],
    "nn.embedding_lookup": ["tl.nn.embedding_lookup(x, i) ; x.take(i, 0) ; F.embedding(i, x)"],
    "random.uniform": [
        "tl.random.uniform([n, n]) ; rng.random((n, n), 'f') ; torch.rand(n, n)",
        "tl.random.uniform([n, n], 0, 9, tl.int32) ; rng.integers(0, 9, (n, n), 'i') ;"
        "torch.randint(9, (n, n), dtype=int32)",
    ],
    "random.normal": [
        "tl.random.normal([n, n]) ; rng.standard_normal((n, n), 'f') ; torch.randn(n, n)"
    ],
    "random.truncated_normal": [
        "tl.random.truncated_normal([n, n]) ; ; torch.nn.init.trunc_normal_(torch.empty(n, n))"
    ],
    "random.shuffle": ["tl.random.shuffle(x) ; rng.permutation(x) ; x[torch.randperm(n)]"],
    "reduce_sum": [
        f"tl.reduce_sum(x{on}) ; np.sum(x{on}) ; torch.sum(x{on})" for on in ("", ", 0", ", 1")
    ],
    "reduce_mean": [
        f"tl.reduce_mean(x{on}) ; np.mean(x{on}) ; torch.mean(x{on})" for on in ("", ", 0", ", 1")
    ],
    "reduce_max": [
        f"tl.reduce_max(x{on}) ; np.max(x{on}) ; torch.amax(x{on})" for on in ("", ", 0", ", 1")
    ],
    "reduce_min": ["tl.reduce_min(x, 1) ; x.min(1) ; x.amin(1)"],
    "reduce_prod": ["tl.reduce_prod(near_1, 1) ; near_1.prod(1) ; near_1.prod(1)"],
    "reduce_any": ["tl.reduce_any(m, 1) ; m.any(1) ; m.any(1)"],
    "reduce_all": ["tl.reduce_all(m) ; m.all() ; m.all()"],
    "cumsum": [f"tl.cumsum(x, {axis}) ; x.cumsum({axis}) ; x.cumsum({axis})" for axis in (0, 1)],
    "argmax": [f"tl.argmax(x, {axis}) ; x.argmax({axis}) ; x.argmax({axis})" for axis in (0, 1)],
    "argmin": ["tl.argmin(x, 1) ; x.argmin(1) ; x.argmin(1)"],
    "shape": ["tl.shape(x) ; ; torch.tensor(x.shape)"],
    "size": ["tl.size(x) ; ; torch.tensor(x.numel())"],
    "rank": ["tl.rank(x) ; ; torch.tensor(x.ndim)"],
    "reshape": ["tl.reshape(x, [-1]) ; ; x.reshape([-1])"],
    "expand_dims": ["tl.expand_dims(x, 0) ; ; x.unsqueeze(0)"],
    "squeeze": ["tl.squeeze(column) ; ; column.squeeze()"],
    "transpose": ["tl.transpose(x) ; x.T.copy() ; x.T.contiguous()"],
    "reverse": [
        "tl.reverse(x, [0]) ; x[::-1].copy() ; x.flip(0)",
        "tl.reverse(x, [1]) ; x[:, ::-1].copy() ; x.flip(1)",
    ],
    "tile": ["tl.tile(x, [2, 2]) ; np.tile(x, [2, 2]) ; x.repeat(2, 2)"],
    "broadcast_to": [
        "tl.broadcast_to(v, [n, n]) ; np.broadcast_to(v, (n, n)).copy() ; v.expand(n, n).contiguous()"
    ],
    "concat": [
        f"tl.concat([x, y], {axis}) ; np.concatenate([x, y], {axis}) ; torch.cat([x, y], {axis})"
        for axis in (0, 1)
    ],
    "stack": ["tl.stack([x, y]) ; np.stack([x, y]) ; torch.stack([x, y])"],
    "unstack": ["tl.unstack(x) ; [r.copy() for r in x] ; torch.unbind_copy(x)"],
    "split": [
        "tl.split(x, 2, 1) ; [h.copy() for h in np.split(x, 2, 1)] ; torch.split_copy(x, n // 2, 1)"
    ],
    "slice": [
        "tl.slice(x, [1, 2], [n - 1, n // 2]) ; x[1:, 2 : 2 + n // 2].copy() ;"
        "x[1:, 2 : 2 + n // 2].contiguous()"
    ],
    "Tensor.__getitem__": [
        f"x[{key}] ; x[{key}].copy() ; x[{key}].clone(memory_format=torch.contiguous_format)"
        for key in ("1:, 1:", "::2", ":, ::2", "3", ":, 3")
    ],
    "pad": ["tl.pad(x, [[1, 1], [2, 2]]) ; np.pad(x, [[1, 1], [2, 2]]) ; F.pad(x, [2, 2, 1, 1])"],
    "SparseTensor.__mul__": ["s * 2.0 ; ; s * 2.0"],
    "SparseTensor.__rmul__": ["2.0 * s ; ; 2.0 * s"],
    "SparseTensor.__truediv__": ["s / 2.0 ; ; s / 2.0"],
    "sparse.to_dense": ["tl.sparse.to_dense(s) ; ; s.to_dense()"],
    "sparse.from_dense": ["tl.sparse.from_dense(thin) ; ; thin.to_sparse()"],
    "sparse.transpose": ["tl.sparse.transpose(s) ; ; s.t().coalesce()"],
    "sparse.concat": ["tl.sparse.concat(0, [s, s]) ; ; torch.cat([s, s])"],
    "sparse.add": ["tl.sparse.add(s, s) ; ; s + s"],
    "sparse.reduce_sum": ["tl.sparse.reduce_sum(s, 1) ; ; torch.sparse.sum(s, 1).to_dense()"],
    "sparse.sparse_dense_matmul": ["tl.sparse.sparse_dense_matmul(s, y) ; ; s @ y"],
}
