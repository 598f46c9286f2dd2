"""What a tensor holds: a flat buffer, a shape, a dtype and a device."""

import math
import operator
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numba import types

from tensorlab._core import gpu
from tensorlab._core.context import Device, context
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.errors import reported
from tensorlab._core.operand import Operand
from tensorlab._core.shape import Shape, TensorShape
from tensorlab._kernels import Array, Sizes

# Numba quotes the name in its error: "non-precise type ...".
_REFUSED_BY_NUMBA = types.PyObject(
    'Tensor on the CPU (pass x.numpy(), or for a GPU kernel make x inside tl.device("GPU:0"))'
)


class TensorBase:
    """All of a Tensor but its operators, which need the ops that are built on this."""

    __slots__ = ("__weakref__", "_data", "_device", "_dtype", "_shape", "_signature")
    # Flat and never written to, though left writable: a read-only flag would make every kernel
    # compile twice. On a GPU it is a DeviceArray, and a symbolic tensor has None.
    _data: Any
    _shape: Shape
    _dtype: DType
    _device: Device
    _signature: str  # The last three in one, by which plans are looked up.

    def _become(self, other: "TensorBase") -> Any:
        self._data, self._shape, self._dtype = other._data, other._shape, other._dtype
        self._device, self._signature = other._device, other._signature
        return self

    @property
    def shape(self) -> TensorShape:
        return TensorShape(self._shape)

    def get_shape(self) -> TensorShape:
        return self.shape

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def ndim(self) -> int | None:
        return None if self._shape is None else len(self._shape)

    @property
    def device(self) -> str:
        return str(self._device)

    def numpy(self) -> Any:
        """A copy of the values as a NumPy array, or as a NumPy scalar at rank 0."""
        values = self._host()
        return values.copy() if values.ndim else values[()]

    def eval(self, feed_dict: Any = None, session: Any = None) -> Any:
        """Run a graph's tensor in a session. An eager tensor has its values already."""
        raise NotImplementedError(
            "eval() is for graphs, and this tensor already has its values: call .numpy(). To run "
            "TensorFlow 1 code, put tf.disable_v2_behavior() after `import tensorlab.compat.v1 as tf`."
        )

    def _host(self) -> Array:
        """The values in host memory, not copied if they are there already. Never write to them."""
        if context.look_at:
            context.look_at(self)
        flat = self._data if self._device.kind == "CPU" else self._data.to_host()
        return flat.reshape(self._shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False and self._device.kind == "GPU":
            raise ValueError("A GPU tensor reaches NumPy only as a copy. Leave out copy=False.")
        values = self._host().view()
        values.flags.writeable = False
        return np.array(values, dtype, copy=copy)

    def _in_gpu_memory(self) -> bool:
        """Strings stay on the host, and so does all that the simulator holds."""
        placed = self._data is not None and self._device.kind == "GPU"
        return placed and self._dtype._kind != "O" and not gpu.is_simulated()

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Where a GPU tensor's elements lie, for CuPy, PyTorch or Numba to read. Never write there."""
        if not self._in_gpu_memory():
            raise AttributeError("Only a tensor in a GPU's memory has __cuda_array_interface__.")
        return self._data.reshape(self._shape).interface()

    @property
    def _numba_type_(self) -> Any:
        """Makes a kernel refuse a host tensor. numba-cuda would give its address to the GPU."""
        if self._in_gpu_memory():
            raise AttributeError("Numba finds a GPU tensor's type through DLPack.")
        return _REFUSED_BY_NUMBA

    def __dlpack__(self, *, copy: bool | None = None, **options: Any) -> Any:
        wanted = options.get("dl_device")
        # A library that can read a GPU's memory says on which stream. NumPy names none.
        to_gpu = (
            wanted == self.__dlpack_device__() if wanted else "stream" in options or copy is False
        )
        if self._in_gpu_memory() and to_gpu:
            options.pop("dl_device", None)
            return gpu.dlpack_capsule(
                self._data.reshape(self._shape), copy=copy, **{"stream": None} | options
            )
        if copy is False and self._device.kind == "GPU":
            raise BufferError("A GPU tensor reaches the host only as a copy. Leave out copy=False.")
        # PyTorch would write through a shared buffer, so sharing has to be asked for.
        values = self._host()
        return (values if copy is False else values.copy()).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's number for the kind of device (1 is the host, and 2 CUDA), and which one it is."""
        return (2, self._device.number) if self._in_gpu_memory() else (1, 0)

    @reported()
    def __len__(self) -> int:
        if not self._shape:
            raise TypeError(
                "A scalar tensor has no axis to take len() of. tl.size counts elements."
            )
        return self._shape[0]

    @reported()
    def __bool__(self) -> bool:
        values = self._host()
        if values.size != 1:
            raise ValueError(
                f"A tensor of shape {self._shape} is neither true nor false. "
                "Use tl.reduce_any or tl.reduce_all to get one answer."
            )
        return bool(values)

    def _scalar(self, wanted: str) -> Any:
        values = self._host()
        if values.ndim:
            raise TypeError(
                f"Only a scalar tensor converts to {wanted}, and this has shape {self._shape}. "
                "Index or reduce it first."
            )
        return values.item()

    @reported()
    def __int__(self) -> int:
        return int(self._scalar("int"))

    @reported()
    def __float__(self) -> float:
        return float(self._scalar("float"))

    @reported()
    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        return operator.index(self._scalar("an index"))

    def __format__(self, format_spec: str) -> str:
        return format(self._host()[()], format_spec)

    @reported()
    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        raise TypeError(
            "A tensor is immutable, so it does not support item assignment. Make a changed copy "
            "with tl.tensor_scatter_nd_update, or use a tl.Variable and v[0].assign(...)."
        )

    def _describe(self, show: Any) -> str:
        text = show(self._host()[()])
        return "\n" + text if "\n" in text else text

    def __str__(self) -> str:
        return f"tl.Tensor({self._describe(str)}, shape={self._shape}, dtype={self._dtype.name})"

    def __repr__(self) -> str:
        values = self._describe(repr if self._shape else str)
        return f"<tl.Tensor: shape={self._shape}, dtype={self._dtype.name}, numpy={values}>"


# A tensor's shape, dtype and device, and then its signature: the three as one string.
Labels: TypeAlias = tuple[Sizes, DType, Device, str]
_new = object.__new__


@lru_cache(maxsize=4096)
def labels_of(shape: Sizes, kind: np.dtype, device: Device) -> Labels:
    """Plans are looked up by signatures because a string, unlike a tuple, keeps its hash.

    It takes NumPy's dtype, which is the quicker to look up here.
    """
    dtype = BY_NUMPY[kind]
    return shape, dtype, device, f"{dtype.name}{shape} on {device.kind}:{device.number}"


def labelled(kind: type, buffer: Any, labels: Labels) -> Any:
    tensor: Any = _new(kind)
    tensor._data = buffer
    tensor._shape, tensor._dtype, tensor._device, tensor._signature = labels
    return tensor


@lru_cache(maxsize=256)
def labels_by_size(rest: Sizes, dtype: DType, device: Device) -> Callable[[int], Labels]:
    """For a result whose values decide its first size. ``rest`` has the others."""
    return lru_cache(64)(
        lambda size: labels_of((size // math.prod(rest), *rest), dtype._numpy, device)
    )


class Composite:
    """A tensor-like value made of several tensors, such as a sparse or a ragged one."""

    __slots__ = ()
    __array_priority__ = 100
    # Completes "This needs a dense tensor, and got a SparseTensor. ..."
    _how_to_densify: str

    @property
    def values(self) -> Any:
        raise NotImplementedError

    def with_values(self, new_values: Any) -> "Composite":
        raise NotImplementedError

    @property
    def _stored(self) -> Any:
        """The one dense tensor that holds every value."""
        return self.values

    def _with_stored(self, stored: Any) -> "Composite":
        return self.with_values(stored)

    def _dense_shape(self) -> Any:
        """What ``tl.shape`` gives, in int64, if that is one size for each axis."""
        raise TypeError(f"A {type(self).__name__} has no dense shape. {self._how_to_densify}")

    def _size(self) -> Any:
        """What ``tl.size`` gives, in int64."""
        raise NotImplementedError

    def _components(self) -> tuple[Any, ...]:
        """The dense tensors that it is made of."""
        raise NotImplementedError

    def _with_components(self, *components: Any) -> "Composite":
        """One of the same structure, made of other tensors."""
        raise NotImplementedError

    def _structure(self) -> Any:
        """All that ``_with_components`` takes from this one. It is hashable, and holds no tensor."""
        return type(self)


def is_ragged(x: Any) -> bool:
    return isinstance(x, Composite) and hasattr(x, "row_splits")


def is_tensor(x: Any) -> bool:
    """Whether ``x`` is a tensor of any kind, or a variable. Lists and NumPy arrays are not.

    >>> tl.is_tensor(tl.constant(1)), tl.is_tensor([1])
    (True, False)
    """
    return isinstance(x, Operand | Composite)
