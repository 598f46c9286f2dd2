import warnings

import numpy as np
import pytest

from tensorlab._compiler import building, grouping, launching, lowering, schedule, writing
from tensorlab._kernels.cpu import threads


@pytest.fixture
def as_python(monkeypatch):
    """Run written kernels uncompiled: far more programs fit in the time, and bounds are checked."""

    def plain(name, source):
        namespace = {}
        exec(source, namespace)
        return np.errstate(all="ignore")(namespace[name].py_func)

    monkeypatch.setattr(launching, "compiled", plain)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        yield


@pytest.fixture
def as_if_large(monkeypatch):
    """Make tiny tensors take the ways of large ones: threads, blocks, repeats and passed scratch."""
    for module in (lowering, grouping):
        monkeypatch.setattr(module, "SMALL", 3)
    for module in (schedule, launching, threads):
        monkeypatch.setattr(module, "WORK_PER_THREAD", 2)
    monkeypatch.setattr(launching, "TOTALS_SHARE", 1)
    monkeypatch.setattr(building, "SHORT_AXIS", 2)
    monkeypatch.setattr(writing, "CPU_STACK", 40)
    monkeypatch.setattr(schedule, "LONGEST_PIECE", 17)
