"""The MNIST reader that scripts get from tensorflow.examples.tutorials.mnist."""

import gzip
import struct

import numpy as np
import pytest

import tensorlab as tl
from tensorlab.compat._mnist import FILES, read_data_sets

IMAGES = np.arange(16 * 6, dtype=np.uint8).reshape(16, 2, 3) * 2
LABELS = np.arange(16, dtype=np.uint8) % 10


def idx(array):
    return struct.pack(f">4B{array.ndim}I", 0, 0, 8, array.ndim, *array.shape) + array.tobytes()


def write(folder, rename=lambda name: f"{name}.gz", pack=gzip.compress):
    for name, array in zip(
        FILES, (IMAGES[:12], LABELS[:12], IMAGES[12:], LABELS[12:]), strict=True
    ):
        (folder / rename(name)).write_bytes(pack(idx(array)))
    return folder


@pytest.fixture(autouse=True)
def _numpys_own_state():
    state = np.random.get_state()
    yield
    np.random.set_state(state)


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"pack": bytes},
        {"rename": str, "pack": bytes},
        {"rename": lambda n: n.replace("-i", ".i").replace(".im", "-im"), "pack": bytes},
    ],
)
def test_the_three_parts(tmp_path, saved):
    train, validation, test = read_data_sets(write(tmp_path, **saved), validation_size=2)
    for part, rows in ((validation, slice(2)), (train, slice(2, 12)), (test, slice(12, 16))):
        np.testing.assert_allclose(part.images, IMAGES[rows].reshape(-1, 6) / 255, rtol=1e-6)
        np.testing.assert_array_equal(part.labels, LABELS[rows], strict=True)
        assert part.images.dtype == np.float32 and part.num_examples == len(LABELS[rows])


def test_options(tmp_path):
    data = read_data_sets(write(tmp_path), False, True, tl.uint8, False, 0)
    np.testing.assert_array_equal(data.train.images, IMAGES[:12, :, :, None], strict=True)
    assert data.test.labels.tolist() == [[float(i == n) for i in range(10)] for n in (2, 3, 4, 5)]
    assert data.validation.num_examples == 0


def test_a_batch_runs_on_into_the_next_epoch(tmp_path):
    test = read_data_sets(write(tmp_path), validation_size=0).test
    batches = [test.next_batch(3, shuffle=False)[1].tolist() for _ in range(4)]
    assert batches == [[2, 3, 4], [5, 2, 3], [4, 5, 2], [3, 4, 5]] and test.epochs_completed == 2


def test_the_graphs_seed_fixes_each_epochs_shuffle(tmp_path):
    with tl.Graph().as_default():
        tl.random.set_seed(7)
        train = read_data_sets(write(tmp_path), dtype=tl.uint8, validation_size=0).train
    images, labels = map(np.concatenate, zip(*(train.next_batch(8) for _ in range(3)), strict=True))
    generator = np.random.RandomState(7)
    first = generator.permutation(12)
    order = [*first, *first[generator.permutation(12)]]
    np.testing.assert_array_equal(images, IMAGES[order].reshape(24, 6))
    np.testing.assert_array_equal(labels, LABELS[order])


def test_absent_files_are_named_with_their_source(tmp_path):
    (write(tmp_path) / "t10k-labels-idx1-ubyte.gz").unlink()
    with pytest.raises(FileNotFoundError, match=r"MNIST's t10k-labels-idx1-ubyte.gz\. .*https://"):
        read_data_sets(tmp_path)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(idx(IMAGES))[:-9], "incomplete"),
        (idx(IMAGES)[:-1], "promises the shape"),
        (b"<html>Not found, and sorry</html>", "not an IDX file of images"),
        (idx(LABELS), "not an IDX file of images"),
        (idx(IMAGES), "16 images, and 12 labels"),
    ],
    ids=range(5),
)
def test_a_bad_file(tmp_path, content, words):
    (write(tmp_path) / "train-images-idx3-ubyte.gz").write_bytes(content)
    with pytest.raises(ValueError, match=words):
        read_data_sets(tmp_path, validation_size=0)


def test_too_few_images_to_hold_out(tmp_path):
    with pytest.raises(ValueError, match="validation_size is 5000, and there are 12"):
        read_data_sets(write(tmp_path))
