"""Which primitives stand behind what a learner passes as an op, and what to call them."""

from importlib import import_module
from typing import Any

from tensorlab._core.op import MAKEUPS, OPS, Makeup, Op


def _public_function(op: Op) -> Any:
    return next((f for f, makeup in MAKEUPS.items() if makeup.own and makeup.own.id == op.id), None)


def makeup_of(op: Any) -> Makeup | None:
    """A primitive with no public function goes by its id."""
    if isinstance(op, str):
        return Makeup(OPS[op], ()) if op in OPS and not _public_function(OPS[op]) else None
    return MAKEUPS.get(op) if callable(op) else None


def spelling(op: Op) -> str:
    """How a learner names a primitive: ``tl.gather``, or ``"nonzero"``."""
    function = _public_function(op)
    name = function and function.__name__
    for prefix in ("", "math.", "linalg.", "nn.", "random.", "sparse.", "image.", "debugging."):
        module = import_module(f"tensorlab.{prefix}".rstrip("."))
        if function and vars(module).get(name) is function:
            return f"tl.{prefix}{name}"
    return f'"{op.id}"'
