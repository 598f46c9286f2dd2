"""The ops, a family to a file.

Gradients are made of ops, so the families need each other. They import one another as modules,
and look inside only when called.
"""
