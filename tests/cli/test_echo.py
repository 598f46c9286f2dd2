"""A hint, solution or verdict shows once, wherever its call stands in a cell."""

import nbformat
from nbclient import NotebookClient

CELLS = {
    "e.hint(1)\ne.check(blank)": ["Hint 1", "Not st"],
    "e.check(blank)\ne.solution()": ["Not st", "A solu"],
    "'张量'; e.hint(1); e.hint(2)": ["Hint 1", "Hint 2"],
    "for n in (1, 2):\n    e.hint(\n        n\n    )": ["Hint 1", "Hint 2"],
    "%cd -q .\n(e\n .hint(2))\npass": ["Hint 2"],
    "e.hint(1)": ["Hint 1"],
    "e.hint(1);": [],
    "print(e.hint(1))\npass": ["Hint 1"],
    "kept = e.hint(1)\ne.check(blank).passed\npass": [],
}


def test_each_shows_once_and_in_order():
    start = "from tensorlab import learn\ne = learn.exercise('countdown')\ndef blank(n): ..."
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [start, *CELLS])))
    NotebookClient(notebook, kernel_name="python3").execute()
    shown = {
        cell.source: [(each.get("text") or each.data["text/plain"])[:6] for each in cell.outputs]
        for cell in notebook.cells[1:]
    }
    assert shown == CELLS
