"""Drawing distinct classes for a sampled loss, the common ones more often than the rare."""

from typing import Any

import numpy as np
from numba import njit

from tensorlab._core import dtypes
from tensorlab._core.op import Kind, Op, Spec
from tensorlab._kernels import Array
from tensorlab._kernels.cache import cached
from tensorlab._kernels.registry import CPU
from tensorlab._kernels.shared.distributions import uniform_64
from tensorlab._kernels.shared.philox import word_64
from tensorlab._kernels.streams import Stream
from tensorlab._kernels.target import Layout, Run, Target

COUNTERS_PER_CANDIDATE = 512  # As TensorFlow sets aside.


def _rule(count: int, **_: Any) -> Spec:
    return (count + 1,), dtypes.int64


@CPU.plain("log_uniform_candidates")
@cached
@njit(nogil=True, _nrt=True)
def log_uniform_candidates(key: Any, lane: Any, counter: Any, classes: int, out: Array) -> None:
    """Draw until all but ``out[-1]`` hold distinct classes. That one gets the number of draws."""
    seen, draws = {-1}, 0
    for i in range(out.size - 1):
        out[i] = -1
        while out[i] in seen:
            fraction = uniform_64(word_64(key, lane, counter, draws))
            out[i] = (int(np.exp(fraction * np.log1p(classes))) - 1) % classes
            draws += 1
        seen.add(out[i])
    out[-1] = draws


def _plan(on: Target, out: Layout, count: int, classes: int, stream: Stream) -> Run:
    launch = on.launcher(out, classes)
    return lambda: launch(*stream.reserve(count * COUNTERS_PER_CANDIDATE))


CANDIDATES = Op(
    "log_uniform_candidates",
    "LogUniformCandidateSampler",
    Kind.RANDOM,
    _rule,
    _plan,
    on_host="Whether a draw is kept depends on all those before it.",
)
