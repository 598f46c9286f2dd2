"""Dtypes, shapes, tensors, devices, errors, and the one function that applies an op."""
