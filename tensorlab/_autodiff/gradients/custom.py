"""The gradient that a user wrote."""

from typing import Any

from tensorlab._primitives.custom import IDENTITY_N


def _users_own(
    grads: list[Any], outputs: Any, *inputs: Any, count: int, gradient: Any
) -> list[Any]:
    # Nothing flows to the function's own results, so the ops that made them are passed over.
    return [None] * count + gradient(*grads)


RULES: dict[Any, Any] = {IDENTITY_N: _users_own}
