"""Applying a program's ops one by one, so that tapes, graphs and other traces hear of each.

The ops that run programs are here too. Each is a plain Python function of ``run``, which either
calls a program's compiled form or replays it. So one loop serves for speed, and for gradients.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tensorlab._autodiff import gradients
from tensorlab._autodiff.backward import backward, zeros_for
from tensorlab._autodiff.recording import Recording
from tensorlab._autodiff.updates import ASSIGNED
from tensorlab._compiler.program import Program, Step
from tensorlab._compiler.runner import Runner
from tensorlab._core import dtypes
from tensorlab._core.context import context, is_tracer
from tensorlab._core.errors import invalid
from tensorlab._core.op import Kind, Op, Settings, Spec, results_of
from tensorlab._core.rules import INEXACT
from tensorlab._function.structure import common
from tensorlab._function.tracer import Tracer, needed, within
from tensorlab._kernels.interrupts import Override
from tensorlab._kernels.streams import Stream
from tensorlab._ops import constants, joining, slicing
from tensorlab._primitives.custom import IDENTITY_N
from tensorlab._primitives.views import IDENTITY
from tensorlab._tensor.tensor import Tensor, apply, wrap

Run: TypeAlias = Callable[[Program, Sequence[Tensor]], list[Tensor]]


class Replay(NamedTuple):
    swaps: dict[int, Any]  # What to use in place of a random stream or a constant, by its id.
    again: bool = False  # Whether it has run before, so that it must not print.

    def __call__(self, program: Program, tensors: Sequence[Tensor]) -> list[Tensor]:
        values = self.swaps | dict(zip(map(id, program.inputs), tensors, strict=True))

        def value_of(value: Any) -> Any:
            return values.get(id(value), value)

        outer = context.device
        try:
            for step in needed(program.steps, program.outputs) if self.again else program.steps:
                op, inputs = step.op, tuple(map(value_of, step.inputs))
                settings = {k: value_of(v) for k, v in step.plain_settings(value_of).items()}
                context.device = step.device
                if step.origin is not None:
                    op, inputs = ASSIGNED, (*inputs, value_of(step.origin))
                elif op is IDENTITY_N:
                    settings["gradient"] = partial(_custom, settings["gradient"], program, values)
                if op not in _NESTING:
                    result = apply(op, inputs, None, settings)
                elif context.graph is None:
                    result = tuple(_NESTING[op](self, *inputs, **settings))
                else:
                    result = add_nesting(op, inputs, settings)
                values.update(zip(map(id, step.outputs), results_of(result), strict=True))
        finally:
            context.device = outer
        return list(map(value_of, program.outputs))


def _custom(gradient: Any, program: Program, values: dict[int, Any], *grads: Tensor) -> list[Any]:
    """A user's gradient function reads the tensors of the trace. Give it those of this replay."""
    tracer = Tracer("a custom gradient")
    tracer.borrows = True
    found = tracer.run(gradient, *[tracer.argument(x._shape, x._dtype, "grad") for x in grads])
    outputs = [tracer.own(each) for each in found if each is not None]
    values = values | {id(x._step.inputs[0]): values[id(x)] for x in program.inputs if x._step}
    captured = list(tracer.captured.values())
    inputs = [*grads, *(values.get(id(each), each)._read() for each in captured)]
    shares = iter(Replay({})(tracer.program(captured, outputs), inputs))
    return [None if each is None else next(shares) for each in found]


def store(variables: Sequence[Any], values: Sequence[Tensor], results: list[Any]) -> list[Any]:
    """Assign a program's last outputs to their variables. In a graph, its results wait for that."""
    graph: Any = context.graph
    if is_tracer(graph):
        for variable, value in zip(variables, values, strict=True):
            graph._write_variable(variable, value)
        return results
    done = [variable.assign(value) for variable, value in zip(variables, values, strict=True)]
    if graph is None or not done:
        return results
    with graph.control_dependencies(done):
        return list(map(constants.identity, results))


