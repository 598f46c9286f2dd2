"""One row of the table."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
from hypothesis import strategies as st

from tests.cases import _spoil
from tests.cases._draw import ANY, Draw


@dataclass(frozen=True)
class Case:
    # The public name, as in "linalg.inv" or "Tensor.__add__". After a space, any label.
    name: str
    draw: Callable  # draw(d) gives a valid Call.
    reference: Callable | None  # None where only TensorFlow can tell, as for random streams.
    dtypes: tuple[str, ...] = ANY  # What d.dtype may be; the commonest first.
    gradient: bool = False  # Whether finite differences must match, for every float input.
    bad: Callable | None = None  # bad(d) gives a Call that every module must refuse.
    function: Callable | None = None  # function(module, *args, **kwargs), in place of the name.
    tolerance: float = 1  # Scales the rounding error that is allowed; 0 for none.
    in_tensorflow: bool = True  # False for tensorlab's own ops.
    in_graph: bool = True  # False if the call means something else in a graph, or needs values.

    def __str__(self):
        return self.name.replace(" ", "-")

    @property
    def op(self):
        return self.name.split()[0]

    def run(self, module, call, tensors=None):
        call = call.bound(module, tensors)
        if self.function is not None:
            return self.function(module, *call.args, **call.kwargs)
        return attrgetter(self.op)(module)(*call.args, **call.kwargs)

    def expected(self, call):
        with np.errstate(all="ignore"):
            return self.reference(*call.args, **call.kwargs)

    def _strategy(self, make, dtypes, smooth=False):
        names = [name for name in self.dtypes if dtypes is None or name in dtypes]

        @st.composite
        def calls(draw):
            return make(Draw(draw, draw(st.sampled_from(names or self.dtypes[:1])), smooth))

        return calls()

    def calls(self, dtypes=None, smooth=False):
        """Valid calls in these dtypes, or in the op's commonest if it takes none of them."""
        return self._strategy(self.draw, dtypes, smooth)

    def refused_calls(self, dtypes=None):
        """Calls from ``bad``, which must raise."""
        return self._strategy(self.bad, dtypes)

    def bad_calls(self, dtypes=None):
        """Calls with one slip in them. Some turn out valid; none is large."""

        def make(d):
            return self.bad(d) if self.bad and d.rarely() else _spoil.mistaken(d, self.draw(d))

        return self._strategy(make, dtypes)

    def hostile_calls(self, dtypes=None):
        """Calls with absurd sizes, indices and types. They can crash TensorFlow."""

        def make(d):
            call = self.bad(d) if self.bad and d.rarely() else self.draw(d)
            return _spoil.hostile(d, call, is_method="Tensor.__" in self.op)

        return self._strategy(make, dtypes)
