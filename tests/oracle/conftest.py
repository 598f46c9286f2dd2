"""Counting what was compared, and saying so at the end of the run."""

import os
from collections import Counter

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# On some processors TensorFlow hands ops to oneDNN, whose errors and NaNs differ from its own kernels'.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"


@pytest.fixture
def tally(request):
    """Counts of calls by verdict. They travel in the test's report, so xdist collects them too."""
    counts = Counter()
    yield counts
    case = getattr(request.node, "callspec", None) and request.node.callspec.params.get("case")
    request.node.user_properties.append(("compared", (getattr(case, "op", None), dict(counts))))


def pytest_terminal_summary(terminalreporter):
    ops, total = set(), Counter()
    for reports in terminalreporter.stats.values():
        for report in reports:
            if getattr(report, "when", None) == "teardown":
                op, counts = dict(report.user_properties).get("compared", (None, {}))
                total.update(counts)
                ops.update([op] if op and counts else [])
    if total:
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in total.most_common())
        terminalreporter.write_sep("=", "compared with TensorFlow")
        terminalreporter.write_line(f"{len(ops)} ops, {total.total():,} cases: {verdicts}")
