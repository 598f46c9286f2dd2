"""A generator's state, wherever it is kept. The numbers are TensorFlow's."""

import copy
from concurrent.futures import ThreadPoolExecutor

import pytest

import tensorlab as tl
import tensorlab.compat.v1 as tf

Generator = tl.random.Generator


def draws(generator, count=3):
    return [float(generator.uniform([])) for _ in range(count)]


def test_a_seed_gives_tensorflows_state_and_numbers():
    generator = Generator.from_seed(1)
    assert generator.make_seeds(2).numpy().tolist() == [
        [6679402142117448868, 684265014234019051],
        [0, 0],
    ]
    assert generator.state.numpy().tolist() == [513, 0, 0]
    generator.reset_from_seed(1)
    assert generator.split(2)[1].state.numpy().tolist() == [0, 0, 684265014234019051]


def test_the_counter_carries_into_its_high_half():
    generator = Generator.from_seed(2**64 - 1)
    assert generator.uniform([6]).numpy()[3:5] == pytest.approx([0.63483644, 0.5397302])
    assert generator.state.numpy().tolist() == [1535, 1, 0]


def test_it_advances_inside_a_function():
    generator = Generator.from_seed(1)
    two = tl.function(lambda: [generator.uniform([]), generator.uniform([])])
    assert list(map(float, two() + two())) == draws(Generator.from_seed(1), 4)


def test_it_advances_in_a_session():
    with tf.Graph().as_default(), tf.Session() as session:
        generator = Generator.from_seed(1)
        two = [generator.uniform([]), generator.uniform([])]
        session.run(tf.global_variables_initializer())
        found = session.run(two) + session.run(two)
    assert sorted(found) == sorted(draws(Generator.from_seed(1), 4))


def test_a_checkpoint_takes_it_back(tmp_path):
    generator = Generator.from_seed(1)
    checkpoint = tl.train.Checkpoint(generator=generator)
    path = checkpoint.write(str(tmp_path / "random"))
    first = draws(generator)
    checkpoint.restore(path)
    assert draws(generator) == first


@pytest.mark.parametrize("duplicate", [copy.deepcopy, Generator])
def test_a_copy_goes_on_by_itself(duplicate):
    generator = Generator.from_seed(5)
    assert draws(duplicate(generator)) == draws(generator)


def test_threads_never_get_the_same_draw():
    generator = Generator.from_seed(1)
    with ThreadPoolExecutor(4) as pool:
        found = [each for part in pool.map(draws, [generator] * 4, [50] * 4) for each in part]
    assert sorted(found) == sorted(draws(Generator.from_seed(1), 200))


def test_threefry_is_refused_at_once():
    with pytest.raises(tl.errors.UnimplementedError, match="philox"):
        Generator.from_seed(1, "threefry")


@pytest.mark.parametrize(("seed", "first"), [(1.0, 0.16513085), (1.5, 0.35878658)])
def test_the_global_seed_may_be_a_float(seed, first):
    tl.random.set_seed(seed)
    assert float(tl.random.uniform([])) == pytest.approx(first)
    assert float(tl.random.uniform([], seed=3.0)) == pytest.approx(0.7787856)


def test_categorical_moves_its_stream_on_as_tensorflow_does():
    tl.random.set_seed(1)
    logits = [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]
    _, second = (tl.random.categorical(logits, 5, seed=2).numpy() for _ in range(2))
    assert second[0, [0, 1, 3]].tolist() == [2, 1, 1]