def _compiled(program: Program, tensors: Sequence[Tensor]) -> list[Tensor]:
    kept = vars(program)
    if "runner" not in kept:
        kept["runner"] = Runner(program, lazy=True)
    return kept["runner"](tensors)


_NESTING: dict[Op, Callable[..., Any]] = {}


def _nesting(id: str, node: str, rule: Callable[..., Any], function: Callable[..., Any]) -> Op:
    def call(*inputs: Tensor, **settings: Any) -> tuple[Tensor, ...]:
        return tuple(within(None, partial(function, _compiled, *inputs, **settings)))

    why = "It runs a program of other ops."
    op = Op(
        id,
        node,
        Kind.OTHER,
        rule,
        IDENTITY.plan,
        name=id.removesuffix("_rows"),
        no_kernel=why,
        call=call,
    )
    _NESTING[op], gradients._TABLE[op] = function, partial(_gradients, op)
    return op


def _gradients(op: Op, grads: Any, outputs: Any, *inputs: Tensor, **settings: Any) -> list[Any]:
    """One step that, when the values are there, runs the op again under a tape and walks back."""
    count, wanted = len(inputs), [at for at, x in enumerate(inputs) if x._dtype._kind in INEXACT]

    def compute(run: Any, *tensors: Tensor) -> list[Tensor]:
        own, recording = list(map(constants.identity, tensors[:count])), Recording(False)
        sources = [own[at] for at in wanted]
        for source in sources:
            recording.watch(source)
        with Override(context, "recorders", (*context.recorders, recording)):
            results = _NESTING[op](_as_replay(run)._replace(again=True), *own, **settings)
        found = backward(recording.steps, zip(results, tensors[count:], strict=True), sources)
        return [found[id(x)] if id(x) in found else zeros_for(x) for x in sources]

    specs = [(inputs[at]._shape, inputs[at]._dtype) for at in wanted]
    shares = apply(REPLAY, (*inputs, *grads), None, {"compute": compute, "specs": tuple(specs)})
    return list(map(dict(zip(wanted, shares, strict=True)).get, range(count)))


def _as_replay(run: Run) -> Replay:
    return run if isinstance(run, Replay) else Replay({})


def add_nesting(op: Op, inputs: Sequence[Tensor], settings: Settings) -> list[Tensor]:
    """Add an op that runs programs to the trace or the graph, in a form that has a gradient.

    That runs it a second time, which must draw the same random numbers. So where the streams
    stand becomes an input, as does any constant inside it that a tape is watching.
    """
    programs = [x for value in settings.values() for x in results_of(value) if type(x) is Program]
    steps = list(Program((), [Step(op, (), (), settings)], ()).walk())
    tapes = [each for each in context.recorders if type(each) is Recording]
    streams = list(
        {id(x): x for s in steps for x in s.settings.values() if type(x) is Stream}.values()
    )
    read = [x for each in steps for x in each.inputs] + [
        x for each in programs for x in each.outputs
    ]
    watched = list({id(x): x for x in read if any(id(x) in t.tracked for t in tapes)}.values())
    if not (watched or (streams and (tapes or not is_tracer(context.graph)))):
        return list(apply(op, tuple(inputs), None, settings))

    def compute(run: Any, *tensors: Tensor) -> Any:
        given, replay = iter(tensors), _as_replay(run)
        swaps: dict[int, Any] = {id(each): _stream_at(next(given)) for each in streams}
        swaps |= {id(each): next(given) for each in watched}
        return _NESTING[op](replay._replace(swaps=replay.swaps | swaps), *given, **settings)

    starts = [apply(STREAM_START, (), None, {"stream": each}) for each in streams]
    specs = tuple(op.rule(*inputs, **settings))
    about = {"compute": compute, "specs": specs, "programs": tuple(programs)}
    return list(apply(REPLAY, (*starts, *watched, *inputs), None, about))


