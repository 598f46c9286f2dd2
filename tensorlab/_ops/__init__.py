"""TensorFlow's functions, a family to a file. Each converts its arguments and applies primitives."""
