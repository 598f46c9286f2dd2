"""What to say to someone who asks ``tensorlab`` for a name from before TensorFlow 2."""

from importlib import import_module
from types import ModuleType

from tensorlab._graph.defaults import entry_point

_TAPE = "tl.GradientTape()"
_EAGER = "no session: ops run at once, and .numpy() gives the values"
_ARGUMENT = "no placeholders: pass the values to a Python function"
_NO_INITIALISER = "no initialisers: a tl.Variable has its values from the start"
_NO_GRAPH = "no default graph: ops run at once"
_NO_LISTS = "no lists of variables: keep your own"
# Each name that only tensorlab.compat.v1 has, and what does its job today.
TODAY = {
    "InteractiveSession": _EAGER,
    "Session": _EAGER,
    "assign": "variable.assign(value)",
    "assign_add": "variable.assign_add(value)",
    "assign_sub": "variable.assign_sub(value)",
    "diag": "tl.linalg.tensor_diag",
    "disable_eager_execution": _NO_GRAPH,
    "disable_v2_behavior": _NO_GRAPH,
    "floordiv": "tl.math.floordiv",
    "floormod": "tl.math.floormod",
    "get_default_graph": _NO_GRAPH,
    "global_variables": _NO_LISTS,
    "global_variables_initializer": _NO_INITIALISER,
    "gradients": _TAPE,
    "initialize_all_variables": _NO_INITIALISER,
    "lin_space": "tl.linspace",
    "log": "tl.math.log",
    "matrix_determinant": "tl.linalg.det",
    "matrix_diag": "tl.linalg.diag",
    "matrix_diag_part": "tl.linalg.diag_part",
    "matrix_inverse": "tl.linalg.inv",
    "matrix_solve": "tl.linalg.solve",
    "mod": "tl.math.floormod",
    "mul": "tl.multiply",
    "neg": "tl.negative",
    "pack": "tl.stack",
    "placeholder": _ARGUMENT,
    "placeholder_with_default": _ARGUMENT,
    "random_normal": "tl.random.normal",
    "random_shuffle": "tl.random.shuffle",
    "random_uniform": "tl.random.uniform",
    "reset_default_graph": _NO_GRAPH,
    "reverse_v2": "tl.reverse",
    "set_random_seed": "tl.random.set_seed",
    "sparse_add": "tl.sparse.add",
    "sparse_concat": "tl.sparse.concat",
    "sparse_placeholder": _ARGUMENT,
    "sparse_reduce_max": "tl.sparse.reduce_max",
    "sparse_reduce_sum": "tl.sparse.reduce_sum",
    "sparse_reorder": "tl.sparse.reorder",
    "sparse_reshape": "tl.sparse.reshape",
    "sparse_retain": "tl.sparse.retain",
    "sparse_slice": "tl.sparse.slice",
    "sparse_tensor_dense_matmul": "tl.sparse.sparse_dense_matmul",
    "sparse_tensor_to_dense": "tl.sparse.to_dense",
    "sparse_transpose": "tl.sparse.transpose",
    "sub": "tl.subtract",
    "tensor_scatter_add": "tl.tensor_scatter_nd_add",
    "tensor_scatter_sub": "tl.tensor_scatter_nd_sub",
    "tensor_scatter_update": "tl.tensor_scatter_nd_update",
    "to_double": "tl.cast(x, tl.float64)",
    "to_float": "tl.cast(x, tl.float32)",
    "to_int32": "tl.cast(x, tl.int32)",
    "to_int64": "tl.cast(x, tl.int64)",
    "trace": "tl.linalg.trace",
    "train": f"{_TAPE} with variable.assign_sub(rate * gradient)",
    "trainable_variables": _NO_LISTS,
    "truncated_normal": "tl.random.truncated_normal",
    "unpack": "tl.unstack",
    "unsorted_segment_sum": "tl.math.unsorted_segment_sum",
}


@entry_point
def not_today(name: str) -> ModuleType:
    """The ``__getattr__`` of ``tensorlab``."""
    if name in ("compat", "text"):  # Built on the other names, and loaded on first use.
        return import_module(f"tensorlab.{name}")
    message = f"module 'tensorlab' has no attribute {name!r}"
    if name in TODAY:
        today = TODAY[name]
        advice = f"Today's code needs {today}" if today[:3] == "no " else f"Today, write {today}"
        message = (
            f"tl.{name} is a name from before TensorFlow 2. {advice}.\n"
            "To run old code as it is: import tensorlab.compat.v1 as tf"
        )
    raise AttributeError(message)
