"""SparseTensor, and the functions of ``tl.sparse``."""
