import inspect

import pytest

from tests.api_reference import PAGE, render
from tests.public_names import public_modules

FUNCTIONS = {
    value: f"{module.__name__}.{name}"
    for module in public_modules()
    for name in getattr(module, "__all__", [])
    if inspect.isfunction(value := getattr(module, name))
}


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "Run python -m tests.api_reference."


@pytest.mark.parametrize("function", FUNCTIONS, ids=FUNCTIONS.get)
def test_a_public_function_has_an_example(function):
    assert ">>>" in function.__doc__
