"""``tensorflow.examples.tutorials.mnist.input_data``: MNIST's four IDX files, from a folder."""

import gzip
import math
import os
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tensorlab._core import dtypes
from tensorlab._kernels import Array
from tensorlab.compat.v1 import get_default_graph

__all__ = ["DataSet", "read_data_sets"]

SOURCE = "https://storage.googleapis.com/cvdf-datasets/mnist/"
# Each file, and its rank.
FILES = {
    "train-images-idx3-ubyte": 3,
    "train-labels-idx1-ubyte": 1,
    "t10k-images-idx3-ubyte": 3,
    "t10k-labels-idx1-ubyte": 1,
}
CLASSES = 10


class DataSet:
    """Images and their labels, handed out a batch at a time and reshuffled for each epoch."""

    def __init__(
        self,
        images: Array,
        labels: Array,
        fake_data: bool = False,
        one_hot: bool = False,
        dtype: Any = dtypes.float32,
        reshape: bool = True,
        seed: int | None = None,
    ) -> None:
        dtype = dtypes.as_dtype(dtype)
        if dtype not in (dtypes.uint8, dtypes.float32):
            raise TypeError(f"dtype is {dtype.name}. The images can be uint8 or float32.")
        # TensorFlow 1 seeds NumPy here, so a script's later draws depend on it.
        seed = get_default_graph().seed if seed is None else seed
        if seed is not None:
            np.random.seed(seed % (2**31 - 1))
        if not fake_data:
            if len(images) != len(labels):
                raise ValueError(f"There are {len(images)} images, and {len(labels)} labels.")
            if reshape:
                images = images.reshape(len(images), math.prod(images.shape[1:]))
            if dtype == dtypes.float32:
                images = images.astype(np.float32) * np.float32(1 / 255)
        # Scripts set these to train on fewer examples, so they keep TensorFlow's names.
        self._images, self._labels = images, labels
        self._num_examples = 10_000 if fake_data else len(images)
        self._epochs_completed = self._index_in_epoch = 0
        self.one_hot = one_hot

    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def next_batch(
        self, batch_size: int, fake_data: bool = False, shuffle: bool = True
    ) -> tuple[Any, Any]:
        """The next images and labels. An epoch's last batch is filled up from the next epoch."""
        if fake_data:
            label = [1] + [0] * (CLASSES - 1) if self.one_hot else 0
            return [[1] * 784] * batch_size, [label] * batch_size
        if shuffle and self._epochs_completed == self._index_in_epoch == 0:
            self._shuffle()
        left = self._num_examples - self._index_in_epoch
        if batch_size <= left:
            return self._take(batch_size)
        last = self._take(left)
        self._epochs_completed, self._index_in_epoch = self._epochs_completed + 1, 0
        if shuffle:
            self._shuffle()
        images, labels = map(np.concatenate, zip(last, self._take(batch_size - left), strict=True))
        return images, labels

    def _take(self, count: int) -> tuple[Array, Array]:
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def _shuffle(self) -> None:
        order = np.random.permutation(self._num_examples)
        self._images, self._labels = self._images[order], self._labels[order]


class Datasets(NamedTuple):
    train: DataSet
    validation: DataSet
    test: DataSet


def read_data_sets(
    train_dir: Any,
    fake_data: bool = False,
    one_hot: bool = False,
    dtype: Any = dtypes.float32,
    reshape: bool = True,
    validation_size: int = 5000,
    seed: int | None = None,
    source_url: str | None = SOURCE,
) -> Datasets:
    """The first ``validation_size`` training images are held out. Nothing is downloaded."""
    options: Any = {"one_hot": one_hot, "dtype": dtype, "reshape": reshape, "seed": seed}
    if fake_data:
        return Datasets(*(DataSet(np.empty(0), np.empty(0), True, **options) for _ in range(3)))
    arrays = []
    for path, rank in zip(_find(train_dir, source_url or SOURCE), FILES.values(), strict=True):
        print("Extracting", path)
        array = _read_idx(path, rank)
        if rank == 1 and one_hot and array.max(initial=0) >= CLASSES:
            raise ValueError(f"{path} has the label {array.max()}, and one_hot needs 0 to 9.")
        arrays.append(
            array[..., None] if rank == 3 else np.eye(CLASSES)[array] if one_hot else array
        )
    images, labels, *test = arrays
    if not 0 <= validation_size <= len(images):
        raise ValueError(
            f"validation_size is {validation_size}, and there are {len(images)} training images. "
            "Pass a size from 0 to that."
        )
    held, kept = slice(validation_size), slice(validation_size, None)
    parts = (images[kept], labels[kept]), (images[held], labels[held]), test
    return Datasets(*(DataSet(*part, **options) for part in parts))


def _find(folder: Any, source: str) -> list[str]:
    found = {}
    for name in FILES:
        # Some archive tools unpack to "train-images.idx3-ubyte".
        for spelling in (f"{name}.gz", name, name.replace("-idx", ".idx")):
            if os.path.isfile(path := os.path.join(folder, spelling)):
                found[name] = path
                break
    if missing := [f"{name}.gz" for name in FILES if name not in found]:
        raise FileNotFoundError(
            f"{os.path.abspath(folder)} lacks MNIST's {', '.join(missing)}. Nothing is downloaded: "
            f"fetch each from {source} (as in {source}{missing[0]}) into that folder."
        )
    return list(found.values())


def _read_idx(path: str, rank: int) -> Array:
    """Two zero bytes, 8 for unsigned bytes, the rank, a big-endian size for each axis, the values."""
    data = Path(path).read_bytes()
    if data.startswith(b"\x1f\x8b"):  # Some browsers unpack a download, and keep its name.
        try:
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f"{path} is damaged or incomplete: fetch it again.") from error
    start = 4 + 4 * rank
    if len(data) < start or data[:4] != bytes([0, 0, 8, rank]):
        kind = "images" if rank == 3 else "labels"
        raise ValueError(f"{path} is not an IDX file of {kind}: fetch it again.")
    shape = np.frombuffer(data, ">u4", rank, 4).tolist()
    if len(data) - start != math.prod(shape):
        raise ValueError(
            f"{path} holds {len(data) - start:,} values, and its header promises the shape {shape}. "
            "It is damaged or incomplete: fetch it again."
        )
    return np.frombuffer(data, np.uint8, offset=start).reshape(shape).copy()
