"""Convolution, pooling and patches. The references cut each window out of a padded copy."""

import numpy as np

from tests.cases import ANY, FLOATS, REALS, Call, Case

CONVOLVED = (*FLOATS, "int32")


def _each_axis(value, count, first=False):
    values = np.ravel(1 if value is None else value).tolist()
    if len(values) == count + 2:
        return values[2:] if first else values[1:-1]
    return values * (count // len(values))


def _windows(x, window, strides, dilations, padding, fill=0):
    """(batch, *places, *window, channels) for ``x`` with its channels last."""
    picks, pads, count = [], [], len(window)
    for axis, side in enumerate(x.shape[1:-1]):
        span, stride = (window[axis] - 1) * dilations[axis] + 1, strides[axis]
        total = max((-(-side // stride) - 1) * stride + span - side, 0) if side else 0
        named = {"VALID": (0, 0), "SAME": (total // 2, total - total // 2)}
        pads.append(named[padding] if isinstance(padding, str) else padding[axis + 1])
        starts = np.arange(0, side + sum(pads[-1]) - span + 1, stride)
        shape = np.ones(2 * count, int)
        shape[[axis, count + axis]] = len(starts), window[axis]
        picks.append((starts[:, None] + np.arange(0, span, dilations[axis])).reshape(shape))
    return np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=fill)[:, *picks]


def _last(x, padding, data_format):
    first = (data_format or "").startswith("NC")
    if first and not isinstance(padding, str):
        padding = [padding[axis] for axis in (0, 2, 3, 1)]
    return np.moveaxis(x, 1, -1) if first else x, padding, first


def _wide(x):
    return x.astype(np.float64 if x.dtype.kind == "f" else np.int64)


def convolved(x, filters, strides, padding, data_format=None, dilations=None):
    count, (images, padding, first) = filters.ndim - 2, _last(x, padding, data_format)
    sliding = (_each_axis(each, count, first) for each in (strides, dilations))
    windows = _windows(_wide(images), filters.shape[:count], *sliding, padding)
    out = np.tensordot(windows, _wide(filters), count + 1).astype(x.dtype)
    return np.moveaxis(out, -1, 1) if first else out


def transposed(y, filters, output_shape, strides, padding="SAME", data_format=None, dilations=None):
    """Each cell's filter is added at the offsets that its window was cut from."""
    numbers = np.arange(np.prod(output_shape)).reshape(np.ravel(output_shape))
    (places, padding, first), cells = _last(numbers, padding, data_format), _wide(y)
    sliding = (_each_axis(each, 2, first) for each in (strides, dilations))
    offsets = _windows(places, filters.shape[:2], *sliding, padding, fill=-1)
    stamps = np.tensordot(np.moveaxis(cells, 1, -1) if first else cells, _wide(filters), (3, 3))
    totals = np.zeros(numbers.size + 1, cells.dtype)
    np.add.at(totals, offsets, stamps)
    return totals[:-1].reshape(numbers.shape).astype(y.dtype)


def _pooled(combine):
    def pooled(x, ksize, strides, padding, data_format=None):
        count, (images, padding, first) = x.ndim - 2, _last(x, padding, data_format)
        sliding = *(_each_axis(each, count, first) for each in (ksize, strides)), [1] * count
        values, inside = (_windows(a, *sliding, padding) for a in (images, np.ones_like(images)))
        out = combine(values, tuple(range(count + 1, 2 * count + 1)), inside == 1).astype(x.dtype)
        return np.moveaxis(out, -1, 1) if first else out

    return pooled


def _largest(values, axes, inside):
    lowest = -np.inf if values.dtype.kind == "f" else np.iinfo(values.dtype).min
    return values.max(axes, where=inside, initial=lowest)


largest = _pooled(_largest)
mean = _pooled(lambda values, axes, inside: _wide(values).sum(axes) / inside.sum(axes))


def patches(images, sizes, strides, rates, padding):
    fill = np.array(b"", object) if images.dtype == object else 0
    windows = _windows(images, sizes[1:3], strides[1:3], rates[1:3], padding, fill)
    return windows.reshape(*windows.shape[:3], np.prod(windows.shape[3:]))


def _ordered(items, first):
    return [items[0], items[-1], *items[1:-1]] if first else list(items)


def _spelt(d, values, first):
    """In one of the ways that a number for each axis may be written."""
    return d.choice(_ordered([1, *values, 1], first), values, *values[: len(set(values)) == 1])


class _Sliding:
    """An input's shape, and windows that fit it."""

    def __init__(self, d, count, explicit=False, dilated=False):
        self.first = d.rarely() and not d.smooth  # TensorFlow's gradients refuse these on a CPU.
        self.window, strides = ([d.integer(1, 3) for _ in range(count)] for _ in "ws")
        dilations = [d.choice(1, 1, 2) if dilated else 1 for _ in range(count)]
        self.pairs = strides, dilations
        self.strides, self.dilations = (_spelt(d, each, self.first) for each in self.pairs)
        pads = [[d.integer(0, size - 1), d.integer(0, size - 1)] for size in self.window]
        listed = [_ordered([[0, 0], *pads, [0, 0]], self.first)] * explicit
        self.padding = d.choice("SAME", "VALID", *listed)
        spans = [(size - 1) * gap + 1 for size, gap in zip(self.window, dilations, strict=True)]
        shortest = [1] * count if self.padding == "SAME" else spans
        sides = [side + d.integer(0, 3 if count < 3 else 1) for side in shortest]
        self.channels = d.choice(2, 1, 3)
        self.shape = _ordered(
            [d.choice(1, 2, 1, 2, int(d.smooth)), *sides, self.channels], self.first
        )
        self.format = "".join(_ordered(["N", *"DHW"[-count:], "C"], self.first))


def _draw_convolution(d, count=2, dilated=False):
    s = _Sliding(d, count, explicit=count == 2, dilated=dilated or not d.smooth)
    x = d.array(s.shape, low=-2, high=2, special=False)
    filters = d.array([*s.window, s.channels, d.choice(2, 1, 3)], low=-1, high=1, special=False)
    return Call(x, filters, s.strides, s.padding, s.format, s.dilations)


def _draw_transposed(d):
    call = _draw_convolution(d)
    x, filters, *others = call.args
    y = d.array(convolved(*call.args).shape, low=-2, high=2, special=False)
    sizes = d.choice(list(x.shape), np.array(x.shape, np.int32))
    return Call(y, filters, sizes, *others)


def _bad_convolution(d):
    filters = d.choice((3, 3, 4, 2), (3, 3, 3), (7, 1, 3, 2), (0, 1, 3, 2))
    return Call(d.array((1, 4, 4, 3)), d.array(filters), 1, "VALID")


def _bad_transposed(d):
    sizes = d.choice([1, 6, 6, 3], [2, 4, 4, 3], [1, 4, 4, 2], [-1, 4, 4, 3])
    return Call(d.array((1, 2, 2, 2)), d.array((3, 3, 3, 2)), sizes, 2)


def _draw_pool(counts, explicit):
    def draw(d):
        count = d.choice(*counts)
        s = _Sliding(d, count, explicit and count == 2)
        x = d.array(s.shape, special=False)
        return Call(x, _spelt(d, s.window, s.first), s.strides, s.padding, s.format)

    return draw


def _bad_pool(d):
    window, strides, padding = d.choice((7, 1, "VALID"), (2, 0, "SAME"), (2, 2, "same"))
    return Call(d.array((1, 4, 4, 3)), window, strides, padding)


def _draw_patches(d):
    s = _Sliding(d, 2, dilated=True)
    images = d.array(np.array(s.shape)[[0, 2, 3, 1]] if s.first else s.shape)
    return Call(images, *([1, *each, 1] for each in (s.window, *s.pairs)), s.padding)


def _bad_patches(d):
    shape, sizes = d.choice(((4, 4, 3), [1, 2, 2, 1]), ((1, 4, 4, 3), [1, 7, 7, 1]))
    return Call(d.array(shape), sizes, [1] * 4, [1] * 4, "VALID")


def _gradient_case(name, draw):
    """So that the kernels of gradients, too, meet every check on plain, tuned and GPU kernels."""

    def gradients(module, *arguments):
        inputs = [each for each in arguments if module.is_tensor(each) and each.dtype.is_floating]
        with module.GradientTape() as tape:
            tape.watch(inputs)
            out = getattr(module.nn, name)(*arguments)
        return tape.gradient(out, inputs, out, unconnected_gradients="zero") if inputs else out

    alone = {"in_tensorflow": False, "in_graph": False}
    return Case(
        f"nn.{name} gradients", draw, None, FLOATS, function=gradients, tolerance=20, **alone
    )


CASES = [
    Case("nn.conv2d", _draw_convolution, convolved, CONVOLVED, True, _bad_convolution, tolerance=4),
    Case(
        "nn.conv2d dilated",
        lambda d: _draw_convolution(d, dilated=True),
        convolved,
        FLOATS[:2],
        gradient=True,
        tolerance=4,
        in_tensorflow=False,  # On a CPU it has no gradient for these.
    ),
    Case("nn.conv1d", lambda d: _draw_convolution(d, 1), convolved, CONVOLVED, True, tolerance=4),
    Case(
        "nn.conv2d_transpose",
        _draw_transposed,
        transposed,
        CONVOLVED,
        gradient=True,
        bad=_bad_transposed,
        tolerance=4,
    ),
    *(
        Case(name, _draw_pool(counts, True), largest, REALS, True, _bad_pool, tolerance=0)
        for name, counts in [("nn.max_pool", (2, 1, 3)), ("nn.max_pool2d", (2,))]
    ),
    *(
        Case(name, _draw_pool(counts, False), mean, FLOATS, True, _bad_pool, tolerance=2)
        for name, counts in [("nn.avg_pool", (2, 1, 3)), ("nn.avg_pool2d", (2,))]
    ),
    Case("image.extract_patches", _draw_patches, patches, ANY, True, _bad_patches, tolerance=0),
    _gradient_case("conv2d", _draw_convolution),
    _gradient_case("max_pool2d", _draw_pool((2,), True)),
    _gradient_case("avg_pool2d", _draw_pool((2,), False)),
]
