"""A checkpoint's file: an ordinary ``.npz``, with an array for each variable and a JSON header.

docs/training.md gives the format. What a release has written must stay readable for good.
"""

import io
import json
import math
import os
import uuid
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from tensorlab._autodiff.variable import Variable
from tensorlab._core.dtypes import BY_NUMPY
from tensorlab._core.errors import NotFoundError, invalid
from tensorlab._core.shape import compatible
from tensorlab._kernels import Array
from tensorlab._training.errors import DataLossError

FORMAT = 1
HEADER = "__tensorlab__"
SUFFIX = ".npz"
_TENSORFLOWS = (".index", ".meta", ".data-00000-of-00001")


class Archive(NamedTuple):
    path: str
    arrays: dict[str, Array]
    aliases: dict[str, str]  # Each second path to an object, and the first.

    def missing(self, names: list[str], advice: str) -> NotFoundError:
        message = (
            f"{_some(names)} not found in checkpoint {self.path}, which holds "
            f"{_some(list(self.arrays))}. No variable was changed.\n{advice}"
        )
        return NotFoundError(None, None, message)

    def check_fit(self, name: str, values: Array, variable: Variable, kind: Any = invalid) -> None:
        """A wrong shape raises ``kind``, on which TensorFlow's two APIs differ."""
        dtype = BY_NUMPY[values.dtype]
        if dtype is not variable._dtype or not compatible(values.shape, variable._shape):
            raise (kind if dtype is variable._dtype else invalid)(
                f"Checkpoint {self.path} holds {name!r} with shape {values.shape} and dtype "
                f"{dtype.name}, and its variable has shape {variable.shape} and dtype "
                f"{variable._dtype.name}. No variable was changed.\nBuild the model as it was saved."
            )


def _some(names: list[str]) -> str:
    shown = ", ".join(repr(name[:100]) for name in names[:8]) or "nothing"
    return shown + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of ``path`` only once all of it is on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(prefix: str, values: Mapping[str, Any], aliases: Mapping[str, str]) -> None:
    if HEADER in values or "\0" in "".join(values):
        raise ValueError(f"A checkpoint cannot hold the name {HEADER}, or one with a zero byte.")
    arrays, strings = {}, {}
    for name, value in values.items():
        array = arrays[name] = np.asarray(value, object if isinstance(value, bytes) else None)
        if array.dtype == object:  # NumPy would pickle these.
            strings[name] = {"shape": array.shape, "lengths": list(map(len, array.flat))}
            arrays[name] = np.frombuffer(b"".join(array.flat), np.uint8)
    header = json.dumps({"format": FORMAT, "strings": strings, "aliases": aliases})
    arrays[HEADER] = np.frombuffer(header.encode(), np.uint8)
    with replacing(Path(prefix + SUFFIX)) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, (1, 0), allow_pickle=False)


def exists(prefix: str) -> bool:
    """TensorFlow's own count too, so that a program is told of them and does not start afresh."""
    return any(os.path.isfile(prefix + suffix) for suffix in (SUFFIX, ".index"))


def read(prefix: str) -> Archive:
    """The whole file, checked, so that a fault shows before any variable has changed."""
    path = _file_of(prefix)
    with open(path, "rb") as file:
        try:
            arrays = _arrays(file)
            if HEADER not in arrays:
                raise ValueError("it has no header")
            header = json.loads(arrays.pop(HEADER).tobytes())
            if header["format"] > FORMAT:
                raise _unreadable(
                    f"Checkpoint {path} was saved in format {header['format']}, and this tensorlab "
                    f"reads up to {FORMAT}. Upgrade tensorlab to load it."
                )
            for name, layout in header["strings"].items():
                arrays[name] = _strings(arrays[name].tobytes(), **layout)
            return Archive(path, arrays, {key: str(to) for key, to in header["aliases"].items()})
        except (DataLossError, MemoryError):
            raise
        except Exception as error:  # A damaged ZIP, array header or JSON can raise most classes.
            raise _unreadable(
                f"{path} is damaged, or is no checkpoint of tensorlab's ({error!s:.200}). "
                "No variable was changed. Restore an earlier one."
            ) from None


def _unreadable(message: str) -> DataLossError:
    return DataLossError(None, None, message)


def _file_of(prefix: str) -> str:
    if os.path.isfile(prefix + SUFFIX):
        return prefix + SUFFIX
    if os.path.isfile(prefix + ".index") or (
        os.path.isfile(prefix) and prefix.endswith(_TENSORFLOWS)
    ):
        raise _unreadable(
            f"{prefix} is one of TensorFlow's own checkpoints, which tensorlab cannot read. No "
            "variable was changed.\nIn TensorFlow, tf.train.load_variable(path, name) gives each "
            "array: save them with NumPy, and assign them here."
        )
    if os.path.isfile(prefix):
        return prefix
    if os.path.isdir(prefix):
        raise _unreadable(
            f"{prefix} is a folder. Its newest checkpoint is latest_checkpoint(folder)."
        )
    message = f"There is no checkpoint {prefix + SUFFIX}. Pass the path that save returned."
    raise NotFoundError(None, None, message)


def _arrays(file: IO[bytes]) -> dict[str, Array]:
    """Like ``np.load``, but a small file cannot make it ask for much memory."""
    with zipfile.ZipFile(file) as archive:
        entries = archive.infolist()
        packed = any(entry.compress_type != zipfile.ZIP_STORED for entry in entries)
        claimed = sum(max(entry.file_size, entry.compress_size) for entry in entries)
        if packed or claimed > os.fstat(file.fileno()).st_size:
            raise ValueError("its entries are compressed, or larger than the file")
        return {each.filename.removesuffix(".npy"): _array(archive.read(each)) for each in entries}


def _array(content: bytes) -> Array:
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    shape, by_columns, dtype = np.lib.format.read_array_header_1_0(stream)
    native = dtype.newbyteorder("=")
    if dtype.hasobject or native not in BY_NUMPY:
        raise ValueError(f"it holds an array of dtype {dtype}; pickles are never loaded")
    flat = np.frombuffer(content, dtype, offset=stream.tell())
    return flat.reshape(shape, order="F" if by_columns else "C").astype(native, copy=False)


def _strings(joined: bytes, shape: list[int], lengths: list[int]) -> Array:
    if (
        math.prod(shape) != len(lengths)
        or sum(lengths) != len(joined)
        or min(lengths, default=0) < 0
    ):
        raise ValueError("its strings do not have the lengths that it states")
    stream = io.BytesIO(joined)
    return np.array([stream.read(length) for length in lengths], object).reshape(shape)
