"""A straight way from ``x + y`` to its kernel, for two small tensors of one shape and dtype.

On a few elements the time is all Python's, and the calls from the operator through ``apply``, the
rule and the launcher are half of it. Whatever could make those calls matter takes the long way.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from tensorlab._core.context import HOST, context
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.errors import USER_ERRORS, OpError, for_the_user
from tensorlab._core.op import Op
from tensorlab._core.operand import OPERATORS
from tensorlab._core.tensor import Tensor, wrap
from tensorlab._kernels.cpu.elementwise import NOT_COMPILED, PAIRS

SMALL = 1 << 14  # Elements: too few for a second thread, or for reused memory.


def _results(op: Op) -> dict[str, DType]:
    """The rule's answer for each dtype that it and the kernel accept, by name."""
    results = {}
    for kind in BY_NUMPY.keys() - NOT_COMPILED:
        x = wrap(np.empty(0, kind))
        with suppress(OpError):
            results[x._dtype._name] = op.rule(x, x)[1]
    return results


def operator_with_shortcut(name: str, op: Op) -> Callable[[Any, Any], Any]:
    """``operand.binary_operator(name)``, for an operator that only applies ``op``."""
    pairs, results, empty, new = PAIRS[op.cpu], _results(op), np.empty, object.__new__

    def operator(x: Any, y: Any) -> Any:
        if type(x) is type(y) is Tensor and x._dtype is y._dtype and x._shape == y._shape:
            dtype, state = results.get(x._dtype._name), context
            if (
                dtype is not None
                and state.device is x._device is y._device is HOST
                and state.graph is None
                and not state.recorders
                and x._data.size < SMALL
            ):
                output = new(Tensor)
                output._shape, output._dtype, output._device = x._shape, dtype, HOST
                output._data = out = empty(x._shape, dtype._numpy)
                pairs(x._data.ravel(), y._data.ravel(), out.ravel())
                return output
        try:
            return OPERATORS[name](x, y)
        except USER_ERRORS as error:
            for_the_user(error, "")
            raise

    return operator
