"""One table of cases for every public op. It drives values, static shapes, gradients and devices.

Each other file here, unless its name starts with ``_``, is a family with a list ``CASES``:

    def _cumsum(d):                       # d is a Draw: it makes one valid call in dtype d.dtype.
        x = d.array(d.shape(min_rank=1))
        return Call(x, d.setting(d.axis(x.ndim)), **d.optional(reverse=d.flag()))

    CASES = [Case("cumsum", _cumsum, reference=naive_cumsum, dtypes=NUMBERS, gradient=True)]

In a ``Call``, however deep in lists, tuples and slices:

    np.ndarray, of rank 0 too    is a tensor input, which a test may replace
    Sparse(...), Ragged(...)     are composite inputs, made of such arrays
    np.dtype                     becomes the module's DType
    anything else                is passed as it is

A reference takes the call's arguments as they stand there, and returns an array, a ``Sparse``, a
``Ragged`` or a list of them, in the right dtype. Using a case:

    @pytest.mark.parametrize("case", all_cases(), ids=str)
    @given(data=st.data())
    def test_values(case, data):
        call = data.draw(case.calls(QUICK))           # Or calls(["float64"], smooth=True).
        assert_same(case.run(tl, call), case.expected(call), case.tolerance)

``case.run(module, call, tensors)`` takes your own tensors (placeholders, watched tensors), one for
each of ``call.arrays``. ``call.with_arrays`` swaps the values. ``case.bad_calls`` and
``case.hostile_calls`` spoil a valid call; ``Case.bad`` adds mistakes that are particular to an op.
"""

import importlib
import pkgutil
from functools import cache

from tests.cases._call import Call, Ragged, Sparse
from tests.cases._case import Case
from tests.cases._compare import assert_same, leaves, to_numpy
from tests.cases._draw import (
    ANY,
    BOOL,
    COMPLEX,
    FLOATS,
    INEXACT,
    INTEGERS,
    NUMBERS,
    QUICK,
    REALS,
    SIGNED,
    Draw,
)

__all__ = [
    "ANY",
    "BOOL",
    "COMPLEX",
    "FLOATS",
    "INEXACT",
    "INTEGERS",
    "NUMBERS",
    "QUICK",
    "REALS",
    "SIGNED",
    "Call",
    "Case",
    "Draw",
    "Ragged",
    "Sparse",
    "all_cases",
    "assert_same",
    "leaves",
    "to_numpy",
]


@cache
def all_cases(*families):
    """The cases of the named families, or of all."""
    names = families or [m.name for m in pkgutil.iter_modules(__path__) if m.name[0] != "_"]
    return [case for name in names for case in importlib.import_module(f"{__name__}.{name}").CASES]
