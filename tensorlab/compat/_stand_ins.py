"""Making ``import tensorflow`` and ``import torchtext`` give our modules, for ``tensorlab run``."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from tensorlab.compat import _preamble

_V1, _TORCHTEXT = "tensorlab.compat.v1", "tensorlab.compat.torchtext"
_PREAMBLE = _preamble.__name__
# Tutorials reach into these private modules for names that TensorFlow 1 also has in public.
_PRIVATE = {
    "framework": "constant_op dtypes ops random_seed sparse_tensor tensor_shape",
    "ops": "array_ops clip_ops control_flow_ops init_ops linalg_ops math_ops random_ops "
    "sparse_ops state_ops variable_scope variables",
}
# Imports that do not simply follow our modules' attributes.
HOMES = {
    **{
        f"tensorflow.python.{package}.{name}": _V1
        for package, names in _PRIVATE.items()
        for name in names.split()
    },
    "tensorflow.python.framework.errors": "tensorlab.errors",
    "tensorflow.python.ops.nn": f"{_V1}.nn",
    "tensorflow.python.ops.nn_ops": f"{_V1}.nn",
    "tensorflow.python.platform.app": f"{_V1}.app",
    "tensorflow.python.platform.flags": f"{_V1}.flags",
    "tensorflow.examples.tutorials.mnist.input_data": "tensorlab.compat._mnist",
    **{
        f"{root}.{name}": home
        for root in ("tensorflow", "tensorflow.compat.v1", "tensorflow.compat.v2")
        for name, home in [
            ("config", "tensorlab.config"),
            ("config.experimental", _PREAMBLE),
            ("test", _PREAMBLE),
        ]
    },
    "tensorflow.python.client.device_lib": _PREAMBLE,
    "tensorflow.compat": "tensorlab.compat",
    "tensorflow.compat.v1": _V1,
    "tensorflow.compat.v2": "tensorlab",
    "torchtext": _TORCHTEXT,
    **{
        f"{package}.data.{name}": f"{_TORCHTEXT}.data"
        for package in ("torchtext", "torchtext.legacy")
        for name in ("batch", "dataset", "example", "field", "iterator", "pipeline", "utils")
    },
}
ADD_V1 = "This script is for TensorFlow 1: add --v1, as in `tensorlab run --v1 SCRIPT`."


def _attribute(path: str) -> Any:
    """What a dotted name below ``tensorlab`` stands for, loading modules on the way."""
    found: Any = import_module("tensorlab")
    for part in path.split(".")[1:]:
        found = getattr(found, part)
    return found


class StandIns:
    """A finder for ``sys.meta_path``. Each module that it makes passes questions on to one of ours,
    so that a script can see TensorFlow's version, or set an attribute, and leave ours as it was.
    """

    def __init__(self, v1: bool) -> None:
        self.v1 = v1
        self.homes = HOMES | {"tensorflow": _V1 if v1 else "tensorlab"}
        self.version = "1.15.5" if v1 else "2.22.0"

    def install(self) -> None:
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_ours = name.partition(".")[0] in ("tensorflow", "torchtext")
        return ModuleSpec(name, self, is_package=True) if is_ours else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        try:
            ours = self._module_for(name)
        except AttributeError as error:
            raise ImportError(str(error), name=name) from None
        names = vars(module)
        names["__getattr__"] = lambda attribute: self._look_up(module, ours, attribute)
        names["__all__"] = list(getattr(ours, "__all__", []))
        names["__dir__"] = lambda: sorted({*names, *names["__all__"]})
        if ours is not None and ours.__name__ in ("tensorlab", _V1):
            version = ModuleType(f"{name}.version")
            vars(version).update(VERSION=self.version)
            names.update(__version__=self.version, version=version, get_logger=_preamble.get_logger)
            if ours.__name__ == _V1:
                names.update(VERSION=self.version)
        if f"{name}.batch" in self.homes:  # Imported later, it would hide the function `batch`.
            import_module(f"{name}.batch")
            del names["batch"]

    def _module_for(self, name: str) -> ModuleType | None:
        """Ours for that name, or ``None`` for a package that only holds other modules."""
        if name in self.homes:
            path = self.homes[name]
            return import_module(path) if "torchtext" in path or "._" in path else _attribute(path)
        if any(each.startswith(f"{name}.") for each in self.homes) and "torchtext" not in name:
            return None
        parent, _, last = name.rpartition(".")
        found = self._member(parent, self._module_for(parent), last)
        if not isinstance(found, ModuleType):
            raise AttributeError(f"{name} is not a module. Write: from {parent} import {last}")
        return found

    def _look_up(self, module: ModuleType, ours: ModuleType | None, attribute: str) -> Any:
        name = f"{module.__name__}.{attribute}"
        if attribute.startswith("__") and attribute != "__version__":
            raise AttributeError(f"module {module.__name__!r} has no attribute {attribute!r}")
        if attribute == "compat" and module.__name__.startswith("tensorflow"):
            found = import_module("tensorflow.compat")
        elif name in self.homes and "torchtext" not in name:
            found = import_module(name)
        else:
            found = self._member(module.__name__, ours, attribute)
            if isinstance(found, ModuleType) and found.__name__.startswith("tensorlab"):
                found = import_module(name)
        setattr(module, attribute, found)
        return found

    def _member(self, name: str, ours: ModuleType | None, attribute: str) -> Any:
        if ours is None or (ours is _preamble and attribute not in ours.__all__):
            raise AttributeError(
                f"{name}.{attribute} is out of tensorlab's scope. It has TensorFlow's public core, "
                "and tensorflow.examples.tutorials.mnist.input_data."
            )
        try:
            return getattr(ours, attribute)
        except AttributeError as error:
            message = str(error)
        if not self.v1 and is_only_in_v1(ours.__name__.split(".")[1:] + attribute.split(".")):
            message = f"{name}.{attribute} is a name from before TensorFlow 2. {ADD_V1}"
        raise AttributeError(message)


def is_only_in_v1(parts: list[str]) -> bool:
    """Whether TensorFlow 1 has the name ``tf.PART.PART``, and today's does not."""

    def complaint(root: str) -> str:
        try:
            _attribute(".".join([root, *parts]))
        except AttributeError as error:
            return str(error)
        return ""

    today = complaint("tensorlab")
    # That is said of names which TensorFlow 2 kept, and we did not.
    return bool(today) and "is only in" not in today and not complaint(_V1)
