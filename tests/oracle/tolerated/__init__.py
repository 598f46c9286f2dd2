"""The disagreements that the table's calls may show.

Each other file is a family. Its ``DIFFERENCES`` maps a test of a call to its row in the docs.
"""

import importlib
import pkgutil

DIFFERENCES = {
    applies: row
    for module in pkgutil.iter_modules(__path__)
    if module.name[0] != "_"
    for applies, row in importlib.import_module(f"{__name__}.{module.name}").DIFFERENCES.items()
}


def is_tolerated(case, call, ours, theirs):
    return any(applies(case.op, call, ours, theirs) for applies in DIFFERENCES)
