"""What the programs ask of each library, under one set of names."""

from functools import partial, reduce
from types import SimpleNamespace

SHARED = ["exp", "tanh", "sqrt", "where"]
REDUCTIONS = ["sum", "mean", "max", "min"]


def like_tensorflow(tf):
    def gradients(loss, sources):
        with tf.GradientTape() as tape:
            tape.watch(sources)
            value = loss(*sources)
        return tape.gradient(value, sources)

    def repeat(turns, body, x):
        return tf.while_loop(lambda n, x: n < turns, lambda n, x: (n + 1, body(x)), (0, x))[1]

    loss = tf.nn.sparse_softmax_cross_entropy_with_logits
    return SimpleNamespace(
        **{name: getattr(tf, name) for name in (*SHARED, "concat", "sigmoid")},
        **{name: partial(getattr(tf, f"reduce_{name}"), keepdims=True) for name in REDUCTIONS},
        log=tf.math.log,
        relu=tf.nn.relu,
        swap=lambda x: tf.transpose(x, [0, 2, 1]),
        cross_entropy=lambda logits, labels: tf.reduce_mean(loss(labels, logits)),
        gradients=gradients,
        repeat=repeat,
    )


def like_jax(jax):
    def cross_entropy(logits, labels):
        return -jax.numpy.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    return SimpleNamespace(
        **{name: getattr(jax.numpy, name) for name in (*SHARED, "log")},
        concat=jax.numpy.concatenate,
        **{name: partial(getattr(jax.numpy, name), keepdims=True) for name in REDUCTIONS},
        relu=jax.nn.relu,
        sigmoid=jax.nn.sigmoid,
        swap=lambda x: x.mT,
        cross_entropy=cross_entropy,
        gradients=lambda loss, sources: jax.grad(lambda each: loss(*each))(sources),
        repeat=lambda turns, body, x: jax.lax.fori_loop(0, turns, lambda _, x: body(x), x),
    )


def like_torch(torch):
    names = dict(zip(REDUCTIONS, ["sum", "mean", "amax", "amin"], strict=True))
    return SimpleNamespace(
        **{name: getattr(torch, name) for name in (*SHARED, "concat", "log", "relu", "sigmoid")},
        **{ours: partial(getattr(torch, own), keepdim=True) for ours, own in names.items()},
        swap=lambda x: x.mT,
        cross_entropy=torch.nn.functional.cross_entropy,
        gradients=lambda loss, sources: torch.func.grad(lambda each: loss(*each))(sources),
        repeat=lambda turns, body, x: reduce(lambda x, _: body(x), range(turns), x),
    )
