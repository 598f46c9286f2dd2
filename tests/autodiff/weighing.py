"""Turning any case's result into one number to differentiate, in any module."""

import numpy as np

from tests.cases import leaves


def inexact(arrays):
    """The positions of the inputs that can have a gradient."""
    return [i for i, array in enumerate(arrays) if array.dtype.kind in "fc"]


def noise(shape, dtype, seed):
    real, imaginary = np.random.default_rng(seed).uniform(0.5, 1.5, (2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def float_leaves(result):
    return [each for each in leaves(result) if each.dtype.is_floating or each.dtype.is_complex]


def weights_for(outputs):
    """A different weight for each element, so that a gradient in the wrong place shows."""
    return [noise(each.shape, each.dtype.as_numpy_dtype, i) for i, each in enumerate(outputs)]


def tape_gradients(module, case, call):
    """The weighted gradient for each inexact input, zeros if unconnected; and the weights."""
    tensors = [module.constant(a, module.as_dtype(a.dtype)) for a in call.arrays]
    sources = [tensors[i] for i in inexact(call.arrays)]
    with module.GradientTape() as tape:
        tape.watch(sources)
        outputs = float_leaves(case.run(module, call, tensors))
    weights = weights_for(outputs)
    seeds = [module.constant(each) for each in weights]
    grads = tape.gradient(outputs, sources, seeds, unconnected_gradients="zero")
    return [module.convert_to_tensor(grad) for grad in grads], weights
