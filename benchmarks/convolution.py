"""Time convolution and pooling, forward and backward, beside PyTorch in each of its memory formats."""

import argparse
from functools import partial

import numpy as np

import tensorlab as tl
from benchmarks import measure
from benchmarks.peers import torch

TARGET = 2  # The most that a convolution's time may be, over PyTorch's.
# The batch, the side of an image, channels in and out, the side of a filter, and the stride.
CONVOLUTIONS = [
    (64, 28, 32, 64, 3, 1),
    (64, 28, 1, 32, 5, 1),
    (64, 14, 32, 64, 5, 1),
    (64, 28, 32, 64, 3, 2),
    (16, 64, 3, 16, 3, 1),
    (16, 14, 256, 256, 3, 1),
    (64, 28, 64, 64, 1, 1),
]


def _ours(function, arrays, grad):
    inputs, grad = [tl.constant(each) for each in arrays], tl.constant(grad)

    def step():
        with tl.GradientTape() as tape:
            tape.watch(inputs)
            out = function(*inputs)
        return [out, *tape.gradient(out, inputs, grad)]

    return step


def _theirs(function, arrays, grad, memory_format):
    """Its results come back as views with our order of axes, which cost nothing."""
    orders = [(0, 3, 1, 2), (0, 3, 1, 2), (3, 2, 0, 1)]
    grad, *inputs = (
        torch.tensor(each).permute(order).clone(memory_format=memory_format)
        for each, order in zip([grad, *arrays], orders, strict=False)
    )
    inputs = [each.requires_grad_() for each in inputs]
    undoing = [np.argsort(order).tolist() for order in orders]

    def step():
        out = function(*inputs)
        results = [out.detach(), *torch.autograd.grad(out, inputs, grad)]
        return [each.permute(order) for each, order in zip(results, undoing, strict=False)]

    return step


def race(ours, theirs, *shapes):
    """Both give the result, and then the gradient of each input."""
    rng = np.random.default_rng(0)
    arrays = [rng.standard_normal(shape, np.float32) for shape in shapes]
    grad = rng.standard_normal(ours(*arrays).shape.as_list(), np.float32)
    step = _ours(ours, arrays, grad)
    expected = [each.numpy() for each in step()]

    def check(results):
        for result, wanted in zip(results, expected, strict=True):
            np.testing.assert_allclose(result, wanted, 1e-3, 1e-3 * abs(wanted).mean())

    formats = {"channels last": torch.channels_last, "channels first": torch.contiguous_format}
    peers = {name: _theirs(theirs, arrays, grad, each) for name, each in formats.items()}
    return measure.Race(step, peers, check, traffic=sum(each.nbytes for each in expected))


def races():
    functional = torch.nn.functional
    for batch, side, taken, made, window, stride in CONVOLUTIONS:
        padding = [[0, 0], *[[window // 2] * 2] * 2, [0, 0]]
        yield (
            f"{window} x {window}, stride {stride}, {taken} to {made}, {batch} of {side} x {side}",
            race(
                partial(tl.nn.conv2d, strides=stride, padding=padding),
                partial(functional.conv2d, stride=stride, padding=window // 2),
                (batch, side, side, taken),
                (window, window, taken, made),
            ),
        )
    for name in ("max_pool2d", "avg_pool2d"):
        ours = partial(getattr(tl.nn, name), ksize=2, strides=2, padding="VALID")
        theirs = partial(getattr(functional, name), kernel_size=2)
        yield f"{name}, 2 x 2, 64 channels, 64 of 28 x 28", race(ours, theirs, (64, 28, 28, 64))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    if torch is None:
        parser.error("PyTorch is not installed here. Use the environment that `make bench` makes.")
    print(f"Forward and backward. The target for a convolution is a ratio of at most {TARGET}.\n")
    print("| Work | tensorlab | PyTorch | Its format | Ours over its time | Scratch |")
    print("| --- " * 6 + "|")
    for label, each in races():
        outcome = measure.run(each, rounds)
        ours, theirs = (1000 * outcome.seconds[name] for name in (measure.OURS, outcome.rival))
        scratch = max(outcome.peak - outcome.traffic, 0) / 1e6
        print(
            f"| {label} | {ours:.1f} ms | {theirs:.1f} ms | {outcome.rival} "
            f"| {ours / theirs:.2f} | {scratch:.1f} MB |"
        )


if __name__ == "__main__":
    main()
