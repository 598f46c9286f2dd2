"""Python's own control flow on tensors gives, traced, what it gives eagerly."""

import numpy as np
import pytest


def sign(tf, n):
    if n > 0:
        y = n * 2
    elif n == 0:
        y = tf.constant(100)
    else:
        y = -n
    return y


def early_return(tf, n):
    if n > 3:
        return n
    y = n * 5
    if y < 0:
        return -y
    return y + 1


def collatz(tf, n):
    steps, n = 0, abs(n) + 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


def breaking(tf, n):
    total = 0
    for i in tf.range(10):
        if i % 2 == 1:
            continue
        if i > n:
            break
        total += i
    return total


def logic(tf, n):
    values = tf.constant([4, 0, 2])
    return (n >= 0 and n < 3 and values[n] > 1) or not n < 6


def nested_loops(tf, n):
    total = tf.constant(0)
    for i in range(abs(n)):
        for j in tf.range(i, 0, -1):
            total += i * j
        for k in range(2):
            total += k
    return total


def first_value_in_a_loop(tf, n):
    for i in tf.range(0, 9, 4):
        last = i + n
    return last


def magnitude(n):
    if n < 0:
        n = -n
    return n


class Clip:
    def __call__(self, n):
        return n if n < 4 else tf_like(n, 4)


class Twice(Clip):
    def __call__(self, n):
        return super().__call__(n) * 2


def tf_like(n, value):
    return n * 0 + value


def helpers(tf, n):
    return Twice()(magnitude(n)) + tf.reduce_sum(tf.map_fn(magnitude, tf.stack([n, -n])))


def builtins(tf, n):
    return int(float(n) / 2) + len(tf.range(abs(n)))


def state_in_a_dict(tf, n):
    state = {"a": n, "b": tf.constant(0)}
    while state["a"] > 0:
        state["a"] -= 2
        state["b"] += 1
    return state["b"]


FUNCTIONS = [
    sign,
    early_return,
    collatz,
    breaking,
    logic,
    nested_loops,
    first_value_in_a_loop,
    helpers,
    builtins,
    state_in_a_dict,
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("function", FUNCTIONS)
def test_one_trace_gives_the_eager_results(tf, function):
    traced = tf.function(lambda n: function(tf, n))
    for n in map(tf.constant, (-3, 0, 1, 2, 6)):
        assert traced(n).numpy() == np.array(function(tf, n))
    assert traced.experimental_get_tracing_count() == 1


def test_python_side_effects_happen_once(tf):
    seen, flag = [], tf.Variable(True)

    class Model:
        def inner(self, x):
            if flag:
                x += 1
            return x

        @tf.function
        def direct(self, x):
            seen.append("direct")
            y = tf.reduce_sum(x)
            while y < 10:
                seen.append("body")
                y *= 2
            return y

        @tf.function
        def indirect(self, x):
            seen.append("indirect")
            return self.inner(x)

    model, x = Model(), tf.constant(1)
    assert (model.direct(x), model.direct(x), model.indirect(x)) == (16, 16, 2)
    flag.assign(False)
    assert model.indirect(x) == 1 and seen == ["direct", "body", "indirect"]


def test_a_training_loop_with_a_tape_inside(tf):
    w = tf.Variable(0.0)

    @tf.function
    def train(steps):
        for _ in tf.range(steps):
            with tf.GradientTape() as tape:
                loss = (w - 4) ** 2
            w.assign_sub(0.25 * tape.gradient(loss, w))
        return loss

    assert (train(tf.constant(3)), w.numpy()) == (1, 3.5)


def test_mistakes(tf):
    def one_branch(x):
        if x > 0:
            y = x
        return y

    def leaking(x):
        found = []
        for i in tf.range(x):
            found.append(i)
        return found

    with pytest.raises(ValueError, match="y"):
        tf.function(one_branch)(tf.constant(1))
    with pytest.raises(ValueError, match="out of scope"):
        tf.function(leaking)(tf.constant(1))
    with pytest.raises(ValueError):
        tf.function(magnitude)(tf.constant([1, 2]))
    with pytest.raises(TypeError):
        tf.function(magnitude, autograph=False)(tf.constant(1))
