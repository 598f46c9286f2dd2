"""Gathers, scatters and masks. The references visit one index at a time."""

import numpy as np

from tests.cases import ANY, NUMBERS, REALS, Call, Case


def _zeros(shape, dtype):
    return np.full(shape, b"" if dtype.hasobject else 0, dtype)


def _spoiled(d, indices, limits):
    """The indices with one coordinate just outside its range, at either end."""
    indices, limits = indices.copy(), np.broadcast_to(limits, indices.shape)
    if indices.size:
        at = d.integer(0, indices.size - 1)
        indices.flat[at] = d.choice(limits.flat[at], -1)
    return indices


def _draw_gather(d):
    min_size = int(d.smooth)  # TensorFlow's gradient fails on some empty gathers.
    shape = list(d.shape(min_rank=1, max_rank=4, min_size=min_size))
    axis = d.integer(0, len(shape) - 1)
    batch_dims = d.choice(0, d.integer(0, axis))
    shape[axis] = max(shape[axis], 1)
    own = d.shape(max_rank=2, min_size=min_size)
    indices = d.indices((*shape[:batch_dims], *own), shape[axis])
    options = {"batch_dims": batch_dims} if batch_dims else {}
    if axis != batch_dims or d.flag():
        options["axis"] = d.setting(axis - len(shape) * d.flag())
        if batch_dims and own and d.rarely():
            options["batch_dims"] -= indices.ndim
    return Call(d.array(shape), indices, **options)


def _bad_gather(d):
    x = d.array(d.shape(min_rank=1, min_size=1))
    axis = d.axis(x.ndim)
    indices = d.indices(d.shape(max_rank=2, min_size=1), x.shape[axis])
    return Call(x, _spoiled(d, indices, x.shape[axis]), axis=axis)


def _gather(params, indices, axis=None, batch_dims=0):
    axis = int(batch_dims if axis is None else axis) % params.ndim
    batch_dims += indices.ndim * (batch_dims < 0)
    own = indices.shape[batch_dims:]
    out = np.empty((*params.shape[:axis], *own, *params.shape[axis + 1 :]), params.dtype)
    for before in np.ndindex(params.shape[:axis]):
        for at in np.ndindex(own):
            out[before + at] = params[(*before, indices[before[:batch_dims] + at])]
    return out


def _coordinates(d, shape, batch_dims=0, min_rank=0, min_depth=0, min_size=0):
    depth = d.integer(min_depth, len(shape) - batch_dims)
    own = d.shape(min_rank=min_rank, max_rank=2, min_size=min_size)
    limits = np.array(shape[batch_dims : batch_dims + depth], int)
    return d.indices((*shape[:batch_dims], *own, depth), limits), limits


def _with_policy(d, indices, limits):
    if d.rarely():
        return _spoiled(d, indices, limits), {"bad_indices_policy": "IGNORE"}
    return indices, {"bad_indices_policy": d.choice("ERROR", "DEFAULT")} if d.rarely() else {}


def _inside(index, shape):
    return all(0 <= i < size for i, size in zip(index, shape, strict=False))


def _draw_gather_nd(d):
    x = d.array(d.shape(min_rank=1, max_rank=4, min_size=1))
    batch_dims = d.choice(0, d.integer(0, x.ndim - 1))
    indices, options = _with_policy(d, *_coordinates(d, x.shape, batch_dims))
    return Call(x, indices, **options, **({"batch_dims": batch_dims} if batch_dims else {}))


def _bad_gather_nd(d):
    x = d.array(d.shape(min_rank=1, min_size=1))
    return Call(x, _spoiled(d, *_coordinates(d, x.shape, min_depth=1, min_size=1)))


def _gather_nd(params, indices, batch_dims=0, bad_indices_policy=""):
    slice_shape = params.shape[batch_dims + indices.shape[-1] :]
    out = _zeros(indices.shape[:-1] + slice_shape, params.dtype)
    for at in np.ndindex(indices.shape[:-1]):
        index = (*at[:batch_dims], *indices[at])
        if _inside(index, params.shape):
            out[at] = params[index]
    return out


def _scatter_parts(d, bad=False, **elements):
    shape = d.shape(min_rank=1, min_size=1)
    indices, limits = _coordinates(d, shape, min_rank=1, min_depth=1, min_size=int(bad))
    indices, options = (
        (_spoiled(d, indices, limits), {}) if bad else _with_policy(d, indices, limits)
    )
    return shape, indices, d.array(indices.shape[:-1] + shape[len(limits) :], **elements), options


def _draw_scatter_nd(d, bad=False):
    shape, indices, updates, options = _scatter_parts(d, bad)
    sizes = d.choice(list(shape), np.array(shape, indices.dtype))
    return Call(indices, updates, sizes, **options)


def _into_tensor(bad=False, **elements):
    def draw(d):
        shape, indices, updates, options = _scatter_parts(d, bad, **elements)
        return Call(d.array(shape, **elements), indices, updates, **options)

    return draw


def _draw_update(d):
    shape = d.shape(min_rank=1, min_size=1)
    indices, limits = _coordinates(d, shape, min_rank=1, min_depth=1)
    if d.smooth:  # TensorFlow gives a gradient to updates that a repeat overwrites.
        indices = d.rng.permutation(np.unique(indices.reshape(-1, len(limits)), axis=0))
    return Call(d.array(shape), indices, d.array(indices.shape[:-1] + shape[len(limits) :]))


