"""Learners do not go top to bottom once: any cell of a chapter can be run again."""

import copy
import dis
import inspect
from collections import Counter

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbclient import NotebookClient

from tests.test_notebooks import cells, each_chapter, tags


def is_timing(cell):
    return "nbval-ignore-output" in tags(cell)


def shown(cell):
    """A cell's outputs, less what tells which run it was: counts, tracebacks and widgets' ids."""
    if is_timing(cell):
        return [output.evalue for output in cell.outputs if output.output_type == "error"]
    return [
        output.get("text")
        or output.get("evalue")
        or {kind: content for kind, content in output.data.items() if "widget" not in kind}
        for output in cell.outputs
    ]


def changed_by_running_again(code, folder):
    """The cells that show something else when run twice, then bottom to top, then all again."""
    # Timings are slow, and can only be checked for errors: they run twice, where others run 4 times.
    twice = [cell for cell in code for _ in range(1 if is_timing(cell) else 2)]
    backwards = [cell for cell in reversed(code) if not is_timing(cell)]
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [copy.deepcopy(cell) for cell in twice + backwards + code]
    NotebookClient(
        notebook,
        kernel_name="python3",
        allow_errors=True,
        coalesce_streams=True,
        store_widget_state=False,
        resources={"metadata": {"path": folder}},
    ).execute()
    first, changed = {}, {}
    for cell in notebook.cells:
        errors = [output.evalue for output in cell.outputs if output.output_type == "error"]
        as_planned = bool(errors) == ("raises-exception" in tags(cell))
        if shown(cell) != first.setdefault(cell.id, shown(cell)) or not as_planned:
            changed[cell.source] = errors
    return changed


def names(code, opname):
    """The names that compiled code, and the functions in it, use with this instruction."""
    found = {each.argval for each in dis.get_instructions(code) if each.opname == opname}
    return found.union(*(names(each, opname) for each in code.co_consts if inspect.iscode(each)))


def rebound_names(code):
    """The names that several cells set, and that another cell, or a function, reads later."""
    setters, needed = Counter(), set()
    for cell in code:
        compiled = compile(TransformerManager().transform_cell(cell.source), "cell", "exec")
        stored = names(compiled, "STORE_NAME")
        setters.update(stored)
        needed |= (names(compiled, "LOAD_NAME") - stored) | names(compiled, "LOAD_GLOBAL")
    return {name for name in needed if setters[name] > 1}


@each_chapter
def test_running_again_gives_the_same_result(path, tmp_path):
    assert changed_by_running_again(cells(path, "code"), tmp_path) == {}


@each_chapter
def test_a_name_that_cells_share_is_set_in_one_of_them(path):
    assert rebound_names(cells(path, "code")) == set()


def test_cells_that_cannot_be_run_again_are_found(tmp_path):
    sources = [
        "x = 1\nseen = []",
        "x + 1",
        "x = 2",
        "seen.append(0)\nlen(seen)",
        "y = 3\ny",
        "y = 4",
    ]
    code = [nbformat.v4.new_code_cell(source) for source in sources]
    assert set(changed_by_running_again(code, tmp_path)) == {sources[1], sources[3]}
    assert rebound_names(code) == {"x"}
