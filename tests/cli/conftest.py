import nbformat
import pytest


@pytest.fixture(autouse=True)
def _own_jupyter_folders(tmp_path, monkeypatch):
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
