"""Numba's undocumented compiler options. They only save time, so a Numba without them goes without."""

from typing import Any

from numba.core.registry import cpu_target

# _nrt=False stops counting references to arrays, in a function that allocates none.
# no_cfunc_wrapper=True leaves out an entry point that is never used, and a tenth of compiling.
UNDOCUMENTED = ("_nrt", "no_cfunc_wrapper")


def supported(**options: Any) -> dict[str, Any]:
    """The options, less any undocumented one that this version of Numba would refuse."""
    known = getattr(cpu_target, "options", None)
    return {
        name: value
        for name, value in options.items()
        if name not in UNDOCUMENTED or hasattr(known, name)
    }
