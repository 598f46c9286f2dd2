"""A matrix product in tiles that stay in the registers, for kernels that run on our own threads."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen
from numba.extending import lower_builtin, register_jitable, type_callable

from tensorlab._kernels import Array
from tensorlab._kernels.shared.instructions import copy_bytes

# A tile of sums must fit the vector registers. AVX-512 has four times the room that AVX2 has.
TILE_ROWS, TILE_BYTES = (8, 128) if "+avx512f" in codegen.get_host_cpu_features() else (6, 64)
PRODUCTS_PER_MOVE = 16


def add_tile(
    a: Array, top: int, down: int, along: int, panel: Array, sums: Array, left: int
) -> None:
    """Add ``a @ panel`` to a tile of ``sums``. ``down`` and ``along`` are the strides of flat ``a``.

    Compiled, it keeps the tile in registers throughout, which Numba has no Python for.
    """
    for row in range(top, top + TILE_ROWS):
        factors = a[row * down :: along][: len(panel)]
        sums[row, left : left + panel.shape[1]] += factors @ panel


@type_callable(add_tile)
def _type_add_tile(context: Any) -> Any:
    def typed(a: Any, top: Any, down: Any, along: Any, panel: Any, sums: Any, left: Any) -> Any:
        return types.none(a, types.intp, types.intp, types.intp, panel, sums, types.intp)

    return typed


@lower_builtin(add_tile, types.VarArg(types.Any))
def _lower_add_tile(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    a, top, down, along, panel, sums, left = (
        context.make_array(kind)(context, builder, each) if isinstance(kind, types.Array) else each
        for kind, each in zip(signature.args, arguments, strict=True)
    )
    real = signature.args[0].dtype
    lanes = 8 * TILE_BYTES // real.bitwidth
    vector = ir.VectorType(context.get_value_type(real), lanes)
    everywhere = ir.VectorType(cgutils.int32_t, lanes)(None)

    def at(start: Any, count: Any, stride: Any) -> Any:
        return builder.gep(start, [builder.mul(count, stride)])

    def run_at(start: Any, count: Any, stride: Any) -> Any:
        return builder.bitcast(at(start, count, stride), vector.as_pointer())

    rows = [builder.add(top, top.type(row)) for row in range(TILE_ROWS)]
    totals = [cgutils.alloca_once_value(builder, vector(None)) for _ in rows]
    with cgutils.for_range(builder, builder.extract_value(panel.shape, 0)) as loop:
        weights = builder.load(run_at(panel.data, loop.index, top.type(lanes)), align=1)
        for row, total in zip(rows, totals, strict=True):
            factor = builder.load(at(at(a.data, row, down), loop.index, along))
            first = builder.insert_element(vector(None), factor, cgutils.int32_t(0))
            factors = builder.shuffle_vector(first, first, everywhere)
            products = builder.fmul(factors, weights, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), products, flags=["contract"]), total)
    for row, total in zip(rows, totals, strict=True):
        run = run_at(builder.gep(sums.data, [left]), row, builder.extract_value(sums.shape, 1))
        builder.store(builder.fadd(builder.load(run, align=1), builder.load(total)), run, align=1)
    return context.get_dummy_value()


@register_jitable
def clear(array: Array) -> None:
    """This loop vectorises, and Numba's own ``fill`` does not."""
    cells = array.reshape(-1)
    for at in range(cells.size):
        cells[at] = 0


@register_jitable
def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@register_jitable
def add_product(a: Array, rows: int, down: int, along: int, panels: Array, sums: Array) -> None:
    """``sums += a @ panels``, in whole tiles: ``a`` and ``sums`` must have room for the spare rows."""
    for number in range(len(panels)):
        panel = panels[number]
        for top in range(0, rows, TILE_ROWS):
            add_tile(a, top, down, along, panel, sums, number * panel.shape[1])


@register_jitable
def as_panels(matrix: Array) -> Array:
    """Cut into strips of columns, each as wide as a tile and in one piece of memory."""
    (rows, columns), width = matrix.shape, TILE_BYTES // matrix.itemsize
    panels = np.zeros((-(-columns // width), rows, width), matrix.dtype)
    for number in range(len(panels)):
        size = min(width, columns - number * width) * matrix.itemsize
        for row in range(rows):
            read, write = row * columns + number * width, (number * rows + row) * width
            copy_bytes(matrix, read, panels, write, size)
    return panels
