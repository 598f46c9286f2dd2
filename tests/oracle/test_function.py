"""The tests of functions and control flow, run on TensorFlow: what they expect is what it does."""

import pytest
import tensorflow

from tests.function.test_control_flow import *  # noqa: F403
from tests.function.test_python_statements import *  # noqa: F403
from tests.function.test_tracing import *  # noqa: F403


@pytest.fixture
def tf():
    return tensorflow
