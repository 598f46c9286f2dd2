"""Time every op in the table of cases beside NumPy and PyTorch, at three sizes."""

import argparse
import inspect
import re
from functools import partial
from operator import attrgetter
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

import tensorlab as tl
from benchmarks import measure, report, twins
from benchmarks.peers import torch
from tests.cases import all_cases

TARGETS = {8: 0.7, 200: 1, 1500: 1.5}  # For the geometric mean, by the side of the inputs.
FLOOR = 0.5
TURN_SECONDS = 0.012


class Call(NamedTuple):
    op: str
    ours: str
    numpy: str
    pytorch: str


def _unlisted(case):
    """The call of an op that takes only tensors. Its twins have its name, or else are its reference."""
    names = next(each for dtype, each in twins.OPERANDS.items() if dtype in case.dtypes)
    last = case.op.rpartition(".")[2]
    if symbol := twins.SYMBOLS.get(last.strip("_")) if last[0] == "_" else None:
        names = "mw" if symbol in "&|^" else names
        return f"{names[0]} {symbol} {names[1]}"
    if symbol := twins.SYMBOLS.get(last.removeprefix("__r").strip("_")) if last[0] == "_" else None:
        return f"True {symbol} m" if symbol in "&|^" else f"2 {symbol} {names[0]}"
    parameters = inspect.signature(attrgetter(case.op)(tl)).parameters.values()
    arguments = ", ".join(names[: sum(each.default is each.empty for each in parameters)])
    numpy = f"np.{last}" if hasattr(np, last) else f"references[{case.op!r}]"
    pytorch = f"torch.{last}({arguments})" if hasattr(torch, last) else ""
    return f"tl.{case.op}({arguments}) ; {numpy}({arguments}) ; {pytorch}"


def all_calls():
    calls, first_cases = [], {case.op: case for case in reversed(all_cases())}
    for op, case in reversed(first_cases.items()):
        if op in twins.CALLS or not {op, op.partition(".")[0]} & twins.NO_TWIN:
            for line in twins.CALLS.get(op) or [_unlisted(case)]:
                spellings = [each.strip() for each in line.split(";")]
                calls.append(Call(op, *spellings * (3 // len(spellings))))
    return calls


def namespaces(n):
    """What the names in a call stand for, in each library."""
    arrays = twins.operands(n)
    common = {"n": n, "host": arrays["x"], "row": arrays["v"].tolist()}
    ours = {name: tl.constant(array) for name, array in arrays.items()}
    references = {case.op: case.reference for case in reversed(all_cases())}
    numpy = {"np": np, "rng": np.random.default_rng(0), "assigned": twins.assigned}
    spaces = {
        measure.OURS: common | ours | {"tl": tl, "s": tl.sparse.from_dense(ours["thin"])},
        "NumPy": common | arrays | numpy | {"references": references},
    }
    if torch:
        theirs = {name: torch.tensor(array) for name, array in arrays.items()}
        theirs |= {"torch": torch, "F": torch.nn.functional, "int32": torch.int32}
        spaces["PyTorch"] = common | theirs | {"s": theirs["thin"].to_sparse()}
    return spaces


def _values(result):
    if isinstance(result, tl.SparseTensor):
        return tl.sparse.to_dense(result).numpy()
    if isinstance(result, list | tuple):
        return np.stack([_values(each) for each in result])
    return np.asarray(result.to_dense() if hasattr(result, "to_dense") else result)


def _check(op, expected, result):
    result = _values(result)
    assert result.shape == expected.shape, (op, result.shape, expected.shape)
    if op not in twins.RANDOM:
        scale = np.abs(expected, dtype=float).mean()
        np.testing.assert_allclose(result * 1.0, expected * 1.0, 1e-3, 1e-3 * scale, err_msg=op)


def race(call, spaces, skipped=()):
    """None if no peer takes part."""
    spellings = dict(zip((measure.OURS, "NumPy", "PyTorch"), call[1:], strict=True))
    functions = {
        name: eval(f"lambda: {spelling}", spaces[name])
        for name, spelling in spellings.items()
        if spelling and name in spaces and name not in skipped
    }
    ours = functions.pop(measure.OURS)
    check = partial(_check, call.op, _values(ours()))
    return measure.Race(ours, functions, check) if functions else None


def timed(calls, n, rounds):
    """Each call's outcome. A bare array has no tape or device to consult, so tiny ones skip NumPy."""
    spaces, smallest = namespaces(n), n == min(TARGETS)
    races = {
        call: race(call, spaces, ["NumPy"] * smallest)
        for call in calls
        if smallest or call.op not in twins.VIEWS
    }
    pause = 0 if smallest else measure.PAUSE_SECONDS
    return {
        call: measure.run(each, rounds, TURN_SECONDS, pause) for call, each in races.items() if each
    }


def summary(n, outcomes):
    ratios = [outcome.ratio() for outcome in outcomes.values()]
    low = [
        f"`{call.ours}` ({outcome.ratio():.2f})"
        for call, outcome in outcomes.items()
        if outcome.ratio() < FLOOR and call.op not in twins.IN_LAPACK
    ]
    return (
        f"n = {n}: geometric mean of {len(ratios)} calls {geometric_mean(ratios):.2f} (target "
        f"{TARGETS.get(n, 'none')}). Under {FLOOR}, LAPACK aside: {', '.join(low) or 'none'}."
    )


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.everyday", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the calls that match this")
    parser.add_argument("--sizes", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--chart", default=".cache/everyday.svg")
    options = parser.parse_args()
    calls = [call for call in all_calls() if re.search(options.pattern, f"{call.op} {call.ours}")]
    if not calls:
        parser.error(f"no call matches {options.pattern!r}")
    print(report.setting(measure.copy_bandwidth()), end="\n\n", flush=True)
    results = {n: found for n in options.sizes if (found := timed(calls, n, options.rounds))}
    print(report.everyday_table(results), end="\n\n")
    for n, outcomes in results.items():
        print(summary(n, outcomes))
    report.everyday_chart(results, TARGETS, options.chart)
    print(f"The chart is in {options.chart}.")


if __name__ == "__main__":
    main()
