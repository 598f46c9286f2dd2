"""Telling an error that was raised on purpose from one that escaped."""

import traceback
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import tensorlab as tl
from tensorlab._core import errors
from tensorlab._kernels.interrupts import Override

PACKAGE = Path(tl.__file__).parent


def outcome(case, call):
    """The result or the error, which keeps our frames as it does under ``python -X dev``."""
    with Override(errors, "sys", SimpleNamespace(flags=SimpleNamespace(dev_mode=True))):
        try:
            return case.run(tl, call)
        except (tl.errors.OpError, TypeError, ValueError, IndexError) as error:
            return error


def assert_clear(error, case, call):
    origin = traceback.extract_tb(error.__traceback__)[-1]
    if not (Path(origin.filename).is_relative_to(PACKAGE) and origin.line.startswith("raise ")):
        raise AssertionError(f"{error!r} escaped from {origin.name}: {origin.line}") from error
    assert 20 < len(str(error)) < 1000
    if not case.op.endswith("__") and not case.function:
        with suppress(tl.errors.OpError, TypeError, ValueError):  # An argument may be the fault.
            call.bound(tl)
            assert case.op.rpartition(".")[2] in str(error)
