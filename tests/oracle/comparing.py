"""Running one call in both libraries, and judging whether they agree."""

import re
from collections import Counter

import tensorflow as tf

import tensorlab as tl
from tests.cases import assert_same, to_numpy
from tests.oracle.tolerated import is_tolerated

# How TensorFlow says that it lacks a kernel for a dtype or a rank.
_NO_KERNEL = re.compile(
    r"Could not find device for node|not in the list of allowed values|No OpKernel was registered"
)


def outcome(run):
    """The result in NumPy, or the error."""
    try:
        return to_numpy(run())
    except Exception as error:
        return error


def error_class(error):
    return type(error).__name__


def lacks_kernel(error):
    unbuilt = isinstance(error, tf.errors.NotFoundError | tf.errors.UnimplementedError)
    return unbuilt or (isinstance(error, Exception) and bool(_NO_KERNEL.search(str(error))))


def compare(case, call, tally: Counter):
    """Assert that both give the same result, or the same class of error, and count which it was."""
    ours, theirs = (outcome(lambda m=module: case.run(m, call)) for module in (tl, tf))
    we_failed, they_failed = isinstance(ours, Exception), isinstance(theirs, Exception)
    if we_failed and not isinstance(ours, tl.errors.OpError | TypeError | ValueError):
        raise ours
    if we_failed and they_failed and error_class(ours) == error_class(theirs):
        tally["same error"] += 1
    elif lacks_kernel(theirs):
        tally["no kernel in TensorFlow"] += 1
    elif is_tolerated(case, call, ours, theirs):
        tally["listed difference"] += 1
    else:
        assert not we_failed and not they_failed, f"tensorlab: {ours!r}\nTensorFlow: {theirs!r}"
        assert_same(ours, theirs, case.tolerance)
        tally["same result"] += 1
    return ours