def _scattered(combine):
    def reference(tensor, indices, updates, bad_indices_policy=""):
        out = tensor.copy()
        for at in np.ndindex(indices.shape[:-1]):
            index = (*indices[at], ...)
            if _inside(indices[at], out.shape):
                out[index] = combine(out[index], updates[(*at, ...)])
        return out

    return reference


def _scatter_nd(indices, updates, shape, bad_indices_policy=""):
    return _scattered(np.add)(_zeros(tuple(shape), updates.dtype), indices, updates)


def _draw_segment_sum(d):
    data, count = d.array(), d.size()
    ids = d.indices(data.shape[: d.integer(0, data.ndim)], count + 1) - 1
    return Call(data, np.asarray(ids), d.setting(count))


def _bad_segment_sum(d):
    data = d.array(d.shape(min_rank=1, min_size=1))
    return Call(data, np.arange(len(data)), d.choice(len(data) - 1, -1))


def _segment_sum(data, ids, count):
    out = np.zeros((int(count), *data.shape[ids.ndim :]), data.dtype)
    return _scattered(np.add)(out, ids[..., None], data)


def _draw_boolean_mask(d):
    x = d.array(d.shape(min_rank=1, max_rank=4))
    axis = d.choice(0, d.integer(0, x.ndim - 1))
    mask = d.array(x.shape[axis : d.integer(axis + 1, x.ndim)], "bool")
    return Call(x, mask, **({"axis": axis} if axis or d.flag() else {}))


def _bad_mask(d):
    x = d.array(d.shape(min_rank=1))
    return Call(x, d.array(d.choice((), (len(x) + 1,), (*x.shape, 1)), "bool"))


def _draw_mask_index(d):
    x = d.array(d.shape(min_rank=1))
    return Call(x, d.array(x.shape[: d.integer(1, x.ndim)], "bool"))


def _boolean_mask(tensor, mask, axis=0):
    return tensor[(*[slice(None)] * axis, mask)]


def _draw_choice(d):
    shape = d.shape()
    mask, x, y = (d.stretchable(shape) for _ in range(3))
    return Call(d.array(mask, "bool"), d.array(x), d.array(y))


def _draw_sequence_mask(d):
    lengths = d.array(d.shape(max_rank=2), low=-1, high=5, special=False)
    dtype = np.dtype(d.choice("bool", "float32", "int32"))
    return Call(lengths, **d.optional(maxlen=d.setting(d.integer(0, 6)), dtype=dtype))


def _sequence_mask(lengths, maxlen=None, dtype=bool):
    width = int(lengths.max(initial=0) if maxlen is None else maxlen)
    rows = [[place < length for place in range(width)] for length in lengths.flat]
    return np.array(rows, dtype).reshape(*lengths.shape, width)


def _scatter_case(how, combine, dtypes, tolerance, **elements):
    draw, bad = _into_tensor(**elements), _into_tensor(bad=True)
    name = f"tensor_scatter_nd_{how}"
    return Case(name, draw, _scattered(combine), dtypes, True, bad, tolerance=tolerance)


CASES = [
    Case("gather", _draw_gather, _gather, ANY, True, _bad_gather, tolerance=0),
    Case("gather_nd", _draw_gather_nd, _gather_nd, ANY, True, _bad_gather_nd, tolerance=0),
    Case(
        "scatter_nd",
        _draw_scatter_nd,
        _scatter_nd,
        ANY,
        gradient=True,
        bad=lambda d: _draw_scatter_nd(d, bad=True),
        tolerance=20,
    ),
    Case(
        "tensor_scatter_nd_update",
        _draw_update,
        _scattered(lambda old, new: new),
        ANY,
        gradient=True,
        bad=_into_tensor(bad=True),
        tolerance=0,
    ),
    _scatter_case("add", np.add, NUMBERS, 20),
    _scatter_case("sub", np.subtract, NUMBERS, 20),
    _scatter_case("max", lambda old, new: np.where(new > old, new, old), REALS, 0),
    _scatter_case("min", lambda old, new: np.where(new < old, new, old), REALS, 0),
    Case(
        "math.unsorted_segment_sum",
        _draw_segment_sum,
        _segment_sum,
        NUMBERS,
        gradient=True,
        bad=_bad_segment_sum,
        tolerance=20,
    ),
    Case("boolean_mask", _draw_boolean_mask, _boolean_mask, ANY, True, _bad_mask, tolerance=0),
    Case(
        "Tensor.__getitem__ mask",
        _draw_mask_index,
        _boolean_mask,
        gradient=True,
        bad=_bad_mask,
        function=lambda module, x, mask: x[mask],
        tolerance=0,
    ),
    Case("where choosing", _draw_choice, np.where, ANY, gradient=True, tolerance=0),
    Case(
        "where finding",
        lambda d: Call(d.array(d.shape(min_rank=1, max_rank=4), low=-1, high=1)),
        lambda x: np.argwhere(x).astype(np.int64),
        ("bool", *NUMBERS),
        bad=lambda d: Call(d.array(())),
    ),
    Case(
        "sequence_mask",
        _draw_sequence_mask,
        _sequence_mask,
        ("int32", "int64"),
        bad=lambda d: Call(d.array(), d.choice(-1, [2], np.array(True))),
    ),
]
