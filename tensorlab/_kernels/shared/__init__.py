"""Functions that are compiled into kernels of other files, on the CPU or the GPU.

They all live here because a change to this folder renews the disk cache of every kernel.
"""
