"""A session's options. They tune TensorFlow's runtime and change no result, so here they are hints."""

from copy import deepcopy
from typing import Any, ClassVar


class _Options:
    """A record with fixed fields, so that a misspelt one is an error."""

    _fields: ClassVar[dict[str, Any]]

    def __init__(self, **options: Any) -> None:
        vars(self).update(deepcopy(self._fields))
        for name, value in options.items():
            if name not in self._fields:
                raise ValueError(self._lacks(name))
            if value is not None:
                setattr(self, name, value)

    def _lacks(self, name: str) -> str:
        return f"{type(self).__name__} has no field {name!r}. It has {', '.join(self._fields)}."

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._fields:
            raise AttributeError(self._lacks(name))
        vars(self)[name] = value

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        given = (f"{key}={x!r}" for key, x in vars(self).items() if x != self._fields[key])
        return f"{type(self).__name__}({', '.join(given)})"


class GPUOptions(_Options):
    """Hints on a GPU's memory. tensorlab always takes it as it is needed."""

    _fields: ClassVar = {
        "per_process_gpu_memory_fraction": 0.0,
        "allow_growth": False,
        "allocator_type": "",
        "visible_device_list": "",
        "force_gpu_compatible": False,
    }


class OptimizerOptions(_Options):
    """Hints on compiling. A session always compiles what it runs often."""

    L1, L0 = 0, -1
    DEFAULT, OFF, ON_1, ON_2 = 0, -1, 1, 2
    _fields: ClassVar = {
        "do_common_subexpression_elimination": False,
        "do_constant_folding": False,
        "do_function_inlining": False,
        "opt_level": 0,
        "global_jit_level": 0,
    }


class GraphOptions(_Options):
    """Hints on preparing a graph."""

    _fields: ClassVar = {
        "optimizer_options": OptimizerOptions(),
        "infer_shapes": False,
        "place_pruned_graph": False,
    }


class ConfigProto(_Options):
    """Hints for ``Session(config=...)``. They are checked and kept, and steer nothing.

    >>> import tensorlab.compat.v1 as tf
    >>> config = tf.ConfigProto(allow_soft_placement=True)
    >>> config.gpu_options.allow_growth = True
    >>> config
    ConfigProto(gpu_options=GPUOptions(allow_growth=True), allow_soft_placement=True)
    """

    _fields: ClassVar = {
        "device_count": {},
        "intra_op_parallelism_threads": 0,
        "inter_op_parallelism_threads": 0,
        "use_per_session_threads": False,
        "gpu_options": GPUOptions(),
        "allow_soft_placement": False,
        "log_device_placement": False,
        "graph_options": GraphOptions(),
        "operation_timeout_in_ms": 0,
    }
