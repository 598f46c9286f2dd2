"""Ops that ask for a shape, or move elements without looking at them."""

import numpy as np

from tests.cases import Call, Case


def _ints(values):
    return tuple(np.ravel(values).astype(int).tolist())


def _draw_count(d):
    return Call(d.array(), **d.optional(out_type=np.dtype(d.choice("int32", "int64"))))


def _draw_reshape(d):
    x = d.array(d.shape(max_rank=4))
    sizes = [*d.rng.permutation(x.shape).astype(int).tolist(), *[1] * d.flag()]
    if len(sizes) > 1 and d.flag():
        sizes[:2] = [sizes[0] * sizes[1]]
    if sizes and x.size and d.flag():
        sizes[d.axis(len(sizes))] = -1
    return Call(x, d.setting(sizes))


def _draw_expand_dims(d):
    x = d.array()
    return Call(x, d.setting(d.axis(x.ndim + 1)))


def _draw_squeeze(d):
    x = d.array(d.stretchable(d.shape(max_rank=4)))
    axes = [axis for axis in d.axes(x.ndim) if x.shape[axis] == 1]
    return Call(x, **d.optional(axis=axes[0] if len(axes) == 1 and d.flag() else axes))


def _draw_transpose(d):
    x = d.array(d.shape(max_rank=5))
    perm = d.rng.permutation(x.ndim).tolist()
    return Call(x, **d.optional(perm=d.setting(perm), conjugate=d.flag()))


def _transpose(x, perm=None, conjugate=False):
    moved = np.transpose(x, None if perm is None else _ints(perm))
    return moved.conj() if conjugate and x.dtype.kind == "c" else moved


def _draw_reverse(d):
    x = d.array(d.shape(max_rank=4))
    return Call(x, d.setting(d.axes(x.ndim)))


def _draw_tile(d):
    x = d.array()
    return Call(x, d.setting([min(d.size(), 3) for _ in x.shape]))


def _draw_broadcast_to(d):
    shape = d.shape(max_rank=4)
    return Call(d.array(d.stretchable(shape)), d.setting(list(shape)))


def _resized(shape, axis, size):
    sizes = list(shape)
    sizes[axis] = size
    return sizes


def _draw_concat(d):
    shape = d.shape(min_rank=1)
    axis = d.axis(len(shape))
    return Call([d.array(_resized(shape, axis, d.size())) for _ in range(d.integer(1, 4))], axis)


def _draw_stack(d):
    shape = d.shape()
    parts = [d.array(shape) for _ in range(d.integer(1, 4))]
    return Call(parts, **d.optional(axis=d.axis(len(shape) + 1)))


def _unlike_parts(d):
    return Call([d.array([2, 3]), d.array([2, 2])], 0)


def _draw_unstack(d):
    x = d.array(d.shape(min_rank=1))
    axis = d.axis(x.ndim)
    return Call(x, num=x.shape[axis], axis=axis)


def _unstack(x, num=None, axis=0):
    return [np.moveaxis(x, axis, 0)[i, ...] for i in range(x.shape[axis])]


def _draw_split(d):
    shape = d.shape(min_rank=1)
    axis, count = d.axis(len(shape)), d.integer(1, 3)
    if d.flag():
        return Call(d.array(_resized(shape, axis, count * d.size())), count, axis)
    sizes = [d.size() for _ in range(count)]
    x = d.array(_resized(shape, axis, sum(sizes)))
    if d.flag():
        sizes[d.axis(count)] = -1
    return Call(x, d.setting(sizes), axis=axis, num=count)


def _split(x, splits, axis, num=None):
    if np.ndim(splits) == 0:
        return np.split(x, splits, axis)
    sizes = np.where(np.equal(splits, -1), x.shape[axis] - np.sum(splits) - 1, splits)
    return np.split(x, np.cumsum(sizes)[:-1], axis)


def _draw_slice(d):
    x = d.array()
    begin = [d.integer(0, size) for size in x.shape]
    sizes = [d.integer(-1, size - first) for size, first in zip(x.shape, begin, strict=True)]
    return Call(x, *d.setting([begin, sizes]))


def _slice(x, begin, sizes):
    pairs = zip(begin, sizes, strict=True)
    return x[(*(slice(first, None if size == -1 else first + size) for first, size in pairs), ...)]


def _draw_getitem(d):
    x = d.array(d.shape(max_rank=4))

    def number(value):
        return d.choice(value, value, np.array(value, "int32"))

    def entry(size):
        if size and d.choice(False, False, True):
            return number(d.axis(size))
        start, stop = (d.choice(None, number(d.integer(-6, 6))) for _ in "ab")
        return slice(start, stop, d.choice(None, None, -1, number(2), -2, 5))

    front = d.integer(0, x.ndim)
    key = [entry(size) for size in x.shape[:front]]
    if d.flag():
        key += [..., *(entry(size) for size in x.shape[d.integer(front, x.ndim) :])]
    for _ in range(d.choice(0, 0, 1, 2)):
        key.insert(d.integer(0, len(key)), None)
    return Call(x, key[0] if len(key) == 1 else tuple(key))


def _getitem(x, key):
    plain = Call(key).map(lambda leaf: int(leaf) if isinstance(leaf, np.ndarray) else leaf)
    return np.asarray(x[plain.args[0]], x.dtype)


