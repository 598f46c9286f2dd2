import os
import subprocess
import sys

import nbformat
import pytest

from tensorlab._cli import copies, installation


@pytest.fixture(autouse=True)
def _own_jupyter_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", os.environ["PATH"])  # `lab` adds to it.
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / f".{name.lower()}"))


@pytest.fixture
def write_notebook():
    def write(path, *cells):
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
        return path

    return write


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course folder to work in."""
    folder = tmp_path / "course"
    copies.update(installation.chapters()[:1], folder)
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def on_windows():
    """Runs the command with Windows' encoding for its output, and refuses a file opened in the
    system's encoding.
    """
    environment = {
        "PYTHONIOENCODING": "cp1252",
        "PYTHONWARNDEFAULTENCODING": "1",
        "PYTHONWARNINGS": ",".join(
            f"error::EncodingWarning:tensorlab._cli.{path.stem}"
            for path in installation.PACKAGE.glob("_cli/*.py")
        ),
    }

    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | environment,
            capture_output=True,
            encoding="cp1252",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
