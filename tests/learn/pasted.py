"""What a learner does with ``learn.source``: paste its text into a cell."""

import linecache
import re
from itertools import count

from tensorlab import learn
from tensorlab._core.op import MAKEUPS, OPS

_cells = count()
WITH_KERNELS = sorted(id for id, op in OPS.items() if not op.no_kernel)


def handle(id):
    """What a learner passes for a primitive: its public function, or else its id."""
    return next((f for f, makeup in MAKEUPS.items() if makeup.own and makeup.own.id == id), id)


def run_cell(text, names=None):
    """As in a notebook, whose cells a traceback can quote. Gives the names."""
    file, names = f"<cell {next(_cells)}>", {"__name__": "__main__"} if names is None else names
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    exec(compile(text, file, "exec"), names)
    return names


def pasted(op, compiled=True):
    """The last function in the text."""
    text = str(learn.source(op))
    text = text if compiled else re.sub(r"(?m)^@njit.*\n", "", text)
    return run_cell(text)[re.findall(r"(?m)^def (\w+)", text)[-1]]
