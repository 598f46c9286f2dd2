"""Settings for every test, the examples in docstrings included."""

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import tensorlab as tl

# No deadline: the first call of a kernel compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _names_for_examples(doctest_namespace):
    doctest_namespace.update(np=np, tl=tl)
