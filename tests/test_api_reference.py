import doctest
import inspect

import pytest

from scripts.api_reference import PAGE, render
from scripts.public_names import public_modules

FUNCTIONS = {
    value: f"{module.__name__}.{name}"
    for module in public_modules()
    for name in getattr(module, "__all__", [])
    if inspect.isfunction(value := getattr(module, name))
}
# A class that pickles takes its public module's name, and pytest then passes over its methods.
METHOD_EXAMPLES = {
    member.__qualname__: member.__doc__
    for module in public_modules()
    for _, kind in inspect.getmembers(module, inspect.isclass)
    for _, member in inspect.getmembers(kind, inspect.isroutine)
    if ">>>" in (member.__doc__ or "") and kind.__module__.startswith("tensorlab")
    if getattr(member, "__module__", "").startswith("tensorlab")
}


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == render(), "Run python -m scripts.api_reference."


@pytest.mark.parametrize("function", FUNCTIONS, ids=FUNCTIONS.get)
def test_a_public_function_has_an_example(function):
    assert ">>>" in function.__doc__


@pytest.mark.parametrize("name", METHOD_EXAMPLES)
def test_a_methods_example_holds(name, doctest_namespace):
    parser = doctest.DocTestParser()
    example = parser.get_doctest(METHOD_EXAMPLES[name], dict(doctest_namespace), name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
