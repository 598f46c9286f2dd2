"""Constants, fills, sequences and casts."""

import math

import numpy as np

from tests.cases import ANY, BOOL, INEXACT, NUMBERS, Call, Case

COUNTING = ("int32", "float32", "int64", "float64")


def _full(shape, number, dtype):
    value = b"" if np.dtype(dtype).kind == "O" else number
    return np.full(np.asarray(shape, int), value, dtype)


def _draw_filled(d):
    return Call(d.setting(list(d.shape())), **d.optional(dtype=d.dtype))


def _draw_like(d):
    return Call(d.array(), **d.optional(dtype=np.dtype(d.choice("float32", "int64", "bool"))))


def _like(number):
    return lambda x, dtype=None: _full(x.shape, number, dtype or x.dtype)


def _negative_size(d):
    return Call([2, -d.integer(1, 3)])


def _python_values(d):
    """Nested lists, with no empty axis to hide the axes after it."""
    return d.array(d.shape(min_size=1), special=d.dtype.kind == "f").tolist()


def _draw_constant(d):
    values, options = _python_values(d), d.optional(dtype=d.dtype)
    if d.flag():
        shape = d.shape() if np.ndim(values) == 0 else np.shape(values)[::-1]
        options["shape"] = list(shape)
    return Call(values, **options)


def _constant(value, dtype=None, shape=None, dtype_hint=None):
    if isinstance(value, np.ndarray):
        return value
    boxed = np.array(value, object)
    default = {bool: "bool", int: "int32", float: "float32", complex: "complex128", bytes: object}
    array = boxed.astype(dtype or dtype_hint or default[type(boxed.flat[0])])
    return array if shape is None else np.resize(array, shape)


def _draw_convert(d):
    value = d.array() if d.rarely() else _python_values(d)
    return Call(value, **d.optional(dtype=d.dtype, dtype_hint=d.dtype))


def _draw_cast(d):
    to = np.dtype(d.choice(*(("float64",) if d.smooth else ("int32", "bool", *NUMBERS))))
    # What a float out of range becomes is tensorlab's own rule, tested apart.
    to_integer = d.dtype.kind in "fc" and to.kind in "iu"
    return Call(d.array(low=0 if to_integer and to.kind == "u" else -4, special=not to_integer), to)


def _cast(x, dtype):
    return np.asarray(x.real if dtype.kind != "c" else x).astype(dtype)


def _draw_range(d):
    step = d.choice(1, 2, 3) if d.dtype.kind == "i" else d.choice(0.5, 0.1, 0.3, 1.0, 0.7)
    start, sign = d.integer(-3, 3), d.choice(1, -1)
    ends = [start, start + sign * d.integer(0, 6), sign * step]
    ends = d.choice(ends, [abs(ends[1])], sorted(ends[:2]))
    if d.flag():
        return Call(*(np.array(end, d.dtype) for end in ends))
    return Call(*ends, **d.optional(dtype=d.dtype))


def _range(*ends, dtype=None):
    if isinstance(ends[0], np.ndarray):
        dtype = ends[0].dtype
    dtype = dtype or ("float32" if float in map(type, ends) else "int32")
    start, limit, delta = np.array([*([0, *ends] if len(ends) == 1 else ends), 1][:3], dtype)
    count = math.ceil(abs((limit - start) / delta))
    return np.array([start + i * delta for i in range(count)], dtype)


def _draw_linspace(d):
    shape = d.shape(max_rank=2)
    start, stop = (d.array(each, special=False) for each in (shape, d.stretchable(shape)))
    return Call(start, stop, d.setting(d.integer(1, 6)), **d.optional(axis=d.axis(len(shape) + 1)))


def _linspace(start, stop, num, axis=0):
    dtype = np.float64 if start.dtype.kind == "i" else start.dtype
    return np.linspace(start, stop, int(num), axis=axis).astype(dtype)


def _draw_eye(d):
    options = d.optional(
        num_columns=d.setting(d.size()), batch_shape=list(d.shape(max_rank=2)), dtype=d.dtype
    )
    return Call(d.setting(d.size()), **options)


def _eye(num_rows, num_columns=None, batch_shape=(), dtype="float32"):
    matrix = np.eye(int(num_rows), None if num_columns is None else int(num_columns), dtype=dtype)
    return np.broadcast_to(matrix, (*batch_shape, *matrix.shape))


def _draw_one_hot(d):
    indices = d.array(dtype=d.choice("int32", "int64", "uint8"), low=-1, special=False)
    options = d.optional(axis=d.integer(-1, indices.ndim), dtype=d.dtype)
    if d.dtype.kind in "Ob" or d.flag():
        options.update(on_value=d.array(()), off_value=d.array(()))
    return Call(indices, d.choice(d.size(), np.array(d.size(), "int32")), **options)


def _one_hot(indices, depth, on_value=None, off_value=None, axis=-1, dtype="float32"):
    if on_value is None:
        on_value, off_value = np.ones((), dtype), np.zeros((), dtype)
    return np.moveaxis(
        np.where(indices[..., None] == np.arange(depth), on_value, off_value), -1, axis
    )


def _one(d):
    return Call(d.array())


CASES = [
    Case(
        "constant",
        _draw_constant,
        _constant,
        bad=lambda d: d.choice(Call([[1], [1, 2]]), Call([1, 2, 3], shape=[2])),
    ),
    Case(
        "convert_to_tensor", _draw_convert, _constant, bad=lambda d: Call([1.5], np.dtype("int32"))
    ),
    Case(
        "zeros",
        _draw_filled,
        lambda shape, dtype="float32": _full(shape, 0, dtype),
        bad=_negative_size,
    ),
    Case(
        "ones",
        _draw_filled,
        lambda shape, dtype="float32": _full(shape, 1, dtype),
        NUMBERS + BOOL,
        bad=_negative_size,
    ),
    Case("zeros_like", _draw_like, _like(0), ANY),
    Case("ones_like", _draw_like, _like(1), NUMBERS + BOOL),
    Case(
        "fill",
        lambda d: Call(d.setting(list(d.shape())), d.array(())),
        lambda dims, value: np.broadcast_to(value, np.asarray(dims, int)),
        gradient=True,
        bad=lambda d: Call([2], d.array([2])),
    ),
    Case("cast", _draw_cast, _cast, NUMBERS + BOOL, gradient=True),
    Case("identity", _one, lambda x: x, gradient=True),
    Case("stop_gradient", _one, lambda x: x),
    Case("range", _draw_range, _range, COUNTING, bad=lambda d: Call(0, 5, d.choice(0, -1))),
    Case(
        "linspace",
        _draw_linspace,
        _linspace,
        (*INEXACT, "int32", "int64"),
        gradient=True,
        tolerance=4,
    ),
    Case("eye", _draw_eye, _eye, NUMBERS + BOOL, bad=lambda d: Call(-1)),
    Case("one_hot", _draw_one_hot, _one_hot, bad=lambda d: Call([0, 1], -1)),
]
