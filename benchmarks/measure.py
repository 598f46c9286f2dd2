"""Timing contestants in turns, after checking that they agree."""

import gc
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from tensorlab._kernels.cpu import memory
from tensorlab._kernels.cpu.threads import split

OURS, FRESH = "tensorlab", "tensorlab, fresh memory"
TURN_SECONDS = 0.06
PAUSE_SECONDS = 0.03
HOPELESS = 3  # A peer this many times slower than the best peer sits out the later rounds.


@dataclass
class Race:
    ours: Callable
    peers: dict[str, Callable]
    check: Callable  # Raises unless a contestant's result is right.
    traffic: int = 0  # The bytes that any implementation must read and write.
    first_call: Callable | None = None  # Ours, where a first call has more to do than later ones.
    prepare: dict[str, Callable] = field(default_factory=dict)  # Untimed, before each call.


@dataclass
class Outcome:
    seconds: dict[str, float]
    rival: str | None
    traffic: int
    peak: int
    output: int

    def ratio(self, of=OURS):
        return self.seconds[self.rival] / self.seconds[of]


def _rest(seconds):
    """Threads spin after an op, OpenBLAS's for a tenth of a second, and would slow whoever is next."""
    time.sleep(seconds / 2)
    for _ in range(20 if seconds else 0):
        busy = time.process_time()
        time.sleep(seconds / 2)
        if time.process_time() - busy < seconds / 10:
            return


def _turn(call, prepare, repeats, seconds=TURN_SECONDS, pause=PAUSE_SECONDS):
    _rest(pause)
    times, began = [], time.perf_counter()
    while not times or time.perf_counter() - began < seconds:
        if prepare:
            prepare()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        times.append((time.perf_counter() - start) / repeats)
    return times


def _output_bytes(result):
    if isinstance(result, list | tuple):
        return sum(map(_output_bytes, result))
    if hasattr(result, "dense_shape"):
        return _output_bytes(result.indices) + _output_bytes(result.values)
    return np.asarray(result).nbytes if hasattr(result, "__array__") else 0


def peak(call):
    """NumPy and Numba both report their allocations to tracemalloc."""
    memory.release_spare_blocks()
    tracemalloc.start()
    result = call()
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most, _output_bytes(result)


def run(race, rounds, *pace):
    """``pace`` is the seconds of each turn, and of the pause before it."""
    calls, prepare = {OURS: race.ours, **race.peers}, dict(race.prepare)
    for name, call in calls.items():
        prepare.get(name, gc.collect if race.traffic else int)()
        race.check(call())
    most, output = peak(race.ours) if race.traffic else (0, 0)
    if output >= memory.SMALLEST_REUSED:
        calls[FRESH], prepare[FRESH] = race.ours, memory.release_spare_blocks
    if race.first_call:
        calls["tensorlab, first call"] = race.first_call
    # The clock itself would count in a call of a few microseconds.
    repeats = 50 if min(_turn(race.ours, prepare.get(OURS), 1, *pace)) < 2e-5 else 1

    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            times[name] += _turn(call, prepare.get(name), repeats, *pace)
        seconds = {name: statistics.median(each) for name, each in times.items()}
        rival = min(race.peers, key=seconds.get, default=None)
        calls = {
            name: call
            for name, call in calls.items()
            if name not in race.peers or seconds[name] < HOPELESS * seconds[rival]
        }
    return Outcome(seconds, rival, race.traffic, most, output)


def copy_bandwidth():
    """Bytes read and written each second, by all threads copying between two warm 256 MB buffers."""
    source, target = np.ones(1 << 26, np.float32), np.ones(1 << 26, np.float32)

    def copy(start, stop):
        np.copyto(target[start:stop], source[start:stop])

    times = [min(_turn(lambda: split(copy, source.size, source.size), None, 1)) for _ in range(5)]
    return 2 * source.nbytes / statistics.median(times)
