"""The primitive ops, a family to a file. Each has a rule, a plain kernel, a planner and a record.

A rule reads only its inputs' shapes and dtypes. Tuned variants and CUDA kernels are in ``_kernels``.
"""
