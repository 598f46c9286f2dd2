"""Graphs: ops recorded to run later. TensorFlow 1's names for them are in ``compat.v1``."""