def _mode(d, x):
    """A mode, and the most that it can add on each axis."""
    mode = d.choice("CONSTANT", "REFLECT", "symmetric") if x.size else "CONSTANT"
    return mode, [{"CONSTANT": 3, "REFLECT": size - 1}.get(mode, size) for size in x.shape]


def _draw_pad(d):
    x = d.array(d.shape(min_rank=1))
    mode, room = _mode(d, x)
    paddings = d.setting([[d.integer(0, most), d.integer(0, most)] for most in room])
    options = d.optional(constant_values=d.array(())) if mode == "CONSTANT" and not d.smooth else {}
    return Call(x, paddings, mode, **options)


def _pad(x, paddings, mode="CONSTANT", constant_values=None):
    if mode != "CONSTANT":
        return np.pad(x, paddings, mode.lower())
    if constant_values is None:
        constant_values = np.array(b"" if x.dtype == object else 0, x.dtype)
    out = np.broadcast_to(constant_values, x.shape + np.sum(paddings, 1)).copy()
    out[
        tuple(
            slice(first, first + size) for (first, _), size in zip(paddings, x.shape, strict=True)
        )
    ] = x
    return out


def _draw_padded_reshape(d):
    x = d.array(d.shape(min_rank=1))
    mode, room = _mode(d, x)
    sizes = [size + d.integer(0, most) for size, most in zip(x.shape, room, strict=True)]
    return Call(x, d.setting(sizes), mode)


def _padded_reshape(x, shape, mode="CONSTANT"):
    return _pad(x, [(0, int(want) - have) for want, have in zip(shape, x.shape, strict=True)], mode)


def _draw_padded_concat(d):
    rank = d.integer(1, 3)
    parts = [d.array(d.shape(rank, rank)) for _ in range(d.integer(1, 3))]
    box = (np.max([part.shape for part in parts], 0) + d.flag()).tolist()
    return Call(parts, **d.optional(shape=d.setting(box), axis=d.axis(rank)))


def _padded_concat(parts, shape=None, axis=0):
    largest = np.max([part.shape for part in parts], 0)
    boxes = [
        _resized(largest, axis, part.shape[axis]) if shape is None else shape for part in parts
    ]
    return np.concatenate(list(map(_padded_reshape, parts, boxes)), axis)


def _mover(name, draw, reference, *bad_arguments, **options):
    """``bad_arguments`` are wrong for a tensor of shape (2, 3)."""
    if bad_arguments:
        options["bad"] = lambda d: Call(d.array([2, 3]), *d.choice(*bad_arguments))
    return Case(name, draw, reference, gradient=True, tolerance=0, **options)


CASES = [
    Case("shape", _draw_count, lambda x, out_type="int32": np.array(x.shape, out_type)),
    Case("size", _draw_count, lambda x, out_type="int32": np.array(x.size, out_type)),
    Case("rank", lambda d: Call(d.array()), lambda x: np.int32(x.ndim)),
    _mover(
        "reshape",
        _draw_reshape,
        lambda x, shape: x.reshape(_ints(shape)),
        [[4]],
        [[-1, -1]],
        [[4, -1]],
    ),
    _mover(
        "expand_dims", _draw_expand_dims, lambda x, axis: np.expand_dims(x, int(axis)), [3], [-4]
    ),
    _mover("squeeze", _draw_squeeze, lambda x, axis=(): x.squeeze(_ints(axis) or None), [0], [2]),
    _mover("transpose", _draw_transpose, _transpose, [[0, 0]], [[0]], [[0, 2]]),
    _mover(
        "reverse",
        _draw_reverse,
        lambda x, axis: np.asarray(np.flip(x, _ints(axis)), x.dtype),
        [[0, 0]],
        [[2]],
    ),
    _mover("tile", _draw_tile, lambda x, times: np.tile(x, _ints(times)), [[2]], [[1, -1]]),
    _mover(
        "broadcast_to",
        _draw_broadcast_to,
        lambda x, shape: np.broadcast_to(x, _ints(shape)),
        [[3]],
        [[4, 3]],
    ),
    _mover("concat", _draw_concat, np.concatenate, bad=_unlike_parts),
    _mover("stack", _draw_stack, np.stack, bad=_unlike_parts),
    _mover("unstack", _draw_unstack, _unstack, [3], [None, 2]),
    _mover("split", _draw_split, _split, [2, 1], [[1, 2]], [[-1, -1]], [1, 2]),
    _mover("slice", _draw_slice, _slice, [[0, 2], [1, 2]], [[-1, 0], [1, 1]], [[0], [1]]),
    _mover(
        "Tensor.__getitem__",
        _draw_getitem,
        _getitem,
        [2],
        [(0, -4)],
        [(0, 0, 0)],
        [slice(None, None, 0)],
        [(..., ...)],
        [1.0],
        function=lambda _, x, key: x[key],
    ),
    _mover(
        "pad",
        _draw_pad,
        _pad,
        [[[1, 1]]],
        [[[0, 0], [0, -1]]],
        [[[2, 0], [0, 0]], "REFLECT"],
        [[[0, 0], [0, 0]], "WRAP"],
    ),
    _mover(
        "padded_reshape",
        _draw_padded_reshape,
        _padded_reshape,
        [[2, 2]],
        [[6]],
        in_tensorflow=False,
    ),
    _mover(
        "padded_concat",
        _draw_padded_concat,
        _padded_concat,
        bad=lambda d: Call([d.array([2, 3])], [2, 2]),
        in_tensorflow=False,
    ),
]
