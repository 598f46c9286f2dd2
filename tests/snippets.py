"""Evaluating a one-line example with either library."""

import numpy as np

from tests.cases import ANY


def evaluated(snippet, module):
    """The value, or the error. ``tf`` is the library, and ``i``, ``f`` and ``m`` are small tensors."""
    c = module.constant
    names = {"tf": module, "np": np, "c": c, "i": c([1, 2, 3]), "f": c([0.5, 1.5, 2.5])}
    names["m"] = c([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    names["dtypes"] = [module.as_dtype(np.dtype(name)) for name in ANY]
    try:
        return eval(snippet, names)
    except Exception as error:
        return error
