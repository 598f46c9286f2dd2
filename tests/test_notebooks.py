"""What nbval cannot see: that it has something to compare, and that each chapter keeps the frame."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

PATHS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
CHAPTERS = [path for path in PATHS if not path.name.startswith("00")]
# Chapter 7 is about timing. Elsewhere a timing is the exception.
MOST_EXEMPT_CELLS = {"07_numba": 12}
USUAL_MOST_EXEMPT_CELLS = 3

each_notebook = pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
each_chapter = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def text(path, kind):
    return "\n\n".join(cell.source for cell in cells(path, kind))


def tags(cell):
    return set(cell.metadata.get("tags", []))


def test_the_course_is_a_start_page_and_sixteen_chapters():
    assert [int(path.name[:2]) for path in PATHS] == list(range(17))


def test_the_start_page_has_each_chapter_on_its_route():
    routes = re.split(r"^\| \*\*(.+?)\*\*", text(PATHS[0], "markdown"), flags=re.MULTILINE)[1:]
    listed = {
        route: [int(number) for number in re.findall(r"^\| \[(\d+)\. .+\]\(0?\1_", rows, re.M)]
        for route, rows in zip(routes[::2], routes[1::2], strict=True)
    }
    assert listed == {
        "The core": [1, 2, 3, 4, 5, 6],
        "Kernels": [7, 8, 13, 16],
        "Models": [9, 10, 11, 12, 14, 15],
    }


def test_the_chapters_set_at_least_120_exercises():
    code = "\n".join(text(path, "code") for path in CHAPTERS)
    assert len(set(re.findall(r'learn\.exercise\("(.+?)"\)\.check', code))) >= 120


def test_a_changed_output_makes_nbval_fail(tmp_path):
    notebook = nbformat.read(CHAPTERS[0], as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    printing = next(cell for cell in code if any("text" in output for output in cell.outputs))
    drawing = next(c for c in code if c is not printing and "image/svg" in str(c.outputs))
    notebook.cells = code[: max(code.index(printing), code.index(drawing)) + 1]
    printing.outputs[0].text += "0"
    for output in drawing.outputs:
        for kind, content in output.get("data", {}).items():
            output.data[kind] = content.replace("%3Crect", "%3Ccircle", 1)
    nbformat.write(notebook, tmp_path / "changed.ipynb")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--nbval", "--nbval-current-env", "changed.ipynb"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 1
    assert f"2 failed, {len(notebook.cells) - 2} passed" in run.stdout


@each_notebook
def test_every_cell_has_run_in_order(path):
    counts = [cell.execution_count for cell in cells(path, "code")]
    assert counts == list(range(1, len(counts) + 1))


@each_notebook
def test_only_a_few_timings_are_exempt(path):
    exempt = [cell for cell in cells(path, "code") if "nbval-ignore-output" in tags(cell)]
    assert len(exempt) <= MOST_EXEMPT_CELLS.get(path.stem, USUAL_MOST_EXEMPT_CELLS)
    timers = ["%time", "timeit", "perf_counter"]
    for cell in cells(path, "code"):  # A chapter may wrap a timer in functions of its own.
        if any(timer in cell.source for timer in timers):
            timers += [f"{name}(" for name in re.findall(r"^def (\w+)", cell.source, re.MULTILINE)]
        assert tags(cell) <= {"nbval-ignore-output", "raises-exception"}
        assert not re.search(r"#\s*(PYTEST_VALIDATE|NBVAL)_", cell.source)
        if "nbval-ignore-output" in tags(cell):
            assert any(timer in cell.source for timer in timers), cell.source


@each_notebook
def test_errors_are_on_purpose_and_nothing_warns(path):
    for cell in cells(path, "code"):
        raised = any(output.output_type == "error" for output in cell.outputs)
        assert raised == ("raises-exception" in tags(cell)), cell.source
        assert all(output.get("name") != "stderr" for output in cell.outputs), cell.source


@each_notebook
def test_nothing_of_the_authors_machine_is_saved(path):
    pictures_and_colours = r"[A-Za-z0-9+/=]{200,}|\\u001b\[[0-9;]*m|\\n"
    saved = re.sub(pictures_and_colours, " ", path.read_text("utf-8"))
    places = r"(?<![\w.])/(home|Users|tmp|work|root|usr|opt|var)/|site-packages|\b[A-Z]:\\\\"
    assert not re.search(places, saved)
    assert str(path.parents[1]) not in saved


@each_notebook
def test_only_public_names_are_used(path):
    assert not re.findall(r".*(?:\._[a-z]|import _).*", text(path, "code"))


@each_notebook
def test_links_lead_to_other_notebooks(path):
    """A learner's folder holds the notebooks and nothing else."""
    prose = re.sub(r"```.*?```|`.*?`", "", text(path, "markdown"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https://|#)([^)#]+)", prose):
        assert path.parent / target in PATHS, target


@each_chapter
def test_a_chapter_keeps_the_frame(path):
    prose, code = text(path, "markdown"), text(path, "code")
    opening, *_, closing = (cell.source for cell in cells(path, "markdown"))
    assert opening.startswith(f"# {int(path.name[:2])}. ")
    assert "**After this chapter you can:**" in opening and "minutes" in opening
    assert "**Predict.**" in prose
    assert "learn.explore(" in code
    assert any("raises-exception" in tags(cell) for cell in cells(path, "code"))
    assert re.search(r"<svg|image/(svg|png)", path.read_text("utf-8"))
    assert (
        prose.index("\n## Exercises") < prose.index("\n### Exercise 5") < prose.index("\n## Recap")
    )
    for following in CHAPTERS[CHAPTERS.index(path) + 1 :][:1]:
        assert f"]({following.name})" in closing
