"""Whole functions, each written once against ``m``: what the libraries have in common."""

from itertools import pairwise

import numpy as np

PROGRAMS = {}


def program(title, *inputs):
    """An input is a shape, for standard normal floats, or a function of a random generator."""

    def register(function):
        def arrays():
            rng = np.random.default_rng(0)
            made = (each(rng) if callable(each) else rng.normal(size=each) for each in inputs)
            return [np.asarray(x, "f" if x.dtype.kind == "f" else "i") for x in made]

        PROGRAMS[function.__name__] = (title, function, arrays)
        return function

    return register


def positive(*shape):
    return lambda rng: rng.random(shape) + 0.1


def weights(*shape):
    return lambda rng: rng.normal(size=shape) / shape[0] ** 0.5


def classes(count, *shape):
    return lambda rng: rng.integers(0, count, shape)


@program("GELU by tanh, 6 million", (2000, 3000))
def gelu(m, x):
    return 0.5 * x * (1 + m.tanh(0.7978845608 * (x + 0.044715 * x**3)))


@program("Softmax written out, 6,000 x 1,000", (6000, 1000))
def softmax(m, x):
    powers = m.exp(x - m.max(x, -1))
    return powers / m.sum(powers, -1)


@program("Layer norm written out, 8,000 x 768", (8000, 768), (768,), (768,))
def layer_norm(m, x, scale, shift):
    centred = x - m.mean(x, -1)
    return centred / m.sqrt(m.mean(centred * centred, -1) + 1e-5) * scale + shift


@program("An Adam update, 3 million", *[(3_000_000,)] * 3, positive(3_000_000))
def adam(m, w, grad, mean, square):
    mean, square = 0.9 * mean + 0.1 * grad, 0.999 * square + 0.001 * grad * grad
    return w - 0.001 * mean / (m.sqrt(square) + 1e-8), mean, square


@program("A five-point stencil, 2,000 x 2,000", (2000, 2000))
def stencil(m, u):
    return u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1]


def _descend(m, x, labels, parameters):
    def loss(*parameters):
        hidden = x
        for w, b in zip(parameters[:-2:2], parameters[1:-2:2], strict=True):
            hidden = m.relu(hidden @ w + b)
        return m.cross_entropy(hidden @ parameters[-2] + parameters[-1], labels)

    return [p - 0.1 * g for p, g in zip(parameters, m.gradients(loss, parameters), strict=True)]


def _network(batch, *sizes):
    layers = [(weights(a, b), (b,)) for a, b in pairwise(sizes)]
    return (batch, sizes[0]), classes(sizes[-1], batch), *(x for pair in layers for x in pair)


@program("A two-layer training step, batch of 32", *_network(32, 20, 64, 10))
def training_step(m, x, labels, *parameters):
    return _descend(m, x, labels, parameters)


@program("A three-layer step, 128 x 784 to 256 to 10", *_network(128, 784, 256, 256, 10))
def larger_network(m, x, labels, *parameters):
    return _descend(m, x, labels, parameters)


@program("Nearest distances, 2,000 x 2,000 points in 3-D", (2000, 3), (2000, 3))
def nearest(m, a, b):
    apart = a[:, None, :] - b[None, :, :]
    return m.min(m.sum(apart * apart, 2), 1)


@program("A kernel density, 3,000 x 3,000", (3000,), (3000,))
def density(m, x, centres):
    return m.mean(m.exp(-0.5 * (x[:, None] - centres) ** 2), 1)


@program("Masked attention, 16 x 256 x 64", *[(16, 256, 64)] * 3, (16, 1, 256))
def attention(m, q, k, v, mask):
    return softmax(m, m.where(mask > -1, q @ m.swap(k) * 0.125, -1e9)) @ v


@program("Batch norm, 50,000 x 64", (50_000, 64), (64,))
def batch_norm(m, x, scale):
    centred = x - m.mean(x, 0)
    return m.relu(centred / m.sqrt(m.mean(centred * centred, 0) + 1e-5) * scale)


@program("Log-sum-exp of short rows, 400,000 x 10", (400_000, 10))
def short_rows(m, x):
    peak = m.max(x, 1)
    return x - peak - m.log(m.sum(m.exp(x - peak), 1))


@program("A logistic loss and its gradient, 4 million", (4_000_000,), positive(4_000_000))
def logistic(m, z, y):
    return m.gradients(lambda z: m.mean(m.log(1 + m.exp(z)) - y * z, 0)[0], [z])


@program("Rotary positions, 32 x 512 x 128", (32, 512, 128), (512, 64), (512, 64))
def rotary(m, x, cos, sin):
    a, b = x[..., :64], x[..., 64:]
    return m.concat([a * cos - b * sin, a * sin + b * cos], -1)


@program("An LSTM cell, 256 x 256", (256, 256), (256, 256), weights(256, 1024), (1024,))
def lstm_cell(m, h, c, w, b):
    gates = h @ w + b
    i, f, g, o = (gates[:, 256 * n : 256 * (n + 1)] for n in range(4))
    c = m.sigmoid(f) * c + m.sigmoid(i) * m.tanh(g)
    return m.sigmoid(o) * m.tanh(c), c


@program("Normalising colours, 16 x 256 x 256 x 3", (16, 256, 256, 3), (3,), positive(3))
def colours(m, x, mean, spread):
    return m.sum(m.relu((x - mean) / spread), 3)


@program("Twenty cubic steps, 1 million", lambda rng: rng.random(1_000_000))
def cubic(m, x):
    for _ in range(20):
        x = x - 0.01 * x * x * x
    return x


@program("Thirty leapfrog steps of 8 bodies", (8, 3), (8, 3))
def leapfrog(m, x, v):
    for _ in range(30):
        v = v - 0.01 * x / (1 + m.sum(x * x, 1))
        x = x + 0.01 * v
    return x, v


@program("A while loop of 1,000 turns, 16 values", positive(16))
def while_loop(m, x):
    return m.repeat(1000, lambda y: y - 0.001 * (y * y - x), x)
