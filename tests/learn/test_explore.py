"""What ``learn.explore`` sends to a notebook. tests/browser/test_explore.py looks at the page."""

import json

import nbformat
import pytest
from nbclient import NotebookClient

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CELLS = [
    """
import gc
import ipywidgets
from tensorlab import learn

def move(name, at):
    for each in gc.get_objects():
        if issubclass(type(each), ipywidgets.ValueWidget) and each.description == name:
            each.index = at

# ipywidgets 7, which Colab has, lacks this method.
if "_repr_mimebundle_" in vars(ipywidgets.Widget):
    del ipywidgets.Widget._repr_mimebundle_
""",
    "learn.explore(lambda still='<b>': still, still=['<b>', 'c'])",
    "learn.explore(lambda n=2: f'square {n * n}', n=range(5))",
    "learn.explore(lambda more: ('x',) * more, more=[1, 3])",
    "learn.explore(lambda fewer: ('x',) * fewer, fewer=[2, 0])",
    "learn.explore(lambda divisor: str(1 / divisor), divisor=[1, 0])",
    "move('n', 3), move('more', 1), move('fewer', 1), move('divisor', 1)",
]


@pytest.fixture(scope="module")
def notebook():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    return NotebookClient(notebook, kernel_name="python3").execute()


def saved(notebook, number):
    widget, *rest = notebook.cells[number].outputs
    assert WIDGET_VIEW in widget.data
    return [output.data["text/plain"] for output in rest]


def live(notebook, number):
    """The outputs inside the widget, which are the ones that a reloaded page can be sent."""
    state = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    box = state[notebook.cells[number].outputs[0].data[WIDGET_VIEW]["model_id"]]["state"]
    outputs = state[box["children"][-1].removeprefix("IPY_MODEL_")]["state"]["outputs"]
    return [output["data"]["text/plain"] for output in outputs]


def test_a_move_redraws_both_the_live_picture_and_the_one_that_is_saved(notebook):
    caption = "Controls: n = 3. Run this cell in JupyterLab to move them."
    assert saved(notebook, 2) == [caption, "square 9"]
    assert live(notebook, 2) == ["square 9"]


def test_a_move_may_give_more_or_fewer_outputs_or_an_error(notebook):
    assert (saved(notebook, 3)[1:], live(notebook, 3)) == (["x\nx\nx"], ["x"] * 3)
    assert (saved(notebook, 4)[1:], live(notebook, 4)) == (["", ""], [])
    assert saved(notebook, 5)[1:] == live(notebook, 5) == ["ZeroDivisionError: division by zero"]


def test_saved_outputs_hold_labels_as_text_and_nothing_that_differs_between_runs(notebook):
    widget, *rest = notebook.cells[1].outputs
    assert all("&lt;b&gt;" in output.data["text/html"] for output in rest)
    state = notebook.metadata.widgets["application/vnd.jupyter.widget-state+json"]["state"]
    compared = json.dumps([widget.data["text/plain"], rest])
    assert not any(model_id in compared for model_id in state)
