"""Repeating, shifting and strided slices, and the ops that work on shapes."""

import numpy as np

from tests.cases import ANY, Call, Case

INDICES = ("int32", "int64")


def _repeat(d):
    x = d.array()
    axis = d.choice(None, d.axis(x.ndim)) if x.ndim else None
    count = x.size if axis is None else x.shape[axis]
    counts = d.choice(d.integer(0, 3), [d.integer(0, 3)], d.indices([count], 4))
    return Call(x, counts if isinstance(counts, np.ndarray) else d.setting(counts), axis)


def _meshgrid(d):
    vectors = [d.array(d.shape(max_rank=d.choice(1, 1, 2))) for _ in range(d.integer(1, 3))]
    return Call(*vectors, **d.optional(indexing=d.choice("ij", "xy")))


def _roll(d):
    x = d.array(d.shape(min_rank=1))
    if d.flag():
        return Call(x, d.setting(d.integer(-7, 7)), d.setting(d.axis(x.ndim)))
    axes = [d.axis(x.ndim) for _ in range(d.integer(1, 3))]
    return Call(x, d.setting([d.integer(-7, 7) for _ in axes]), d.setting(axes))


def _rolled(x, shift, axis):
    return np.roll(x, np.ravel(shift).tolist(), np.ravel(axis).tolist())


def _bad_roll(d):
    x = d.array((2, 3))
    return d.choice(Call(x, 1, 2), Call(x, [1, 1], [0]), Call(x, 1, [0]), Call(d.array(()), 1, 0))


def _sequences(d):
    x = d.array(d.shape(min_rank=2))
    seq_axis, batch_axis = d.rng.permutation(x.ndim)[:2].tolist()
    return Call(x, d.indices([x.shape[batch_axis]], x.shape[seq_axis] + 1), seq_axis, batch_axis)


def _reversed(x, lengths, seq_axis, batch_axis):
    out = x.copy()
    for item, length in zip(np.moveaxis(out, (batch_axis, seq_axis), (0, 1)), lengths, strict=True):
        item[:length] = item[:length][::-1].copy()
    return out


def _bad_sequences(d):
    lengths, axes = d.choice(([4, 1], 1), ([-1, 1], 1), ([1], 1), ([1, 1], 0), ([1, 1], 2))
    return Call(d.array((2, 3)), np.array(lengths), axes, 0)


def _strided(d):
    x, rows = d.array(d.shape(min_rank=1)), []
    masks = dict.fromkeys(("begin", "end", "ellipsis", "new_axis", "shrink_axis"), 0)

    def add(row, *flags):
        for flag in flags:
            masks[flag] |= 1 << len(rows)
        rows.append(row)

    sizes = x.shape[: d.integer(1, x.ndim)]
    if d.rarely():
        add((0, 0, 1), "ellipsis")
        sizes = x.shape[-len(sizes) :]
    for size in sizes:
        if d.rarely():
            add((0, 0, 1), "new_axis")
        if size and d.rarely():
            add((d.integer(-size, size - 1), 0, 1), "shrink_axis")
        else:
            row = d.integer(-5, 5), d.integer(-5, 5), d.choice(1, 2, -1, -2)
            add(row, *(flag for flag in ("begin", "end") if d.flag()))
    dtype = d.choice(None, *INDICES)
    vectors = [np.array(each, dtype) if dtype else list(each) for each in zip(*rows, strict=True)]
    given = 2 if all(row[2] == 1 for row in rows) else 3
    return Call(x, *vectors[:given], **{f"{name}_mask": mask for name, mask in masks.items()})


def _sliced(x, begin, end, strides=None, **masks):
    def item(i):
        has = {name.removesuffix("_mask") for name, mask in masks.items() if mask >> i & 1}
        if has & {"ellipsis", "new_axis", "shrink_axis"}:
            return ... if "ellipsis" in has else None if "new_axis" in has else begin[i]
        start, stop = None if "begin" in has else begin[i], None if "end" in has else end[i]
        return slice(start, stop, 1 if strides is None else strides[i])

    return np.array(x[tuple(map(item, range(len(begin))))], x.dtype)