def _stream_at(start: Tensor) -> Stream:
    key, lane, counter = start._host().tolist()
    stream = Stream((key, lane))
    stream._counter = counter
    return stream


STREAM_START = Op(
    "stream_start",
    "RngReadAndSkip",
    Kind.RANDOM,
    lambda stream: ((3,), dtypes.uint64),
    IDENTITY.plan,
    no_kernel="It only sets counters aside, enough for 2**32 random numbers.",
    call=lambda stream: wrap(np.array(stream.reserve(2**40), np.uint64)),
)


def _cond_rule(pred: Tensor, *inputs: Tensor, branches: Sequence[Program]) -> list[Spec]:
    pairs = zip(branches[0].outputs, branches[1].outputs, strict=True)
    return [(common(a._shape, b._shape), a._dtype) for a, b in pairs]


def _cond(run: Run, pred: Tensor, *inputs: Tensor, branches: Sequence[Program]) -> list[Tensor]:
    return run(branches[bool(pred._host())], inputs)


def _while_rule(*inputs: Tensor, test: Program, body: Program) -> list[Spec]:
    return [(each._shape, each._dtype) for each in body.inputs[: len(body.outputs)]]


def _while(run: Run, *inputs: Tensor, test: Program, body: Program) -> list[Tensor]:
    values, carried = list(inputs), len(body.outputs)
    while run(test, values)[0]._host():
        values[:carried] = run(body, values)
    return values[:carried]


def _scan_rule(*inputs: Tensor, body: Program, sliced: int, carried: int, **_: Any) -> list[Spec]:
    count = inputs[0].shape[0]
    specs = [(each._shape, each._dtype) for each in body.inputs[sliced : sliced + carried]]
    for piece in body.outputs[carried:]:
        rows = None if count is None or piece.shape[0] is None else count * piece.shape[0]
        specs.append((piece._shape and (rows, *piece._shape[1:]), piece._dtype))
    return specs


def _scan(
    run: Run, *inputs: Tensor, body: Program, sliced: int, carried: int, reverse: bool
) -> list[Tensor]:
    """The body takes a row of each of the first inputs. What it does not carry on is joined."""
    values, pieces = list(inputs[sliced:]), []
    for row in rows_of(inputs[:sliced], reverse):
        outputs = run(body, [*row, *values])
        values[:carried] = outputs[:carried]
        pieces.append(outputs[carried:])
    if not pieces:
        shapes = [(0, *(n or 0 for n in (x._shape or ())[1:])) for x in body.outputs]
        return (
            values[:carried]
            + [
                constants.zeros(shape, x._dtype)
                for shape, x in zip(shapes, body.outputs, strict=True)
            ][carried:]
        )
    return values[:carried] + joined(pieces, reverse)


def rows_of(tensors: Sequence[Tensor], reverse: bool) -> list[tuple[Tensor, ...]]:
    if len({each._shape[:1] for each in tensors}) > 1 or not tensors[0]._shape:
        shapes = ", ".join(str(each._shape) for each in tensors)
        raise invalid(f"The tensors in elems must have one first size, and have shapes {shapes}.")
    return list(zip(*map(slicing.unstack, tensors), strict=True))[:: -1 if reverse else 1]


def joined(pieces: list[list[Tensor]], reverse: bool) -> list[Tensor]:
    in_order = pieces[::-1] if reverse else pieces
    return [joining.concat(list(column), 0) for column in zip(*in_order, strict=True)]


COND = _nesting("cond", "cond", _cond_rule, _cond)
WHILE = _nesting("while_loop", "while", _while_rule, _while)
SCAN = _nesting("scan_rows", "scan", _scan_rule, _scan)
REPLAY = _nesting(
    "replay",
    "replay",
    lambda *inputs, specs, **_: list(specs),
    lambda run, *inputs, compute, **_: compute(run, *inputs),
)
gradients._TABLE[ASSIGNED] = (None, lambda grad, out, new, old: grad)
