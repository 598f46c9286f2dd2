"""Public names, their arguments and the exercise ids stay for good."""

import inspect

import pytest

from scripts.public_names import RECORD, promises, public_modules


def test_the_public_interface_is_the_recorded_one():
    recorded, found = set(RECORD.read_text().splitlines()), set(promises())
    assert not recorded - found, "these were promised, and have gone or changed"
    assert not found - recorded, (
        "if these are meant to stay for good, run python -m scripts.public_names"
    )


@pytest.mark.parametrize("module", list(public_modules()), ids=lambda module: module.__name__)
def test_a_module_shows_only_what_it_publishes(module):
    shown = {
        name
        for name, value in vars(module).items()
        if name[0] != "_" and not inspect.ismodule(value)
    }
    assert shown <= set(getattr(module, "__all__", []))
