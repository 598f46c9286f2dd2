"""Settings for every test, the examples in docstrings included."""

import gc
import sys

import numpy as np
import pytest
from absl import logging
from hypothesis import HealthCheck, Phase, settings
from hypothesis.internal.conjecture import providers

import tensorlab as tl
from tensorlab._core import shortcuts
from tensorlab._core.context import Context

# Otherwise a test would meet shortcuts or not according to how many calls came before it.
shortcuts.start()

# Hypothesis also draws from the literals of whichever modules are loaded, so a seeded test would
# get other examples according to what ran before it in the same process.
providers._get_local_constants = lambda: providers._local_constants

# Compiling leaves a great many live objects, and each full collection walks them all.
gc.set_threshold(2000, 10, 200)

# When Jupyter sets up its logging, absl closes the stream that it holds, which would be pytest's.
logging.get_absl_handler().python_handler.stream = sys.__stderr__

# Shrinking a failure takes minutes here, and the examples are small already.
# No deadline: the first call of a kernel compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _names_for_examples(doctest_namespace):
    # An example starts with its module's names, and the package's own `print` is TensorFlow's.
    doctest_namespace.update(np=np, tl=tl, print=print)


def pytest_configure():
    """A kernel's ports are chosen before it starts, and another process may take one meanwhile."""
    if nbval := sys.modules.get("nbval.kernel"):
        start = nbval.start_new_kernel

        def start_or_start_again(**options):
            try:
                return start(**options)
            except RuntimeError:  # No cell has run yet.
                return start(**options)

        nbval.start_new_kernel = start_or_start_again


def pytest_collectstart(collector):
    # nbval skips PNG outputs, whose bytes depend on the machine's libraries. So too inside an <img>.
    if hasattr(collector, "sanitize_patterns"):
        collector.sanitize_patterns[r"data:image/png;base64,[\w+/=]+"] = "PNG"


@pytest.fixture(autouse=True)
def _no_remembered_plans():
    """A test may patch what plans are made from."""
    Context.plans.clear()
