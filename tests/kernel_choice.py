"""Running every op on its plain kernel, or on its tuned variant, whatever the size."""

import math
from contextlib import contextmanager

import pytest

from tensorlab._core.context import context
from tensorlab._kernels import target
from tensorlab._kernels.interrupts import Override

either_kernel = pytest.mark.parametrize("choice", ["plain", "tuned"])


@contextmanager
def kernels(choice):
    limit = {"plain": math.inf, "tuned": 0}[choice]
    with Override(target, "PLAIN_UP_TO", limit), Override(context, "plans", {}):
        yield
