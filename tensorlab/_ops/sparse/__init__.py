"""Sparse tensors. ``entries`` and ``products`` hold the primitive ops; the rest is composed."""
