"""Whole functions under tl.function, beside XLA, jax.jit, torch.compile and eager PyTorch."""

import argparse
import re
import time
from functools import partial
from statistics import geometric_mean

import numpy as np

import tensorlab as tl
from benchmarks import measure, report
from benchmarks.libraries import like_jax, like_tensorflow, like_torch
from benchmarks.peers import tf, torch
from benchmarks.programs import PROGRAMS

TARGET, FLOOR = 1.3, 0.7


def peers(name, function, arrays):
    import jax

    def bound(m):
        return lambda *inputs: function(m, *inputs)

    tensors = [torch.tensor(x).long() if x.dtype.kind == "i" else torch.tensor(x) for x in arrays]
    jitted, placed = jax.jit(bound(like_jax(jax))), list(map(jax.numpy.array, arrays))
    xla = tf.function(bound(like_tensorflow(tf)), jit_compile=True, autograph=False)
    found = {
        "XLA": partial(xla, *map(tf.constant, arrays)),
        "jax.jit": lambda: jax.block_until_ready(jitted(*placed)),
        "PyTorch": partial(bound(like_torch(torch)), *tensors),
    }
    # It would unroll the loop of a thousand turns, and does not finish the cubic steps in minutes.
    if name not in ("while_loop", "cubic"):
        torch.compiler.reset()
        found["torch.compile"] = partial(torch.compile(bound(like_torch(torch))), *tensors)
    return found


def _arrays(results):
    return list(map(np.asarray, results if isinstance(results, list | tuple) else [results]))


def race(name, with_peers=True):
    """The race, and the seconds of our first call."""
    _, function, arrays = PROGRAMS[name]
    arrays, m = arrays(), like_tensorflow(tl)
    tensors = list(map(tl.constant, arrays))
    expected = _arrays(function(m, *tensors))

    def check(results):
        for got, wanted in zip(_arrays(results), expected, strict=True):
            np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-4 * abs(wanted).max())

    ours = partial(tl.function(lambda *inputs: function(m, *inputs), autograph=False), *tensors)
    began = time.perf_counter()
    ours()
    seconds = time.perf_counter() - began
    return measure.Race(ours, peers(name, function, arrays) if with_peers else {}, check), seconds


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.functions", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the programs that match this")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    print(report.setting(measure.copy_bandwidth()), end="\n\n")
    print("| Program | tensorlab | Fastest peer | Ratio | First call | Peak / results |")
    print("| --- " * 6 + "|")
    ratios = []
    for name in filter(re.compile(options.pattern).search, PROGRAMS):
        contest, first = race(name)
        outcome = measure.run(contest, options.rounds)
        seconds, ratio = outcome.seconds, outcome.ratio()
        peak, results = measure.peak(contest.ours)
        ratios.append(ratio)
        cells = [
            PROGRAMS[name][0],
            report.duration(seconds[measure.OURS]),
            f"{outcome.rival}, {report.duration(seconds[outcome.rival])}",
            f"{ratio:.2f}" + " **miss**" * (ratio < FLOOR),
            f"{first:.1f} s",
            f"{peak / 1e6:.1f} / {results / 1e6:.1f} MB",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
    print(f"\nGeometric mean of {len(ratios)}: {geometric_mean(ratios):.2f} (target {TARGET}).")


if __name__ == "__main__":
    main()
