"""The ``@cuda.jit`` kernels. Each launcher has the name and the file of its twin under ``cpu/``.

Launchers here take and return ``memory.CardArray``. Nothing waits for a kernel to finish: all run
in order on one stream, and only reading a result makes the host wait.
"""


class BadValues(Exception):
    """A kernel met values that the op refuses. The CPU's launcher is asked to word the error."""


class ForTheHost(Exception):
    """This call is one of those that ``host.PARTLY_ON_HOST`` leaves to the CPU's launcher."""
