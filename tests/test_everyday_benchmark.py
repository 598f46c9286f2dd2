"""The benchmark of every op: that it covers them all, and that its calls agree with their twins."""

import gc
import weakref
from dataclasses import replace

import pytest

from benchmarks import everyday, twins
from tests.cases import all_cases

SIDE = 70  # Large enough for the tuned variants, and no multiple of a vector's width.


def test_every_op_is_timed_or_said_to_have_no_twin():
    timed = {call.op for call in everyday.all_calls()}
    ops = {case.op for case in all_cases()}
    assert set(twins.CALLS) <= timed <= ops
    assert all({op, op.partition(".")[0]} & twins.NO_TWIN for op in ops - timed)


def test_a_new_op_joins_by_itself(monkeypatch):
    new = replace(next(case for case in all_cases() if case.op == "exp"), name="math.exp")
    monkeypatch.setattr(everyday, "all_cases", lambda: [new])
    (call,) = everyday.all_calls()
    assert (call.ours, call.numpy) == ("tl.math.exp(x)", "np.exp(x)")


@pytest.mark.parametrize("call", everyday.all_calls(), ids=lambda call: call.ours)
def test_a_call_agrees_with_its_twins_and_its_plan_keeps_no_input(call):
    spaces = everyday.namespaces(SIDE)
    eval(call.ours, spaces["tensorlab"])
    if race := everyday.race(call, spaces):  # The call that is checked runs by a remembered plan.
        for twin in race.peers.values():
            race.check(twin())
    buffers = [spaces["tensorlab"][name]._data for name in "xykp"]
    watched = [weakref.ref(each if each.base is None else each.base) for each in buffers]
    spaces["tensorlab"].clear()
    del buffers
    gc.collect(0)
    assert not any(each() is not None for each in watched)
