"""Placeholders for a call's arrays, with more or less known about them."""

from hypothesis import strategies as st

KNOWLEDGE = ["values", "shape", "some sizes", "rank", "nothing"]


def knowledge(call, levels=KNOWLEDGE):
    """A strategy for what a graph is told of each array: "values", or a partial shape."""

    def of(array, level):
        sizes = [st.sampled_from([None, size]) for size in array.shape]
        return {
            "values": st.just("values"),
            "shape": st.just(array.shape),
            "some sizes": st.tuples(*sizes),
            "rank": st.just((None,) * array.ndim),
            "nothing": st.none(),
        }[level]

    def alike(level):
        return st.tuples(*(of(array, level) for array in call.arrays))

    mixed = st.tuples(*(st.one_of([of(a, level) for level in levels]) for a in call.arrays))
    return st.one_of(st.sampled_from(levels[::-1]).flatmap(alike), mixed)


def stand_ins(tf, call, known):
    """The tensors, and the feed that gives them the call's values."""
    tensors, feed = [], {}
    for array, shape in zip(call.arrays, known, strict=True):
        dtype = tf.as_dtype(array.dtype)
        if shape == "values":
            tensors.append(tf.constant(array, dtype))
        else:
            tensors.append(tf.placeholder(dtype, shape))
            feed[tensors[-1]] = array
    return tensors, feed
