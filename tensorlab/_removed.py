"""What to say to someone who asks for a name from before TensorFlow 2, or for one out of scope."""

import re
from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import NoReturn, TypeVar

from tensorlab._graph.defaults import entry_point

Found = TypeVar("Found")


def _moved(module: str, names: str, prefix: str = "") -> dict[str, str]:
    return {prefix + name: f"{module}.{name}" for name in names.split()}


# Old names for today's ops. tensorlab.compat.v1 publishes each from this table.
RENAMED = {
    **_moved(
        "math", "ceil conj erf expm1 floordiv floormod imag is_finite is_inf is_nan log log1p"
    ),
    **_moved("math", "logical_xor real reciprocal rsqrt squared_difference unsorted_segment_sum"),
    **_moved("math", "bincount confusion_matrix count_nonzero cumprod"),
    **_moved("math", "segment_max segment_mean segment_min segment_sum"),
    **_moved("math", "unsorted_segment_max unsorted_segment_mean unsorted_segment_min"),
    **_moved("linalg", "cholesky cross global_norm matrix_transpose qr svd trace"),
    **_moved("linalg", "band_part diag diag_part set_diag solve", "matrix_"),
    **_moved("nn", "depth_to_space space_to_depth"),
    **_moved("random", "normal shuffle uniform", "random_"),
    **_moved(
        "sparse", "add concat fill_empty_rows maximum minimum reduce_max reduce_sum", "sparse_"
    ),
    **_moved("sparse", "reorder reset_shape reshape retain slice softmax split", "sparse_"),
    **_moved("sparse", "to_indicator transpose", "sparse_"),
    **{f"tensor_scatter_{x}": f"tensor_scatter_nd_{x}" for x in ("add", "sub", "update")},
    "check_numerics": "debugging.check_numerics",
    "diag": "linalg.tensor_diag",
    "div_no_nan": "math.divide_no_nan",
    "floor_div": "math.floordiv",
    "lin_space": "linspace",
    "matrix_determinant": "linalg.det",
    "matrix_inverse": "linalg.inv",
    "matrix_solve_ls": "linalg.lstsq",
    "mod": "math.floormod",
    "mul": "multiply",
    "neg": "negative",
    "OpError": "errors.OpError",
    "pack": "stack",
    "self_adjoint_eig": "linalg.eigh",
    "self_adjoint_eigvals": "linalg.eigvalsh",
    "set_random_seed": "random.set_seed",
    "sparse_tensor_dense_matmul": "sparse.sparse_dense_matmul",
    "sparse_tensor_to_dense": "sparse.to_dense",
    "sub": "subtract",
    "truncated_normal": "random.truncated_normal",
    "unpack": "unstack",
}
# The other names that only tensorlab.compat.v1 has, as patterns, and what does their job today.
TODAY = {
    "(Interactive)?Session|get_default_session|ConfigProto|(GPU|Graph|Optimizer)Options": (
        "no session: ops run at once, and .numpy() gives the values"
    ),
    "(sparse_)?placeholder(_with_default)?|SparseTensorValue": (
        "no placeholders: pass the values to a Python function"
    ),
    "(global_|local_)?variables_initializer|initialize_(all_|local_)?variables": (
        "no initialisers: a tl.Variable has its values from the start"
    ),
    "(dis|en)able_(eager_execution|v2_behavior)|(get|reset)_default_graph|Operation": (
        "no default graph: ops run at once"
    ),
    r"\w+_variables|GraphKeys|(add_to|get)_collection(s|_ref)?": "no collections: keep your own lists",
    "(get_)?variable_scope|get_variable|VariableScope|AUTO_REUSE|layers": (
        "tl.Variable, and share it as any Python object, perhaps in a tl.Module"
    ),
    "assign": "variable.assign(value)",
    "assign_add": "variable.assign_add(value)",
    "assign_sub": "variable.assign_sub(value)",
    "scatter_(nd_)?(update|add|sub|max|min)": "variable.scatter_nd_update(indices, updates) or the like",
    "gradients": "tl.GradientTape()",
    "to_double": "tl.cast(x, tl.float64)",
    "to_float": "tl.cast(x, tl.float32)",
    "to_int32": "tl.cast(x, tl.int32)",
    "to_int64": "tl.cast(x, tl.int64)",
    "arg_max": "tl.argmax",
    "arg_min": "tl.argmin",
    "batch_matmul": "tl.matmul",
    "div": "/ for floats, and // for integers",
    "Dimension": "an int, or None",
    "extract_image_patches": "tl.image.extract_patches",
    "manip": "tl.roll, tl.reshape and so on",
    "multinomial": "tl.random.categorical",
    "Print": "tl.print",
    "reverse_v2": "tl.reverse",
    "select|where_v2": "tl.where",
    "app|flags": "argparse, or absl-py's flags",
    "logging": "Python's own logging",
}
# TensorFlow 2 has these too, but only a graph has much use for them.
_FOR_GRAPHS = {
    "control_dependencies|group|no_op": "Eager and traced ops run in the order written",
    r"\w+_initializer": "Give tl.Variable a tensor, such as tl.random.normal(shape)",
    "initializers": "Keras's are out of scope: give tl.Variable a tensor, as from tl.random.normal",
    "metrics": "Keras's are out of scope: for accuracy, take tl.reduce_mean of the matches",
}
# By the pattern of a name below `tl` or `compat.v1`: what it belongs to, and the nearest thing here.
OUT_OF_SCOPE = {
    r"keras|(initializers|metrics|losses|layers)\.[A-Z]\w*|optimizers\.schedules": (
        "Keras",
        "Build on tl.Module, tl.nn and tl.optimizers, or on the functions of compat.v1's layers",
    ),
    r"data|\w*(Record|Line|File)Reader|python_io|(Fixed|Var)LenFeature|parse_\w*example": (
        "tf.data",
        "Slice NumPy arrays into batches, or use tensorlab.text's iterators",
    ),
    "contrib": (
        "contrib",
        "compat.v1 has layers, losses and glorot_uniform_initializer, which is Xavier's",
    ),
    r"estimator|feature_column|train\.(Monitored\w*|Supervisor|\w+Hook)": (
        "estimators",
        "Write the training loop, with tl.GradientTape and tl.optimizers",
    ),
    r"[sS]ummary|(scalar|histogram|image|merge)_summary|merge_all_summaries|train\.SummaryWriter": (
        "summaries",
        "Keep the values in a list and plot them; tensorlab.learn.draw shows a graph",
    ),
    r"queue|\w*Queue(Base)?|train\.(Coordinator|\w*[qQ]ueue\w*|\w*batch\w*|\w+_producer)": (
        "queues",
        "Feed batches from a Python loop",
    ),
    r"nn\.(rnn_cell|\w*rnn)": ("RNN cells", "Write the step yourself, and repeat it with tl.scan"),
    r"saved_model|(Meta)?GraphDef|import_graph_def|graph_util|lite|train\.\w+_graph": (
        "saved graphs and SavedModel",
        "Save variables with tl.train.Checkpoint, or with compat.v1's train.Saver",
    ),
    r"strings|string_\w+|as_string|substr|reduce_join|regex_replace|lookup": (
        "string ops",
        "Use Python's str methods, or tensorlab.text, before making tensors",
    ),
    r"image\.[a-z]\w*|random_crop": (
        "image ops",
        "Use NumPy or Pillow first; tl.image.extract_patches, tl.slice and tl.reverse are here",
    ),
    r"io|gfile|read_file|write_file|decode_\w+": (
        "file ops",
        "Use Python's open, pathlib or NumPy",
    ),
    "TensorArray": ("tensor arrays", "Collect a loop's results with tl.scan or tl.map_fn"),
    "autograph": ("AutoGraph's own API", "tl.function converts `if` and `while` by itself"),
    r"distribute|tpu|train\.(ClusterSpec|Server|replica_device_setter)": (
        "distributed training",
        "Place ops on one machine's devices with tl.device",
    ),
}


