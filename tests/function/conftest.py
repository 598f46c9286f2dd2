"""Tests that take ``tf`` hold for TensorFlow too: tests/oracle/test_function.py runs them on it."""

import pytest

import tensorlab as tl
from tensorlab._compiler import runner


@pytest.fixture
def tf(monkeypatch):
    monkeypatch.setattr(runner, "EAGER_SHAPES", 0)  # Compiling each program would take minutes.
    return tl
