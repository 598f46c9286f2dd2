"""A learner who copied the chapters of release 0.1.0 can still run them."""

import subprocess
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

RELEASE = "cc60965"
ROOT = Path(__file__).parents[1]


def git(*arguments):
    return subprocess.check_output(["git", *arguments], cwd=ROOT, encoding="utf-8")


def chapters():
    if not (ROOT / ".git").exists():
        return [pytest.param("", marks=pytest.mark.skip("The release is in git's history."))]
    return git("ls-tree", "--name-only", RELEASE, "notebooks/").split()


def errors(notebook):
    return [
        (cell.source, output.ename)
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type == "error"
    ]


@pytest.mark.parametrize("path", chapters())
def test_a_released_chapter_raises_the_errors_that_it_did_and_no_others(path, tmp_path):
    notebook = nbformat.reads(git("show", f"{RELEASE}:{path}"), as_version=4)
    released = errors(notebook)
    NotebookClient(
        notebook,
        kernel_name="python3",
        allow_errors=True,
        store_widget_state=False,
        resources={"metadata": {"path": tmp_path}},
    ).execute()
    assert errors(notebook) == released
