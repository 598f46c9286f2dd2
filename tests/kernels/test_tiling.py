"""Any strided block is copied exactly, whichever way the planner cuts it."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tensorlab._kernels.blocks import Block
from tensorlab._kernels.cpu.moving import copy_blocks
from tensorlab._kernels.tiling import TILE_SIDE, plan_walk, strides_of

SIZES = st.lists(st.sampled_from([1, 2, 3, 8, 9, 63, 64, 65, 105, 130, 4097]), max_size=4)


@settings(max_examples=300)
@given(SIZES.filter(lambda sizes: math.prod(sizes) < 400_000), st.data())
def test_a_view_of_any_strides_is_copied_as_numpy_copies_it(sizes, data):
    source = np.arange(math.prod(sizes), dtype=np.int32).reshape(sizes)
    view = source.transpose(data.draw(st.permutations(range(len(sizes)))))
    shape = view.shape
    cuts = st.sampled_from([slice(None), slice(None), slice(None, None, -1), slice(1)])
    view = np.broadcast_to(view[(*(data.draw(cuts) for _ in sizes), ...)], shape)
    strides = tuple(stride // 4 for stride in view.strides)
    block = Block(source, shape, strides, strides_of(shape), int(view.flat[0]))

    walk = plan_walk(shape, strides, strides_of(shape))
    assert not walk.transposes or max(walk.plan[0, 1], walk.plan[1, 2]) <= TILE_SIDE
    np.testing.assert_array_equal(copy_blocks(np.full(shape, -1, np.int32), [block]), view)


def test_a_stretched_column_is_no_transpose():
    assert not plan_walk((64, 105), (1, 0), (105, 1)).transposes