def _entry(table: dict[str, Found], name: str) -> Found | None:
    return next((found for pattern, found in table.items() if re.fullmatch(pattern, name)), None)


def missing_from(module: str) -> Callable[[str], NoReturn]:
    """A ``__getattr__`` for one of the modules that publish names."""
    prefix = re.sub(r"tensorlab\.(compat\.v1\.)?", "", module + ".")

    @entry_point
    def missing(name: str) -> NoReturn:
        if found := _entry(OUT_OF_SCOPE, prefix + name):
            raise AttributeError(
                f"tf.{prefix}{name} is out of tensorlab's scope ({found[0]}). {found[1]}."
            )
        raise AttributeError(f"module {module!r} has no attribute {name!r}")

    return missing


_missing = missing_from("tensorlab")


@entry_point
def not_today(name: str) -> ModuleType:
    """The ``__getattr__`` of ``tensorlab``."""
    if name in ("compat", "text"):  # Built on the other names, and loaded on first use.
        return import_module(f"tensorlab.{name}")
    if today := (f"tl.{RENAMED[name]}" if name in RENAMED else _entry(TODAY, name)):
        advice = f"Today's code needs {today}" if today[:3] == "no " else f"Today, write {today}"
        raise AttributeError(
            f"tl.{name} is a name from before TensorFlow 2. {advice}.\n"
            "To run old code as it is: import tensorlab.compat.v1 as tf"
        )
    if instead := _entry(_FOR_GRAPHS, name):
        raise AttributeError(f"tl.{name} is only in tensorlab.compat.v1. {instead}.")
    return _missing(name)
