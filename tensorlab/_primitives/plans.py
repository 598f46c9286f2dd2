"""Working out once how a call runs, so that calls like it only have to look the answer up."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from tensorlab._core import gpu
from tensorlab._core.context import Device, context
from tensorlab._core.dtypes import BY_NUMPY, DType
from tensorlab._core.errors import ResourceExhaustedError, invalid
from tensorlab._core.op import Kind, Op, Settings
from tensorlab._core.shape import MAX_RANK, is_known
from tensorlab._core.tensor import TensorBase
from tensorlab._kernels import Sizes
from tensorlab._kernels.cpu.memory import MACHINE_BYTES, beyond_limits
from tensorlab._kernels.cpu.target import CpuTarget
from tensorlab._kernels.target import ForTheHost, Layout, Run

MOST_PLANS = 4096
MOST_TENSORS = 64  # A call with more inputs or results than this would make its plan a large one.


@lru_cache(maxsize=MOST_PLANS)
def signature_of(shape: Sizes, dtype: str, device: Device) -> str:
    """All that a plan depends on in one input. A string, unlike a tuple, keeps its hash."""
    return f"{dtype}{shape} on {device.kind}:{device.number}"


class Plan(NamedTuple):
    run: Run
    specs: Any  # What the rule gave.
    # The result's shape, dtype, device and signature, if there is one and its shape is known.
    result: tuple[Sizes, DType, Device, str] | None


def layouts_of(specs: Any) -> Any:
    """The layout for a shape and a dtype, or a list of them for a list."""
    return (
        list(map(layouts_of, specs)) if type(specs) is list else Layout(specs[0], specs[1]._numpy)
    )


def make_plan(
    op: Op, inputs: Sequence[TensorBase], settings: Settings, device: Device, key: list[Any]
) -> Plan:
    specs = op.rule(*inputs, **settings)
    several = type(specs) is list
    out = layouts_of(specs)
    outs = out if several else [out]
    for each in set(outs):
        check_room(op.name, each, device)
    run = _run_on(device, op, out, inputs, settings)
    result: Any = None
    if not several and is_known(specs[0]):
        result = (*specs, device, signature_of(specs[0], specs[1]._name, device))
    plan = Plan(run, specs, result)
    # A random op's stream, like a constant's values, serves one call.
    if op.kind is not Kind.RANDOM and max(len(inputs), len(outs)) <= MOST_TENSORS:
        if len(context.plans) >= MOST_PLANS:
            context.plans.clear()
        with suppress(TypeError):
            context.plans[tuple(key)] = plan
    return plan


def _run_on(
    device: Device, op: Op, out: Any, inputs: Sequence[TensorBase], settings: Settings
) -> Run:
    layouts = [Layout(each._shape, each._dtype._numpy) for each in inputs]
    places, replacement = [each._device for each in inputs], context.kernels.get(op.id)

    def on_host() -> Run:
        run = op.plan(CpuTarget(op, replacement), out, *layouts, **settings)
        if all(place.kind == "CPU" for place in places):
            return run
        return lambda *buffers: run(*map(gpu.on_host, buffers))

    if device.kind == "CPU":
        return on_host()
    every = [*layouts, *(out[:1] if type(out) is list else [out])]
    if not (op.on_host or replacement or any(each.dtype.hasobject for each in every)):
        with suppress(ForTheHost):
            return gpu.plan(device, places, op, out, *layouts, **settings)
    return gpu.uploading(device, on_host())


def check_room(name: str, out: Layout, device: Device) -> None:
    """Refuse a result that could never be made, before any memory is touched."""
    if not is_known(out.shape):
        return
    if (
        len(out.shape) > MAX_RANK
        or math.prod(filter(None, out.shape)) * out.dtype.itemsize >= 2**63
    ):
        if out.size * out.dtype.itemsize < 2**63:
            raise invalid(f"{name} {beyond_limits(out.shape)}")
    elif device.kind == "GPU" or out.size * out.dtype.itemsize <= MACHINE_BYTES:
        return
    raise out_of_memory(name, (out.shape, BY_NUMPY[out.dtype]), device)


def out_of_memory(name: str, spec: Any, device: Device, cause: object = "") -> Exception:
    if type(spec) is tuple and is_known(spec[0]):
        shape, dtype = spec
        size = math.prod(shape) * dtype._numpy.itemsize
        cause = f"shape {shape} of {dtype.name} takes {size:,} bytes"
    return ResourceExhaustedError(
        None,
        None,
        f"{name} ran out of memory on {device.kind}:{device.number}: {cause}. "
        "Work on a part at a time, or use a sparse tensor if most elements are zero.",
    )
