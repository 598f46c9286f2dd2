"""The program form, the passes over it, and the kernels that are written from it."""
