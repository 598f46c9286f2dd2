"""Optimisers, losses and checkpoints."""
