"""Elementwise ops of three operands, such as ``where``, with broadcasting."""

from functools import partial
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached, named
from tensorlab._kernels.cpu.elementwise import VECTORISED, Scalar
from tensorlab._kernels.cpu.threads import EXP_COST, divided
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared.tiles import extent, place, unsigned
from tensorlab._kernels.storage import words
from tensorlab._kernels.tiling import plan_broadcast


def _triples(function: Scalar, strides: Sizes) -> Scalar:
    """With ``strides``, a kernel for only those strides along a row of the four arrays."""
    is_fixed, constants = bool(strides), strides or (0, 0, 0, 0)

    @cached
    @njit(nogil=True, error_model="numpy")
    @named(f"{function.__name__}_triples", "".join(map(str, strides)))
    def triples(
        start: int, stop: int, plan: Array, x: Array, y: Array, z: Array, out: Array
    ) -> None:
        """A stretched axis has a stride of 0: its element is read again, and never copied."""
        for tile in range(start, stop):
            height, width = extent(plan, tile)
            out_at, out_down, out_along = place(plan, tile, 0)
            x_at, x_down, x_along = place(plan, tile, 1)
            y_at, y_down, y_along = place(plan, tile, 2)
            z_at, z_down, z_along = place(plan, tile, 3)
            if is_fixed:
                out_along, x_along, y_along, z_along = constants
            for i in range(height):
                for j in range(width):
                    out[unsigned(out_at + i * out_down + j * out_along)] = function(
                        x[unsigned(x_at + i * x_down + j * x_along)],
                        y[unsigned(y_at + i * y_down + j * y_along)],
                        z[unsigned(z_at + i * z_down + j * z_along)],
                    )

    return triples


def _triple_walker(function: Scalar, cost: int = 1, view: Scalar = np.asarray) -> Variant:
    """``view`` gives an array as the kernel is to see it."""
    common = [(1, 1, y, z) for y in (0, 1) for z in (0, 1)]
    loops = {strides: _triples(function, strides) for strides in [(), *common]}

    def prepare(x: Array, y: Array, z: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Flat:
        (plan, tiles, along, _), out = plan_broadcast(*shapes), others[-1]
        kernel, views = loops.get(along, loops[()]), map(view, (y, z, out))
        return Flat(partial(divided(kernel, tiles, cost * out.size, plan, x, *views), plan), 3)

    return Variant(Prepared(prepare), list(loops.values()))


@CPU.tuned_maker("ternary")
def _ternary(op: Any, dtype: np.dtype) -> Variant:
    function = VECTORISED.get((op.id, dtype.name))
    return _triple_walker(function or op.scalar_for(dtype), EXP_COST if function else 1)


@register_jitable
def choose(condition: bool, yes: Any, no: Any) -> Any:
    """Both have been read, which leaves a choice between registers, and no branch."""
    return yes if condition else no


CHOOSER = _triple_walker(choose, view=words)
CPU.tuned_maker("where")(lambda op, dtype: CHOOSER)
