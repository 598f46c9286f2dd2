"""Random programs under ``tl.function``, against TensorFlow's ops."""

import numpy as np
import pytest
import tensorflow as tf

import tensorlab as tl
from tests.compiler.programs import random_program

# Where TensorFlow has a kernel for nearly every op, and no listed difference is in the way.
DTYPES = ["float32", "float64"]


@pytest.mark.parametrize("seed", range(4000, 4030))
def test_a_program_gives_what_tensorflow_does(seed):
    program = random_program(seed, length=10, dtypes=DTYPES, may_fail=False, finite=True)
    expected = program.function(tf)(*map(tf.constant, program.arrays))
    got = tl.function(program.function(tl), autograph=False)(*map(tl.constant, program.arrays))
    program.check(got, list(map(np.asarray, expected)))
