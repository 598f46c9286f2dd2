"""A learner's work survives running `lab` again, and any number of upgrades."""

import pytest

from tensorlab._cli import copies
from tensorlab._cli.installation import CommandError


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my course"


@pytest.fixture
def release(tmp_path, folder):
    """Installs a version of the one chapter, and runs the copying."""

    def install(version):
        original = tmp_path / "01_a.ipynb"
        original.write_text(version)
        return copies.update([original], folder)

    return install


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != copies.RECORD}


def test_an_edit_stays_and_nothing_is_added(release, folder):
    release("v1")
    (folder / "01_a.ipynb").write_text("mine")
    assert release("v1") == []
    assert contents(folder) == {"01_a.ipynb": "mine"}


def test_an_untouched_copy_is_refreshed(release, folder):
    release("v1")
    assert release("v2") == ["Updated 01_a.ipynb, which you had not changed."]
    assert contents(folder) == {"01_a.ipynb": "v2"}


def test_upgrades_go_beside_an_edited_copy_and_beside_each_other(release, folder):
    release("v1")
    (folder / "01_a.ipynb").write_text("mine")
    assert "01_a.new.ipynb" in release("v2")[0]
    (folder / "01_a.new.ipynb").write_text("mine too")
    assert release("v2") == []
    release("v3")
    assert contents(folder) == {
        "01_a.ipynb": "mine",
        "01_a.new.ipynb": "mine too",
        "01_a.new2.ipynb": "v3",
    }


@pytest.mark.parametrize("record", ["", "[1]", '{"given": 3}', '{"given": {"01_a.ipynb": null}}'])
def test_a_damaged_record_loses_nothing(release, folder, record):
    release("v1")
    (folder / "01_a.ipynb").write_text("mine")
    for _ in range(2):
        (folder / copies.RECORD).write_text(record)
        release("v1")
    assert contents(folder) == {"01_a.ipynb": "mine", "01_a.new.ipynb": "v1"}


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
