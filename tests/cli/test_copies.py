"""A learner's work survives running `lab` again, and any number of upgrades."""

import hashlib
import json
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from tensorlab._cli import copies, installation
from tensorlab._cli.installation import CommandError
from tensorlab._learn.course_folder import RECORD

UPDATED = ["Updated 01_a.ipynb, which you had not changed."]


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my course"


@pytest.fixture
def release(tmp_path, folder):
    """Installs a version of the one chapter, and runs the copying."""

    def install(version, printed="42"):
        original = tmp_path / "01_a.ipynb"
        outputs = [new_output("stream", text=printed)]
        cell = new_code_cell(version, execution_count=1, outputs=outputs)
        nbformat.write(new_notebook(cells=[cell]), original)
        return copies.update([original], folder)

    return install


def change(path, edit):
    notebook = nbformat.read(path, as_version=4)
    edit(notebook)
    nbformat.write(notebook, path)


def type_in(path, source):
    change(path, lambda notebook: notebook.cells[0].update(source=source))


def contents(folder):
    paths = [path for path in folder.iterdir() if path.name != RECORD]
    return {path.name: nbformat.read(path, as_version=4).cells[0].source for path in paths}


def test_copies_are_the_chapters_without_their_outputs(folder):
    copies.update(installation.chapters(), folder)
    for path in installation.chapters():
        original, copy = (nbformat.read(each, as_version=4) for each in (path, folder / path.name))
        nbformat.validate(copy)
        for cell in original.cells:
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
        assert copy == original


def test_an_edit_stays_and_nothing_is_added_while_only_outputs_change(release, folder):
    release("v1")
    type_in(folder / "01_a.ipynb", "mine")
    assert release("v1") == release("v1", printed="43") == []
    assert contents(folder) == {"01_a.ipynb": "mine"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda notebook: None,
        lambda notebook: notebook.metadata.update(language_info={"name": "python", "version": "3"}),
        lambda notebook: notebook.cells[0].metadata.update(tags=[], editable=True),
        lambda notebook: notebook.cells.append(new_code_cell("")),
    ],
)
def test_a_copy_that_was_only_opened_is_refreshed(release, folder, edit):
    release("v1")
    change(folder / "01_a.ipynb", edit)
    assert release("v1") == [] and release("v2") == UPDATED
    assert contents(folder) == {"01_a.ipynb": "v2"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda notebook: notebook.cells[0].update(source="v1 "),
        lambda notebook: notebook.cells[0].update(execution_count=1),
        lambda notebook: notebook.cells[0].metadata.update(tags=["ask about this"]),
        lambda notebook: notebook.cells.append(new_markdown_cell("my note")),
        lambda notebook: notebook.cells.clear(),
    ],
)
def test_any_work_is_kept(release, folder, edit):
    release("v1")
    change(folder / "01_a.ipynb", edit)
    mine = (folder / "01_a.ipynb").read_bytes()
    assert "Kept your 01_a.ipynb" in release("v2")[0]
    assert (folder / "01_a.ipynb").read_bytes() == mine


def test_upgrades_go_beside_an_edited_copy_and_beside_each_other(release, folder):
    release("v1")
    type_in(folder / "01_a.ipynb", "mine")
    assert "01_a.new.ipynb" in release("v2")[0]
    type_in(folder / "01_a.new.ipynb", "mine too")
    assert release("v2") == []
    release("v3")
    release("v4")
    assert contents(folder) == {
        "01_a.ipynb": "mine",
        "01_a.new.ipynb": "mine too",
        "01_a.new2.ipynb": "v4",
    }


@pytest.mark.parametrize(
    "record",
    ["", "[1]", '{"format": 2, "given": 3}', '{"format": 2, "given": {"01_a.ipynb": null}}'],
)
def test_a_damaged_record_and_a_damaged_copy_lose_nothing(release, folder, record):
    release("v1")
    (folder / "01_a.ipynb").write_text('{"cells": [{"source": "half of min')
    for _ in range(2):
        (folder / RECORD).write_text(record)
        release("v1")
    assert (folder / "01_a.ipynb").read_text().endswith("half of min")
    assert sorted(path.name for path in folder.glob("*.ipynb")) == ["01_a.ipynb", "01_a.new.ipynb"]


def test_a_newer_releases_folder_is_left_alone(release, folder):
    release("v2")
    (folder / RECORD).write_text('{"format": 3}')
    assert "newer tensorlab" in release("v1")[0]
    assert contents(folder) == {"01_a.ipynb": "v2"}
    assert (folder / RECORD).read_text() == '{"format": 3}'


def test_a_deleted_copy_comes_back(release, folder):
    release("v1")
    (folder / "01_a.ipynb").unlink()
    release("v1")
    assert contents(folder) == {"01_a.ipynb": "v1"}


def test_the_originals_folder_and_a_file_are_refused(tmp_path):
    original = tmp_path / "01_a.ipynb"
    original.write_text("v1")
    with pytest.raises(CommandError, match="holds the originals"):
        copies.update([original], tmp_path)
    with pytest.raises(CommandError, match="is a file"):
        copies.update([original], original)


@pytest.fixture
def old_folder(folder):
    """Made by release 0.1.0: its record, its start page, and a chapter that JupyterLab then opened
    and saved. The other chapters were deleted.
    """
    with zipfile.ZipFile(Path(__file__).with_name("course_folder_0.1.0.zip")) as archive:
        archive.extractall(folder)
    given = json.loads((folder / RECORD).read_bytes())["given"]
    as_copied = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest() == given[path.name]
        for path in folder.glob("*.ipynb")
    }
    assert as_copied == {"00_start.ipynb": True, "10_tensorflow1.ipynb": False}
    return folder


def test_untouched_copies_of_the_first_release_are_updated(old_folder):
    copies.update(installation.chapters(), old_folder)
    assert {path.name: path.read_bytes() for path in old_folder.glob("*.ipynb")} == {
        path.name: copies.without_outputs(path.read_bytes()) for path in installation.chapters()
    }
    assert copies.update(installation.chapters(), old_folder) == []


def test_an_edited_copy_of_the_first_release_is_kept(old_folder):
    type_in(old_folder / "00_start.ipynb", "mine")
    mine = (old_folder / "00_start.ipynb").read_bytes()
    assert "Kept your 00_start.ipynb" in str(copies.update(installation.chapters(), old_folder))
    assert copies.update(installation.chapters(), old_folder) == []
    assert (old_folder / "00_start.ipynb").read_bytes() == mine
    assert [path.name for path in old_folder.glob("*.new*")] == ["00_start.new.ipynb"]


def test_an_old_record_knows_a_chapter_that_has_not_changed(old_folder, tmp_path):
    original = tmp_path / "00_start.ipynb"
    original.write_bytes((old_folder / original.name).read_bytes())
    type_in(old_folder / original.name, "mine")
    assert copies.update([original], old_folder) == []
