"""Seeded streams, call after call, against TensorFlow's."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tensorlab as tl

FLOATS = ["float32", "float64", "float16"]
# In standard deviations. A float16 draw may round the other way.
ALLOWED = {"float32": 2e-6, "float64": 1e-13, "float16": 4e-3}
SEEDS = st.sampled_from([0, 1, 2, 1234, -5, 2**31 - 1, 2**40])
SHAPES = st.sampled_from([[], [0], [1], [2], [3], [5], [2, 3], [7, 0], [1, 4], [2049], [3, 1500]])


@st.composite
def calls(draw):
    """A function of the module, and the error that its result is allowed."""
    op = draw(st.sampled_from(["uniform", "integers", "normal", "truncated_normal", "shuffle"]))
    shape, seed = draw(SHAPES), draw(st.none() | SEEDS)
    dtype = draw(st.sampled_from(["int32", "int64"] if op == "integers" else FLOATS))
    if op == "shuffle":
        rows = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
        return lambda module: module.random.shuffle(rows, seed), 0
    if draw(st.integers(0, 4)) == 4:
        shape = np.array(shape, draw(st.sampled_from(["int32", "int64"])))
    if op == "integers":
        limits = np.iinfo(dtype)
        ends = draw(st.sampled_from([(0, 6), (-7, 1000), (limits.min, limits.max)]))
        return lambda module: module.random.uniform(shape, *ends, dtype, seed), 0
    first, second = draw(st.sampled_from([(0, 1), (0, -0.3), (0.1, 0.7), ([[0.5]], 1.0)]))
    return (
        lambda module: getattr(module.random, op)(shape, first, second, dtype, seed),
        0 if op == "uniform" else ALLOWED[dtype],
    )


@settings(max_examples=300)
@given(seed=SEEDS, program=st.lists(calls(), min_size=1, max_size=4))
def test_a_seeded_program_draws_the_same_numbers(seed, program):
    for module in (tl, tf):
        module.random.set_seed(seed)
    for call, allowed in program * 2:
        ours, theirs = call(tl).numpy(), call(tf).numpy()
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=allowed, strict=True)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("op", ["uniform", "normal", "truncated_normal"])
def test_millions_of_draws_from_an_op_seed_alone(op, dtype):
    draws = []
    for module in (tl, tf):
        module.random.set_seed(None)
        draws.append(getattr(module.random, op)([4_000_001], dtype=dtype, seed=7).numpy())
    np.testing.assert_allclose(*draws, rtol=0, atol=0 if op == "uniform" else ALLOWED[dtype])


def test_a_seeded_node_advances_with_each_run_and_restarts_in_each_session():
    import tensorlab.compat.v1 as ours

    def runs(v1):
        with v1.Graph().as_default():
            v1.set_random_seed(5)
            nodes = [v1.random_uniform([3], seed=1) for _ in range(2)]
            nodes.append(v1.random_shuffle(v1.range(9), seed=2))
            found = []
            for _ in range(2):
                with v1.Session() as session:
                    found += [session.run(node).tolist() for node in nodes * 2]
            return found

    assert runs(ours) == runs(tf.compat.v1)
