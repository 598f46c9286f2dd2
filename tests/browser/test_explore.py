"""``learn.explore`` for a learner who comes back: after a reload, a restart, or the next day."""

import nbformat
import pytest
from playwright.sync_api import expect

# Two in one cell, with other output round them: each must hide only what is its own.
SOURCE = """
from tensorlab import learn

print("above")
learn.explore(lambda n=2: (f"square {n * n}", f"cube {n**3}"), n=range(5))
print("between")
learn.explore(lambda word: word.upper(), word=["cat", "dog"])
print("below")
"""
PANEL = "window.jupyterapp.shell.currentWidget"
STOPPED = "The kernel has stopped. Run this cell again, after those above it, to move the controls."
RUN_IT = "Run this cell in JupyterLab to move them."


def command(page, name):
    page.evaluate("async name => { await window.jupyterapp.commands.execute(name) }", name)


def shows(page, *lines):
    """All that can be read in the cell's output, apart from the controls themselves."""
    readable = page.locator(".jp-OutputArea :is(pre, .tl-caption, .tl-stopped):visible")
    expect(readable).to_have_text(list(lines), use_inner_text=True)
    expect(page.locator(".jp-Cell")).not_to_contain_text("widget", use_inner_text=True)


def move(page):
    page.locator(".noUi-handle").press("ArrowRight")


@pytest.fixture
def page(lab, open_notebook, request):
    """A notebook that has been run, and whose slider has been moved from 2 to 3."""
    name = f"{request.node.name}.ipynb"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SOURCE)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, lab.folder / name)
    page = open_notebook(name)
    command(page, "notebook:run-all-cells")
    shows(page, "above", "square 4", "cube 8", "between", "CAT", "below")
    move(page)
    shows(page, "above", "square 9", "cube 27", "between", "CAT", "below")
    command(page, "docmanager:save")
    return page


def test_controls_work_after_a_reload_and_keep_their_picture_after_a_restart(page):
    page.reload()
    expect(page.locator(".noUi-handle")).to_be_visible()
    shows(page, "above", "square 9", "cube 27", "between", "CAT", "below")
    move(page)
    page.locator(".jp-OutputArea select").select_option(label="dog")
    shows(page, "above", "square 16", "cube 64", "between", "DOG", "below")

    page.evaluate(f"() => {PANEL}.sessionContext.restartKernel()")
    shows(page, "above", STOPPED, "square 16", "cube 64", "between", STOPPED, "DOG", "below")

    command(page, "notebook:run-all-cells")
    shows(page, "above", "square 4", "cube 8", "between", "CAT", "below")


def test_a_saved_notebook_shows_its_last_picture_and_says_to_run_the_cell(page):
    page.evaluate(f"() => {PANEL}.sessionContext.shutdown()")
    shows(page, "above", STOPPED, "square 9", "cube 27", "between", STOPPED, "CAT", "below")
    page.reload()
    # JupyterLab has given up on both widgets, in words that must stay out of sight.
    expect(page.get_by_text("model not found")).to_have_count(2)
    slider, menu = f"Controls: n = 3. {RUN_IT}", f"Controls: word = cat. {RUN_IT}"
    shows(page, "above", slider, "square 9", "cube 27", "between", menu, "CAT", "below")
