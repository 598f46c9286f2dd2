"""The ``@cuda.jit`` kernels: in each file the plain ones, and then their tuned variants.

A plain kernel takes what the CPU's does, with tuples for shapes and strides. Each thread loops over
its share of ``out`` in strides of the grid, so any grid is right. Nothing waits for a kernel to
finish: all run in order on one stream, and only reading a result makes the host wait.
"""