def _bad_strided(d):
    return Call(d.array((3,)), *d.choice(([0], [1, 2]), ([0], [2], [0]), ([0, 0], [1, 1]), (0, 2)))


def _unravel(d):
    dims = d.shape(min_rank=1, min_size=1)
    indices = d.indices(d.choice((d.size(1),), ()), np.prod(dims), d.dtype)
    return Call(indices, d.choice(list(dims), np.array(dims, d.dtype)))


def _bad_unravel(d):
    indices, dims = d.choice(([6], [2, 3]), ([-1], [2, 3]), ([0], [0, 3]), ([[1]], [3]), ([0], 3))
    return Call(np.array(indices, d.dtype), dims)


def _two_shapes(d):
    shape = d.shape()
    return Call(*(np.array(d.stretchable(shape), d.dtype) for _ in range(2)))


def _broadcast(x, y):
    return np.array(np.broadcast_shapes(x, y), x.dtype)


def _broadcast_static(module, x, y):
    shape = module.broadcast_static_shape(module.TensorShape(x), module.TensorShape(y))
    return module.constant(shape.as_list(), module.int64)


def _ensure(d):
    x = d.array()
    return Call(x, d.choice([d.choice(size, None) for size in x.shape], None))


def _images(in_depth):
    def draw(d):
        side, form = d.choice(2, 3), d.choice("NHWC", "NHWC", "NCHW")
        n, h, w, c = d.size(), d.integer(1, 2), d.integer(1, 2), d.integer(1, 2)
        shape = (n, h, w, c * side**2) if in_depth else (n, h * side, w * side, c)
        return Call(d.array([shape["NHWC".index(letter)] for letter in form]), side, form)

    return draw


def _in_either_format(move):
    def reference(x, side, form):
        if form == "NHWC":
            return move(x, side)
        return move(x.transpose(0, 2, 3, 1), side).transpose(0, 3, 1, 2)

    return reference


def _to_depth(x, side):
    return np.concatenate([x[:, i::side, j::side] for i, j in np.ndindex(side, side)], 3)


def _to_space(x, side):
    n, h, w, c = x.shape
    out = np.empty((n, h * side, w * side, c // side**2), x.dtype)
    for (i, j), part in zip(np.ndindex(side, side), np.split(x, side**2, 3), strict=True):
        out[:, i::side, j::side] = part
    return out


def _bad_images(d):
    shape, side = d.choice(((1, 3, 2, 3), 2), ((2, 2, 4), 2), ((1, 2, 2, 4), 1))
    return Call(d.array(shape), side)


def _move(name, draw, reference, bad=None):
    return Case(name, draw, reference, ANY, gradient=True, bad=bad, tolerance=0)


CASES = [
    _move("repeat", _repeat, np.repeat, lambda d: Call(d.array((2,)), d.choice(-1, [1, -1]))),
    _move("meshgrid", _meshgrid, lambda *args, **kwargs: list(np.meshgrid(*args, **kwargs))),
    _move("roll", _roll, _rolled, _bad_roll),
    _move("reverse_sequence", _sequences, _reversed, _bad_sequences),
    _move("strided_slice", _strided, _sliced, _bad_strided),
    _move(
        "ensure_shape",
        _ensure,
        lambda x, shape: x,
        lambda d: Call(d.array((2, 3)), d.choice([2, 4], [None])),
    ),
    _move("nn.space_to_depth", _images(False), _in_either_format(_to_depth), _bad_images),
    _move("nn.depth_to_space", _images(True), _in_either_format(_to_space), _bad_images),
    Case(
        "unravel_index",
        _unravel,
        lambda indices, dims: np.array(np.unravel_index(indices, dims), indices.dtype),
        INDICES,
        bad=_bad_unravel,
    ),
    Case(
        "broadcast_dynamic_shape",
        _two_shapes,
        _broadcast,
        INDICES,
        bad=lambda d: Call(d.choice([2], 3), [3]),
    ),
    Case(
        "broadcast_static_shape",
        lambda d: Call(*(shape.tolist() for shape in _two_shapes(d).args)),
        lambda x, y: _broadcast(np.array(x, np.int64), y),
        ("int32",),
        function=_broadcast_static,
    ),
]
