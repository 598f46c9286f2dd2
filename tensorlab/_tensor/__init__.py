"""Tensor, and the way from a user's arguments to a primitive's inputs and settings."""
