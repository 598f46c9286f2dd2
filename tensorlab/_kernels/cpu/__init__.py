"""``@njit`` kernels: serial loops over ``start:stop``, which ``threads.split`` shares out."""
