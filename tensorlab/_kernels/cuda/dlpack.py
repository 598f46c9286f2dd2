"""Lending a GPU array to another library through DLPack."""

import ctypes
from typing import Any

import numpy as np

from tensorlab._kernels.cuda import runtime
from tensorlab._kernels.cuda.memory import DeviceArray, empty

DLPACK_CUDA = 2
# In bytes, where a DLPack record keeps its device's type and number, by the capsule's name.
DEVICE_OFFSETS = {b"dltensor": 8, b"dltensor_versioned": 40}
# No waiting wanted (-1), or the default stream, on which our kernels run too.
ORDERED_STREAMS = (None, -1, 0, 1)

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Described:
    """A GPU address, posing as host memory. NumPy only passes it on, and keeps the array alive."""

    def __init__(self, array: DeviceArray) -> None:
        self._array = array
        self.__array_interface__ = array.interface() | {"data": (array.share(), False)}


def capsule(array: DeviceArray, stream: Any, copy: bool | None, **options: Any) -> Any:
    """NumPy writes the record and frees it afterwards. Only the device in it has to be put right."""
    with runtime.using(array.gpu):
        if copy:
            original, array = array, empty(array.shape, array.dtype)
            if array.size:
                runtime.send(original.ravel().for_kernel(), array.ravel().for_kernel())
        result = np.asarray(_Described(array)).__dlpack__(**options)
        if stream not in ORDERED_STREAMS:
            array.keep_out_of_pool()  # That stream may still be reading when the array is dropped.
            runtime.wait()
    name = _capsule_name(result)
    device = (ctypes.c_int32 * 2).from_address(
        _capsule_pointer(result, name) + DEVICE_OFFSETS[name]
    )
    device[:] = [DLPACK_CUDA, array.gpu]
    return result
