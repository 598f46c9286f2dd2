"""Products of matrices, or of batches of them."""

import math

from numba import njit

from tensorlab._core.errors import InvalidArgumentError, invalid
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._core.rules import NUMBERS, broadcast_shape, check_kind, common_dtype
from tensorlab._core.shape import Shape
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.target import Layout, Run, Target
from tensorlab._kernels.tiling import broadcast_strides
from tensorlab._primitives.adapters import widens_half
from tensorlab._primitives.rearranging import BROADCAST_TO, plan_strided


def not_matrices(a: TensorBase, b: TensorBase) -> str | None:
    if (a._shape is None or len(a._shape) > 1) and (b._shape is None or len(b._shape) > 1):
        return None
    return (
        f"matmul takes matrices, with at least 2 axes, and got shapes {a.shape} and {b.shape}.\n"
        "For a matrix times a vector use tl.linalg.matvec, or make the vector a column: v[:, None]."
    )


def _sides(shape: Shape, transposed: bool) -> Shape:
    return (None, None) if shape is None else shape[:-3:-1] if transposed else shape[-2:]


def _matmul_rule(a: TensorBase, b: TensorBase, transpose_a: bool, transpose_b: bool) -> Spec:
    dtype = common_dtype("matmul", a, b)
    check_kind("matmul", dtype, NUMBERS)
    if fault := not_matrices(a, b):
        raise invalid(fault)
    (rows, across), (down, columns) = _sides(a._shape, transpose_a), _sides(b._shape, transpose_b)
    if across != down and None not in (across, down):
        first, second = (" transposed" * flag for flag in (transpose_a, transpose_b))
        remedy = (
            f"Did you mean transpose_b={not transpose_b}?"
            if across == columns
            else f"Did you mean transpose_a={not transpose_a}?"
            if rows == down
            else "Reshape or transpose one of them."
        )
        raise invalid(
            f"matmul cannot multiply shapes {a._shape}{first} and {b._shape}{second}: rows of "
            f"{across} meet columns of {down}.\nThe inner sizes must match, as in (m, k) @ (k, n). "
            + remedy
        )
    if a._shape is None or b._shape is None:
        return None, dtype
    try:
        return (*broadcast_shape("matmul", a._shape[:-2], b._shape[:-2]), rows, columns), dtype
    except InvalidArgumentError:
        raise invalid(
            f"matmul got shapes {a._shape} and {b._shape}, whose batch axes {a._shape[:-2]} and "
            f"{b._shape[:-2]} do not broadcast. Each pair of sizes must be equal or include a 1."
        ) from None


@CPU.plain("matmul")
@cached
@njit(nogil=True)
def matmul(a: Array, b: Array, out: Array) -> None:
    """Each cell is a row of ``a`` times a column of ``b``, summed. The first axis is the batch."""
    batch, rows, columns = out.shape
    for n in range(batch):
        for i in range(rows):
            for j in range(columns):
                total = out.dtype.type(0)
                for k in range(a.shape[2]):
                    total += a[n, i, k] * b[n, k, j]
                out[n, i, j] = total


def _plan_stack(on: Target, x: Layout, batch: Sizes, transposed: bool) -> Run:
    """One matrix for each of the result's, the right way round."""
    sides, strides = _sides(x.shape, transposed), broadcast_strides(x.shape, len(batch) + 2)
    stack = (math.prod(batch), *sides)
    if not transposed and x.shape[:-2] == batch:
        return lambda x: x.reshape(stack)
    strides = strides[:-2] + _sides(strides, transposed)
    copy = plan_strided(type(on)(BROADCAST_TO), Layout(stack, x.dtype), batch + sides, strides)
    return lambda x: copy(x).reshape(stack)


@widens_half
def _plan_matmul(
    on: Target, out: Layout, a: Layout, b: Layout, transpose_a: bool, transpose_b: bool
) -> Run:
    if not out.size:
        return on.launcher(out)
    batch, inner = out.shape[:-2], _sides(a.shape, transpose_a)[1]
    work = out.size * max(inner // 8, 1)  # A multiplication costs far less than a moved element.
    if on.is_tuned(out.dtype, work):  # A variant transposes and broadcasts without copying.
        views = (a.shape, b.shape, out.shape)
        return on.launcher(out, views=views, work=work, transposes=(transpose_a, transpose_b))
    count = math.prod(batch)
    if not (transpose_a or transpose_b) and a.shape[:-2] == b.shape[:-2]:
        return on.launcher(out, views=[(count, *each.shape[-2:]) for each in (a, b, out)])
    left, right = _plan_stack(on, a, batch, transpose_a), _plan_stack(on, b, batch, transpose_b)
    launch = on.launcher(out, views=(None, None, (count, *out.shape[-2:])))
    return lambda a, b: launch(left(a), right(b))


MATMUL = Op("matmul", "MatMul", Kind.MATRIX_PRODUCT, _matmul_rule, _plan_matmul)
