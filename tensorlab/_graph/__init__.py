"""TensorFlow 1: graphs, sessions, and its spellings."""
