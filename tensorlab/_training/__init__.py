"""Optimizers, losses and checkpoints."""
