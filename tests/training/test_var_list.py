"""Tutorials keep their weights in dicts."""

import tensorlab.compat.v1 as tf


def test_minimize_takes_the_values_of_a_dict():
    with tf.Graph().as_default(), tf.Session() as session:
        weights, other = {"w": tf.Variable(1.0)}, tf.Variable(2.0)
        optimizer = tf.train.GradientDescentOptimizer(0.25)
        step = optimizer.minimize(weights["w"] * other, var_list=weights.values())
        session.run(tf.global_variables_initializer())
        session.run(step)
        assert session.run([weights["w"], other]) == [0.5, 2.0]
