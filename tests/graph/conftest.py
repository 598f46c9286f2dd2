import pytest

import tensorlab.compat.v1 as tf


@pytest.fixture
def session():
    """A default session on a new default graph."""
    with tf.Graph().as_default(), tf.Session() as session:
        yield session
