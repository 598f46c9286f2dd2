"""A few calls from each case, drawn once, with the primitives that each of them runs."""

from functools import cache
from typing import NamedTuple

from hypothesis import given, settings

import tensorlab as tl
from tensorlab._learn.recording import recorded
from tensorlab._ops.seeds import fresh_streams
from tests.autodiff.weighing import inexact, tape_gradients
from tests.cases import QUICK, Call, Case, to_numpy


class Sample(NamedTuple):
    case: Case
    call: Call
    ops: frozenset[str] = frozenset()  # The ids of the primitives that the call runs.
    ops_with_gradients: frozenset[str] = frozenset()

    def result(self):
        with fresh_streams():
            tl.random.set_seed(3)
            return to_numpy(self.case.run(tl, self.call))

    def gradients(self):
        if not (self.case.gradient and inexact(self.call.arrays)):
            return []
        return to_numpy(tape_gradients(tl, self.case, self.call)[0])


def _ids(function):
    return frozenset(step.op.id for step in recorded(function)[1])


@cache
def samples(case, dtypes=QUICK):
    calls = []

    @settings(max_examples=12)
    @given(case.calls(dtypes))
    def draw(call):
        calls.append(call)

    draw()
    drawn = [Sample(case, call) for call in calls]
    return [Sample(case, each.call, _ids(each.result), _ids(each.gradients)) for each in drawn]
