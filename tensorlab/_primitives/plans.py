"""Working out once how a call runs, so that calls like it only have to look the answer up."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeAlias

from tensorlab._core import gpu
from tensorlab._core.context import Device, context
from tensorlab._core.dtypes import BY_NUMPY
from tensorlab._core.errors import ResourceExhaustedError, invalid
from tensorlab._core.op import Op, Settings
from tensorlab._core.shape import MAX_RANK, is_known
from tensorlab._core.tensor import Labels, TensorBase, labels_of
from tensorlab._kernels.cpu.memory import MACHINE_BYTES, beyond_limits
from tensorlab._kernels.cpu.target import CpuTarget
from tensorlab._kernels.target import ForTheHost, Layout, Run

MOST_PLANS = 4096
MOST_TENSORS = 64  # A call with more unlike inputs or results would make its plan a large one.
MOST_RESULTS = 2048

# The run, what the rule gave, and the result's labels: a list if there are several results, and
# None if the values decide the shape.
Plan: TypeAlias = tuple[Run, Any, Labels | list[Labels] | None]


def layouts_of(specs: Any) -> Any:
    """The layout for a shape and a dtype, or a list of them for a list."""
    return (
        list(map(layouts_of, specs)) if type(specs) is list else Layout(specs[0], specs[1]._numpy)
    )


def make_plan(
    op: Op, inputs: Sequence[TensorBase], settings: Settings, device: Device, key: Any = None
) -> Plan:
    specs = op.rule(*inputs, **settings)
    out = layouts_of(specs)
    outs = out if type(out) is list else [out]
    for each in set(outs):
        check_room(op.name, each, device)
    labels: Any = None
    if type(specs) is list:
        labels = [labels_of(*each, device) for each in out]
    elif is_known(specs[0]):
        labels = labels_of(*out, device)
    plan = _run_on(device, op, out, inputs, settings), specs, labels
    if key and max(len(inputs), len(set(outs))) <= MOST_TENSORS and len(outs) <= MOST_RESULTS:
        if len(context.plans) >= MOST_PLANS:
            context.plans.clear()
        with suppress(TypeError):
            context.plans[key] = plan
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
