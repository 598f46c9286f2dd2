"""Ragged tensors, whose rows differ in length."""
