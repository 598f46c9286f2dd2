"""A learner's first minutes with a chapter, in the real JupyterLab."""

import json
import re

import nbformat
from playwright.sync_api import expect

from tensorlab._cli import copies, installation

CHAPTER = "04_shapes.ipynb"
ORIGINALS = installation.chapters()[0].parent
NOTEBOOK = "window.jupyterapp.shell.currentWidget.content"


def command(page, name, **arguments):
    """Do what a menu item does, and wait until it is done."""
    page.evaluate(
        "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }",
        [name, arguments],
    )


def cell_with(page, words):
    """Scroll to a cell: JupyterLab draws only those in view."""
    number = page.evaluate(
        f"""async (words) => {{
            const number = {NOTEBOOK}.widgets.findIndex(
                cell => cell.model.type === "code" && cell.model.sharedModel.source.includes(words));
            {NOTEBOOK}.activeCellIndex = number;
            await {NOTEBOOK}.scrollToItem(number, "start");
            return number;
        }}""",
        words,
    )
    assert number >= 0, words
    return page.locator(f'.jp-Notebook .jp-Cell[data-windowed-list-index="{number}"]')


def answer(page, body):
    cell = cell_with(page, '"channels-first"')
    cell.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    check = 'learn.exercise("channels-first").check(channels_first)'
    page.keyboard.insert_text(f"def channels_first(images):\n    return {body}\n{check}")
    command(page, "notebook:run-cell")
    return cell.locator(".jp-OutputArea")


def test_a_learner_runs_a_chapter_moves_controls_and_solves_an_exercise(open_notebook):
    page = open_notebook(CHAPTER)
    command(page, "notebook:run-all-cells")
    # The last cell has run, so the errors made on purpose did not stop the chapter.
    page.wait_for_function(
        f"""() => {NOTEBOOK}.widgets.filter(cell => cell.model.type === "code")
            .every(cell => cell.model.executionCount && cell.model.executionState === "idle")"""
    )

    cell = cell_with(page, "learn.explore(compare")
    picture = cell.locator("svg[role=img]:visible").first  # The saved one shows until it is hidden.
    expect(picture).to_contain_text("is a copy of x[1, 0] (offset 5)")
    cell.locator("select").select_option(label="reshape")
    expect(picture).to_contain_text("is a copy of x[0, 1] (offset 1)")
    cell.locator(".noUi-handle").first.press("ArrowRight")
    expect(picture).to_contain_text("(3, 5) int32")
    expect(cell.locator("svg[role=img]:visible, .jp-OutputArea img:visible")).to_have_count(1)

    picture.locator("text.v", has_text=re.compile("^13$")).nth(1).hover()
    expect(picture).to_contain_text("result[4, 1] (offset 13) is a copy of x[2, 3] (offset 13)")

    expect(cell_with(page, '"channels-first"')).to_contain_text("Not started")
    wrong = "tl.reshape(images, [images.shape[i] for i in (0, 3, 1, 2)])"
    expect(answer(page, wrong)).to_contain_text("This is a reshape, not a transpose")
    expect(answer(page, "tl.transpose(images, [0, 3, 1, 2])")).to_contain_text("Passed")


def test_saved_pictures_stand_in_a_notebook_that_is_not_trusted(lab, open_notebook):
    notebook = nbformat.read(ORIGINALS / CHAPTER, as_version=4)
    notebook.cells[0].source += "\n\nAny edit breaks the signature."
    nbformat.write(notebook, lab.folder / "untrusted.ipynb")
    page = open_notebook("untrusted.ipynb")

    cell = cell_with(page, "learn.explore(compare")
    picture = cell.locator(".jp-OutputArea img")
    expect(picture).to_have_attribute("alt", re.compile(r"is a copy of x\[1, 0\]"))
    assert picture.evaluate("async image => (await image.decode(), image.naturalWidth)") > 300
    expect(cell).to_contain_text("Run this cell in JupyterLab to move them")
    expect(cell.locator("svg[role=img], script")).to_have_count(0)


def test_a_copy_arrives_unrun_and_opening_it_is_no_edit(lab, open_notebook, tmp_path):
    name = "02_constants.ipynb"
    before = (lab.folder / name).read_bytes()
    page = open_notebook(name)
    expect(page.locator(".jp-CodeCell").first).to_be_visible()
    assert page.evaluate(f"{NOTEBOOK}.widgets.every(cell => !cell.model.outputs?.length)")
    page.wait_for_function(f"() => {NOTEBOOK}.model.metadata.language_info?.version")
    page.evaluate("async () => { await window.jupyterapp.shell.currentWidget.context.save() }")
    assert (lab.folder / name).read_bytes() != before

    upgraded = json.loads((ORIGINALS / name).read_bytes())
    upgraded["cells"][0]["source"].append(" Revised.")
    (tmp_path / name).write_text(json.dumps(upgraded))
    news = copies.update([tmp_path / name], lab.folder)
    assert news == [f"Updated {name}, which you had not changed."]


def test_the_start_page_shows_the_latest_verdict_from_another_notebook(lab, open_notebook):
    cells = [
        f"""from tensorlab import learn
import tensorlab as tl
learn.exercise("countdown").hint(1)
learn.exercise("countdown").check(lambda n: tl.range(n, {limit}, -1))  # {word}"""
        for limit, word in [(0, "right"), (1, "wrong")]
    ]
    notebook = nbformat.read(lab.folder / "00_start.ipynb", as_version=4)
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(notebook, lab.folder / "mine.ipynb")
    mine, start = open_notebook("mine.ipynb"), open_notebook("00_start.ipynb")

    for word, verdict, mark in [("# right", "Passed", "●"), ("# wrong", "Not yet", "○")]:
        mine.bring_to_front()
        cell = cell_with(mine, word)
        command(mine, "notebook:run-cell")
        expect(cell.locator(".jp-OutputArea-output b")).to_have_text(["Hint 1 of 2", verdict])
        start.bring_to_front()
        cell = cell_with(start, "learn.exercises()")
        command(start, "notebook:run-cell")
        expect(cell.locator("[title=countdown]")).to_have_text(mark)
