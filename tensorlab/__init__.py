"""Tensors with TensorFlow's API, on Numba kernels that you can read."""

from tensorlab import config, errors, linalg, math, nn, ragged, random, sparse
from tensorlab._autodiff.backward import UnconnectedGradients
from tensorlab._autodiff.tape import GradientTape
from tensorlab._autodiff.variable import Variable
from tensorlab._core.device import device
from tensorlab._core.dtypes import (
    DType,
    as_dtype,
    bool,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    string,
    uint8,
    uint16,
    uint32,
    uint64,
)
from tensorlab._core.shape import TensorShape
from tensorlab._core.tensor import is_tensor
from tensorlab._graph.graph import Graph
from tensorlab._graph.scopes import name_scope
from tensorlab._ops.arithmetic import abs, add, add_n, divide, multiply, negative, pow, subtract
from tensorlab._ops.constants import (
    cast,
    constant,
    convert_to_tensor,
    fill,
    identity,
    ones,
    ones_like,
    stop_gradient,
    zeros,
    zeros_like,
)
from tensorlab._ops.functions import cos, exp, sigmoid, sin, sqrt, square, tanh
from tensorlab._ops.gathering import gather, gather_nd
from tensorlab._ops.joining import concat, stack
from tensorlab._ops.logic import (
    clip_by_value,
    equal,
    greater,
    greater_equal,
    less,
    less_equal,
    logical_and,
    logical_not,
    logical_or,
    maximum,
    minimum,
    not_equal,
)
from tensorlab._ops.masking import boolean_mask, sequence_mask, where
from tensorlab._ops.matmul import matmul
from tensorlab._ops.padding import pad, padded_concat, padded_reshape
from tensorlab._ops.ragged.tensor import RaggedTensor
from tensorlab._ops.rearranging import broadcast_to, reverse, tile, transpose
from tensorlab._ops.reductions import (
    reduce_all,
    reduce_any,
    reduce_max,
    reduce_mean,
    reduce_min,
    reduce_prod,
    reduce_sum,
)
from tensorlab._ops.scans import argmax, argmin, cumsum
from tensorlab._ops.scattering import (
    scatter_nd,
    tensor_scatter_nd_add,
    tensor_scatter_nd_max,
    tensor_scatter_nd_min,
    tensor_scatter_nd_sub,
    tensor_scatter_nd_update,
)
from tensorlab._ops.sequences import eye, linspace, one_hot, range
from tensorlab._ops.shapes import expand_dims, rank, reshape, shape, size, squeeze
from tensorlab._ops.slicing import slice, split, unstack
from tensorlab._ops.sparse.tensor import SparseTensor
from tensorlab._removed import not_today as __getattr__  # noqa: F401
from tensorlab._tensor.tensor import Tensor

__version__ = "0.1.0"

newaxis = None

__all__ = [
    "DType",
    "GradientTape",
    "Graph",
    "RaggedTensor",
    "SparseTensor",
    "Tensor",
    "TensorShape",
    "UnconnectedGradients",
    "Variable",
    "abs",
    "add",
    "add_n",
    "argmax",
    "argmin",
    "as_dtype",
    "bool",
    "boolean_mask",
    "broadcast_to",
    "cast",
    "clip_by_value",
    "complex64",
    "complex128",
    "concat",
    "config",
    "constant",
    "convert_to_tensor",
    "cos",
    "cumsum",
    "device",
    "divide",
    "equal",
    "errors",
    "exp",
    "expand_dims",
    "eye",
    "fill",
    "float16",
    "float32",
    "float64",
    "gather",
    "gather_nd",
    "greater",
    "greater_equal",
    "identity",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_tensor",
    "less",
    "less_equal",
    "linalg",
    "linspace",
    "logical_and",
    "logical_not",
    "logical_or",
    "math",
    "matmul",
    "maximum",
    "minimum",
    "multiply",
    "name_scope",
    "negative",
    "newaxis",
    "nn",
    "not_equal",
    "one_hot",
    "ones",
    "ones_like",
    "pad",
    "padded_concat",
    "padded_reshape",
    "pow",
    "ragged",
    "random",
    "range",
    "rank",
    "reduce_all",
    "reduce_any",
    "reduce_max",
    "reduce_mean",
    "reduce_min",
    "reduce_prod",
    "reduce_sum",
    "reshape",
    "reverse",
    "scatter_nd",
    "sequence_mask",
    "shape",
    "sigmoid",
    "sin",
    "size",
    "slice",
    "sparse",
    "split",
    "sqrt",
    "square",
    "squeeze",
    "stack",
    "stop_gradient",
    "string",
    "subtract",
    "tanh",
    "tensor_scatter_nd_add",
    "tensor_scatter_nd_max",
    "tensor_scatter_nd_min",
    "tensor_scatter_nd_sub",
    "tensor_scatter_nd_update",
    "tile",
    "transpose",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "unstack",
    "where",
    "zeros",
    "zeros_like",
]
