import http.client
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tensorlab._cli import compiling, installation, lab
from tensorlab._cli.main import main
from tests.servers import wait_for_lab


@pytest.mark.parametrize(
    ("line", "folder", "flags"),
    [
        ("", "tensorlab-course", ""),
        ("--port 9000", "tensorlab-course", "--port 9000"),
        ("here --port 9000", "here", "--port 9000"),
        ("--no-browser here", "here", "--no-browser"),
        ("--port=9000 here -y", "here", "--port=9000 -y"),
    ],
)
def test_the_folder_is_told_from_jupyterlabs_flags(line, folder, flags):
    assert lab.split_arguments(line.split()) == (Path(folder), flags.split())


def test_a_flag_of_the_users_replaces_ours():
    flags = lab.server_flags(Path(), "00.ipynb", ["--ip", "localhost"])
    assert flags[-2:] == ["--ip", "localhost"] and not any("127.0.0.1" in flag for flag in flags)


def test_a_missing_extra_gets_its_remedy(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(installation.NOTEBOOKS_EXTRA, "no_such_module", "no-such-package")
    assert main(["lab", str(tmp_path / "course")]) == 1
    error = capsys.readouterr().err
    assert "no-such-package" in error and 'pip install "tensorlab[notebooks]"' in error
    assert not (tmp_path / "course").exists()


def test_each_chapter_is_run_once_and_again_when_it_changes(
    tmp_path, monkeypatch, capsys, write_notebook
):
    log = tmp_path / "log"
    chapter = write_notebook(tmp_path / "01_a.ipynb", f"open({str(log)!r}, 'a').write('ran ')")
    monkeypatch.setattr(installation, "chapters", lambda: [chapter])
    monkeypatch.setattr(installation, "cache_folder", lambda: tmp_path)
    command = ["lab", str(tmp_path / "course"), "--prepare"]
    assert main([*command, "--no-compile"]) == 0 and not log.exists()
    assert main(command) == main(command) == 0
    assert log.read_text() == "ran "
    assert capsys.readouterr().out.count("Compiling kernels [1/1] 01_a") == 1

    write_notebook(chapter, "1 / 0")
    assert main(command) == 0
    assert "01_a did not run through" in capsys.readouterr().out
    assert compiling.cold([chapter]) == [chapter]

    write_notebook(chapter, "1 / 1")
    compiling.Compiler([chapter]).compile_all(behind=True)
    assert compiling.cold([chapter]) == []


def get(port, path):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()
    finally:
        connection.close()


def test_jupyterlab_serves_trusted_copies_on_loopback_behind_its_token(tmp_path, monkeypatch):
    monkeypatch.delenv("JUPYTER_TOKEN", raising=False)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = ["--no-compile", "--no-browser", "--allow-root", "--port", str(port)]
    server = subprocess.Popen(
        [sys.executable, "-m", "tensorlab", "lab", *flags], cwd=tmp_path, stdin=subprocess.DEVNULL
    )
    try:
        about = wait_for_lab(server, tmp_path / ".jupyter_runtime_dir")
        assert about["hostname"] == "127.0.0.1" and len(about["token"]) >= 32
        assert Path(about["root_dir"]) == (tmp_path / "tensorlab-course").resolve()
        assert get(about["port"], "/api/contents")[0] == 403
        status, body = get(about["port"], f"/api/contents/01_tensors.ipynb?token={about['token']}")
        assert status == 200
        cells = json.loads(body)["content"]["cells"]
        assert all(cell["metadata"]["trusted"] for cell in cells if cell["cell_type"] == "code")
    finally:
        server.terminate()
        server.wait(60)
