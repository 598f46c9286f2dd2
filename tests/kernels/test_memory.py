"""Large blocks are reused, but never while anything can still see them."""

import tracemalloc

import numpy as np
import pytest

import tensorlab as tl
from tensorlab._kernels.cpu import memory

SHAPE = [1024, 512]


@pytest.fixture(autouse=True)
def _no_spare_blocks():
    memory.release_spare_blocks()


def address(tensor):
    return np.asarray(tensor).ctypes.data


class Sharing:
    """Asks for no copy, which NumPy 2.0's from_dlpack has no argument for."""

    def __init__(self, tensor):
        self._tensor = tensor

    def __dlpack__(self, **options):
        return self._tensor.__dlpack__(**{**options, "copy": False})


def test_a_freed_block_is_reused():
    first = address(tl.fill(SHAPE, 1.0))
    other = np.empty(SHAPE, np.float32)  # It would get the block, had the system got it back.
    assert address(tl.fill(SHAPE, 2.0)) == first != other.ctypes.data


@pytest.mark.parametrize(
    "keep",
    [
        np.asarray,
        lambda x: np.asarray(x)[5:, ::2],
        lambda x: tl.reshape(x, [-1]),
        lambda x: memoryview(np.asarray(x)),
        lambda x: np.from_dlpack(Sharing(x)),
    ],
)
def test_a_view_keeps_its_block(keep):
    view = keep(tl.fill(SHAPE, 1.0))
    for _ in range(3):
        tl.fill(SHAPE, 2.0)
    assert (np.asarray(view) == 1).all()


def test_spare_blocks_do_not_raise_the_peak():
    tl.fill([1], 1.0)
    tracemalloc.start()
    for megabytes in (8, 6, 4, 7, 5):
        tl.fill([megabytes, 2**18], 1.0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 8 * 2**20 <= peak < 9 * 2**20
