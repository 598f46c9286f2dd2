"""Powers and division, which choose their loop by the dtype and by the values."""

from functools import cache
from typing import Any

import numpy as np
from numba import njit

from tensorlab._kernels import Array, Sizes
from tensorlab._kernels.cache import cached
from tensorlab._kernels.cpu.elementwise import Scalar, by_numpy, each_of, walker
from tensorlab._kernels.cpu.threads import EXP_COST, divided
from tensorlab._kernels.registry import CPU, Flat, Prepared, Variant
from tensorlab._kernels.shared import cheap_forms, elementary
from tensorlab._kernels.storage import SINGLE


def _either(test: Any, quick: Variant, general: Variant) -> Variant:
    """The quick loops, for operands that pass the test."""

    def prepare(*arguments: Array, shapes: tuple[Sizes, ...]) -> Flat:
        launches = {}

        def run(x: Array, y: Array, out: Array) -> None:
            if (passes := test(x, y)) not in launches:
                variant = quick if passes else general
                launches[passes] = variant.run.prepare(x, y, out, shapes=shapes).run
            launches[passes](x, y, out)

        return Flat(run, 2)

    return Variant(Prepared(prepare), [test, *quick.loops, *general.loops])


@cached
@njit(nogil=True)
def all_positive(x: Array, y: Array) -> bool:
    """Whether every base is finite and above 0, so that no rule for signs or infinities applies."""
    passes = True
    for i in range(x.size):
        passes &= (x[i] > np.float32(0)) & (x[i] < np.float32(np.inf))
    return passes


@cache
def _fixed_power(exponent: float, is_float: bool) -> Scalar:
    return each_of(cheap_forms.fixed_power(exponent, is_float))


@CPU.tuned_maker("pow")
def _power(op: Any, dtype: np.dtype) -> Variant:
    general = walker(op.scalar_for(dtype), 4 * EXP_COST)
    if dtype == SINGLE:
        quick, general = (
            walker(f, EXP_COST) for f in (elementary.positive_power, elementary.power)
        )
        general = _either(all_positive, quick, general)
    if dtype.kind == "c":
        return general
    numpy_power = by_numpy(np.power)
    most, is_float = 2 * cheap_forms.HIGHEST_FIXED_POWER, dtype.kind == "f"
    halves = (half / 2 for half in range(-most, most + 1, 1 if is_float else 2))
    fixed = {y: _fixed_power(y, is_float) for y in halves if cheap_forms.is_fixed_power(y, dtype)}

    def launch_for(kernel: Any, x: Array, y: Array, out: Array, shapes: Any) -> Any:
        if kernel is not None:
            run = divided(kernel, x.size, x.size, x, out)
            return lambda x, y, out: run(x, out)
        if dtype == np.float64 and {x.size, y.size} <= {1, out.size}:
            return numpy_power.prepare(x, y, out)
        return general.run.prepare(x, y, out, shapes=shapes).run

    def prepare(x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Flat:
        launches = {}

        def run(x: Array, y: Array, out: Array) -> None:
            kernel = fixed.get(y.item())  # A plan serves every exponent.
            if kernel not in launches:
                launches[kernel] = launch_for(kernel, x, y, out, shapes)
            launches[kernel](x, y, out)

        return Flat(run if y.size == 1 else launch_for(None, x, y, others[-1], shapes), 2)

    return Variant(Prepared(prepare), [*general.loops, *fixed.values()], "NumPy, for float64")


@CPU.tuned_maker("floordiv")
def _floordiv(op: Any, dtype: np.dtype) -> Variant:
    if dtype.kind == "f":
        return walker(op.scalar)
    if dtype.itemsize <= 4:
        return walker(cheap_forms.short_floordiv, 2)
    general, by_one = walker(op.scalar_for(dtype), EXP_COST), by_numpy(np.floor_divide)

    def prepare(x: Array, y: Array, *others: Array, shapes: tuple[Sizes, ...]) -> Any:
        if y.size == 1:
            return Flat(by_one.prepare(x, y, others[-1]), 2)
        return general.run.prepare(x, y, *others, shapes=shapes)

    library = "NumPy, which multiplies in place of dividing by one number"
    return Variant(Prepared(prepare), general.loops, library)


@cached
@njit(nogil=True)
def all_near(x: Array, y: Array) -> bool:
    """Whether no ``x`` is vastly larger than any ``y``, and all are finite."""
    most, least, greatest = np.int32(0), np.int32(0x7FFFFFFF), np.int32(0)
    for i in range(x.size):
        most = max(most, np.float32(abs(x[i])).view(np.int32))
    for i in range(y.size):
        bits = np.float32(abs(y[i])).view(np.int32)
        least, greatest = min(least, bits), max(greatest, bits)
    # A positive float's bits sort as it does, and grow by 2**23 each time that it doubles.
    are_normal = least >= 1 << 23 and max(most, greatest) < 255 << 23
    return bool(are_normal and most - least < 26 << 23)


@CPU.tuned_maker("floormod")
def _floormod(op: Any, dtype: np.dtype) -> Variant:
    if dtype.kind in "iu" and dtype.itemsize <= 4:
        return walker(cheap_forms.short_floormod, 2)
    general = walker(op.scalar, 4 * EXP_COST)
    return (
        _either(all_near, walker(cheap_forms.near_floormod, 2), general)
        if dtype == SINGLE
        else general
    )
